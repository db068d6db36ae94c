use std::io::IsTerminal;

use hayward_skills::Library;
use hayward_skills::install::{Install, Status};
use hayward_store::{AtPath, Error, Result};

use super::Global;
use super::installing::{Done, diffs, progress};
use crate::context::Context;
use crate::reply::{Reply, note};

/// Show what has changed at each skill's source, scan it, and take it
///
/// A skill that is frozen or has local edits is left alone. In a terminal it asks first.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills update --dry-run    Only show the diffs
  hayward skills update pdf")]
pub struct Args {
    /// Update only these skills
    names: Vec<String>,
    /// Show the diffs and change nothing
    #[arg(long, conflicts_with = "execute")]
    dry_run: bool,
    /// Do not ask first
    #[arg(long)]
    execute: bool,
    #[command(flatten)]
    global: Global,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        let progress = progress();
        let mut install = Install::begin(library, self.global.scope(), &progress)?;
        install.update(&self.names)?;
        let mut lead = diffs(&install.items);
        if self.dry_run {
            let planned = Done { items: std::mem::take(&mut install.items), snapshot: None };
            lead += "Nothing was written. Without --dry-run the result would be:\n";
            return Ok(planned.reply(&lead, &self.global).with("dryRun", true));
        }
        let has_person =
            std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !context.json;
        if has_person && !self.execute && !lead.is_empty() {
            note(format_args!("{}Take these changes? [y/N]", std::mem::take(&mut lead)));
            let mut answer = String::new();
            std::io::stdin().read_line(&mut answer).at("the terminal")?;
            if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
                return Err(Error::new("DECLINED", "nothing was updated"));
            }
        }
        let done = Done::commit(install, context, "update")?;
        Ok(done.failing_on(done.reply(&lead, &self.global), &[Status::Skipped], "updated"))
    }
}
