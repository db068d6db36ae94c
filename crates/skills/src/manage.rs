//! What a person decides about one skill: its contract, promotion, freezing, disabling, removal.

use std::path::PathBuf;

use hayward_store::mask::Masker;
use hayward_store::{Error, Result};

use crate::change::{Change, Step};
use crate::inventory::{Known, Presence};
use crate::lock::{Contract, Entry, Verdict};
use crate::paths::{exists, resolved};
use crate::scan::scan;
use crate::walk::skill_file;
use crate::{Library, Scope, Skill, content_hash};

/// One skill, with its lock held. Each method returns whether it changed anything.
pub struct Managed<'a> {
    pub known: Known,
    change: Change<'a>,
}

impl<'a> Managed<'a> {
    pub fn open(library: &'a Library, name: &str, scope: Scope) -> Result<Self> {
        let change = Change::begin(library, scope)?;
        Ok(Self { known: library.known_now(name, Some(scope))?, change })
    }

    /// Declares the parts that are given; an empty one takes a declaration back.
    pub fn set_contract(&mut self, given: Contract) -> Result<bool> {
        let mut entry = self.entry()?;
        let masker = Masker::new(&self.change.library.env);
        let Contract { inputs, outputs, verification, rollback } = &mut entry.contract;
        let parts = [
            (inputs, given.inputs),
            (outputs, given.outputs),
            (verification, given.verification),
            (rollback, given.rollback),
        ];
        for (part, text) in parts {
            let Some(text) = text else { continue };
            *part = Some(masker.mask(text.trim()).into_owned()).filter(|text| !text.is_empty());
        }
        self.save(entry)
    }

    pub fn promote(&mut self) -> Result<bool> {
        let (mut entry, key) = (self.entry()?, &self.known.key);
        self.known.read()?;
        let examined = self.change.library.examine(std::slice::from_ref(&self.known))?.remove(0);
        let mut missing = examined.standing.map(|standing| standing.missing).unwrap_or_default();
        if entry.disabled {
            missing.push(format!("to be enabled (`hayward skills enable {key}`)"));
        }
        if examined.report.is_none_or(|report| report.verdict == Verdict::Dangerous)
            && !examined.released
        {
            missing.push("a scan that finds no danger".to_owned());
        }
        if !missing.is_empty() {
            let message =
                format!("{key} cannot be promoted. It needs:\n- {}", missing.join("\n- "));
            return Err(Error::new("NOT_ELIGIBLE", message)
                .detail("missing", missing)
                .hint(format!("run `hayward skills audit {key}`; runs and `hayward skills feedback` add evidence")));
        }
        entry.promoted = examined.hash;
        self.save(entry)
    }

    pub fn demote(&mut self) -> Result<bool> {
        self.save(Entry { promoted: None, ..self.entry()? })
    }

    /// Pins the content as it is now, and keeps a copy to restore.
    pub fn freeze(&mut self) -> Result<bool> {
        let (mut entry, key) = (self.entry()?, &self.known.key);
        self.known.read()?;
        let tree = self.known.tree()?;
        if entry.frozen.replace(tree.hash()).is_some_and(|before| before != tree.hash()) {
            return Err(Error::new("SKILL_DRIFTED", format!("{key} is frozen, and has changed since"))
                .hint(format!("restore it with `hayward skills sync {key}`, or unfreeze it first to pin the change")));
        }
        self.change.vault.keep(key, &tree)?;
        self.save(entry)
    }

    pub fn unfreeze(&mut self) -> Result<bool> {
        self.save(Entry { frozen: None, ..self.entry()? })
    }

    pub fn set_disabled(&mut self, disabled: bool) -> Result<bool> {
        let entry = Entry { disabled, ..self.entry()? };
        let (library, folder) = (self.change.library, &self.known.folder);
        let destination = library.placed(folder, disabled);
        if destination != *folder && exists(folder) && exists(&destination) {
            return Err(Error::new(
                "SKILL_CONFLICT",
                format!("{} is in the way", destination.display()),
            )
            .hint("move or remove one of the two folders"));
        }
        let moves = destination != *folder;
        let copies = if disabled {
            library.all_in(self.change.scope)
        } else {
            library.parked_in(self.change.scope)
        };
        self.change.show_or_hide(&self.known.key, &entry, &copies);
        Ok(self.save(entry)? || moves)
    }

