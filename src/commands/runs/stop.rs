use hayward_run::control;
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
        let layout = super::existing_run(context, Some(&self.name))?;
        let was_live = control::stop(&layout)?;
        Ok(summary::status(
            &layout,
            if was_live { "Stopped." } else { "The run was not running." },
        )?
        .with("wasLive", was_live))
    }
}
