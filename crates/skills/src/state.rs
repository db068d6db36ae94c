//! Whether a skill is disabled, frozen or promoted, for the hook. The locks are the truth; a cache
//! of the few skills that have a state keeps TOML off the hook's path.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use hayward_store::Result;
use serde::{Deserialize, Serialize};

use crate::library::{INSTALLED, read_cache};
use crate::lock::{Entry, Lock, Verdict};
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

#[derive(Serialize, Deserialize)]
struct Scanned {
    destroys: bool,
    dangerous: bool,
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
        let cached: Option<(Stamp, ByKey)> = read_cache(&cache);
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
        self.write_cache(&cache, &(now, &states));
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

    /// Promoted for this very content, and neither destructive nor dangerous: a promotion may come
    /// from a cloned lock.
    pub fn loads_unasked(&self, skill: &Skill) -> bool {
        let state = self.states().unwrap_or_default().of(skill.scope, &skill.key);
        let Some(promoted) = state.promoted.filter(|_| !state.disabled) else { return false };
        let Some(tree) = skill.tree().ok().filter(|tree| tree.hash() == promoted) else {
            return false;
        };
        let Scanned { destroys, dangerous } = self.scanned(&tree, &promoted);
        !(destroys || dangerous || skill.flag("destructive"))
    }

    /// The skill says so, or the scan finds that it deletes, overwrites, resets or purges.
    pub fn is_destructive(&self, skill: &Skill) -> bool {
        if skill.scope == Scope::Builtin {
            return false;
        }
        // A skill whose files cannot be read may be anything.
        skill.flag("destructive")
            || skill.tree().map_or(true, |tree| self.scanned(&tree, &tree.hash()).destroys)
    }

    /// Cached by content, and by version since the rules may change.
    fn scanned(&self, tree: &Tree, hash: &str) -> Scanned {
        let subject = format!("{} {hash}", env!("CARGO_PKG_VERSION"));
        let cache = self.cache_path("scan1", Path::new(&subject));
        read_cache(&cache).unwrap_or_else(|| {
            let report = scan(tree, None);
            let dangerous = report.verdict == Verdict::Dangerous;
            let scanned = Scanned { destroys: !report.effects.is_empty(), dangerous };
            self.write_cache(&cache, &scanned);
            scanned
        })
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
