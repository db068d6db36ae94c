use hayward_skills::Library;
use hayward_skills::install::{Install, Status};
use hayward_store::Result;

use super::Global;
use super::installing::{Done, progress};
use crate::context::Context;
use crate::reply::Reply;

/// Restore exactly what the lock lists, scanning it afresh
///
/// A frozen skill that has drifted is restored. Any other local edit is kept, and reported.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills sync
  hayward skills sync pdf --discard-edits")]
pub struct Args {
    /// Restore only these skills
    names: Vec<String>,
    /// Replace local edits too; `hayward undo` brings them back
    #[arg(long)]
    discard_edits: bool,
    #[command(flatten)]
    global: Global,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        if self.discard_edits {
            context.refuse_inside_run("discard edits to a skill")?;
        }
        let progress = progress();
        let mut install = Install::begin(library, self.global.scope(), &progress)?;
        install.sync(&self.names, self.discard_edits)?;
        let npm_lock =
            Some(install.npm_lock()).filter(|path| install.items.is_empty() && path.exists());
        let lead = npm_lock.map(|path| {
            format!("`hayward skills import{}` takes over {}\n", self.global.flag(), path.display())
        });
        let done = Done::commit(install, context, "sync")?;
        let reply = done.reply(&lead.unwrap_or_default(), &self.global);
        Ok(done.failing_on(reply, &[Status::Skipped, Status::Quarantined], "restored"))
    }
}
