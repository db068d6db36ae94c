//! Keeps the store within its size and age limits.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;

use blake3::Hash;
use hayward_store::{AtPath, Result, files, now_ms};

use crate::record::{Hex, UNFINISHED};
use crate::{Handle, Kind, Snapshot, Store, entries_of, pending, session};

const DAY_MS: u64 = 24 * 3600 * 1000;
/// Its first line is the time of the last pruning and the size then; each later one is growth.
const USAGE: &str = "usage";

#[derive(Debug, Clone, Copy)]
pub struct Retention {
    pub max_bytes: u64,
    pub max_age_ms: u64,
}

#[derive(Debug, Default)]
pub struct Pruned {
    pub removed: Vec<Handle>,
    pub kept: usize,
    pub freed_bytes: u64,
    pub kept_bytes: u64,
    /// Records that cannot be read. Until their own turn comes, no content is freed: it may be theirs.
    pub damaged: Vec<String>,
}

/// The objects that are kept, and the listings among them whose objects are all counted.
#[derive(Default)]
struct Live {
    objects: HashSet<Hash>,
    listings: HashSet<Hash>,
}

impl Store<'_> {
    pub fn retention(&self) -> Result<Retention> {
        Ok(Retention {
            max_bytes: self.megabytes("HAYWARD_STORE_MAX_MB", 10 << 10)?,
            max_age_ms: self.setting("HAYWARD_STORE_MAX_DAYS", 30)?.saturating_mul(DAY_MS),
        })
    }

    /// Without this note the store is still measured once a day.
    pub(crate) fn note_growth(&self, bytes: u64) {
        if bytes > 0 {
            let usage = File::options().append(true).open(self.path(USAGE));
            let _ = usage.and_then(|mut usage| usage.write_all(format!("{bytes}\n").as_bytes()));
        }
    }

    /// Whether a day has passed since the last pruning, or the store has outgrown its limit since.
    pub fn pruning_is_due(&self) -> bool {
        let usage = fs::read_to_string(self.path(USAGE)).unwrap_or_default();
        let numbers: Vec<u64> = usage.split_whitespace().flat_map(str::parse).collect();
        let ([pruned_at, size, growth @ ..], Ok(limits)) = (&numbers[..], self.retention()) else {
            return true;
        };
        now_ms().abs_diff(*pruned_at) >= DAY_MS.min(limits.max_age_ms)
            || !growth.is_empty() && size + growth.iter().sum::<u64>() > limits.max_bytes
    }

    /// Prunes if that is due and nobody is using the store.
    pub fn prune_if_due(&self) -> Result<()> {
        let lock = self.lock_file()?;
        if self.pruning_is_due() && lock.try_lock().is_ok() {
            self.prune_locked(self.retention()?, true)?;
        }
        Ok(())
    }

    /// Removes the oldest snapshots that are past the limits, but never a project's newest. Without
    /// `execute` it only says what would go.
    pub fn prune(&self, limits: Retention, execute: bool) -> Result<Pruned> {
        self.await_checkpoints()?;
        if !self.path("").exists() {
            return Ok(Pruned::default());
        }
        let lock = self.lock_file()?;
        lock.lock().at(self.path("lock"))?;
        self.prune_locked(limits, execute)
    }

    fn prune_locked(&self, limits: Retention, execute: bool) -> Result<Pruned> {
        let mut sizes = HashMap::new();
        for object in entries_of(&self.path("objects"))? {
            if let Ok(hash) = Hash::from_hex(object.file_name().as_encoded_bytes()) {
                sizes.insert(hash, object.metadata().at(object.path())?.len());
            }
        }
        // Going a little under the limit keeps the next few snapshots from each starting this again.
        let over = sizes.values().sum::<u64>() > limits.max_bytes;
        let room = if over { limits.max_bytes - limits.max_bytes / 10 } else { u64::MAX };
        let (now, mut pruned, mut live) = (now_ms(), Pruned::default(), Live::default());
        let mut is_full = false;
        for (protected, handle) in self.newest_of_each_project_first()? {
            if !protected && now.saturating_sub(handle.created_at) >= limits.max_age_ms {
                pruned.removed.push(handle);
                continue;
            }
            let needed = match handle.read().and_then(|snapshot| self.needs(&snapshot, &live)) {
                Ok(needed) => needed,
                Err(cause) if cause.code == "NEWER_FORMAT" => return Err(cause),
                // It would have gone if it were whole.
                Err(_) if is_full => {
                    pruned.removed.push(handle);
                    continue;
                }
                Err(_) => {
                    pruned.damaged.push(handle.path.display().to_string());
                    Live::default()
                }
            };
            let bytes: u64 = needed.objects.iter().filter_map(|hash| sizes.get(hash)).sum();
            if protected || pruned.kept_bytes + bytes <= room {
                (pruned.kept, pruned.kept_bytes) = (pruned.kept + 1, pruned.kept_bytes + bytes);
                live.objects.extend(needed.objects);
                live.listings.extend(needed.listings);
            } else {
                is_full = true;
                pruned.removed.push(handle);
            }
        }
        let total: u64 = sizes.values().sum();
        sizes.retain(|hash, _| pruned.damaged.is_empty() && !live.objects.contains(hash));
        pruned.freed_bytes = sizes.values().sum();
        pruned.kept_bytes = total - pruned.freed_bytes;
        if execute {
            self.sweep(&pruned, sizes.keys(), limits)?;
        }
        Ok(pruned)
    }

    /// Every snapshot, and whether it must stay. Of those that can be read, a project keeps its
    /// newest, and also its newest that is more than one file's edit.
    fn newest_of_each_project_first(&self) -> Result<Vec<(bool, Handle)>> {
        let (mut seen, mut handles) = (HashSet::new(), Vec::new());
        for handle in self.list_all()? {
            let project = handle.path.parent().map(ToOwned::to_owned);
            let (any, whole) = ((project.clone(), false), (project, true));
            let is_whole = handle.kind != Kind::Edit;
            let protected = !seen.contains(if is_whole { &whole } else { &any })
                && handle.read().and_then(|read| self.needs(&read, &Live::default())).is_ok();
            if protected {
                seen.extend([any].into_iter().chain(is_whole.then_some(whole)));
            }
            handles.push((protected, handle));
        }
        handles.sort_by_key(|(protected, _)| !protected);
        Ok(handles)
    }

    /// What a snapshot needs beyond `live`.
    fn needs(&self, snapshot: &Snapshot, live: &Live) -> Result<Live> {
        let (state, mut needed) = (self.git_state(snapshot)?.unwrap_or_default(), Live::default());
        for Hex(listing) in [Some(snapshot.listing), state.folder].into_iter().flatten() {
            if !live.listings.contains(&listing) {
                let held = self.listed_objects(&listing)?.into_iter().chain([listing]);
                needed.objects.extend(held.filter(|hash| !live.objects.contains(hash)));
                needed.listings.insert(listing);
            }
        }
        let others = [snapshot.git, state.index, state.pack].into_iter().flatten();
        needed
            .objects
            .extend(others.map(|hash| hash.0).filter(|hash| !live.objects.contains(hash)));
        Ok(needed)
    }

    /// Records go before their objects, so that none is ever left without its content.
    fn sweep<'h>(
        &self,
        pruned: &Pruned,
        unused: impl Iterator<Item = &'h Hash>,
        limits: Retention,
    ) -> Result<()> {
        for Handle { path, .. } in &pruned.removed {
            let _ = fs::remove_file(path.with_extension(UNFINISHED));
            fs::remove_file(path).at(path)?;
        }
        let folders: HashSet<_> =
            pruned.removed.iter().flat_map(|gone| gone.path.parent()).collect();
        for folder in folders {
            File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
        }
        let mut doomed: Vec<_> = unused.map(|hash| self.object_path(hash)).collect();
        // With the lock held alone, whatever is being staged was left by a killed process.
        doomed.extend(entries_of(&self.path("staging"))?.iter().map(|file| file.path()));
        for folder in [session::FOLDER, pending::FOLDER] {
            let stale = |file: &fs::DirEntry| {
                let used = file.metadata().and_then(|meta| meta.modified()).map(session::millis);
                used.is_ok_and(|used| now_ms().saturating_sub(used) > limits.max_age_ms.max(DAY_MS))
            };
            let stale = entries_of(&self.path(folder))?.into_iter().filter(stale);
            doomed.extend(stale.map(|file| file.path()));
        }
        doomed.iter().try_for_each(|path| fs::remove_file(path).at(path))?;
        files::write_atomically(&self.path(USAGE), format!("{} {}\n", now_ms(), pruned.kept_bytes))
    }
}
