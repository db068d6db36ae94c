//! Launches an agent, a built-in host or any program, and gets its report.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use hayward_hosts::Host;
use hayward_store::action::{self, Action};
use hayward_store::{AtPath, files};

use super::report::{self, Report};
use super::{Dispatch, prompt};
use crate::config::AgentConfig;
use crate::config::tiers::Seat;
use crate::model::{Failure, Fault, Outcome, Question, Session, Task, Usage, Wants};
use crate::place::Place;
use crate::process::{self, End, Log, Stream, Watch, last_lines};
use crate::repo::Worktree;
use crate::tr;
use crate::workshop::{Attempt, Halt, Workshop};

/// `EX_TEMPFAIL`, by which a `command` agent says that it is rate limited.
const LIMITED: i32 = 75;

/// Finds the seat's program, and that of its wrap. The error names what is missing.
pub fn program_of(
    seat: &Seat,
    agents: &BTreeMap<String, AgentConfig>,
    place: &Place,
) -> Result<PathBuf, String> {
    let config = agents.get(&seat.agent).cloned().unwrap_or_default();
    let find = |name: &String| {
        place
            .env
            .which(name, &place.folder)
            .ok_or_else(|| format!("the program `{name}` was not found"))
    };
    let program = config.command.first().unwrap_or(&seat.agent);
    match config.wrap.first() {
        // Behind a wrap, the program may exist only inside the container.
        Some(wrap) => find(wrap).map(|_| find(program).unwrap_or_else(|_| program.into())),
        None => find(program),
    }
}

pub struct Consultation<'a> {
    pub shop: &'a Workshop<'a>,
    pub action: u32,
    pub task: Task,
    pub seat: &'a Seat,
    pub worktree: &'a Worktree,
    pub dispatch: &'a Dispatch,
    pub ticket: &'a str,
    pub confirmed: &'a [String],
}

/// What is learned from an agent whether or not it reports.
#[derive(Default)]
pub struct Heard {
    pub usage: Usage,
    /// Going in, the session to resume, if any.
    pub session: Option<Session>,
}

