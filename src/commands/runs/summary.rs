//! A run's slices and questions as text, and the final report around them.

use hayward_run::state::State;
use hayward_run::view::{self, RunView};
use hayward_run::{Layout, journal, tr};
use hayward_store::{Result, now_ms};

use crate::context::Context;
use crate::reply::{Reply, plain};

pub fn status(layout: &Layout, last_line: &str) -> Result<Reply> {
    let live = journal::is_live(layout);
    let run = RunView::new(&journal::fold(layout)?, layout, live, now_ms());
    Ok(Reply::new(slices(&run) + last_line).with("run", run))
}

pub fn final_report(state: &State, layout: &Layout, _context: &Context) -> Result<Reply> {
    let (run, language) = (RunView::new(state, layout, false, now_ms()), state.settings.language);
    let documents = view::documents(state, layout)?;
    let mut text = slices(&run);
    for document in &documents {
        let standing = match (document.exists, document.tracked) {
            (false, _) => tr!(language, "none", "无"),
            (true, false) => tr!(language, "exists, not tracked by git", "存在，未被 git 跟踪"),
            (true, true) => tr!(language, "exists, tracked by git", "存在，已被 git 跟踪"),
        };
        text += &format!("{}: {standing}\n", document.kind);
    }
    text += &tr!(language, "Journal: {}", "日志：{}", run.journal.display());
    Ok(Reply::new(text).with("run", run).with("documents", documents))
}

fn slices(run: &RunView) -> String {
    let mut text = String::new();
    for slice in &run.slices {
        text += &plain(&format!("{}  {}  {}", slice.id, slice.phase, slice.title));
        for line in [&slice.question, &slice.answer_with, &slice.failure].into_iter().flatten() {
            text += &format!("\n    {}", plain(line));
        }
        text.push('\n');
    }
    run.notices.iter().chain(&run.message).fold(text, |text, line| text + &plain(line) + "\n")
}
