//! Whether a skill is disabled, frozen or promoted, for the hook. The locks are the truth; a cache
//! of the few skills that have a state keeps TOML off the hook's path.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use hayward_store::Result;
use serde::{Deserialize, Serialize};

use crate::library::INSTALLED;
use crate::lock::{Entry, Lock};
use crate::lookup::{Stamp, stamp};
use crate::scan::scan;
use crate::tree::Tree;
use crate::{Library, Scope, Skill, slug};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub disabled: bool,
    pub frozen: bool,
    /// The content hash that was promoted.
    pub promoted: Option<String>,
    /// From the project's top folder, or the user's home.
    folder: PathBuf,
}

type ByKey = BTreeMap<String, State>;

#[derive(Debug, Default)]
pub struct States {
    project: ByKey,
    user: ByKey,
}

impl States {
    pub fn of(&self, scope: Scope, name: &str) -> State {
        let states = if scope == Scope::User { &self.user } else { &self.project };
        states.get(&slug(name)).cloned().unwrap_or_default()
    }
}

impl Entry {
    /// Where the skill lies while it is enabled, from the project's top folder or the user's home.
    pub(crate) fn folder(&self, key: &str) -> PathBuf {
        match self.source {
            None if !self.path.is_empty() => PathBuf::from(&self.path),
            _ => Path::new(INSTALLED).join(key),
        }
    }
}

impl Library {
    pub fn states(&self) -> Result<States> {
        Ok(States { project: self.states_in(Scope::Project)?, user: self.states_in(Scope::User)? })
    }

    fn states_in(&self, scope: Scope) -> Result<ByKey> {
        let Some(lock) = self.lock_path(scope) else { return Ok(ByKey::new()) };
        let now @ Some(_) = stamp(&lock) else { return Ok(ByKey::new()) };
        let cache = self.cache_path("states1", &lock);
        let cached = std::fs::read(&cache).ok();
        let cached = cached.and_then(|bytes| serde_json::from_slice::<(Stamp, ByKey)>(&bytes).ok());
        if let Some((_, states)) = cached.filter(|(was, _)| *was == now) {
            return Ok(states);
        }
        let mut states = ByKey::new();
        for (key, entry) in Lock::read(&lock)?.skills {
            let (disabled, frozen) = (entry.disabled, entry.frozen.is_some());
            if disabled || frozen || entry.promoted.is_some() {
                let folder = entry.folder(&key);
                states.insert(key, State { disabled, frozen, promoted: entry.promoted, folder });
            }
        }
        if let Ok(bytes) = serde_json::to_vec(&(now, &states)) {
            self.write_cache(&cache, bytes);
        }
        Ok(states)
    }

    /// The name and the folder, with links resolved, of each frozen skill.
    pub fn frozen_folders(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for scope in [Scope::Project, Scope::User] {
            let Some(base) = self.base(scope) else { continue };
            let frozen = self.states_in(scope)?.into_iter().filter(|(_, state)| state.frozen);
            found.extend(frozen.map(|(key, state)| (key, resolved(&base.join(state.folder)))));
        }
        Ok(found)
    }

    /// The frozen skill that holds this absolute path, which need not exist.
    pub fn frozen_at(&self, path: &Path) -> Option<String> {
        let frozen = self.frozen_folders().ok().filter(|frozen| !frozen.is_empty())?;
        let path = resolved(path);
        frozen.into_iter().find(|(_, folder)| path.starts_with(folder)).map(|(name, _)| name)
    }

    /// Promoted for this very content, and not destructive.
    pub fn loads_unasked(&self, skill: &Skill) -> bool {
        let state = self.states().unwrap_or_default().of(skill.scope, &skill.key);
        let Some(promoted) = state.promoted.filter(|_| !state.disabled) else { return false };
        skill.hash().is_ok_and(|hash| hash == promoted) && !self.is_destructive(skill)
    }

    /// The skill says so, or the scan finds that it deletes, overwrites, resets or purges.
    pub fn is_destructive(&self, skill: &Skill) -> bool {
        // A skill whose files cannot be read may be anything.
        skill.flag("destructive") || skill.tree().map_or(true, |tree| self.destroys(&tree))
    }

    /// The scan's answer is cached by content, and by version since the rules may change.
    fn destroys(&self, tree: &Tree) -> bool {
        let subject = format!("{} {}", env!("CARGO_PKG_VERSION"), tree.hash());
        let cache = self.cache_path("destroys", Path::new(&subject));
        if let Some(known) = std::fs::read_to_string(&cache).ok().and_then(|text| text.parse().ok())
        {
            return known;
        }
        let destroys = !scan(tree, None).effects.is_empty();
        self.write_cache(&cache, destroys.to_string());
        destroys
    }

    /// Loading the skill must take a checkpoint first.
    pub fn needs_checkpoint(&self, skill: &Skill) -> bool {
        skill.flag("snapshot_required") || self.is_destructive(skill)
    }
}

/// The path with its links resolved, even where it or a link's target does not exist yet.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    fn follow(path: &Path, links_left: &mut u8) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| {
            let mut real = PathBuf::new();
            for part in path.components() {
                match part {
                    Component::ParentDir => _ = real.pop(),
                    _ => real.push(part),
                }
                if let Some(target) = real.read_link().ok().filter(|_| *links_left > 0) {
                    *links_left -= 1;
                    real = follow(&real.with_file_name("").join(target), links_left);
                }
            }
            real
        })
    }
    follow(path, &mut 40)
}
