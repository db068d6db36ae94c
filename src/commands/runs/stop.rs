use hayward_run::{control, journal, tr};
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
        let language = super::language(&layout)?;
        let last_line = if was_live {
            tr!(language, "Stopped.", "已停止。")
        } else {
            tr!(language, "The run was not running.", "该运行并未在进行。")
        };
        Ok(summary::status(&layout, &last_line)?.with("wasLive", was_live))
    }
}