    /// Plans the removal of the skill, its links and its entry, and names every path that it touches.
    pub fn plan_removal(&mut self) -> Result<Vec<PathBuf>> {
        let Known { key, folder, presence, .. } = &self.known;
        let mut paths: Vec<_> =
            self.change.vault.held_paths(key).into_iter().filter(|path| exists(path)).collect();
        if *presence == Presence::Quarantined {
            return Ok(paths);
        }
        let library = self.change.library;
        let is_inside = |(_, frozen): &(String, PathBuf)| {
            !folder.is_symlink() && frozen.starts_with(resolved(folder))
        };
        let inner = library.frozen_folders()?.into_iter().find(is_inside).map(|(name, _)| name);
        if let Some(frozen) = self.known.is_frozen().then(|| key.clone()).or(inner) {
            return Err(Error::new("SKILL_FROZEN", format!("{frozen} is frozen"))
                .hint(format!("run `hayward skills unfreeze {frozen}` first")));
        }
        let links = self.change.links_to(key, folder).into_iter();
        let links =
            links.flat_map(|link| [library.placed(&link, true), link]).chain([folder.clone()]);
        self.change.push(links.filter(|path| path.is_symlink()).map(|link| Step::Unlink { link }));
        if folder.is_dir() && !folder.is_symlink() {
            self.change
                .push([Step::Discard { folder: folder.clone(), hash: content_hash(folder)? }]);
        }
        if self.known.entry.is_some() {
            self.change.set(key, None);
            paths.push(self.change.lock_path.clone());
        }
        paths.splice(
            0..0,
            self.change.losses().into_iter().filter(|path| *path != self.change.lock_path),
        );
        Ok(paths)
    }

    /// Another skill of this name that the hosts see, in a folder of that name.
    pub fn namesake(&self) -> Option<PathBuf> {
        let key = &self.known.key;
        let mut folders = self.change.library.roots().iter().map(|root| root.path.join(key));
        folders
            .find(|it| skill_file(it).and_then(|file| Skill::key_in(&file)).as_ref() == Some(key))
    }

    /// Carries out [`Managed::plan_removal`].
    pub fn remove(&mut self) -> Result<()> {
        self.change.drop_held(&self.known.key);
        self.change.commit()
    }

    /// The skill's entry. A hand-written skill gets one that describes it as it is now.
    fn entry(&self) -> Result<Entry> {
        let Known { key, folder, presence, entry, .. } = &self.known;
        let library = self.change.library;
        if *presence == Presence::Quarantined {
            return Err(Error::new("SKILL_QUARANTINED", format!("{key} is in quarantine"))
                .hint(format!("review it with `hayward skills release {key}`")));
        }
        if let Some(entry) = entry.as_ref().filter(|entry| entry.is_pinned()) {
            return Ok(entry.clone());
        }
        let locked = self.change.lock.skills.get(key);
        let enabled = library.placed(folder, false);
        let path = enabled.strip_prefix(&self.change.base).ok().and_then(|path| path.to_str());
        let path = path.filter(|_| locked.is_none_or(|entry| entry.source.is_none())).ok_or_else(
            || {
                let cause = "it lies outside the lock's folder, or an installed skill has its name";
                Error::new(
                    "SKILL_CONFLICT",
                    format!("the lock cannot hold {}: {cause}", folder.display()),
                )
            },
        )?;
        let (skill, tree) = (self.known.read().ok(), self.known.tree()?);
        let mut entry = Entry { path: path.to_owned(), ..locked.cloned().unwrap_or_default() };
        if entry.hash != tree.hash() {
            (entry.hash, entry.verdict) = (tree.hash(), scan(&tree, skill.as_ref()).verdict);
            skill.inspect(|skill| entry.describe(skill, &Masker::new(&library.env)));
        }
        Ok(entry)
    }

    fn save(&mut self, entry: Entry) -> Result<bool> {
        let state = |entry: &Entry| {
            (entry.frozen.clone(), entry.promoted.clone(), entry.disabled, entry.contract.clone())
        };
        let before = self.change.lock.skills.get(&self.known.key).map(state).unwrap_or_default();
        let changed = state(&entry) != before;
        // A hand-written skill is in the lock only while it has a state.
        let is_needed = entry.source.is_some() || state(&entry) != Default::default();
        self.known.entry = is_needed.then_some(entry);
        self.change.set(&self.known.key, self.known.entry.clone());
        self.change.commit()?;
        Ok(changed)
    }
}
