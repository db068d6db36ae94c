//! Whether a skill is disabled, frozen or promoted, for the hook. The locks are the truth; a cache
//! of the few skills that have a state keeps TOML off the hook's path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hayward_store::{Home, Result};
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, stamp};
use crate::library::INSTALLED;
use crate::lock::{Entry, Lock};
use crate::paths::resolved;
use crate::{Library, Scope, slug};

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

impl Lock {
    fn states(&self) -> ByKey {
        let state = |(key, entry): (&String, &Entry)| {
            let (disabled, frozen) = (entry.disabled, entry.frozen.is_some());
            let promoted = entry.promoted.clone();
            (disabled || frozen || promoted.is_some()).then(|| {
                (key.clone(), State { disabled, frozen, promoted, folder: entry.folder(key) })
            })
        };
        self.skills.iter().filter_map(state).collect()
    }

    /// Makes these the last states of the lock at `path`, which has just been written.
    pub(crate) fn remember_states(&self, home: &Home, path: &Path) {
        Cache::new(home, "states", path).write(0, &self.states());
    }
}

impl Library {
    pub fn states(&self) -> Result<States> {
        Ok(States { project: self.states_in(Scope::Project)?, user: self.states_in(Scope::User)? })
    }

    /// A lock that cannot be read, as during a merge, thaws and enables nothing: it keeps the states
    /// that it last had. Every `skills` command reports the damage.
    pub fn last_states(&self) -> States {
        let [project, user] = [Scope::Project, Scope::User].map(|scope| self.last_states_in(scope));
        States { project, user }
    }

    fn last_states_in(&self, scope: Scope) -> ByKey {
        let last = || Some(Cache::new(&self.home, "states", &self.lock_path(scope)?).read()?.1);
        self.states_in(scope).ok().or_else(last).unwrap_or_default()
    }

    fn states_in(&self, scope: Scope) -> Result<ByKey> {
        let Some(lock) = self.lock_path(scope) else { return Ok(ByKey::new()) };
        let now @ 1.. = stamp(&lock) else { return Ok(ByKey::new()) };
        Cache::new(&self.home, "states", &lock).get_or(now, || Ok(Lock::read(&lock)?.states()))
    }

    /// The name and the folder, with links resolved, of each frozen skill.
    pub fn frozen_folders(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for scope in [Scope::Project, Scope::User] {
            let Some(base) = self.base(scope) else { continue };
            let frozen = self.last_states_in(scope).into_iter().filter(|(_, state)| state.frozen);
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
}
