//! Launches an agent, a built-in host or any program, and gets its report.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use hayward_hosts::Host;
use hayward_hosts::headless::{self, Launch, Reader};
use hayward_store::action::{self, Action};
use hayward_store::{AtPath, files};
use serde_json::Value;

use super::report::{self, Report};
use super::{Dispatch, prompt};
use crate::config::AgentConfig;
use crate::config::tiers::Seat;
use crate::model::{Failure, Fault, Outcome, Question, Session, Task, Usage, Wants};
use crate::place::Place;
use crate::process::{self, End, Log, Stream, Watch, last_lines};
use crate::repo::{Kind, Worktree};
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

    fn folder(&self) -> PathBuf {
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

    /// A bad report is asked for once more, in the same session.
    fn ask_host(
        &self,
        host: Host,
        program: &Path,
        prompt: &str,
        heard: &mut Heard,
    ) -> Attempt<Report> {
        heard.session.take_if(|session| {
            session.agent != self.seat.label() || session.slot != self.worktree.slot
        });
        let read = |value: Option<Value>| {
            Report::read(self.task, value.ok_or("there was no JSON object")?)
        };
        let why = match read(self.host_turn(host, program, prompt, heard)?) {
            Ok(report) => return Ok(report),
            Err(why) if heard.session.is_none() => return Err(self.no_report(&why)),
            Err(why) => why,
        };
        let again = format!(
            "Your report could not be read: {why}. Do no more work. Give the report now, as one JSON object."
        );
        read(self.host_turn(host, program, &again, heard)?).map_err(|why| self.no_report(&why))
    }

    fn host_turn(
        &self,
        host: Host,
        program: &Path,
        prompt: &str,
        heard: &mut Heard,
    ) -> Attempt<Option<Value>> {
        let (shop, folder) = (self.shop, self.folder());
        let launch = Launch {
            worktree: &self.worktree.folder,
            action: &folder,
            tmp: &self.worktree.tmp,
            read_only: self.worktree.kind == Kind::Read,
            model: self.seat.model.as_deref(),
            effort: self.seat.effort.as_deref(),
            resume: heard.session.as_ref().map(|session| &*session.id),
            report_schema: &Report::schema(self.task),
            hayward: &shop.hayward,
            env: &shop.layout.place.env,
        };
        let invocation = headless::invocation(host, &launch)
            .map_err(|error| Outcome::Unusable { message: error.message })?;
        let mut command =
            self.command([program.into()].into_iter().chain(invocation.args).collect());
        command.envs(invocation.env);
        let (mut reader, mut stderr, hook) =
            (Reader::new(host), String::new(), Action::at(&folder));
        let is_unhooked = |reader: &Reader| reader.tool_calls_finished() > 0 && !hook.hook_fired();
        let end = self.run(command, prompt, true, |stream, line| {
            if stream == Stream::Err {
                stderr = last_lines(&format!("{stderr}\n{line}")).to_owned();
                return Some(Some(line.to_owned()));
            }
            reader.line(line);
            (reader.failure_so_far().is_none() && !is_unhooked(&reader))
                .then(|| headless::describe(host, line))
        })?;
        let unhooked = is_unhooked(&reader);
        let outcome = reader.finish(end.code(), &stderr);
        let was_resumed = self.note_usage(host, &outcome, heard);
        if unhooked {
            let message = tr!(
                shop.settings.language,
                "it ran tools while Hayward's hook never fired; see if {}'s settings turn hooks off",
                "它调用了工具，但 Hayward 的钩子从未触发；请检查 {} 的设置是否关闭了钩子",
                host.title()
            );
            return Err(Outcome::Unusable { message }.into());
        }
        self.ended_by_itself(end)?;
        match outcome.failure {
            None => Ok(outcome.report),
            Some(headless::Failure::Limit { reset_at, message }) => {
                Err(Outcome::Limited { reset_at, message }.into())
            }
            Some(headless::Failure::Account(message)) => Err(Outcome::Unusable { message }.into()),
            Some(headless::Failure::NoSession) if was_resumed => {
                heard.session = None;
                self.host_turn(
                    host,
                    program,
                    &prompt::prompt(self.dispatch, self.ticket, false),
                    heard,
                )
            }
            Some(headless::Failure::NoSession) => Err(self.no_report("its session is gone")),
            Some(headless::Failure::Other(message)) => Err(self.no_report(&message)),
        }
    }

    /// Adds this turn's usage, and says whether the turn resumed a session.
    fn note_usage(&self, host: Host, outcome: &headless::Outcome, heard: &mut Heard) -> bool {
        let ours = |usage: headless::Usage| Usage {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            cost_usd: usage.cost_usd,
        };
        let earlier = heard.session.take();
        let Usage { input_tokens, output_tokens, cost_usd } =
            earlier.as_ref().map(|session| session.stated).unwrap_or_default();
        let before = headless::Usage { input_tokens, output_tokens, cost_usd };
        heard.usage += ours(outcome.usage.since(host, before));
        let stated =
            ours(if outcome.usage == headless::Usage::default() { before } else { outcome.usage });
        let id = outcome.session.clone().or(earlier.as_ref().map(|session| session.id.clone()));
        heard.session =
            id.map(|id| Session { id, agent: self.seat.label(), slot: self.worktree.slot, stated });
        earlier.is_some()
    }

    fn command(&self, argv: Vec<OsString>) -> Command {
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
    fn run(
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

    fn ended_by_itself(&self, end: End) -> Attempt<()> {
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

    fn no_report(&self, why: &str) -> Halt {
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
