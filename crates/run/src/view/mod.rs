//! A run as people and scripts see it.

mod brief;
mod documents;
mod excerpts;
mod history;

use std::path::PathBuf;

pub use brief::brief;
pub use documents::{Document, documents};
pub use excerpts::{Diff, Excerpts, FileDiff};
pub use history::{Action, History, fresh_failure};
use serde::Serialize;

use crate::model::{Question, Route, Status, Task, Usage, Wants};
use crate::place::Layout;
use crate::state::{Hold, Slice, State};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub name: String,
    pub status: Status,
    /// Whether a process is working on it now.
    pub live: bool,
    pub branch: String,
    pub base: String,
    pub commit: String,
    pub journal: PathBuf,
    pub brief: PathBuf,
    /// The proof bundle's manifest, once the run is delivered.
    pub bundle: Option<PathBuf>,
    /// How the last `hayward run` ended, in plain words.
    pub message: Option<String>,
    pub reset_at: Option<u64>,
    pub notices: Vec<String>,
    pub usage: Usage,
    pub slices: Vec<SliceView>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SliceStatus {
    Incomplete,
    ReadyForHuman,
    Accepted,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SliceView {
    pub id: String,
    pub ticket: String,
    pub title: String,
    pub status: SliceStatus,
    /// The task under way, or why there is none: `accepted`, `question`, `waiting` (for blockers),
    /// `resting`, `paused` (by a limit), `budget` or `queued`.
    pub phase: &'static str,
    pub route: Option<Route>,
    pub attempts: u32,
    pub candidate: Option<String>,
    /// The commit that holds the files of its last attempt.
    pub work: Option<String>,
    pub question: Option<String>,
    pub answer_with: Option<String>,
    pub failure: Option<String>,
    pub waits_for: Vec<String>,
    pub agent: Option<String>,
    pub skill: Option<String>,
    pub millis: u64,
    pub usage: Usage,
}

impl RunView {
    pub fn new(state: &State, layout: &Layout, live: bool, now: u64) -> Self {
        let (ending, closing) = (state.ending.as_ref(), &state.closing);
        // The closing slice is shown only while it is what keeps the run from its end.
        let is_in_the_way = !closing.is_accepted()
            && (closing.question.is_some()
                || closing.running.is_some() && live
                || !closing.failures.is_empty());
        let slices = state.active().chain(is_in_the_way.then_some(closing));
        Self {
            name: state.name.clone(),
            status: state.status(),
            live,
            branch: state.branch(),
            base: state.base.clone(),
            commit: state.head.clone(),
            journal: layout.journal(),
            brief: layout.brief(),
            bundle: ending.and_then(|ending| ending.manifest.as_ref()).map(|_| layout.manifest()),
            message: ending
                .filter(|ending| ending.status == state.status())
                .map(|ending| ending.message.clone()),
            reset_at: ending.and_then(|ending| ending.reset_at),
            notices: state.notices.clone(),
            usage: state.usage,
            slices: slices.map(|slice| SliceView::new(state, slice, live, now)).collect(),
        }
    }
}

impl SliceView {
    fn new(state: &State, slice: &Slice, live: bool, now: u64) -> Self {
        let running = slice.running.as_ref().filter(|_| live);
        let (status, phase) = match (running, state.hold(slice, now)) {
            _ if slice.is_accepted() => (SliceStatus::Accepted, "accepted"),
            _ if slice.question.is_some() => (SliceStatus::ReadyForHuman, "question"),
            (Some(running), _) => (SliceStatus::Incomplete, Task::name(running.task)),
            (_, Some(Hold::Blockers)) => (SliceStatus::Incomplete, "waiting"),
            (_, Some(Hold::Resting)) => (SliceStatus::Incomplete, "resting"),
            (_, Some(Hold::Limit(_))) => (SliceStatus::Incomplete, "paused"),
            (_, Some(Hold::Budget)) => (SliceStatus::Incomplete, "budget"),
            _ => (SliceStatus::Incomplete, "queued"),
        };
        let work = slice.work.as_ref();
        let proved = slice.candidate.as_ref().filter(|_| slice.step >= crate::state::Step::Accept);
        Self {
            id: slice.id.clone(),
            ticket: slice.ticket.clone(),
            title: slice.title.clone(),
            status,
            phase,
            route: slice.route(),
            attempts: slice.attempts(),
            candidate: proved
                .map(|candidate| &candidate.commit)
                .or(work.map(|work| &work.commit))
                .cloned(),
            work: work.map(|work| work.whole.clone().unwrap_or_else(|| work.commit.clone())),
            question: slice.question.as_ref().map(|question| question.text.clone()),
            answer_with: slice
                .question
                .as_ref()
                .map(|question| answer_command(&state.name, &slice.id, question)),
            failure: slice
                .failures
                .last()
                .filter(|_| !slice.is_accepted())
                .map(|failure| failure.message.clone()),
            waits_for: state.waits_for(slice).map(|other| other.id.clone()).collect(),
            agent: running
                .and_then(|running| running.agent.as_ref())
                .or(slice.worker.as_ref())
                .map(|seat| seat.label()),
            skill: slice.skill.as_ref().map(|skill| skill.name.clone()),
            millis: slice.millis + running.map_or(0, |running| now.saturating_sub(running.since)),
            usage: slice.usage,
        }
    }
}

/// The command that answers a question.
pub fn answer_command(run: &str, slice: &str, question: &Question) -> String {
    let slice = shlex::try_quote(slice).unwrap_or_default();
    match question.wants {
        Wants::Confirmation | Wants::Permission => {
            format!("hayward answer {run} {slice} --confirm --rollback \"WHEN AND HOW\"")
        }
        Wants::Decision | Wants::Path | Wants::Setup => {
            format!("hayward answer {run} {slice} \"YOUR ANSWER\"")
        }
    }
}

/// The command that starts or resumes the run, from the project's folder.
pub fn run_command(state: &State) -> String {
    let is_named_after_it = state.path.split(['/', '.']).any(|part| part == state.name);
    let name = if is_named_after_it { String::new() } else { format!(" --name {}", state.name) };
    format!("hayward run {}{name}", shlex::try_quote(&state.path).unwrap_or_default())
}
