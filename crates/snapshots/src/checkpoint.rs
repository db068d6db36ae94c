//! A checkpoint: all in a project that git could not bring back.

use std::path::Path;

use hayward_guard::git::{Entry, Status};
use hayward_store::{Error, Project, Result};

use crate::draft::{Cap, Draft};
use crate::git::{Git, State};
use crate::listing::Form;
use crate::record::Hex;
use crate::survey::{Survey, Unsaved};
use crate::{Kind, MB, Origin, Snapshot, Store};

/// A checkpoint copies a `.git` of at most so many paths and bytes.
const SMALL_HISTORY: (usize, u64) = (3000, 16 * MB);
/// An older checkpoint is not reused, so that it does not age out while it is still current.
const REUSE_MS: u64 = 24 * 3600 * 1000;

impl Store<'_> {
    /// Saves all in the project that git could not bring back, and returns the snapshot's id. With
    /// nothing new that is the last checkpoint's.
    pub fn checkpoint(&self, project: &Project, label: &str) -> Result<String> {
        Ok(self.checkpoint_from(project, &Origin::now(label))?.id)
    }

    pub fn checkpoint_from(&self, project: &Project, origin: &Origin) -> Result<Snapshot> {
        let root = &project.root;
        if !self.may_checkpoint(root) {
            let message = format!("{} is or holds a home or shared folder", root.display());
            return Err(Error::new("NOT_A_PROJECT", message).hint("change to a project's folder"));
        }
        let cap = Cap { bytes: self.megabytes("HAYWARD_CHECKPOINT_MAX_MB", 256)?, files: 20_000 };
        let mut draft = Draft::new(self, Kind::Checkpoint, root, origin)?;
        // The status takes longest, and needs nothing that is read meanwhile.
        let git = self.git(root);
        let (mut listed, last, state) = std::thread::scope(|scope| {
            let in_git = project.git_common_dir.is_some();
            let status = in_git.then(|| scope.spawn(|| git.repository.listed(&[])));
            let last = self.reuse_last_checkpoint(&mut draft, root);
            let state = in_git.then(|| self.checkpoint_git(&git, &mut draft, last.as_ref(), cap));
            (status.and_then(|status| status.join().ok()?.ok()), last, state)
        });
        if let Some((state, listed)) = state.zip(listed.as_mut()) {
            let (state, overlooked) = state?;
            listed.extend(overlooked);
            draft.set_git(&state)?;
        }
        // Where git cannot say what it has, every file is saved.
        let unsaved = listed.map(|listed| Unsaved::new(root, &listed));
        let mut survey = Survey::new(self, root, true);
        survey.irreplaceable(root, unsaved.as_ref());
        draft.mark(Form::Watched, root);
        draft.add(survey, cap)?;
        draft.seal()?;
        let new = &draft.snapshot;
        let same = |last: &Snapshot| (last.listing, last.git) == (new.listing, new.git);
        match last.filter(|last| same(last) && last.created_at + REUSE_MS > new.created_at) {
            Some(last) => Ok(last),
            None => draft.publish(),
        }
    }

    /// A checkpoint never covers a home folder, or the temporary folder that all programs share.
    pub fn may_checkpoint(&self, root: &Path) -> bool {
        let shared = [self.env.path("HOME"), self.env.path("TMPDIR"), Some("/tmp".into())];
        let mut shared = shared.into_iter().flatten().filter_map(|path| path.canonicalize().ok());
        let a_users_home =
            root.parent().is_some_and(|parent| parent == "/home" || parent == "/Users");
        !a_users_home && !shared.any(|folder| folder.starts_with(root))
    }

    /// A small history is copied. Of a large one, the commits that no remote has are packed. Also
    /// returns the files whose edits git overlooks.
    fn checkpoint_git(
        &self,
        git: &Git,
        draft: &mut Draft,
        last: Option<&Snapshot>,
        cap: Cap,
    ) -> Result<(State, Vec<Entry>)> {
        let root = draft.snapshot.project.clone();
        let mut state = State::read(git, &mut draft.batch)?;
        (state.restores_refs, state.has_clean_files) = (true, true);
        let earlier = last.and_then(|last| self.git_state(last).ok()?);
        if let Some(folder) = earlier.as_ref().and_then(|earlier| earlier.folder) {
            let taken_at = last.map_or(0, |last| last.created_at);
            draft.reuse(self.read_listing(&folder.0, &root).unwrap_or_default(), taken_at);
        }
        let same_index = earlier.as_ref().filter(|earlier| earlier.index == state.index);
        let Status { entries: overlooked, overlooks, .. } = match same_index {
            Some(State { overlooks: false, .. }) => Status::default(),
            _ => git.repository.unlisted(&[])?,
        };
        state.overlooks = overlooks;
        state.staged = match same_index.filter(|earlier| earlier.head_commit == state.head_commit) {
            Some(earlier) => earlier.staged.clone(),
            None => git.staged_blobs(),
        };
        if root.join(".git").is_dir() && self.copy_history(draft, &mut state, SMALL_HISTORY)? {
            return Ok((state, overlooked));
        }
        let mut kept = git.remote_tips()?;
        if kept.is_empty() {
            draft.skip(root.join(".git"), "the current branch's history is large and on no remote");
            kept.extend(state.head_commit.clone());
        }
        let same_tips = earlier.filter(|earlier| earlier.tips() == state.tips());
        let is_there = |pack: &Hex| self.object_path(&pack.0).exists();
        state.pack = match same_tips.and_then(|earlier| earlier.pack).filter(is_there) {
            None => git.pack(&state.tips(), &kept, draft, cap.bytes)?,
            pack => pack,
        };
        Ok((state, overlooked))
    }

    /// A checkpoint that cannot be read only costs time here: every file is then read afresh.
    fn reuse_last_checkpoint(&self, draft: &mut Draft, root: &Path) -> Option<Snapshot> {
        let handles = self.handles(root).ok()?;
        let last = handles.iter().find(|handle| handle.kind == Kind::Checkpoint)?.read().ok()?;
        draft.reuse(self.read_listing(&last.listing.0, root).ok()?, last.created_at);
        Some(last)
    }
}
