//! A run's events as lines that stay: all of a log, and what scrolls by above the board.

use std::collections::HashSet;

use hayward_run::model::{Event, Finished, Outcome, Task};
use hayward_run::state::{Slice, State};
use hayward_run::view::{answer_command, fresh_failure};
use hayward_run::{Language, tr};

use super::{command, paint, style};
use crate::overview::question_key;
use crate::text::{one_line, short_commit, shorten};
use crate::words::{self, Tone};

const LONGEST_REASON: usize = 600;

pub struct Line {
    pub text: String,
    /// The board shows as much, so the line is needed only where there is none.
    pub is_on_board: bool,
}

/// Remembers what it has told, so that a question that 200 slices share is told once.
#[derive(Default)]
pub struct News {
    questions: HashSet<(String, String)>,
    notices: usize,
}

fn line(tone: Tone, slice: &str, text: &str, is_on_board: bool) -> Line {
    let label = paint(style(tone), format!("{} {}", tone.mark(), one_line(slice)));
    Line { text: format!("{label}  {}", one_line(text)), is_on_board }
}

impl News {
    /// For someone who joins now: the notices and the open questions.
    pub fn so_far(&mut self, state: &State) -> Vec<Line> {
        let notices = state.notices.iter().skip(self.notices);
        let mut lines: Vec<_> =
            notices.map(|notice| Line { text: one_line(notice), is_on_board: false }).collect();
        self.notices = state.notices.len();
        for slice in state.active().chain([&state.closing]) {
            lines.extend(self.question(state, slice));
        }
        lines
    }

    /// `state` has the event folded in.
    pub fn of(&mut self, state: &State, event: &Event) -> Vec<Line> {
        let language = state.settings.language;
        match event {
            Event::Opened(_) => self.so_far(state),
            Event::Started { slice, task, agent, .. } => {
                let title = state.slice(slice).map(|slice| shorten(&slice.title, 120));
                let agent = agent.as_ref().map(|seat| seat.label()).unwrap_or_default();
                let parts = [words::task(language, *task), agent, title.unwrap_or_default()];
                vec![line(Tone::Busy, slice, &words::joined(parts), true)]
            }
            Event::Finished(finished) => {
                let slice = state.slice(&finished.slice);
                let outcome = slice.and_then(|slice| outcome(language, state, slice, finished));
                outcome.into_iter().chain(slice.and_then(|it| self.question(state, it))).collect()
            }
            Event::Asked { slice, .. } => {
                state.slice(slice).and_then(|it| self.question(state, it)).into_iter().collect()
            }
            Event::Answered { slice, .. } => {
                self.questions.clear();
                vec![line(Tone::Good, slice, &tr!(language, "answered", "已答复"), false)]
            }
            _ => Vec::new(),
        }
    }

    fn question(&mut self, state: &State, slice: &Slice) -> Option<Line> {
        let question = slice.question.as_ref()?;
        let (asker, text) = question_key(&slice.id, question);
        self.questions.insert((asker.to_owned(), text.to_owned())).then(|| {
            let asks =
                tr!(state.settings.language, "waits for you: {text}", "等待你的答复：{text}");
            let mut line = line(Tone::Asking, &slice.id, &asks, true);
            let answer = answer_command(&state.name, &slice.id, question);
            line.text += &format!("\n    {}", command(&answer));
            line
        })
    }
}

fn outcome(language: Language, state: &State, slice: &Slice, finished: &Finished) -> Option<Line> {
    let (tone, text) = match (&finished.outcome, fresh_failure(slice, &finished.outcome)) {
        (_, Some(failure)) => {
            let (attempt, why) = (slice.failures.len(), &failure.message);
            (
                Tone::Bad,
                tr!(
                    language,
                    "attempt {attempt} rejected: {why}",
                    "第 {attempt} 次尝试被拒绝：{why}"
                ),
            )
        }
        (Outcome::Integrated { commit }, _) => {
            let commit = short_commit(commit);
            let accepted = tr!(language, "accepted as {commit}", "已接受，提交 {commit}");
            let parts = [accepted, words::duration(slice.millis), words::cost(&slice.usage)];
            return Some(line(Tone::Good, &slice.id, &words::joined(parts), true));
        }
        (Outcome::Reviewed { review }, _) => {
            let (audit, problem) =
                (words::task(language, Task::Audit), &review.findings.first()?.problem);
            (Tone::Bad, tr!(language, "the {audit} found: {problem}", "{audit}发现：{problem}"))
        }
        (Outcome::FinalProved, _) => {
            let failed = &finished.evidence.iter().find(|evidence| !evidence.passed)?.command;
            (
                Tone::Bad,
                tr!(
                    language,
                    "`{failed}` fails on the final commit",
                    "`{failed}` 在最终提交上失败"
                ),
            )
        }
        (Outcome::Limited { message, .. }, _) => {
            let until = state.pauses.values().filter(|pause| pause.message == *message);
            let wait = until.map(|pause| pause.until.saturating_sub(state.updated_at)).max();
            let wait = words::duration(wait.unwrap_or(0));
            let text = tr!(
                language,
                "its agent is paused for {wait} by a usage limit: {message}",
                "其代理因用量限制暂停 {wait}：{message}"
            );
            (Tone::Idle, text)
        }
        (Outcome::Unusable { message }, _) => (
            Tone::Bad,
            tr!(language, "its agent cannot work: {message}", "其代理无法工作：{message}"),
        ),
        _ => return None,
    };
    Some(line(tone, &slice.id, &shorten(&text, LONGEST_REASON), false))
}
