//! Which files are the session's own work, so that losing them needs nobody's consent.

use std::path::{Path, PathBuf};

use hayward_guard::regenerable::is_regenerable;
use hayward_guard::{FileState, Judgement, Loss, Lost};
use hayward_snapshots::session::{History, Touch};
use hayward_snapshots::{Checkpoints, Store};

pub struct Ownership<'a> {
    pub store: &'a Store<'a>,
    pub checkpoints: Checkpoints<'a>,
    pub history: History,
}

impl Ownership<'_> {
    pub fn covers(&mut self, loss: &Loss) -> bool {
        match &loss.what {
            _ if self.history.is_empty() => false,
            Lost::File { path, state: FileState::Modified, named } => {
                self.history.created(path).is_some() || *named && self.made_every_edit(path)
            }
            Lost::File { path, .. } | Lost::GitDir { path } => self.made_all_in(path),
            _ => false,
        }
    }

    /// One of the session's edits began from the committed file, so nobody else's are in it.
    fn made_every_edit(&self, path: &Path) -> bool {
        let before = self.history.before_edits(path);
        !before.is_empty()
            && self.store.committed_hash(path).is_some_and(|hash| before.contains(&hash))
    }

    fn made_all_in(&mut self, path: &Path) -> bool {
        let matters = |entry: &walkdir::DirEntry| {
            let inside = entry.path().strip_prefix(path).unwrap_or(entry.path());
            entry.depth() == 0 || !is_regenerable(inside, entry.file_type().is_dir())
        };
        for entry in
            walkdir::WalkDir::new(path).follow_root_links(false).into_iter().filter_entry(matters)
        {
            let Ok(entry) = entry else { return false };
            if entry.file_type().is_dir() || self.history.created(entry.path()).is_some() {
                continue;
            }
            let born = self.history.born_in_a_call(entry.path());
            if !born.is_some_and(|born| self.checkpoints.lack(entry.path(), born).unwrap_or(false))
            {
                return false;
            }
        }
        // A path that is not there yet gets its content from this very line, which may be a move.
        path.symlink_metadata().is_ok()
    }
}

/// What a call will do to files, for the session's log. `history` is read only for a move.
pub fn touches(
    judgement: &Judgement,
    now: u64,
    history: impl Fn() -> History,
) -> Vec<(PathBuf, Touch)> {
    let written = || judgement.creates.iter().chain(&judgement.edits);
    let kept: std::collections::HashSet<_> = written().collect();
    let removed = judgement.targets.iter().filter(|target| !kept.contains(target));
    let mut touches: Vec<_> = removed.map(|path| (path.clone(), Touch::Removed)).collect();
    touches.extend(judgement.creates.iter().map(|path| (path.clone(), Touch::Created(now))));
    touches.extend(judgement.edits.iter().map(|path| (path.clone(), Touch::of_writing(path, now))));
    if !judgement.moves.is_empty() {
        let history = history();
        for (from, to) in &judgement.moves {
            let made_now = |(path, touch): &&(PathBuf, Touch)| {
                from.starts_with(path) && matches!(touch, Touch::Created(_) | Touch::MovedIn)
            };
            let touch = match touches.iter().rfind(made_now) {
                Some((_, touch)) => *touch,
                None => history.created(from).map_or(Touch::MovedIn, Touch::Created),
            };
            touches.push((to.clone(), touch));
        }
    }
    touches
}
