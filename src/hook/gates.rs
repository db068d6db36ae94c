//! The gates' part in a tool call: refusing it until its skills are read.

use hayward_gates::delivery::{self, CONFIG_ERROR, Need, Step, Turn};
use hayward_gates::grants::{self, Grant};
use hayward_gates::{Request, Rules};
use hayward_guard::Setting;
use hayward_hosts::hook::{Action, Call};
use hayward_shell::Line;
use hayward_store::Result;
use hayward_store::ledger::{self, Kind, Record};

use super::{Hook, attempt, guard, loaded};

/// The reason for refusing the call, if there is one.
pub fn before_tool(hook: &Hook, call: &Call, described: &ledger::Call) -> Result<Option<String>> {
    let project = hook.rules_project();
    let request = Request { call: described, line: hook.line(), project_root: &project.root };
    if let Some(reason) = frozen_edit(hook, &request).or_else(|| ungranted_load(hook, call)) {
        hook.record(Record { reason: Some(reason.clone()), ..Record::new(Kind::Refused) });
        return Ok(Some(reason));
    }
    // With a damaged database the defaults still hold.
    let rules = attempt(hook, || Rules::load(&hook.home, project));
    rules.trouble.iter().for_each(|error| hook.report(error));
    let matches = rules.resolve(&request).gates;
    if matches.is_empty() {
        return Ok(None);
    }
    let needs = delivery::needs(&matches, hook.library());
    if needs.is_empty() { Ok(None) } else { deliver(hook, call, &needs, &rules.grants()) }
}

fn frozen_edit(hook: &Hook, request: &Request) -> Option<String> {
    let mut written = request.written();
    let is_near =
        |line: &&Line| line.text().contains("skills") || request.call.cwd.contains("skills");
    let near_skills = request.line.filter(is_near);
    if written.is_empty() && near_skills.is_none()
        || hook.library().frozen_folders().ok()?.is_empty()
    {
        return None;
    }
    // The guard also sees through `~`, `find`, scripts and inline code.
    let setting = Setting { cwd: &hook.cwd, env: &hook.env, home: &hook.home };
    written
        .extend(near_skills.iter().flat_map(|line| hayward_guard::judge(line, &setting).changes));
    let skill = written.iter().find_map(|path| hook.library().frozen_at(path))?;
    Some(format!(
        "HAYWARD_SKILL_FROZEN: the skill {skill} is frozen, so its files may not be changed. If it \
         must change, ask the user to run `hayward skills unfreeze {skill}`."
    ))
}

fn ungranted_load(hook: &Hook, call: &Call) -> Option<String> {
    let Action::Skill(name) = &call.action else { return None };
    let skill = hayward_gates::loads::Loading::Named(name.clone()).skill(hook.library())?;
    attempt(hook, || Ok(!hook.may_load(&skill)?)).then(|| {
        let fault = delivery::not_granted(&hook.agent(), &skill);
        format!("{CONFIG_ERROR}: the skill {} {fault}. That is for the user to decide.", skill.name)
    })
}

/// An error lets the call through: a refusal that is not remembered would be repeated for ever.
fn deliver(hook: &Hook, call: &Call, needs: &[Need], granted: &[Grant]) -> Result<Option<String>> {
    let (agent, key) = (hook.agent(), call.key());
    let denial = |skill: &_| {
        (!grants::allow(granted, &agent, skill)).then(|| delivery::not_granted(&agent, skill))
    };
    let decided = loaded::change(hook, |session, mark| {
        let turn = Turn { mark, limit: hook.event.reason_limit() };
        let refusal = delivery::decide(needs, session, &turn, denial);
        refusal.map(|refusal| (refusal, session.refuse(key.as_ref())))
    })?;
    let fullest = decided.into_iter().flatten().max_by_key(|(refusal, _)| refusal.text.len());
    let Some((refusal, is_first)) = fullest else { return Ok(None) };
    for (need, step) in refusal.steps.iter().filter(|_| is_first) {
        record(hook, need, step);
    }
    Ok(Some(refusal.text))
}

fn record(hook: &Hook, need: &Need, step: &Step) {
    let mut record = Record::new(Kind::Held);
    (record.skill, record.rule) = (Some(need.name.clone()), Some(need.rule.clone()));
    match (step, &need.skill) {
        (Step::Misconfigured(fault), _) => {
            record.kind = Kind::Refused;
            record.reason = Some(format!("{CONFIG_ERROR}: the skill {fault}"));
        }
        (Step::Sent(part), Ok(skill)) if part.end == skill.text.len() => {
            (record.kind, record.hash) = (Kind::Delivered, hook.library().hash_of(skill).ok());
            if hook.library().needs_checkpoint(skill) {
                attempt(hook, || guard::start_checkpoint(hook));
            }
        }
        (Step::Sent(part), _) => record.reason = Some(format!("sent up to byte {}", part.end)),
        (Step::Unread, _) => record.reason = Some("sent earlier in this turn".into()),
        (Step::Later, _) => record.reason = Some("comes on the next try".into()),
    }
    hook.record(record);
}
