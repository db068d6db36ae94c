//! The settings that a run pins: flags, then `hayward.toml` and the tier table, then defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use hayward_hosts::Host;
use hayward_store::{Error, Result, files};

use super::Request;
use crate::Language;
use crate::config::tiers::{self, Tiers};
use crate::config::{AgentConfig, RunConfig, Span, defaults};
use crate::model::{Settings, squash};
use crate::place::Place;

pub fn settings(
    place: &Place,
    request: &Request,
    config: &RunConfig,
    agents: &BTreeMap<String, AgentConfig>,
) -> Result<Settings> {
    let tiers = read_tiers(place, agents)?;
    let inferred = defaults::infer(&place.folder);
    let gates = config.gates.clone().map_or(inferred.gates, |gates| gates.0);
    if gates.is_empty() {
        return Err(Error::new(
            "NO_GATE",
            "the project has no gate: no command that shows that it works",
        )
        .hint("add to hayward.toml:\n[run]\ngates = [\"YOUR TEST COMMAND\"]"));
    }
    let millis = |span: Option<Span>, seconds| {
        span.map_or(Duration::from_secs(seconds), |span| span.0).as_millis() as u64
    };
    let wrap = tiers
        .all_seats()
        .filter_map(|seat| agents.get(&seat.agent))
        .find(|agent| !agent.wrap.is_empty());
    Ok(Settings {
        gates,
        setup: config.setup.clone().map_or(inferred.setup, |setup| setup.0),
        copy: config.copy.0.clone(),
        tests: config.tests.clone().map(|tests| tests.0),
        wrap: wrap.map(|agent| agent.wrap.clone()).unwrap_or_default(),
        jobs: request.jobs.or(config.jobs.map(Into::into)).unwrap_or(3),
        max_attempts: request.max_attempts.or(config.max_attempts.map(Into::into)).unwrap_or(6),
        action_timeout_ms: millis(config.action_timeout, 3 * 3_600),
        idle_timeout_ms: millis(config.idle_timeout, 20 * 60),
        max_wait_ms: millis(config.max_wait, 6 * 3_600),
        checkpoint_ms: request
            .checkpoint
            .or(config.checkpoint)
            .map(|span| span.0.as_millis() as u64),
        budget_usd: request.budget.or(config.budget),
        language: config.language.unwrap_or(match request.tickets.language() {
            hayward_tickets::Language::English => Language::English,
            hayward_tickets::Language::Chinese => Language::Chinese,
        }),
        tiers,
    })
}

fn read_tiers(place: &Place, agents: &BTreeMap<String, AgentConfig>) -> Result<Tiers> {
    let mut found = None;
    for folder in [&place.project.root, &place.folder] {
        found = Tiers::parse(
            &files::read_text_if_present(&folder.join(tiers::FILE))?.unwrap_or_default(),
        )?
        .or(found);
    }
    let mut tiers = found.filter(|tiers| tiers.all_seats().next().is_some()).ok_or_else(|| {
        Error::new("NO_TIERS", "AGENTS.md has no tier table, which says what agents to use")
            .hint(format!("run `hayward init`, or add to AGENTS.md:\n{}", tiers::EXAMPLE))
    })?;
    let hosts = Host::ALL
        .into_iter()
        .flat_map(|host| [(host.name(), host.name()), (host.title(), host.name())]);
    let own = agents
        .iter()
        .filter(|(_, agent)| !agent.command.is_empty())
        .map(|(name, _)| (&**name, &**name));
    let known: Vec<_> = own.chain(hosts).collect();
    for (tier, seat) in
        tiers.0.iter_mut().filter_map(|(name, tier)| Some((name, tier.seat.as_mut()?)))
    {
        let agent = &seat.agent;
        let exact = known.iter().find(|(written, _)| written == agent);
        let found = exact.or(known.iter().find(|(written, _)| squash(written) == squash(agent)));
        let (_, name) = found.ok_or_else(|| {
            Error::new("UNKNOWN_AGENT", format!("AGENTS.md gives {tier} the agent `{agent}`, which is not built in or defined"))
                .suggest(agent, known.iter().filter(|(written, name)| written == name).map(|(_, name)| *name))
                .hint(format!("use claude, codex, gemini or opencode, or add to hayward.toml:\n[agents.{agent}]\ncommand = [\"PROGRAM\"]"))
        })?;
        seat.agent = (*name).to_owned();
    }
    Ok(tiers)
}
