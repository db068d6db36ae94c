//! What every part of the hook knows about the event in hand.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use hayward_gates::{Rules, grants};
use hayward_hosts::hook::{self, Action as Effect, Event, Kind, Subagent};
use hayward_shell::Line;
use hayward_skills::{Library, Skill};
use hayward_store::action::{self, Action};
use hayward_store::ledger::{self, Ledger, Record};
use hayward_store::mask::Masker;
use hayward_store::{Env, Error, Home, Project, Result};

use super::loaded;

pub struct Hook {
    pub event: Event,
    pub env: Env,
    pub home: Home,
    /// Where the call runs, and what its relative paths start from.
    pub cwd: PathBuf,
    pub project: Project,
    /// Set for an agent inside a run.
    pub action: Option<Action>,
    senders: OnceCell<Option<Vec<Event>>>,
    line: OnceCell<Line>,
    library: OnceCell<Library>,
    started_in: OnceCell<Option<Project>>,
    warnings: RefCell<Vec<String>>,
}

impl Hook {
    pub fn new(event: Event, env: Env) -> Result<Self> {
        let here = std::env::current_dir().unwrap_or_else(|_| "/".into());
        let mut cwd = event.cwd.as_ref().map_or_else(|| here.clone(), |cwd| here.join(cwd));
        let project = Project::discover(&cwd);
        if let Kind::BeforeTool(call) | Kind::AfterTool { call, .. } = &event.kind
            && let Effect::Shell { workdir: Some(workdir), .. } = &call.action
        {
            cwd.push(workdir);
        }
        Ok(Self {
            home: Home::locate(&env, &here)?,
            action: env.path(action::VARIABLE).map(Action::at),
            senders: OnceCell::new(),
            line: OnceCell::new(),
            library: OnceCell::new(),
            started_in: OnceCell::new(),
            warnings: RefCell::default(),
            event,
            env,
            cwd,
            project,
        })
    }

    /// The shell line of the event's call, parsed once.
    pub fn line(&self) -> Option<&Line> {
        let (Kind::BeforeTool(call) | Kind::AfterTool { call, .. }) = &self.event.kind else {
            return None;
        };
        let Effect::Shell { line, .. } = &call.action else { return None };
        Some(self.line.get_or_init(|| Line::parse(line)))
    }

    /// The project whose rules and skills apply. A `cd` into a submodule, or out of every
    /// repository, does not leave the gates behind.
    pub fn rules_project(&self) -> &Project {
        let find = || {
            let start = self.event.started_in(&self.env, &self.project);
            let start = Project::discover(&start.filter(|start| *start != self.project.root)?);
            let is_part = self.project.git_common_dir.is_none()
                || start.git_common_dir.is_some() && self.project.root.starts_with(&start.root);
            (is_part && start.id() != self.project.id()).then_some(start)
        };
        self.started_in.get_or_init(find).as_ref().unwrap_or(&self.project)
    }

    pub fn library(&self) -> &Library {
        let library = || Library::new(self.rules_project(), &self.env, &self.home);
        self.library.get_or_init(|| library().seen_from(&self.cwd))
    }

    /// The event with its subagent named. See [`Event::senders`] for when there are several.
    pub fn senders(&self) -> &[Event] {
        let find = || match self.event.names_subagents() {
            true => None,
            false => Some(self.event.senders(loaded::subagent_at_work(self)?)),
        };
        self.senders.get_or_init(find).as_deref().unwrap_or(std::slice::from_ref(&self.event))
    }

    fn subagent(&self) -> Option<&Subagent> {
        self.senders().first()?.subagent.as_ref()
    }

    pub fn is_subagent(&self) -> bool {
        self.subagent().is_some()
    }

    /// Its role in a run, else the host's subagent type, else the host's name.
    pub fn agent(&self) -> String {
        let role = self.action.as_ref().and_then(|action| Some(action.scope().ok()?.role));
        role.or_else(|| self.subagent()?.kind.clone())
            .unwrap_or_else(|| self.event.host.name().to_owned())
    }

    /// Whether the agent's grants allow the skill.
    pub fn may_load(&self, skill: &Skill) -> Result<bool> {
        let granted = Rules::load(&self.home, self.rules_project())?.grants();
        Ok(granted.is_empty() || grants::allow(&granted, &self.agent(), skill))
    }

    /// The call as the ledger keeps it.
    pub fn describe(&self, call: &hook::Call) -> ledger::Call {
        let cwd = self.cwd.to_string_lossy().into_owned();
        let mut described = ledger::Call { tool: call.tool.clone(), cwd, ..Default::default() };
        match &call.action {
            Effect::Shell { line, .. } => described.line = Some(line.clone()),
            Effect::Mcp { name } => described.name = Some(name.clone()),
            Effect::Edit(paths) => {
                described.paths = paths.iter().map(|path| path.to_string_lossy().into()).collect();
            }
            _ => {}
        }
        described
    }

    /// Adds who and where, and the event's call, and appends the record. A failure is only shown.
    pub fn record(&self, mut record: Record) {
        let ledger = if record.kind == ledger::Kind::Passed {
            Ledger::passed(&self.home)
        } else {
            record.agent = Some(self.agent());
            Ledger::new(&self.home)
        };
        record.project = self.rules_project().id();
        record.host = Some(self.event.host.name().to_owned());
        record.session = Some(self.event.session.clone());
        if let (None, Kind::BeforeTool(call)) = (&record.call, &self.event.kind) {
            record.call = Some(self.describe(call));
        }
        if let Err(error) = ledger.append(record, &Masker::new(&self.env)) {
            self.warn(format!("cannot write the ledger: {error}"));
        }
    }

    /// Logs and shows a failure of the hook itself.
    pub fn report(&self, error: &Error) {
        self.warn(error.message.clone());
        let reason = Some(format!("{}: {error}", error.code));
        self.record(Record { reason, ..Record::new(ledger::Kind::Error) });
    }

    /// Shows a line to the user, not to the model.
    pub fn warn(&self, text: impl Into<String>) {
        let (text, mut warnings) = (text.into(), self.warnings.borrow_mut());
        if !warnings.contains(&text) {
            warnings.push(text);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}
