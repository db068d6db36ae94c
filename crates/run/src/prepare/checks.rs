//! What would keep a run from starting, or stop it later: its name, its branch and its agents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hayward_store::{Error, Result};

use crate::agent::program_of;
use crate::config::AgentConfig;
use crate::model::{Focus, Route, Standing, Task, Ticket};
use crate::place::{Layout, Place};
use crate::repo::Git;
use crate::state::{Slice, State};
use crate::{Language, tr};

const ANOTHER_NAME: &str = "give this run another name with `--name`";

pub fn check_name(layout: &Layout, state: &State, path: &str) -> Result<()> {
    let name = &layout.name;
    let (earlier, now) = (Path::new(&state.path), Path::new(path));
    if !state.name.is_empty()
        && path != "-"
        && state.path != "-"
        && !earlier.starts_with(now)
        && !now.starts_with(earlier)
    {
        return Err(Error::new(
            "NAME_TAKEN",
            format!("the run `{name}` is that of {}", state.path),
        )
        .hint(ANOTHER_NAME));
    }
    Ok(())
}

/// `state` is as it will be once the run has opened.
pub fn check_branch(layout: &Layout, git: &Git, state: &State, is_new: bool) -> Result<()> {
    let (branch, format) =
        (layout.branch_ref(), "--format=%(refname) %(objectname) %(worktreepath)");
    for line in git.text(&["for-each-ref", format, "refs/heads/hayward"])?.lines() {
        let (other, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (commit, checked_out_in) = rest.split_once(' ').unwrap_or((rest, ""));
        let short = other.trim_start_matches("refs/heads/");
        let clashes =
            Path::new(other).starts_with(&branch) || Path::new(&branch).starts_with(other);
        if clashes && (is_new || other != branch) {
            return Err(Error::new(
                "BRANCH_EXISTS",
                format!("the branch {short} is in the way, and no run's journal accounts for it"),
            )
            .hint(format!("rename it with `git branch -m {short} NEW`, or {ANOTHER_NAME}")));
        }
        let is_with_user = !checked_out_in.is_empty() && !checked_out_in.contains(&layout.id);
        let would_move = !state.is_finished() || commit != state.head;
        if clashes && is_with_user && would_move {
            return Err(Error::new(
                "BRANCH_IN_USE",
                format!("{short} is checked out in {checked_out_in}, and the run would move it"),
            )
            .hint("switch to another branch there"));
        }
    }
    Ok(())
}

pub fn held_note(tickets: &[Ticket], language: Language) -> Option<String> {
    let held = tickets.iter().filter_map(|ticket| match &ticket.standing {
        Standing::Held(word) => Some(format!("{} ({word})", ticket.id)),
        _ => None,
    });
    let held = held.collect::<Vec<_>>().join(", ");
    (!held.is_empty()).then(|| {
        tr!(language, "Not ready, so not worked on: {held}.", "未就绪，因此不会处理：{held}。")
    })
}

/// Fails if no work could start for want of a program, and warns of what will be missed later.
pub fn check_agents(
    state: &State,
    agents: &BTreeMap<String, AgentConfig>,
    place: &Place,
) -> Result<Vec<String>> {
    let language = state.settings.language;
    let missing = |tier: &str| {
        let found: Vec<_> =
            state.settings.tiers.seats(tier).map(|seat| program_of(seat, agents, place)).collect();
        found.iter().all(Result::is_err).then(|| found.into_iter().find_map(Result::err))
    };
    let open: Vec<_> = state.active().filter(|slice| !slice.is_accepted()).collect();
    let first_tiers = open.iter().map(|slice| {
        state.tier(slice, slice.next_task()?).and_then(|tier| Some((tier, missing(tier)??)))
    });
    if let Some((tier, why)) =
        first_tiers.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next())
    {
        return Err(Error::new(
            "AGENT_NOT_FOUND",
            format!("the agent of {tier} cannot start: {why}"),
        )
        .hint(
            "install it and put it on PATH, or name another agent in the tier table in AGENTS.md",
        ));
    }
    let tasks = |slice: &Slice| match slice.route() {
        None => vec![Task::Plan],
        Some(Route::A) => vec![Task::Implement],
        Some(Route::B) => vec![Task::Implement, Task::Review(Focus::Contract)],
        Some(Route::C) => vec![Task::Implement, Task::Design],
    };
    let audit = state
        .tier(&state.closing, Task::Audit)
        .filter(|_| state.active().count() >= 2 && !state.is_finished());
    let of_slices = open
        .iter()
        .flat_map(|slice| tasks(slice).into_iter().filter_map(|task| state.tier(slice, task)));
    let needed: BTreeSet<_> = of_slices.chain(audit).collect();
    let warning = |tier: &str| {
        let why = missing(tier)?.unwrap_or_else(|| {
            tr!(language, "AGENTS.md has no row for it", "AGENTS.md 中没有这一行")
        });
        Some(tr!(
            language,
            "The run will need {tier}, and will then wait for you: {why}.",
            "运行将需要 {tier}，届时会等待你处理：{why}。"
        ))
    };
    Ok(needed.into_iter().filter_map(warning).collect())
}
