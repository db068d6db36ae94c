//! The one decision behind every install: may these files take this skill's place?

use std::path::Path;

use hayward_store::{Error, Result};

use super::{Install, Item, Status};
use crate::change::Step;
use crate::lock::{Entry, Verdict};
use crate::paths::exists;
use crate::scan::scan;
use crate::tree::Tree;
use crate::{Source, Trust, diff};

pub struct Offer<'a> {
    pub key: &'a str,
    /// Only the source, ref, commit, path and trust are read.
    pub origin: Entry,
    pub tree: Tree,
    pub released: bool,
    /// The folder must end up with exactly these files, or the skill is skipped.
    pub exact: bool,
    pub discard_edits: bool,
    /// The folder may be there already, put by another installer.
    pub imported: bool,
}

impl<'a> Offer<'a> {
    pub fn new(key: &'a str, origin: Entry, tree: Tree) -> Self {
        Self {
            key,
            origin,
            tree,
            released: false,
            exact: false,
            discard_edits: false,
            imported: false,
        }
    }
}

pub struct Decision {
    pub item: Item,
    pub entry: Option<Entry>,
    pub steps: Vec<Step>,
    /// The files go to quarantine, and `entry` with them.
    pub hold: Option<Tree>,
    /// The folder will have the entry's content.
    pub is_in_place: bool,
}

impl From<Item> for Decision {
    fn from(item: Item) -> Self {
        Self { item, entry: None, steps: Vec::new(), hold: None, is_in_place: false }
    }
}

fn conflict(reason: String) -> Error {
    Error::new("SKILL_CONFLICT", reason)
}

impl Install<'_> {
    pub(super) fn admit(&self, offer: Offer) -> Result<Decision> {
        let Offer { key, ref tree, .. } = offer;
        let locked = self.change.lock.skills.get(key);
        let installed = locked.filter(|entry| entry.source.is_some());
        let skill = tree.skill(Path::new(key))?;
        let report = scan(tree, Some(&skill));

        let mut entry =
            Entry { hash: tree.hash(), verdict: report.verdict, ..offer.origin.clone() };
        entry.describe(&skill, &self.masker);
        let entry = inherit(entry, locked);
        let is_locked = installed.is_some_and(|old| old.hash == entry.hash);
        let folder = self.change.folder(key, &entry);
        let now = Tree::read_if_present(&folder)?;
        let now_hash = now.as_ref().map(Tree::hash);
        let is_there = now_hash.as_ref() == Some(&entry.hash);

        let is_pristine = |hash: &String| {
            installed.is_some_and(|old| old.hash == *hash)
                || self.history.placed.get(key) == Some(hash)
        };
        // The hash leaves out a repository made in the folder, whose history would go with it.
        let is_changed = |hash| !is_pristine(hash) || exists(&folder.join(".git"));
        let is_edited = !is_there && now_hash.as_ref().is_some_and(is_changed);
        let keeps_folder = is_there || (is_edited && !offer.discard_edits);
        match installed {
            Some(old) if !is_locked => self.check_replaceable(key, old, &entry)?,
            None if !is_there && !offer.imported => self.check_free(key, &folder)?,
            _ => {}
        }
        if is_edited && keeps_folder && (offer.exact || !(is_locked || offer.imported)) {
            return Err(conflict(format!(
                "it has local edits; keep a copy, or drop them with `hayward skills sync {key} --discard-edits`"
            )));
        }

        let status = match (installed, &now) {
            _ if !self.is_cleared(&entry, is_locked) && !offer.released => Status::Quarantined,
            (None, _) => Status::Installed,
            _ if !is_locked => Status::Updated,
            _ if keeps_folder => Status::Unchanged,
            _ => Status::Restored,
        };
        let mut item = Item::new(key, &entry.path, status);
        (item.trust, item.report, item.absent) = (Some(entry.trust), Some(report), tree.absent());
        item.diff = now.filter(|_| !keeps_folder).map(|now| diff::between(&now, tree));
        if status == Status::Quarantined {
            if is_there {
                item = item.because(format!(
                    "its files are in place already; `hayward skills disable {key}` hides them"
                ));
            }
            return Ok(Decision { entry: Some(entry), hold: Some(offer.tree), ..item.into() });
        }
        let mut steps = Vec::from_iter(self.change.link(key, &entry));
        if !keeps_folder {
            steps.extend(self.replace(key, tree, &folder, now_hash)?);
        } else if !is_there {
            item = item.because("its local edits were kept");
        }
        let is_in_place = is_there || !keeps_folder;
        Ok(Decision { item, entry: Some(entry), steps, hold: None, is_in_place })
    }

    /// The steps that put `tree` in the place of a folder whose content is `now`.
    pub(super) fn replace(
        &self,
        key: &str,
        tree: &Tree,
        folder: &Path,
        now: Option<String>,
    ) -> Result<Vec<Step>> {
        let discard = now.map(|hash| Step::Discard { folder: folder.to_owned(), hash });
        let place = Step::Move { from: self.change.stage(key, tree)?, to: folder.to_owned() };
        Ok(discard.into_iter().chain([place]).collect())
    }

    /// A release lasts while the content stays in the lock, and only on this machine.
    fn is_cleared(&self, entry: &Entry, is_locked: bool) -> bool {
        entry.verdict == Verdict::Safe
            || (entry.verdict == Verdict::Caution && entry.trust == Trust::Trusted)
            || (is_locked && self.history.released.contains(&entry.hash))
    }

    fn check_replaceable(&self, key: &str, old: &Entry, new: &Entry) -> Result<()> {
        if old.frozen.is_some() {
            return Err(conflict(format!(
                "it is frozen; `hayward skills unfreeze {key}` lets it change"
            )));
        }
        let identity = |entry| Source::of_entry(entry, &self.change.base).map(|it| it.identity());
        if identity(old) != identity(new) {
            let source = old.source.as_deref().unwrap_or_default();
            return Err(conflict(format!(
                "it is installed from {source}; run `hayward skills rm {key}` first"
            )));
        }
        Ok(())
    }

    fn check_free(&self, key: &str, folder: &Path) -> Result<()> {
        let link = self.change.claude_link(key);
        let taken = [folder]
            .into_iter()
            .filter(|path| exists(path))
            .chain([&*link].into_iter().filter(|path| path.exists()));
        match taken.chain(self.present.get(key).map(|folder| &**folder)).next() {
            Some(path) => {
                let path = path.strip_prefix(&self.change.base).unwrap_or(path).display();
                Err(conflict(format!("{path} has that name, and Hayward did not install it")))
            }
            None => Ok(()),
        }
    }
}

/// Carries over what the team has decided. The same content keeps its commit and its time, so that
/// the lock changes only when something has.
fn inherit(mut new: Entry, old: Option<&Entry>) -> Entry {
    let Some(old) = old else {
        return Entry {
            frozen: None,
            promoted: None,
            disabled: false,
            contract: Default::default(),
            ..new
        };
    };
    (new.frozen, new.promoted) = (old.frozen.clone(), old.promoted.clone());
    (new.disabled, new.contract) = (old.disabled, old.contract.clone());
    if old.trust == Trust::AgentCreated {
        new.trust = Trust::AgentCreated;
    }
    if old.hash == new.hash {
        new.promotion_ledger.recorded_at.clone_from(&old.promotion_ledger.recorded_at);
        if (&old.source, &old.reference, &old.path) == (&new.source, &new.reference, &new.path) {
            new.commit = old.commit.clone().or(new.commit);
        }
    }
    new
}
