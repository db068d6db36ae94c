use std::sync::atomic::Ordering;
use std::time::Duration;

use hayward_run::view::History;
use hayward_run::{Layout, journal};
use hayward_store::Result;

use super::progress::Progress;
use super::summary;
use crate::context::Context;
use crate::reply::Reply;

/// How often a live run's files are looked at.
pub const POLL: Duration = Duration::from_millis(100);

/// Show where a run stands, and what waits for you
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward status
  hayward status calc --watch
  hayward status calc --json")]
pub struct Args {
    /// [default: the latest run]
    name: Option<String>,
    /// Show live progress until the run ends; Ctrl-C leaves the run going
    #[arg(long, short)]
    watch: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let layout = super::existing_run(context, self.name.as_deref())?;
        if self.watch && journal::is_live(&layout) {
            watch(&layout, context)?;
        }
        summary::status(&layout, "")
    }
}

fn watch(layout: &Layout, context: &Context) -> Result<()> {
    let (mut history, stop) = (History::read(layout)?, super::stop_flag()?);
    let mut progress = Progress::new(layout, context);
    progress.join(&history.state);
    loop {
        let live = journal::is_live(layout);
        history.catch_up(layout, |state, event| progress.show(state, Some(event)))?;
        if !live || stop.load(Ordering::Relaxed) {
            return Ok(());
        }
        progress.show(&history.state, None);
        std::thread::sleep(POLL);
    }
}
