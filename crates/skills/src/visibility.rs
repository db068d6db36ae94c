//! Showing a skill to the hosts and hiding it. A disabled skill is parked beside its skills folder,
//! in `skills-disabled`, where no host looks and git still does.

use std::path::{Path, PathBuf};

use hayward_store::{Error, Result};

use crate::change::{Change, Step};
use crate::library::{INSTALLED, read_all};
use crate::lock::Entry;
use crate::paths::{exists, resolved};
use crate::walk::{self, Place, Reach};
use crate::{Library, Listing, Root, Scope, Skill, parallel};

fn parked_root(root: &Root) -> Root {
    Root { path: root.path.with_file_name("skills-disabled"), scope: root.scope }
}

/// A skill's key and its folder.
pub type Claim = (String, PathBuf);

fn claims_below(roots: impl Iterator<Item = Root>) -> Vec<Claim> {
    let places = walk::locate(&Vec::from_iter(roots), Reach::Hosts).places;
    let claim = |place: &Place| Some((Skill::key_in(&place.file)?, place.folder().to_owned()));
    parallel::map(&places, claim).into_iter().flatten().collect()
}

impl Library {
    /// The skills that are parked, without their bodies.
    pub(crate) fn list_parked(&self) -> Listing {
        let roots: Vec<_> = self.roots().iter().map(parked_root).collect();
        read_all(walk::locate(&roots, Reach::Hosts))
    }

    /// A path below a skills folder, as it is when the skill is enabled or `disabled`.
    pub(crate) fn placed(&self, path: &Path, disabled: bool) -> PathBuf {
        let moved = |root: &Root| {
            let (live, parked) = (root.path.clone(), parked_root(root).path);
            let (from, to) = if disabled { (live, parked) } else { (parked, live) };
            Some(to.join(path.strip_prefix(from).ok()?))
        };
        self.roots().iter().find_map(moved).unwrap_or_else(|| path.to_owned())
    }

    /// The skills of one scope, enabled or not.
    pub(crate) fn all_in(&self, scope: Scope) -> Vec<Claim> {
        let live = self.roots().iter().filter(|root| root.scope == scope);
        claims_below(live.clone().cloned().chain(live.map(parked_root)))
    }

    pub(crate) fn parked_in(&self, scope: Scope) -> Vec<Claim> {
        claims_below(self.roots().iter().filter(|root| root.scope == scope).map(parked_root))
    }
}

impl Change<'_> {
    /// Where the lock puts a skill now.
    pub fn folder(&self, key: &str, entry: &Entry) -> PathBuf {
        let live = self.base.join(entry.folder(key));
        if entry.disabled { self.library.placed(&live, true) } else { live }
    }

    /// A cloned project could link its skills folders to the user's own, which every project sees.
    pub fn check_home_is_spared(&self) -> Result<()> {
        let (claude, installed) = &self.link_folders;
        let is_reached = |root: &&Root| {
            let real = resolved(&root.path);
            !real.starts_with(&self.base)
                && (claude.starts_with(&real) || installed.starts_with(&real))
        };
        let global = self.library.roots().iter().filter(|root| root.scope == Scope::User);
        match global.filter(|_| self.scope == Scope::Project).find(is_reached) {
            None => Ok(()),
            Some(root) => {
                let message =
                    format!("this project's skills folder is a link to {}", root.path.display());
                Err(Error::new("SKILL_CONFLICT", message).hint("remove the link, or use --global"))
            }
        }
    }

    /// Where Claude Code looks for an installed skill.
    pub fn claude_link(&self, key: &str) -> PathBuf {
        self.library.host_folders(self.scope).unwrap_or_default().swap_remove(1).join(key)
    }

    /// The step that shows an installed skill to Claude Code, if one is needed.
    pub fn link(&self, key: &str, entry: &Entry) -> Option<Step> {
        let is_needed =
            !entry.disabled && entry.source.is_some() && !exists(&self.claude_link(key));
        is_needed.then(|| self.link_step(key)).flatten()
    }

    /// Plans to move a skill that only Claude Code's folder has to where Hayward installs.
    pub fn move_from_claude(&mut self, key: &str) {
        let (from, to) = (self.claude_link(key), self.base.join(INSTALLED).join(key));
        if from.is_dir() && !from.is_symlink() && !exists(&to) {
            self.push([Step::Move { from, to }].into_iter().chain(self.link_step(key)));
        }
    }

    fn link_step(&self, key: &str) -> Option<Step> {
        let link = self.claude_link(key);
        let (from, to) = (self.link_folders.0.as_path(), self.link_folders.1.as_path());
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let up = from.iter().skip(shared).map(|_| "..".as_ref());
        let target: PathBuf = up.chain(to.iter().skip(shared)).collect();
        // Where one skills folder is a link to the other, both hosts see the skill already.
        (from != to).then(|| Step::Link { link, target: target.join(key) })
    }

    /// The links in the hosts' folders that lead to `folder`, or did before it was parked.
    pub fn links_to(&self, key: &str, folder: &Path) -> Vec<PathBuf> {
        let live = self.library.placed(folder, false);
        let real = resolved(&live);
        let roots = self.library.host_folders(self.scope).unwrap_or_default();
        let names = [key.as_ref(), folder.file_name().unwrap_or_default()];
        let leads_there = |path: &PathBuf| {
            let link = [path.clone(), self.library.placed(path, true)];
            let target = link.iter().find_map(|link| link.read_link().ok());
            *path != live
                && target
                    .is_some_and(|target| resolved(&path.with_file_name("").join(target)) == real)
        };
        let mut links: Vec<_> = roots
            .iter()
            .flat_map(|root| names.map(|name| root.join(name)))
            .filter(leads_there)
            .collect();
        links.dedup();
        links
    }

    /// Plans the moves that agree with `entry.disabled`, for every copy of the skill in `known`.
    pub fn show_or_hide(&mut self, key: &str, entry: &Entry, known: &[Claim]) {
        let copies =
            known.iter().filter(|(claimed, _)| claimed == key).map(|(_, folder)| folder.clone());
        let folders: Vec<_> = copies.chain([self.folder(key, entry)]).collect();
        let links: Vec<_> = folders.iter().flat_map(|folder| self.links_to(key, folder)).collect();
        let own_link = entry.source.as_ref().map(|_| self.claude_link(key));
        for path in folders.iter().chain(&links) {
            let [from, to] =
                [!entry.disabled, entry.disabled].map(|side| self.library.placed(path, side));
            if entry.disabled && own_link.as_ref() == Some(&from) && from.is_symlink() {
                self.push([Step::Unlink { link: from }]);
            } else if exists(&from) && !exists(&to) {
                self.push([Step::Move { from, to }]);
            }
        }
        self.push(
            self.link(key, entry).filter(|_| known.iter().any(|(claimed, _)| claimed == key)),
        );
    }
}
