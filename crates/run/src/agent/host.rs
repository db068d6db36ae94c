//! A turn with a built-in host: its stream, its session and its report.

use std::path::Path;

use hayward_hosts::Host;
use hayward_hosts::headless::{self, Launch, Reader};
use hayward_store::action::Action;
use serde_json::Value;

use super::report::Report;
use super::{Consultation, Heard, prompt};
use crate::model::{Outcome, Session, Usage};
use crate::process::{Stream, last_lines};
use crate::repo::Kind;
use crate::tr;
use crate::workshop::Attempt;

impl Consultation<'_> {
    /// A bad report is asked for once more, in the same session.
    pub(super) fn ask_host(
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
}
