//! Everything that can be checked before a run changes anything.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hayward_hosts::Host;
use hayward_store::mask::Masker;
use hayward_store::{Error, Result, files};
use hayward_tickets::TicketSet;

use crate::agent::program_of;
use crate::config::tiers::{self, Tiers};
use crate::config::{AgentConfig, Config, RunConfig, Span, defaults};
use crate::model::{Event, Focus, Opened, Route, Settings, Spec, Standing, Task, Ticket};
use crate::place::{Layout, Place};
use crate::repo::Git;
use crate::state::{Slice, State};
use crate::{Language, journal, pin, tr};

pub struct Request {
    /// Where the tickets were read: a path, `-` or a GitHub source.
    pub path: String,
    pub tickets: TicketSet,
    pub name: Option<String>,
    pub jobs: Option<u32>,
    pub max_attempts: Option<u32>,
    pub budget: Option<f64>,
    pub checkpoint: Option<Span>,
    /// This program, which agents' hooks call.
    pub hayward: PathBuf,
}

/// A run that is fit to start or resume.
pub struct Prepared {
    pub layout: Layout,
    /// What the user should know while they are still there.
    pub notes: Vec<String>,
    /// The state as it will be once the run has opened.
    pub preview: State,
    pub(crate) git: Git,
    pub(crate) opened: Opened,
    pub(crate) agents: BTreeMap<String, AgentConfig>,
    pub(crate) notify: Option<String>,
    pub(crate) hayward: PathBuf,
}

impl Prepared {
    pub fn new(place: &Place, request: Request) -> Result<Self> {
        let git = place.git()?;
        git.check_version()?;
        let no_commit = || {
            Error::new("NO_COMMIT", "the repository has no commit yet")
                .hint("run `git add -A && git commit`")
        };
        let base = git.resolve("HEAD^{commit}")?.ok_or_else(no_commit)?;
        let Config { run: config, agents } = Config::read(&place.folder)?;
        let layout = place.run(
            &request.name.clone().unwrap_or_else(|| Place::usable_name(&request.tickets.name)),
        )?;
        let mut preview =
            if layout.journal().exists() { journal::fold(&layout)? } else { State::default() };
        let is_new = preview.name.is_empty();
        let settings = settings(place, &request, &config, &agents)?;
        let language = settings.language;
        let tickets =
            pin::tickets(&request.tickets, language, &place.prefix, &Masker::new(&place.env))?;
        if is_new && tickets.iter().all(|ticket| ticket.standing != Standing::Ready) {
            return Err(Error::new(
                "NO_READY_TICKETS",
                format!("no ticket in {} is ready for an agent", request.path),
            )
            .hint(format!(
                "mark one `Status: ready-for-agent`; `hayward tickets {}` shows their states",
                request.path
            )));
        }
        check_name(&layout, &preview, &request.path)?;

        let mut notes = Vec::new();
        if is_new
            && !git
                .bytes(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])?
                .is_empty()
        {
            notes.push(tr!(
                language,
                "The run starts from HEAD, which leaves out your uncommitted edits.",
                "运行从 HEAD 开始，不包含你尚未提交的改动。"
            ));
        }
        notes.extend(request.tickets.problems.iter().map(|problem| match &problem.ticket {
            Some(id) => format!("{id}: {}", problem.reason),
            None => problem.reason.clone(),
        }));
        notes.extend(held_note(&tickets, language));
        let spec = request.tickets.spec.map(|spec| Spec {
            path: spec.path,
            text: spec.text,
            fingerprint: spec.fingerprint,
        });
        let order = tickets.iter().map(|ticket| ticket.id.clone()).collect();
        let opened = Opened {
            name: layout.name.clone(),
            path: request.path,
            base,
            settings,
            spec,
            order,
            tickets,
            baseline: Vec::new(),
        };
        let known_notices = preview.notices.len();
        preview.apply(0, &Event::Opened(opened.clone().into()));
        check_branch(&layout, &git, &preview, is_new)?;
        notes.extend(preview.notices[known_notices..].iter().cloned());
        notes.extend(check_agents(&preview, &agents, place)?);
        Ok(Self {
            layout,
            notes,
            preview,
            git,
            opened,
            agents,
            notify: config.notify,
            hayward: request.hayward,
        })
    }

    /// The slices of destructive tickets that the user has not confirmed, each with the request.
    pub fn unconfirmed(&self) -> impl Iterator<Item = (&Slice, &str)> {
        self.preview.active().filter_map(|slice| Some((slice, self.preview.unconfirmed(slice)?)))
    }
}

fn settings(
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
        let found = exact.or(known
            .iter()
            .find(|(written, _)| crate::model::squash(written) == crate::model::squash(agent)));
        let (_, name) = found.ok_or_else(|| {
            Error::new("UNKNOWN_AGENT", format!("AGENTS.md gives {tier} the agent `{agent}`, which is not built in or defined"))
                .suggest(agent, known.iter().filter(|(written, name)| written == name).map(|(_, name)| *name))
                .hint(format!("use claude, codex, gemini or opencode, or add to hayward.toml:\n[agents.{agent}]\ncommand = [\"PROGRAM\"]"))
        })?;
        seat.agent = (*name).to_owned();
    }
    Ok(tiers)
}

const ANOTHER_NAME: &str = "give this run another name with `--name`";

fn check_name(layout: &Layout, state: &State, path: &str) -> Result<()> {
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
fn check_branch(layout: &Layout, git: &Git, state: &State, is_new: bool) -> Result<()> {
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

fn held_note(tickets: &[Ticket], language: Language) -> Option<String> {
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
fn check_agents(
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
    let needed: std::collections::BTreeSet<_> = of_slices.chain(audit).collect();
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
