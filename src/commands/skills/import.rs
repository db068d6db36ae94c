use std::path::PathBuf;

use hayward_skills::Library;
use hayward_skills::install::{Install, Status};
use hayward_store::Result;

use super::Global;
use super::installing::{Done, progress};
use crate::context::Context;
use crate::reply::Reply;

/// Take over the skills in a lock of npm `skills`, keeping local edits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills import             From skills-lock.json
  hayward skills import --global    From ~/.agents/.skill-lock.json")]
pub struct Args {
    /// The lock, if it is not in its usual place
    file: Option<PathBuf>,
    #[command(flatten)]
    global: Global,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        let progress = progress();
        let mut install = Install::begin(library, self.global.scope(), &progress)?;
        let file = self.file.map_or_else(|| install.npm_lock(), |file| context.cwd.join(file));
        install.import(&file)?;
        let done = Done::commit(install, context, "import")?;
        Ok(done.failing_on(done.reply("", &self.global), &[Status::Skipped], "imported"))
    }
}
