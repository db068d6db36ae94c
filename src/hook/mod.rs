//! The entry of `hayward hook HOST`: reads an event, hands it to each part, and replies.
//!
//! It always exits 0, since some hosts take any other status as a refusal of every call. Each part
//! may fail or panic alone: that is logged and shown, and the others go on.

mod context;
mod gates;
pub mod guard;
mod input;
mod loaded;
mod prompt;

use std::io::Write;
use std::panic;
use std::process::ExitCode;

use hayward_hosts::Host;
use hayward_hosts::hook::{self, Call, Event, Kind, Reply};
use hayward_store::ledger::{self, Record};
use hayward_store::{Error, Result, files};

use crate::reply::caught;
pub use context::Hook;

/// Runs the hook if the arguments ask for it.
pub fn intercept() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    args.next().filter(|command| command == "hook")?;
    let host = Host::from_name(args.next()?.to_str()?)?;
    args.next().is_none().then(|| run(host))
}

pub fn run(host: Host) -> ExitCode {
    panic::set_hook(Box::new(|_| {}));
    let payload = input::read(std::io::stdin().lock(), files::TEXT_LIMIT);
    let (event, unread) = match caught(|| Event::decode(host, &payload)) {
        Ok(event) => (event, None),
        Err(error) => (Event::unreadable(host), Some(error)),
    };
    let is_call = unread.is_some() || matches!(event.kind, Kind::BeforeTool(_));
    match caught(|| Hook::new(event, std::env::vars_os().collect())) {
        Ok(hook) => {
            let answered = unread.map_or_else(|| caught(|| answer(&hook, &payload)), Err);
            let reply = answered.unwrap_or_else(|error| {
                hook.report(&error);
                if is_call { unjudged(&payload, &error) } else { Reply::Silent }
            });
            send(&hook.event, &reply, &hook.take_warnings());
        }
        Err(error) => {
            let reply = if is_call { unjudged(&payload, &error) } else { Reply::Silent };
            send(&Event::unreadable(host), &reply, &[error.message]);
        }
    }
    ExitCode::SUCCESS
}

fn answer(hook: &Hook, payload: &str) -> Result<Reply> {
    if let Some(action) = hook.action.as_ref().filter(|action| !action.hook_fired()) {
        attempt(hook, || action.mark_hook_fired());
    }
    // A guest shows neither where a turn ends nor what the model was told, so only the guard speaks.
    if hook.event.guest {
        let Kind::BeforeTool(call) = &hook.event.kind else { return Ok(Reply::Silent) };
        return Ok(guard::before_tool(hook, call)?.unwrap_or_default());
    }
    // A run brings its own wiring, which says nothing about the user's.
    if hook.action.is_none() {
        attempt(hook, || hook::mark_fired(&hook.home, hook.rules_project(), hook.event.host));
    }
    match &hook.event.kind {
        Kind::BeforeTool(call) => return Ok(before_tool(hook, call, payload)),
        Kind::Prompt(text) => return Ok(at_prompt(hook, text)),
        Kind::AfterTool { call, failed } => {
            attempt(hook, || loaded::call_ended(hook, call, *failed));
            guard::after_tool(hook, call, *failed)?;
        }
        Kind::Started => {
            hayward_gates::session::prune(&hook.home);
            prompt::session_started(hook)?;
        }
        Kind::Forgot => loaded::forget(hook)?,
        Kind::TurnEnded { refused } => {
            attempt(hook, || refused.iter().try_for_each(|call| loaded::withdraw(hook, call)));
            loaded::end_turn(hook)?;
        }
        Kind::SubagentSession(subagent) => loaded::subagent_started(hook, subagent.clone())?,
        Kind::Other => {}
    }
    Ok(Reply::Silent)
}

fn before_tool(hook: &Hook, call: &Call, payload: &str) -> Reply {
    let stop = caught(|| guard::before_tool(hook, call)).unwrap_or_else(|error| {
        hook.report(&error);
        Some(unjudged(payload, &error)).filter(|reply| *reply != Reply::Silent)
    });
    if let Some(stop) = stop {
        return stop;
    }
    let described = hook.describe(call);
    if let Some(reason) = attempt(hook, || gates::before_tool(hook, call, &described)) {
        attempt(hook, || guard::refused_later(hook, call));
        return Reply::Deny(reason);
    }
    attempt(hook, || loaded::call_starts(hook, call));
    hook.record(Record { call: Some(described), ..Record::new(ledger::Kind::Passed) });
    Reply::Silent
}

fn at_prompt(hook: &Hook, text: &str) -> Reply {
    attempt(hook, || loaded::prompted(hook, text));
    // Routing comes first, or it would compete with the checkpoint that the guard starts.
    let context = attempt(hook, || prompt::context(hook, text));
    let parts = [attempt(hook, || guard::prompt(hook, text)), context];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { Reply::Silent } else { Reply::Context(parts.join("\n\n")) }
}

/// A call that could not be judged goes on, unless it looks destructive.
fn unjudged(payload: &str, error: &Error) -> Reply {
    if !caught(|| Ok(guard::looks_destructive(payload))).unwrap_or(false) {
        return Reply::Silent;
    }
    Reply::Deny(format!(
        "HAYWARD_GUARD_ERROR: this call looks destructive, and Hayward could not check it or take \
         a snapshot ({error}). Ask the user to run `hayward doctor`, or to make the call themselves."
    ))
}

/// Runs one part of the hook, whose failure must not stop the others.
fn attempt<T: Default>(hook: &Hook, part: impl FnOnce() -> Result<T>) -> T {
    caught(part).inspect_err(|error| hook.report(error)).unwrap_or_default()
}

fn send(event: &Event, reply: &Reply, warnings: &[String]) {
    let warning = (!warnings.is_empty())
        .then(|| format!("Hayward: {}. Run `hayward doctor`.", warnings.join("; ")));
    // With the host gone there is nobody left to tell of a failed write.
    if let Some(warning) = &warning {
        let _ = writeln!(std::io::stderr(), "{warning}");
    }
    if let Some(text) = event.encode(reply, warning.as_deref()) {
        let _ = std::io::stdout().write_all((text + "\n").as_bytes());
    }
}
