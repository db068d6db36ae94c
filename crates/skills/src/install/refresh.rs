//! `skills sync` and `skills update`: bringing the locked skills to the locked content, or to the
//! newest.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use hayward_store::{Error, Result};

use super::add::Catalogue;
use super::admit::{Decision, Offer};
use super::{Install, Item, Status};
use crate::lock::Entry;
use crate::paths::resolved;
use crate::source::Opened;
use crate::tree::Tree;
use crate::{Root, Source, diff, slug};

type Locked = (String, Entry);

impl Install<'_> {
    /// Restores the named skills, or all, to exactly what the lock says.
    pub fn sync(&mut self, names: &[String], discard_edits: bool) -> Result<()> {
        let chosen = self.choose(names)?;
        self.apply_visibility(&chosen)?;
        let groups = self.by_source(chosen, |entry| entry.commit.clone());
        for ((source, commit), group) in groups {
            // A source is opened only if some skill's files are not at hand.
            let (as_it_is, at_commit) = (OnceLock::new(), OnceLock::new());
            let fetch = |install: &Self, entry: &Entry| {
                let source = source
                    .as_ref()
                    .ok_or_else(|| lost("it was written by hand, so only git can bring it back"))?;
                let from = |cell: &OnceLock<Result<Opened>>, commit| {
                    let opened = cell
                        .get_or_init(|| install.open(source, commit))
                        .as_ref()
                        .map_err(Error::clone)?;
                    let tree = opened.tree(Path::new(&entry.path))?;
                    let moved = || {
                        lost(
                            "its source no longer has the locked content; `hayward skills update` takes what it has",
                        )
                    };
                    (tree.hash() == entry.wanted()).then_some(tree).ok_or_else(moved)
                };
                // A folder may hold work that is in no commit.
                let in_folder = (!source.is_url()).then(|| from(&as_it_is, None).ok()).flatten();
                in_folder.map_or_else(|| from(&at_commit, commit.as_deref()), Ok)
            };
            self.decide(&group, about, |install, (key, entry)| {
                install.sync_one(key, entry, discard_edits, || fetch(install, entry))
            });
        }
        Ok(())
    }

    fn sync_one(
        &self,
        key: &str,
        entry: &Entry,
        discard_edits: bool,
        fetch: impl Fn() -> Result<Tree>,
    ) -> Result<Decision> {
        let unchanged = || Ok(Item::new(key, &entry.path, Status::Unchanged).into());
        if !entry.is_pinned() {
            return unchanged();
        }
        let (vault, folder) = (&self.change.vault, self.change.folder(key, entry));
        let live = self.change.base.join(entry.folder(key));
        let holds_it = |root: &Root| live.parent().is_some_and(|it| it.starts_with(&root.path));
        if !self.change.library.roots().iter().any(holds_it) {
            return Err(lost("its folder is not in a skills folder that is seen from here"));
        }
        let now = Tree::read_if_present(&folder)?;
        let kept = entry.frozen.as_ref().and_then(|hash| vault.kept(key, hash));
        let here = now.clone().filter(|tree| tree.hash() == entry.wanted());
        if let (Some(here), Some(_), None) = (&here, &entry.frozen, &kept) {
            vault.keep(key, here)?;
        }
        let is_here = here.is_some();
        let tree = here.or(kept).map_or_else(fetch, Ok)?;
        if entry.source.is_some() && entry.wanted() == entry.hash {
            let origin =
                Entry { trust: self.trusted.of_entry(entry, &self.change.base), ..entry.clone() };
            let discard_edits = discard_edits || entry.frozen.is_some();
            return self.admit(Offer {
                exact: true,
                discard_edits,
                ..Offer::new(key, origin, tree)
            });
        }
        // Frozen at content of the team's own, which no source has.
        if is_here {
            return unchanged();
        }
        if vault.kept(key, entry.wanted()).is_none() {
            return Err(lost("it is frozen at content that this machine has never had"));
        }
        let mut item = Item::new(key, &entry.path, Status::Restored);
        item.diff = now.as_ref().map(|now| diff::between(now, &tree));
        let mut steps =
            self.replace(key, &tree, &resolved(&folder), now.as_ref().map(Tree::hash))?;
        steps.extend(self.change.link(key, entry));
        Ok(Decision { steps, ..item.into() })
    }

    /// Takes the newest content of the named skills, or of all that have a source.
    pub fn update(&mut self, names: &[String]) -> Result<()> {
        let mut chosen = self.choose(names)?;
        chosen.retain(|(_, entry)| entry.source.is_some() || !names.is_empty());
        self.apply_visibility(&chosen)?;
        for ((source, _), group) in self.by_source(chosen, |_| None) {
            let source = source.ok_or_else(|| lost("it was written by hand, so it has no source"));
            let opened = source.and_then(|source| self.open(&source, None));
            let has_moved = |opened: &&Opened| {
                let (folders, _) = opened.skill_folders(Path::new(""));
                let folders: std::collections::HashSet<_> =
                    folders.iter().map(|it| it.as_path()).collect();
                group.iter().any(|(_, entry)| !folders.contains(Path::new(&entry.path)))
            };
            let catalogue =
                opened.as_ref().ok().filter(has_moved).map(|it| Catalogue::of(it, Path::new("")));
            self.decide(&group, about, |install, (key, entry)| {
                if entry.frozen.is_some() {
                    let status = if names.is_empty() { Status::Unchanged } else { Status::Skipped };
                    let reason =
                        format!("it is frozen; `hayward skills unfreeze {key}` lets it change");
                    return Ok(Item::new(key, &entry.path, status).because(reason).into());
                }
                let opened = opened.as_ref().map_err(Error::clone)?;
                let at =
                    |path: &String| opened.tree(Path::new(path)).map(|tree| (path.clone(), tree));
                let (path, tree) = at(&entry.path).or_else(|error| {
                    catalogue.as_ref().and_then(|it| it.folders.get(key)).map_or(Err(error), at)
                })?;
                let trust = install.trusted.of_entry(entry, &install.change.base);
                let origin = Entry { commit: opened.commit.clone(), path, trust, ..entry.clone() };
                install.admit(Offer::new(key, origin, tree))
            });
        }
        Ok(())
    }

    fn choose(&self, names: &[String]) -> Result<Vec<Locked>> {
        let skills = &self.change.lock.skills;
        if let Some(name) = names.iter().find(|name| !skills.contains_key(&slug(name))) {
            return Err(Error::new(
                "SKILL_NOT_FOUND",
                format!("the lock has no skill named {name:?}"),
            )
            .suggest(name, skills.keys().map(String::as_str))
            .hint("run `hayward skills list`; a global skill needs --global"));
        }
        let keys: Vec<_> = names.iter().map(|name| slug(name)).collect();
        let chosen = skills.iter().filter(|(key, _)| keys.is_empty() || keys.contains(key));
        Ok(chosen.map(|(key, entry)| (key.clone(), entry.clone())).collect())
    }

    /// Moves the folders of skills that a teammate has disabled or enabled.
    fn apply_visibility(&mut self, chosen: &[Locked]) -> Result<()> {
        let is_misplaced = |(key, entry): &&Locked| {
            let folder = self.change.folder(key, entry);
            !folder.exists() && self.change.library.placed(&folder, !entry.disabled).exists()
        };
        let misplaced: Vec<_> = chosen.iter().filter(is_misplaced).collect();
        if misplaced.is_empty() {
            return Ok(());
        }
        let known = self.change.library.all_in(self.change.scope);
        misplaced.iter().for_each(|(key, entry)| self.change.show_or_hide(key, entry, &known));
        self.change.commit()
    }

    fn by_source(
        &self,
        chosen: Vec<Locked>,
        commit: fn(&Entry) -> Option<String>,
    ) -> BTreeMap<(Option<Source>, Option<String>), Vec<Locked>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, entry) in chosen {
            let source = Source::of_entry(&entry, &self.change.base);
            groups.entry((source, commit(&entry))).or_default().push((key, entry));
        }
        groups
    }
}

fn about((key, entry): &Locked) -> (&str, &str) {
    (key, &entry.path)
}

fn lost(reason: &str) -> Error {
    Error::new("CONTENT_UNAVAILABLE", reason)
}
