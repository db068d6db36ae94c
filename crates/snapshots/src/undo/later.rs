//! Tells what a destructive call did from the work that came after it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use hayward_store::Result;

use crate::session::{self, History, millis};
use crate::{Handle, Kind, Snapshot, Store, entries_of};

pub struct LaterWork {
    /// When the host said that the call had ended.
    call_ended: Option<u64>,
    /// The next prompt, by which it had surely ended.
    next_checkpoint: Option<u64>,
    /// Files that later calls wrote, and when.
    written: HashMap<PathBuf, u64>,
    /// An undo dates the files that it writes to its own time, by which they are known here.
    undo_times: HashSet<u64>,
}

impl LaterWork {
    pub fn since(store: &Store, snapshot: &Snapshot, handles: &[Handle]) -> Result<Self> {
        let at = snapshot.created_at;
        let times = |kind| {
            let later = move |handle: &&Handle| handle.kind == kind && handle.created_at > at;
            handles.iter().filter(later).map(|handle| handle.created_at)
        };
        let call_ended = match (&snapshot.session, &snapshot.call) {
            (Some(session), Some(call)) => store.history(session)?.end_of(call, at),
            _ => None,
        };
        let mut written = HashMap::new();
        for log in entries_of(&store.path(session::FOLDER))? {
            let active = modified(&log.path()).is_some_and(|last| last + 2000 > at);
            if active && snapshot.kind == Kind::Call {
                written.extend(History::read(&log.path())?.written_after(at));
            }
        }
        let (next_checkpoint, undo_times) =
            (times(Kind::Checkpoint).min(), times(Kind::Undo).collect());
        Ok(Self { call_ended, next_checkpoint, written, undo_times })
    }

    pub fn call_has_ended(&self) -> bool {
        self.call_ended.is_some()
    }

    /// Whether the file was last changed after the call.
    pub fn includes(&self, path: &Path) -> bool {
        let Some(modified) = modified(path) else { return false };
        let after = |time: Option<u64>| time.is_some_and(|time| modified > time);
        !self.undo_times.contains(&modified)
            && (after(self.call_ended.or(self.next_checkpoint))
                || after(self.written.get(path).copied()))
    }
}

fn modified(path: &Path) -> Option<u64> {
    path.symlink_metadata().and_then(|meta| meta.modified()).ok().map(millis)
}
