//! A run's slices and questions as a reply, and the final report around them.

use hayward_report::Overview;
use hayward_report::terminal::{self, Ending};
use hayward_run::state::State;
use hayward_run::view::{self, History};
use hayward_run::{Layout, journal};
use hayward_store::{Result, now_ms};

use crate::reply::Reply;

pub fn status(layout: &Layout, last_line: &str) -> Result<Reply> {
    let (history, live) = read(layout)?;
    let overview = overview(&history, layout, live);
    Ok(Reply::new(terminal::status(&overview, columns(), last_line)).with("run", overview.run))
}

/// For the end of `run`, whose error line says why an unfinished run ended and how to go on.
pub fn final_report(state: &State, layout: &Layout) -> Result<Reply> {
    let overview = Overview::new(state, layout, false, History::read(layout)?.clock(None));
    report(&overview, layout, Ending::InErrorLine)
}

pub fn report(overview: &Overview, layout: &Layout, ending: Ending) -> Result<Reply> {
    let documents = view::documents(overview.state, layout)?;
    let text = terminal::final_report(overview, &documents, columns(), ending);
    Ok(Reply::new(text).with("run", &overview.run).with("documents", documents))
}

/// Whether the run is live is asked first, so that one that ends meanwhile never looks killed.
pub fn read(layout: &Layout) -> Result<(History, bool)> {
    let live = journal::is_live(layout);
    Ok((History::read(layout)?, live))
}

pub fn overview<'a>(history: &'a History, layout: &Layout, live: bool) -> Overview<'a> {
    Overview::new(&history.state, layout, live, history.clock(live.then(now_ms)))
}

/// Lines for a pipe or a file are not wrapped.
fn columns() -> usize {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok();
    size.filter(|size| size.ws_col > 0).map_or(1 << 20, |size| usize::from(size.ws_col).min(120))
}
