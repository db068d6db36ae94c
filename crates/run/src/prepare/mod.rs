//! Everything that can be checked before a run changes anything.

mod checks;
mod settings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use hayward_store::mask::Masker;
use hayward_store::{Error, Result};
use hayward_tickets::TicketSet;

use self::checks::{check_agents, check_branch, check_name, held_note};
use self::settings::settings;
use crate::config::{AgentConfig, Config, Span};
use crate::model::{Event, Opened, Spec, Standing};
use crate::place::{Layout, Place};
use crate::repo::Git;
use crate::state::{Slice, State};
use crate::{journal, pin, tr};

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
