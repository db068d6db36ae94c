//! Snapshots of what a destructive call or an edit is about to wipe out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hayward_guard::git::Entry as StatusEntry;
use hayward_store::{Error, Project, Result, now_ms};

use crate::draft::{Cap, Draft};
use crate::git::State;
use crate::listing::Form;
use crate::survey::{Survey, Unsaved};
use crate::{Kind, MB, Snapshot, Store};

/// A target of at most so many paths and bytes is copied whole, build output and clean files too.
/// That is quicker than asking git, and keeps modes that git does not.
const SMALL_TARGET: (usize, u64) = (60, 2 * MB);

/// Who takes a snapshot, and when.
pub struct Origin<'a> {
    pub label: &'a str,
    pub at: u64,
    pub session: Option<&'a str>,
    /// The key under which the session's log has the call.
    pub call: Option<&'a str>,
}

impl<'a> Origin<'a> {
    pub fn now(label: &'a str) -> Self {
        Self { label, at: now_ms(), session: None, call: None }
    }
}

/// What a destructive call is about to hit. Every path is absolute.
#[derive(Default)]
pub struct Call<'a> {
    /// What it removes or overwrites.
    pub targets: Vec<PathBuf>,
    /// What the verdict says would be lost, at or under the targets.
    pub lost: Vec<PathBuf>,
    /// Where it may hit something that cannot be worked out.
    pub suspects: Vec<PathBuf>,
    /// The worktree whose branches, stashes or index it may change.
    pub repository: Option<PathBuf>,
    /// Commits that nothing will refer to afterwards.
    pub commits: Vec<String>,
    /// The project's status, if it has already been read for every target.
    pub status: Option<&'a [StatusEntry]>,
}

