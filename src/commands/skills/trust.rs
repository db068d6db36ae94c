use hayward_skills::trust::Trusted;
use hayward_skills::{Library, Source};
use hayward_store::Result;

use crate::context::Context;
use crate::reply::{Reply, plain};

/// List the sources whose `caution` skills are installed without review, or add one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills trust
  hayward skills trust my-team/skills
  hayward skills trust my-team/skills --remove")]
pub struct Args {
    /// A folder, a git URL or owner/repo
    source: Option<String>,
    /// Stop trusting it
    #[arg(long, requires = "source")]
    remove: bool,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        let trusted = match &self.source {
            None => Trusted::read(library)?,
            Some(source) => {
                context.refuse_inside_run("change which sources are trusted")?;
                Trusted::set(library, &Source::parse(source, &context.cwd)?, !self.remove)?
            }
        };
        let sources: Vec<_> = trusted.sources().map(plain).collect();
        Ok(Reply::new(format!("Trusted sources:\n  {}", sources.join("\n  ")))
            .with("items", sources))
    }
}
