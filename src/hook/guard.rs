//! The guard's part in each event.

mod background;
mod in_run;

use std::borrow::Cow;
use std::path::PathBuf;

use hayward_consent::approvals::{self, Approvals, LASTS_MINUTES};
use hayward_consent::{Decision, Guard, Outcome};
use hayward_guard::{Judgement, Loss, Lost, Setting};
use hayward_hosts::hook::{Action, Call, Reply};
use hayward_hosts::wiring::SETTINGS_FILES;
use hayward_snapshots::Store;
use hayward_store::Result;
use hayward_store::ledger::{Kind, Record};
use serde_json::json;

use super::Hook;
pub use background::start_checkpoint;
pub use hayward_consent::looks_destructive;

/// Speaks first on every tool call. `None` lets the gates decide.
pub fn before_tool(hook: &Hook, call: &Call) -> Result<Option<Reply>> {
    if let Some(action) = &hook.action {
        return in_run::before_tool(hook, action, call);
    }
    if let Err(failure) = store(hook).await_checkpoint(&hook.event.session) {
        hook.report(&failure);
    }
    let Some(label) = label(call) else { return Ok(None) };
    if hook.line().is_some_and(approvals::is_attempted_in) {
        let reason = "HAYWARD_APPROVAL_REQUIRED: only the user can approve a call. Ask them to \
            type `approve ID` as their prompt, or to run `hayward approve` in their own terminal.";
        return Ok(Some(refuse(hook, reason.into())));
    }
    let judgement = judge(hook, call);
    let Decision { outcome, snapshot, problems } =
        guard(hook).decide(&for_consent(call, &label), &judgement);
    problems.iter().for_each(|problem| hook.report(problem));
    if snapshot.is_some() {
        background::prune_if_due(hook);
    }
    let (kind, reason, approval, reply) = match outcome {
        Outcome::Pass if snapshot.is_none() => return Ok(None),
        Outcome::Pass => (Kind::Snapshot, None, None, None),
        Outcome::Approved(id) => (Kind::Approved, None, Some(id), None),
        Outcome::Ask(text) => (Kind::Asked, Some(text.clone()), None, Some(Reply::Ask(text))),
        Outcome::Refuse(text) => (Kind::Refused, Some(text.clone()), None, Some(Reply::Deny(text))),
    };
    let data = json!({"verdict": judgement.verdict(), "snapshot": snapshot, "approval": approval});
    hook.record(Record { reason, data: Some(data), ..Record::new(kind) });
    Ok(reply)
}

/// A gate refused a call that [`before_tool`] let through, so it will come again.
pub fn refused_later(hook: &Hook, call: &Call) -> Result<()> {
    call.key().map_or(Ok(()), |key| Approvals(&hook.home).give_back(&key))
}

pub fn after_tool(hook: &Hook, call: &Call, _failed: bool) -> Result<()> {
    let label = label(call).filter(|_| hook.action.is_none());
    label.map_or(Ok(()), |label| guard(hook).call_ended(&for_consent(call, &label)))
}

/// Starts the prompt's checkpoint, and takes a typed approval. Returns text to add to the prompt.
pub fn prompt(hook: &Hook, text: &str) -> Result<Option<String>> {
    if hook.action.is_some() || hook.is_subagent() {
        return Ok(None);
    }
    if let Err(failure) = start_checkpoint(hook) {
        hook.report(&failure);
    }
    let Some(id) = approvals::typed_id(text) else { return Ok(None) };
    let approvals = Approvals(&hook.home);
    let Ok(request) = approvals.find(id) else {
        return Ok(Some(format!(
            "Hayward: no refused call waits under the id {id}, so nothing is approved. Making the \
             call again gives a new id."
        )));
    };
    let request = approvals.approve(request)?;
    let (reason, data) = (request.call.clone(), json!({"approval": request.id, "by": "prompt"}));
    hook.record(Record { reason: Some(reason), data: Some(data), ..Record::new(Kind::Approved) });
    Ok(Some(format!(
        "Hayward: the user has approved this call, once, for {LASTS_MINUTES} minutes. Make it \
         again exactly as before:\n{}",
        request.call
    )))
}

fn store(hook: &Hook) -> Store<'_> {
    Store::new(&hook.home, &hook.env)
}

fn guard(hook: &Hook) -> Guard<'_> {
    Guard {
        home: &hook.home,
        env: &hook.env,
        project: hook.rules_project(),
        cwd: &hook.cwd,
        host: hook.event.host.name(),
        session: &hook.event.session,
        can_ask: hook.event.can_ask(),
    }
}

fn setting(hook: &Hook) -> Setting<'_> {
    Setting { cwd: &hook.cwd, env: &hook.env, home: &hook.home }
}

fn judge(hook: &Hook, call: &Call) -> Judgement {
    match (&call.action, hook.line()) {
        (_, Some(line)) => hayward_guard::judge(line, &setting(hook)),
        (Action::Edit(files), _) => {
            let paths: Vec<_> = files.iter().map(|file| hook.cwd.join(file)).collect();
            let mut judgement = hayward_guard::judge_edit(&paths, &setting(hook));
            // Any of a host's settings files can switch off a hook that another one holds.
            let is_settings =
                |path: &&PathBuf| SETTINGS_FILES.lines().any(|name| path.ends_with(name));
            if let Some(path) = paths.iter().find(is_settings)
                && call.input.contains("disableAllHooks")
            {
                let what =
                    Lost::Tampering { what: format!("switch hooks off in {}", path.display()) };
                judgement.losses.push(Loss { command: call.tool.clone(), what });
            }
            judgement
        }
        (Action::Mcp { name }, _) => {
            hayward_guard::judge_tool(name, &serde_json::from_str(&call.input).unwrap_or_default())
        }
        _ => Judgement::default(),
    }
}

/// The call in a few words; `None` for one that can change nothing.
fn label(call: &Call) -> Option<Cow<'_, str>> {
    Some(match &call.action {
        Action::Shell { line, .. } => line.into(),
        Action::Edit(files) => {
            let paths: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
            format!("{} {}", call.tool, paths.join(" ")).into()
        }
        Action::Mcp { name } => format!("{name} {}", call.input).into(),
        _ => return None,
    })
}

fn for_consent<'a>(call: &'a Call, label: &'a str) -> hayward_consent::Call<'a> {
    let is_edit = matches!(call.action, Action::Edit(_));
    // A shell call's other arguments, such as its description, change from one try to the next.
    let arguments = if is_edit { &call.input } else { "" };
    hayward_consent::Call { label, arguments, seen_as: call.key(), is_edit }
}

fn refuse(hook: &Hook, reason: String) -> Reply {
    hook.record(Record { reason: Some(reason.clone()), ..Record::new(Kind::Refused) });
    Reply::Deny(reason)
}
