//! What every form of report says first: how the run stands, what waits, and what to type next.

use std::collections::HashMap;

use hayward_run::model::{Question, Status, Wants};
use hayward_run::state::{CLOSING, State};
use hayward_run::view::{self, RunView, SliceStatus};
use hayward_run::{Language, Layout, tr};
use hayward_store::now_ms;

use crate::words::{self, Tone};

pub struct Overview<'a> {
    pub state: &'a State,
    pub run: RunView,
    pub language: Language,
    /// Milliseconds for which the run has been live.
    pub clock: u64,
}

/// One question, with all the slices that its answer serves.
pub struct Waiting<'a> {
    pub slices: Vec<&'a str>,
    pub title: &'a str,
    pub text: &'a str,
    pub command: String,
}

/// Questions with the same key need only one answer.
pub(crate) fn question_key<'a>(slice: &'a str, question: &'a Question) -> (&'a str, &'a str) {
    let is_shared = matches!(question.wants, Wants::Decision | Wants::Setup);
    (if is_shared { "" } else { slice }, &question.text)
}

impl<'a> Overview<'a> {
    pub fn new(state: &'a State, layout: &Layout, live: bool, clock: u64) -> Self {
        let run = RunView::new(state, layout, live, now_ms());
        Self { state, run, language: state.settings.language, clock }
    }

    pub fn verdict(&self) -> (Tone, String) {
        let language = self.language;
        match self.run.status {
            Status::Delivered => (Tone::Good, tr!(language, "Delivered", "已交付")),
            Status::Blocked => (Tone::Asking, tr!(language, "Blocked", "受阻")),
            _ if self.run.live => (Tone::Busy, tr!(language, "Running", "运行中")),
            _ if self.state.ending.is_none() => (Tone::Bad, tr!(language, "Interrupted", "已中断")),
            Status::InProgress => (Tone::Bad, tr!(language, "Unfinished", "未完成")),
        }
    }

    /// The accepted slices, and all of them.
    pub fn count(&self) -> (usize, usize) {
        let slices = || self.run.slices.iter().filter(|slice| slice.id != CLOSING);
        (slices().filter(|slice| slice.status == SliceStatus::Accepted).count(), slices().count())
    }

    /// Such as `2 of 3 accepted · 4m 10s · $1.20`.
    pub fn tally(&self) -> String {
        let (accepted, all) = self.count();
        words::joined([
            tr!(self.language, "{accepted} of {all} accepted", "已接受 {accepted}/{all}"),
            words::duration(self.clock),
            words::cost(&self.run.usage),
        ])
    }

    pub fn questions(&self) -> Vec<Waiting<'a>> {
        let (mut all, mut places) = (Vec::new(), HashMap::new());
        for slice in self.state.active().chain([&self.state.closing]) {
            let Some(question) = &slice.question else { continue };
            let at = *places.entry(question_key(&slice.id, question)).or_insert_with(|| {
                let command = view::answer_command(&self.state.name, &slice.id, question);
                let (title, text) = (&*slice.title, &*question.text);
                all.push(Waiting { slices: Vec::new(), title, text, command });
                all.len() - 1
            });
            all[at].slices.push(&*slice.id);
        }
        all
    }

    /// Commands that make sense now, each with what it does.
    pub fn next_commands(&self) -> Vec<(String, String)> {
        let (language, name) = (self.language, &self.run.name);
        let command = |verb: &str, flag: &str| format!("hayward {verb} {name}{flag}");
        match self.run.status {
            Status::Delivered => vec![
                (command("verify", ""), tr!(language, "run the proofs again", "重新运行所有证明")),
                (command("land", ""), tr!(language, "merge it into your branch", "合并到你的分支")),
            ],
            _ if self.run.live => vec![
                (command("status", " --watch"), tr!(language, "watch the run", "持续查看进度")),
                (command("logs", " --follow"), tr!(language, "follow an agent", "跟踪代理的输出")),
            ],
            status => vec![(
                view::run_command(self.state),
                if status == Status::Blocked {
                    tr!(language, "go on, once you have answered", "作答之后继续")
                } else {
                    tr!(language, "go on from here", "从这里继续")
                },
            )],
        }
    }
}
