//! Keeps each agent's loaded state in step with the host's events.

use hayward_gates::loads::{self, Loading};
use hayward_gates::session::{Load, Mark, Reader, Session, Source};
use hayward_hosts::hook::{Action, Call, Event, Subagent};
use hayward_shell::Line;
use hayward_skills::Skill;
use hayward_store::{Result, now_ms};

use super::{Hook, guard};

/// How long a turn is taken to last where its end cannot be known.
const HOLD_MS: u64 = 1000;

fn reader(hook: &Hook, subagent: Option<&Subagent>) -> Reader {
    let (host, session) = (hook.event.host.name().to_owned(), hook.event.session.clone());
    Reader { host, session, subagent: subagent.map(|subagent| subagent.id.clone()) }
}

/// The subagent that earlier events showed to be at work in this session.
pub fn subagent_at_work(hook: &Hook) -> Option<Subagent> {
    let (id, kind) = reader(hook, None).read(&hook.home).ok()?.subagents.into_iter().next()?;
    Some(Subagent { id, kind })
}

/// Changes the state of each agent that may have made the event, as it is at this moment.
pub fn change<T>(hook: &Hook, work: impl Fn(&mut Session, Mark) -> T) -> Result<Vec<T>> {
    let change = |event: &Event| {
        reader(hook, event.subagent.as_ref()).change(&hook.home, |session| {
            session.project = hook.rules_project().id();
            let transcript_end = event.transcript_end();
            if let Some(compacted) = event.compacted_since(session.transcript_read) {
                session.transcript_read = transcript_end;
                if compacted {
                    session.forget();
                }
            }
            session.end_turns(|mark| {
                let ended = event.turn_ended_since(mark.transcript_end);
                ended.unwrap_or_else(|| now_ms().abs_diff(mark.at) >= HOLD_MS)
            });
            work(session, Mark { at: now_ms(), transcript_end, call: event.refusal_key(), from: 0 })
        })
    };
    hook.senders().iter().map(change).collect()
}

fn change_if_known(hook: &Hook, work: impl Fn(&mut Session)) -> Result<()> {
    let mut readers = hook.senders().iter().map(|event| reader(hook, event.subagent.as_ref()));
    readers.try_for_each(|reader| reader.change_if_known(&hook.home, &work))
}

pub fn end_turn(hook: &Hook) -> Result<()> {
    change_if_known(hook, |session| session.end_turns(|_| true))
}

pub fn forget(hook: &Hook) -> Result<()> {
    change_if_known(hook, Session::forget)
}

pub fn subagent_started(hook: &Hook, Subagent { id, kind }: Subagent) -> Result<()> {
    reader(hook, None).change(&hook.home, |session| {
        session.subagents.retain(|(known, _)| *known != id);
        session.subagents.push((id, kind));
    })
}

pub fn prompted(hook: &Hook, text: &str) -> Result<()> {
    // The end of a subagent that was cancelled is never reported.
    if hook.event.prompt_ends_subagents() {
        reader(hook, None).change_if_known(&hook.home, |session| session.subagents.clear())?;
    }
    end_turn(hook)?;
    let typed = hook.event.skills_typed(text).into_iter().filter(|_| !hook.is_subagent());
    let skills = typed.filter_map(|name| Loading::Named(name.to_owned()).skill(hook.library()));
    note_loads(hook, skills.collect(), Source::Prompt)
}

/// A call that nothing stopped is about to run.
pub fn call_starts(hook: &Hook, call: &Call) -> Result<()> {
    if let Some(subagent) = hook.event.subagent_during(call) {
        // An earlier subagent with the very same task had the same id.
        reader(hook, Some(&subagent)).change_if_known(&hook.home, Session::forget)?;
        subagent_started(hook, subagent)?;
    }
    note_loads(hook, loaded_by(hook, call), Source::ToolCall)
}

pub fn call_ended(hook: &Hook, call: &Call, failed: bool) -> Result<()> {
    if let Some(ended) = hook.event.subagent_during(call) {
        let others = |session: &mut Session| session.subagents.retain(|(id, _)| *id != ended.id);
        reader(hook, None).change_if_known(&hook.home, others)?;
    }
    if failed {
        withdraw(hook, call)
    } else {
        note_loads(hook, loaded_by(hook, call), Source::ToolCall)
    }
}

/// The call did not bring the skills that it was to bring.
pub fn withdraw(hook: &Hook, call: &Call) -> Result<()> {
    for skill in loaded_by(hook, call) {
        change_if_known(hook, |session| session.withdraw(&skill))?;
    }
    Ok(())
}

/// The skills that the model gets whole from this call.
fn loaded_by(hook: &Hook, call: &Call) -> Vec<Skill> {
    let loadings = loadings(hook, call);
    let skills: Vec<_> = loadings.iter().filter_map(|it| it.skill(hook.library())).collect();
    let size = |of: fn(&str) -> usize| skills.iter().map(|skill| of(&skill.text)).sum();
    let (bytes, lines) = (size(str::len), size(|text| text.lines().count()));
    if hook.event.shows_whole(&call.action, bytes, lines) { skills } else { Vec::new() }
}

fn loadings(hook: &Hook, call: &Call) -> Vec<Loading> {
    match &call.action {
        Action::Skill(name) => vec![Loading::Named(name.clone())],
        Action::Read { path, lines } => Vec::from_iter(Loading::file(hook.cwd.join(path), *lines)),
        // Most lines need not be parsed again once they have run.
        Action::Shell { line, .. } if line.contains("skill") || line.contains("SKILL") => {
            let user_home = hook.env.path("HOME");
            let of_line = |line: &Line| loads::of_line(line, &hook.cwd, user_home.as_deref());
            hook.line().map_or_else(|| of_line(&Line::parse(line)), of_line)
        }
        _ => Vec::new(),
    }
}

fn note_loads(hook: &Hook, skills: Vec<Skill>, source: Source) -> Result<()> {
    for skill in skills {
        // The guard takes a checkpoint at every prompt anyway.
        if hook.may_load(&skill)?
            && note_load(hook, &skill, source)?
            && source == Source::ToolCall
            && hook.library().needs_checkpoint(&skill)
        {
            guard::start_checkpoint(hook)?;
        }
    }
    Ok(())
}

/// Returns whether the agent did not have the skill yet.
pub fn note_load(hook: &Hook, skill: &Skill, source: Source) -> Result<bool> {
    let news = change(hook, |session, mark| {
        let is_new = session.load_of(skill).is_none_or(|load| load.partial.is_some());
        if is_new {
            session.put(Load::new(skill, source, (source == Source::ToolCall).then_some(mark)));
        }
        is_new
    })?;
    Ok(news.contains(&true))
}
