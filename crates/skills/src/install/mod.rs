//! Getting skills into place. Adding, updating, syncing, importing and releasing differ only in
//! where the files come from: all of them pass through [`Install::admit`], and nothing changes
//! before [`Install::commit`].

mod add;
mod admit;
mod import;
mod refresh;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use hayward_store::mask::Masker;
use hayward_store::{Error, Result};
use rayon::prelude::*;
use serde::Serialize;

use self::admit::{Decision, Offer};
use crate::change::{Change, FETCHED};
use crate::lock::Entry;
use crate::scan::Report;
use crate::source::Opened;
use crate::tree::Tree;
use crate::trust::Trusted;
use crate::vault::History;
use crate::{Library, Scope, Source, Trust, slug};

pub enum Progress<'a> {
    Fetching(&'a Source),
    Scanned { done: usize, of: usize },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Installed,
    Updated,
    Restored,
    Unchanged,
    Quarantined,
    Skipped,
}

/// What becomes of one skill.
#[derive(Debug, Serialize)]
pub struct Item {
    /// Empty if the skill could not be read.
    pub name: String,
    /// Its folder in the source.
    pub path: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trust: Option<Trust>,
    /// Submodules and files in Git LFS, whose content was not fetched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    #[serde(flatten)]
    pub report: Option<Report>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Item {
    fn new(name: &str, path: &str, status: Status) -> Self {
        let path = if path.is_empty() { "." } else { path }.to_owned();
        Self {
            name: name.to_owned(),
            path,
            status,
            reason: None,
            trust: None,
            absent: Vec::new(),
            report: None,
            diff: None,
        }
    }

    fn because(mut self, reason: impl ToString) -> Self {
        self.reason = Some(reason.to_string());
        self
    }
}

pub struct Install<'a> {
    pub items: Vec<Item>,
    change: Change<'a>,
    progress: &'a (dyn Fn(Progress) + Sync),
    trusted: Trusted,
    history: History,
    masker: Masker,
    /// The folders that already have the name of a new skill, by key.
    present: BTreeMap<String, PathBuf>,
    to_hold: Vec<(String, Entry, Tree)>,
}

impl<'a> Install<'a> {
    pub fn begin(
        library: &'a Library,
        scope: Scope,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Self> {
        let change = Change::begin(library, scope)?;
        change.check_home_is_spared()?;
        Ok(Self {
            items: Vec::new(),
            progress,
            trusted: Trusted::read(library)?,
            history: change.vault.history()?,
            masker: Masker::new(&library.env),
            present: BTreeMap::new(),
            to_hold: Vec::new(),
            change,
        })
    }

    /// Takes a skill out of quarantine, whatever its verdict.
    pub fn release(&mut self, name: &str) -> Result<PathBuf> {
        let (key, mut held) = (slug(name), self.change.vault.held()?);
        let Some(entry) = held.remove(&key) else {
            return Err(Error::new(
                "SKILL_NOT_FOUND",
                format!("no skill named {name:?} is in quarantine"),
            )
            .suggest(name, held.keys().map(String::as_str))
            .hint("run `hayward skills list`; a global skill needs --global"));
        };
        let folder = self.change.vault.held_folder(&key);
        let tree = Tree::read(&folder)?;
        if tree.hash() != entry.hash {
            return Err(Error::new(
                "QUARANTINE_CHANGED",
                format!("{key} has changed since it was scanned"),
            )
            .hint("add it again from its source"));
        }
        self.look_around([&key].into_iter());
        self.history.released.insert(entry.hash.clone());
        let decision = self.admit(Offer { released: true, ..Offer::new(&key, entry, tree) })?;
        self.accept(decision);
        Ok(folder)
    }

    /// What committing would remove or rewrite, for a snapshot.
    pub fn losses(&self) -> Vec<PathBuf> {
        self.change.losses()
    }

    pub fn commit(mut self) -> Result<Vec<Item>> {
        let vault = &self.change.vault;
        if self.history.released != vault.history()?.released {
            vault.save_history(&self.history)?;
        }
        for (key, entry, tree) in &self.to_hold {
            if let Err(error) = vault.hold(key, entry, tree) {
                for item in self.items.iter_mut().filter(|item| item.name == *key) {
                    (item.status, item.reason) = (Status::Skipped, Some(error.message.clone()));
                }
            }
        }
        let held = vault.held()?;
        for item in &self.items {
            let Some(held) = held.get(&item.name) else { continue };
            let is_locked =
                self.change.lock.skills.get(&item.name).is_some_and(|it| it.hash == held.hash);
            match item.status {
                Status::Installed | Status::Updated => self.change.drop_held(&item.name),
                Status::Restored | Status::Unchanged if is_locked => {
                    self.change.drop_held(&item.name)
                }
                _ => {}
            }
        }
        self.change.commit()?;
        Ok(self.items)
    }

    /// Looks for other skills of these names, unless Hayward has installed them all.
    fn look_around<'k>(&mut self, keys: impl Iterator<Item = &'k String>) {
        let locked = &self.change.lock.skills;
        let new: HashSet<_> =
            keys.filter(|key| locked.get(*key).is_none_or(|it| it.source.is_none())).collect();
        if !new.is_empty() {
            let all = self.change.library.all_in(self.change.scope).into_iter().rev();
            self.present = all.filter(|(key, _)| new.contains(key)).collect();
        }
    }

    fn open(&self, source: &Source, commit: Option<&str>) -> Result<Opened> {
        if source.is_url() {
            (self.progress)(Progress::Fetching(source));
        }
        let is_trusted = self.trusted.of_source(source) == Trust::Trusted;
        source.open(
            &self.change.library.env,
            &self.change.vault.ensure(FETCHED)?,
            commit,
            is_trusted,
        )
    }

    /// Decides many skills at once. `about` gives a job's name and path; an error skips only that job.
    fn decide<J: Sync>(
        &mut self,
        jobs: &[J],
        about: impl Fn(&J) -> (&str, &str) + Sync,
        one: impl Fn(&Self, &J) -> Result<Decision> + Sync,
    ) {
        let done = AtomicUsize::new(0);
        let decide = |job: &J| {
            let decision = one(self, job).unwrap_or_else(|error| {
                let (name, path) = about(job);
                Item::new(name, path, Status::Skipped).because(error).into()
            });
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            (self.progress)(Progress::Scanned { done, of: jobs.len() });
            decision
        };
        let decisions: Vec<_> = jobs.par_iter().map(decide).collect();
        decisions.into_iter().for_each(|decision| self.accept(decision));
    }

    fn accept(&mut self, decision: Decision) {
        let key = &decision.item.name;
        self.change.push(decision.steps);
        match (decision.entry, decision.hold) {
            (Some(entry), Some(tree)) => self.to_hold.push((key.clone(), entry, tree)),
            (Some(entry), None) => {
                if self.history.placed.get(key) != Some(&entry.hash) && decision.is_in_place {
                    self.change.note_placed(key, &entry.hash);
                }
                self.change.set(key, Some(entry));
            }
            (None, _) => {}
        }
        self.items.push(decision.item);
    }
}
