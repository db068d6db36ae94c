use hayward_run::journal;
use hayward_store::Result;

use super::summary;
use crate::context::Context;
use crate::reply::Reply;

/// Report what a run did, with its evidence
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward report calc")]
pub struct Args {
    /// [default: the latest run]
    name: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let layout = super::existing_run(context, self.name.as_deref())?;
        summary::final_report(&journal::fold(&layout)?, &layout, context)
    }
}