impl Store<'_> {
    /// Saves files or folders that one of Hayward's own commands is about to remove or rewrite.
    pub fn save_before(&self, project: &Project, paths: &[PathBuf], label: &str) -> Result<String> {
        let mut draft = Draft::new(self, Kind::Call, &project.root, &Origin::now(label))?;
        draft.add_exactly(self, paths)?;
        Ok(draft.publish()?.id)
    }

    /// Saves what a write, edit or patch tool would wipe out, if any of the files exist.
    pub fn save_edit(&self, root: &Path, paths: &[PathBuf], origin: &Origin) -> Result<()> {
        let mut survey = Survey::new(self, root, false);
        paths.iter().filter(|path| !path.is_dir()).for_each(|path| survey.everything(path));
        if !survey.entries.is_empty() {
            let mut draft = Draft::new(self, Kind::Edit, root, origin)?;
            draft.add(survey, self.call_cap()?)?;
            draft.publish()?;
        }
        Ok(())
    }

    /// Saves what a destructive call would destroy. What did not fit is in the result's `skipped`.
    pub fn save_call(&self, project: &Project, call: &Call, origin: &Origin) -> Result<Snapshot> {
        let root = &project.root;
        let mut draft = Draft::new(self, Kind::Call, root, origin)?;
        let mut survey = Survey::new(self, root, false);
        let mut large: Vec<&PathBuf> = call.suspects.iter().collect();
        for target in &call.targets {
            draft.mark(Form::Covered, target);
            // Many small targets make a large one, but a file that is named is always copied.
            let room = SMALL_TARGET.0.saturating_sub(survey.entries.len());
            if !target.symlink_metadata().is_ok_and(|meta| meta.is_dir()) && room > 0 {
                survey.everything(target);
            } else if !survey.if_small(target, room, SMALL_TARGET.1) {
                large.push(target);
            }
            for journal in side_files(target) {
                draft.mark(Form::Covered, &journal);
                survey.everything(&journal);
            }
        }
        call.suspects.iter().for_each(|suspect| draft.mark(Form::Watched, suspect));

        let dot_git = root.join(".git");
        let whole =
            call.targets.iter().any(|target| dot_git.starts_with(target)) && dot_git.is_dir();
        let elsewhere = call.repository.as_ref().is_some_and(|repository| repository != root);
        let inside = large.iter().filter(|path| !path.starts_with(&dot_git));
        let inside: Vec<_> = inside.filter_map(|path| path.strip_prefix(root).ok()).collect();
        let unsaved = match call.status {
            _ if inside.is_empty() || elsewhere || project.git_common_dir.is_none() => None,
            Some(status) if call.suspects.is_empty() => Some(Unsaved::new(root, status)),
            _ => Unsaved::read(self, root).ok(),
        };
        for path in large.into_iter().filter(|path| !(whole && **path == dot_git)) {
            survey.irreplaceable(path, unsaved.as_ref().filter(|_| !path.starts_with(&dot_git)));
        }
        let found: HashSet<_> = survey.entries.iter().map(|entry| entry.path.as_os_str()).collect();
        let unseen: Vec<_> =
            call.lost.iter().filter(|path| !found.contains(path.as_os_str())).collect();
        for path in unseen.into_iter().filter(|path| !(whole && path.starts_with(&dot_git))) {
            survey.lost(path);
        }
        survey.entries.retain(|entry| !(whole && entry.path.starts_with(&dot_git)));
        let cap = self.call_cap()?;

        draft.add(survey, cap)?;

        let changes_refs = call.repository.is_some() || whole || !call.suspects.is_empty();
        let repository = call.repository.as_ref().unwrap_or(root);
        if (changes_refs || unsaved.is_some()) && repository.join(".git").exists() {
            let git = self.git(repository);
            let mut state = State::read(&git, &mut draft.batch)?;
            state.restores_refs = changes_refs;
            state.has_clean_files = unsaved.is_some();
            if whole && !elsewhere {
                let left = cap.bytes - draft.snapshot.bytes;
                if !self.copy_history(&mut draft, &mut state, (cap.files as usize, left))? {
                    draft.skip(dot_git, "it is past the size cap");
                }
            } else if changes_refs {
                state.staged = git.staged_blobs();
                let doomed = [&call.commits[..], &state.staged].concat();
                let kept = Vec::from_iter(state.head_commit.clone());
                state.pack = git.pack(&doomed, &kept, &mut draft, cap.bytes)?;
            }
            draft.set_git(&state)?;
        }
        draft.publish()
    }

    /// Copies the whole of `.git` if it has at most so many paths and bytes.
    pub(crate) fn copy_history(
        &self,
        draft: &mut Draft,
        state: &mut State,
        most: (usize, u64),
    ) -> Result<bool> {
        let mut survey = Survey::new(self, &state.root, false);
        if !survey.if_small(&state.root.join(".git"), most.0, most.1) {
            return Ok(false);
        }
        // A lock that came back would stop git for good.
        survey.entries.retain(|entry| entry.path.extension().is_none_or(|ending| ending != "lock"));
        let folder = draft.add_apart(survey, &state.root)?;
        state.folder = Some(folder);
        Ok(true)
    }

    fn call_cap(&self) -> Result<Cap> {
        Ok(Cap { bytes: self.megabytes("HAYWARD_SNAPSHOT_MAX_MB", 2048)?, files: 200_000 })
    }

    pub(crate) fn megabytes(&self, name: &str, default: u64) -> Result<u64> {
        Ok(self.setting(name, default)?.saturating_mul(MB))
    }
}

impl Draft<'_> {
    /// Saves the paths whole, or that nothing is there. Fails if any part cannot be read.
    pub(crate) fn add_exactly(&mut self, store: &Store, paths: &[PathBuf]) -> Result<()> {
        let root = self.snapshot.project.clone();
        let mut survey = Survey::new(store, &root, false);
        for path in paths {
            self.mark(Form::Covered, path);
            match path.symlink_metadata() {
                Ok(_) => survey.everything(path),
                Err(_) => self.mark(Form::Absent, path),
            }
        }
        self.add(survey, Cap::NONE)?;
        self.snapshot.skipped.first().map_or(Ok(()), |skipped| {
            let message = format!("{} cannot be saved first: {}", skipped.path, skipped.reason);
            Err(Error::new("SNAPSHOT_FAILED", message).hint("move it away, or make it readable"))
        })
    }
}

/// The files beside `database` in which SQLite would keep a part of it.
pub fn side_files(database: &Path) -> impl Iterator<Item = PathBuf> {
    let named = ["-wal", "-shm", "-journal"].into_iter().map(|ending| {
        let mut name = database.as_os_str().to_owned();
        name.push(ending);
        PathBuf::from(name)
    });
    named.filter(|path| path.is_file())
}