impl Consultation<'_> {
    pub fn consult(&self, heard: &mut Heard) -> Attempt<Report> {
        let (shop, folder) = (self.shop, self.folder());
        let program = program_of(self.seat, &shop.agents, &shop.layout.place)
            .map_err(|message| Outcome::Unusable { message })?;
        let own = vec![self.worktree.root.clone(), self.worktree.tmp.clone()];
        let scope = action::Scope {
            run: shop.layout.name.clone(),
            role: self.task.name().into(),
            own,
            confirmed: self.confirmed.to_vec(),
        };
        Action::at(&folder).set_scope(&scope)?;
        let dispatch = serde_json::to_string_pretty(self.dispatch).at(&folder)?;
        fs::write(folder.join("dispatch.json"), &dispatch).at(&folder)?;
        let words = shop.agents.get(&self.seat.agent).map_or(&[][..], |config| &config.command);
        let host = Host::from_name(&self.seat.agent).filter(|_| words.is_empty());
        let prompt = prompt::prompt(self.dispatch, self.ticket, host.is_none());
        files::write_atomically(
            &shop.layout.agent_file(self.action, "prompt.md"),
            &*shop.masker.mask(&prompt),
        )?;
        let report = match host {
            Some(host) => self.ask_host(host, &program, &prompt, heard),
            None => self.ask_program(
                [program.into()].into_iter().chain(words[1..].iter().map(Into::into)).collect(),
                &prompt,
            ),
        };
        match (self.refusals()?, report) {
            (Some(question), Ok(_) | Err(Halt::With(_))) => {
                Err(Outcome::Question { question }.into())
            }
            (_, report) => report,
        }
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.shop.action_folder(self.action)
    }

    /// Calls that the hook refused because only a person may allow them.
    fn refusals(&self) -> Attempt<Option<Question>> {
        let mut refusals = Action::at(self.folder()).refusals()?;
        refusals.dedup_by(|a, b| a.call == b.call);
        let wanted = refusals
            .iter()
            .map(|refusal| format!("`{}` ({})", refusal.call, refusal.reason))
            .collect::<Vec<_>>()
            .join("; ");
        let text = tr!(
            self.shop.settings.language,
            "The agent was stopped from running {wanted}. Confirm it and say how to roll back, or answer with what to do instead.",
            "代理被阻止运行 {wanted}。请确认并说明如何回滚，或作答说明应改做什么。"
        );
        let calls: Vec<_> = refusals
            .iter()
            .map(|refusal| self.shop.masker.mask(&refusal.call).into_owned())
            .collect();
        Ok((!calls.is_empty()).then_some(Question { wants: Wants::Permission, text, calls }))
    }

    fn ask_program(&self, argv: Vec<OsString>, prompt: &str) -> Attempt<Report> {
        let end =
            self.run(self.command(argv), prompt, false, |_, line| Some(Some(line.to_owned())))?;
        if end.code() == Some(LIMITED) {
            return Err(
                Outcome::Limited { reset_at: None, message: format!("exit {LIMITED}") }.into()
            );
        }
        self.ended_by_itself(end)?;
        match end.code() {
            Some(0) => Report::from_file(self.task, &self.folder()),
            Some(code) => Err(format!("it exited with {code}")),
            None => Err("a signal ended it".to_owned()),
        }
        .map_err(|why| self.no_report(&why))
    }

    pub(super) fn command(&self, argv: Vec<OsString>) -> Command {
        let (shop, folder) = (self.shop, self.folder());
        let wrap = shop.agents.get(&self.seat.agent).map_or(&[][..], |config| &config.wrap);
        let mut command = shop.command(self.worktree, wrap, self.action, argv);
        command
            .env("HAYWARD_DISPATCH", folder.join("dispatch.json"))
            .env("HAYWARD_REPORT", folder.join(report::FILE));
        command.env("HAYWARD_MODEL", self.seat.model.as_deref().unwrap_or_default());
        command.env("HAYWARD_EFFORT", self.seat.effort.as_deref().unwrap_or_default());
        command.env(action::VARIABLE, &folder).env("HAYWARD_HOME", shop.layout.place.home.root());
        command
    }

    /// `read` gives what to log for a line, or `None` to end the agent.
    pub(super) fn run(
        &self,
        mut command: Command,
        prompt: &str,
        split: bool,
        mut read: impl FnMut(Stream, &str) -> Option<Option<String>>,
    ) -> Attempt<End> {
        let (shop, input) = (self.shop, self.folder().join("prompt.md"));
        command.stdin(fs::write(&input, prompt).and_then(|()| File::open(&input)).at(&input)?);
        let mut log = Log::append_to(&shop.layout.agent_file(self.action, "log"), &shop.masker)?;
        let watch = Watch {
            owner: &shop.owner(self.worktree),
            folder: &self.worktree.root,
            timeout: Duration::from_millis(shop.settings.action_timeout_ms),
            idle: Some(Duration::from_millis(shop.settings.idle_timeout_ms)),
            stop: shop.stop,
            split,
        };
        let end = process::run(command, &watch, |stream, line| {
            let shown = read(stream, line);
            if let Some(Some(text)) = &shown {
                text.lines().for_each(|line| log.line(line));
                log.flush();
            }
            shown.is_some()
        });
        log.close()?;
        end.map_err(|cause| {
            Outcome::Unusable { message: format!("it cannot start: {cause}") }.into()
        })
    }

    pub(super) fn ended_by_itself(&self, end: End) -> Attempt<()> {
        let language = self.shop.settings.language;
        let message = match end {
            End::Exited(_) | End::Dismissed => return Ok(()),
            End::Stopped => return Err(Outcome::Interrupted.into()),
            End::TimedOut => tr!(
                language,
                "the agent was ended at action_timeout",
                "代理因达到 action_timeout 而被终止"
            ),
            End::Idle => tr!(
                language,
                "the agent printed nothing for idle_timeout, and was ended",
                "代理在 idle_timeout 内没有任何输出，已被终止"
            ),
        };
        Err(Failure::new(Fault::Timeout, message).into())
    }

    pub(super) fn no_report(&self, why: &str) -> Halt {
        let (role, why) = (self.task.name(), why.lines().next().unwrap_or_default());
        let message = tr!(
            self.shop.settings.language,
            "the {role} agent gave no valid report: {why}",
            "{role} 代理没有给出有效的报告：{why}"
        );
        let printed = fs::read(self.shop.layout.agent_file(self.action, "log")).unwrap_or_default();
        Failure::new(Fault::NoReport, message)
            .with_detail(last_lines(&String::from_utf8_lossy(&printed)))
            .into()
    }
}
