use hayward_store::Result;

use super::summary;
use crate::context::Context;
use crate::reply::Reply;

/// Show where a run stands, and what waits for you
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward status
  hayward status calc --json")]
pub struct Args {
    /// [default: the latest run]
    name: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        summary::status(&super::existing_run(context, self.name.as_deref())?, "")
    }
}
