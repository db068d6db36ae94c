use hayward_run::{control, journal};
use hayward_store::Result;

use super::summary;
use crate::context::Context;
use crate::reply::Reply;

/// Stop a run, saving its agents' work; `hayward run` resumes it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward stop calc")]
pub struct Args {
    name: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("stop a run")?;
        // A run that is still trying its gates has no record yet.
        let starting = super::place(context)?.run(&self.name).ok().filter(journal::is_live);
        let layout = starting.map_or_else(|| super::existing_run(context, Some(&self.name)), Ok)?;
        let was_live = control::stop(&layout)?;
        if !layout.journal().exists() {
            return Ok(Reply::new("Stopped before it began.").with("wasLive", was_live));
        }
        Ok(summary::status(
            &layout,
            if was_live { "Stopped." } else { "The run was not running." },
        )?
        .with("wasLive", was_live))
    }
}
