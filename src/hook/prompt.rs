//! What joins a prompt: the destructive warning, its skill, the offer of a run, and memory.

use hayward_gates::{Rules, grants};
use hayward_router::history::{self, How};
use hayward_router::{Choice, Level, Pick, Router, memory};
use hayward_skills::Skill;
use hayward_store::Result;

use super::{Hook, attempt, loaded};
use crate::reply::plain;

const DESTRUCTIVE: &str = "Hayward: this request is destructive. Before you delete, overwrite or \
    reset anything, get the user's confirmation of exactly what will be lost, make sure that a \
    snapshot or backup holds it, and agree on a rollback condition.";
const OFFER_A_RUN: &str = "Hayward: this looks like parallel subtasks (level XL). Offer to write \
    them as tickets and carry them out with `hayward run`.";
/// Of the host's limit on added text, for what the guard adds to the same prompt.
const SPARE: usize = 800;

/// Brings the indexes up to date, so that no prompt of the session has to.
pub fn session_started(hook: &Hook) -> Result<()> {
    if hook.action.is_none() {
        Router::open(&hook.home, hook.rules_project(), hook.library())?;
        memory::refresh(&hook.home, hook.rules_project())?;
    }
    Ok(())
}

pub fn context(hook: &Hook, prompt: &str) -> Result<Option<String>> {
    // A run has routed, labelled and advised its slice already, and this prompt is its dispatch.
    if hook.action.is_some() || prompt.trim().is_empty() {
        return Ok(None);
    }
    let destructive = hayward_label::prompt_is_destructive(prompt);
    let is_large = !hook.is_subagent() && Level::of(prompt) == Level::XL;
    let warning = destructive.then(|| DESTRUCTIVE.to_owned());
    let offer = is_large.then(|| OFFER_A_RUN.to_owned());
    let notes = attempt(hook, || memory::advice(&hook.home, hook.rules_project(), prompt));
    let used: usize = [&warning, &offer, &notes].into_iter().flatten().map(String::len).sum();
    let room = hook.event.context_limit().saturating_sub(used + SPARE);
    let skill = attempt(hook, || skill(hook, prompt, if destructive { 0 } else { room }));
    let parts: Vec<_> = [warning, offer, notes, skill].into_iter().flatten().collect();
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}

/// Names the primary skill. A promoted one is loaded, unless there is no `room` at all.
fn skill(hook: &Hook, prompt: &str, room: usize) -> Result<Option<String>> {
    let (router, route) =
        Router::quickly(&hook.home, hook.rules_project(), hook.library(), prompt)?;
    let granted = match route.primary {
        Some(_) => Rules::load(&hook.home, hook.rules_project())?.grants(),
        None => Vec::new(),
    };
    let may_load =
        |skill: &Skill| granted.is_empty() || grants::allow(&granted, &hook.agent(), skill);
    let Some(choice) = router.choice(&route)?.filter(|choice| may_load(&choice.skill)) else {
        hook.record(history::record(prompt, None, How::Suggested));
        return Ok(None);
    };
    let Choice { name, path, skill, .. } = &choice;
    let mut text = format!(
        "Hayward: the primary skill for this is {name} ({}).",
        plain(&path.to_string_lossy())
    );
    let is_granted = |pick: &&Pick| {
        granted.is_empty() || router.skill(pick).is_some_and(|skill| may_load(&skill))
    };
    let helpers: Vec<_> =
        route.specialists.iter().filter(is_granted).map(|pick| &*pick.name).collect();
    if !helpers.is_empty() {
        text += &format!(
            "\nThese may help with a stage, but do not own the task: {}.",
            helpers.join(", ")
        );
    }
    let mut how = How::Suggested;
    if choice.loads_unasked && room > 0 {
        if text.len() + skill.text.len() > room {
            text += "\nIt is promoted, but too long to include here: load it before you start.";
        } else if loaded::note_load(hook, skill, hayward_gates::session::Source::Prompt)? {
            text +=
                &format!("\nIt is promoted, so here it is in full:\n\n{}", skill.text.trim_end());
            how = How::Loaded;
        }
    }
    // Only the user's own choice is something to learn from.
    let how = if route.named && !hook.is_subagent() { How::Named } else { how };
    hook.record(history::record(prompt, Some(&choice), how));
    Ok(Some(text))
}
