//! Undo: chooses a snapshot, saves what it is about to replace, and restores.

mod files;
mod later;
mod repository;
mod restore;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hayward_store::{Error, Project, Result};

use crate::{Handle, Kind, Skipped, Snapshot, Store};

/// A bare undo looks at no more than this many calls, and as many checkpoints.
const LOOK_BACK: usize = 25;

/// What an undo did. Paths are for people: relative where they lie in the project.
#[derive(Debug)]
pub struct Undone {
    pub snapshot: Snapshot,
    /// Files, branches and stashes that are as they were again.
    pub restored: Vec<String>,
    /// Files that were not there then.
    pub removed: Vec<String>,
    /// What differs from the snapshot and was left alone.
    pub differ: Vec<String>,
    pub failed: Vec<Skipped>,
    /// The snapshot of what was replaced.
    pub saved_as: Option<String>,
}

impl Store<'_> {
    /// Restores a snapshot, or only what it holds at or under `paths`.
    pub fn undo(&self, snapshot: Snapshot, paths: &[PathBuf]) -> Result<Undone> {
        let _lock = self.share()?;
        let _alone = hayward_store::files::lock(&self.path("undo-lock"))?;
        restore::restore(self, snapshot, paths, None)
    }

    /// Reverses the last destructive call that took effect. With none, brings back what is missing
    /// since the last checkpoint that had it.
    pub fn undo_last(&self, project: &Project, cwd: &Path) -> Result<Undone> {
        self.await_checkpoints()?;
        let _lock = self.share()?;
        let _alone = hayward_store::files::lock(&self.path("undo-lock"))?;
        let handles = self.list(project, cwd)?;
        let mut only_differs = None;
        for kind in [Kind::Call, Kind::Checkpoint] {
            for snapshot in not_undone(self, &handles, kind).take(LOOK_BACK) {
                let snapshot = snapshot?;
                let later = later::LaterWork::since(self, &snapshot, &handles)?;
                let ran = later.call_has_ended();
                let resumes = self.unfinished_mark(&snapshot).exists();
                let undone = restore::restore(self, snapshot, &[], Some(later))?;
                if resumes || undone.saved_as.is_some() || !undone.failed.is_empty() {
                    return Ok(undone);
                }
                if !undone.differ.is_empty() {
                    // To go further back would reverse something that was not asked for.
                    if ran {
                        return Ok(undone);
                    }
                    only_differs.get_or_insert(undone);
                }
            }
        }
        only_differs.ok_or_else(|| {
            let message = "there is no destructive call to reverse, and no file is missing";
            Error::new("NOTHING_TO_UNDO", message)
                .hint("run `hayward snapshots list --all`, then `hayward undo ID`")
        })
    }
}

/// The snapshots of a kind that no undo has restored yet, newest first. Each is read only when its
/// turn comes, so an old damaged one is in nobody's way.
fn not_undone(
    store: &Store,
    handles: &[Handle],
    kind: Kind,
) -> impl Iterator<Item = Result<Snapshot>> {
    let (mut undone_ids, mut undone_content) = (HashSet::new(), HashSet::new());
    let wanted = handles.iter().filter(move |handle| [kind, Kind::Undo].contains(&handle.kind));
    wanted.filter_map(move |handle| {
        let snapshot = match handle.read() {
            Ok(snapshot) => snapshot,
            failed => return Some(failed),
        };
        let content = (snapshot.listing, snapshot.label.clone());
        let undone =
            undone_ids.contains(&snapshot.id) && !store.unfinished_mark(&snapshot).exists();
        match snapshot.kind {
            // An undo that was itself undone counts for nothing.
            Kind::Undo if !undone => undone_ids.extend(snapshot.undoes),
            Kind::Undo => {}
            // What went missing before the last checkpoint that was restored is not asked for.
            Kind::Checkpoint if undone_content.is_empty() => {
                undone_content.extend(undone.then_some(content));
                return Some(Ok(snapshot));
            }
            Kind::Checkpoint => {}
            // A call that is refused and then approved has two snapshots of the same thing.
            _ if undone => drop(undone_content.insert(content)),
            _ => return (!undone_content.contains(&content)).then_some(Ok(snapshot)),
        }
        None
    })
}
