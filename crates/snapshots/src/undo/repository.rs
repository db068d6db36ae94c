//! Git's part of a restore: the history, refs, tracked files that were clean, and the index.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use hayward_guard::git::git_folder;
use hayward_store::{Error, Result};

use super::files::{self, Now, is_real_folder};
use super::restore::Job;
use crate::git::{Git, RefChanges, Rewind, SavedIndex, State};
use crate::listing::{Entry, Form};
use crate::session::millis;
use crate::{Kind, Snapshot};

impl Job<'_> {
    /// Brings back `.git` where it is gone or is another one, and else the objects that it lacks.
    pub fn restore_history(&mut self, state: &State, listed: &[&Entry]) -> Result<()> {
        let (git, dot_git) = (Git::for_undo(self.store.env, &state.root), state.root.join(".git"));
        let pointer = listed.iter().find(|entry| entry.path == dot_git && entry.form == Form::File);
        if let Some(pointer) = pointer.filter(|_| !dot_git.exists()) {
            self.write(&[(*pointer).clone()], true)?;
        }
        let missing = git.missing(&state.tips());
        if let Some(pack) = state.pack
            && missing.as_ref().is_ok_and(|missing| !missing.is_empty())
        {
            git.unpack(self.store, &pack)?;
        }
        let Some(folder) = state.folder.filter(|_| self.asked_for(&dot_git) || missing.is_err())
        else {
            return Ok(());
        };
        let Snapshot { created_at, kind, .. } = self.undone.snapshot;
        let born = dot_git.metadata().and_then(|meta| meta.created()).map_or(0, millis);
        let made_anew =
            born > created_at && kind == Kind::Call && self.may_replace(&dot_git.join("HEAD"));
        let whole = missing.is_err() || made_anew;
        if !whole && missing.is_ok_and(|missing| missing.is_empty()) {
            return Ok(());
        }
        let mut entries = self.store.read_listing(&folder.0, &state.root)?;
        let objects = dot_git.join("objects");
        entries.retain(|entry| match files::compare(entry, created_at) {
            Now::Same => false,
            _ => whole || entry.path.starts_with(&objects),
        });
        if whole && !entries.is_empty() {
            self.undone.restored.push(self.shown(&dot_git) + "/");
        }
        // Until it has a `HEAD`, git takes it for no repository, and so does a repeated undo.
        let head = entries.extract_if(.., |entry| entry.path == dot_git.join("HEAD"));
        let head: Vec<_> = head.collect();
        self.write(&entries, false)?;
        if self.is_worth_repeating { Ok(()) } else { self.write(&head, false) }
    }

    pub fn restore_git(&mut self, saved: &State) -> Result<()> {
        let git = Git::for_undo(self.store.env, &saved.root);
        if !saved.root.join(".git").exists() {
            let reason =
                "it is gone, and was too large to copy: clone it again, then repeat this undo";
            return Err(Error::new("GIT_FAILED", reason));
        }
        let (now, missing) = (State::read_refs(&git)?, git.missing(&saved.tips())?);
        let refs = self.plan_refs(&git, saved, &now, &missing);
        let between = |old: &Option<String>, new: &Option<String>| match (old, new) {
            (Some(old), Some(new)) if old != new && !missing.contains(old) => {
                git.changed_between(old, new).map(HashSet::from_iter)
            }
            _ => Ok(HashSet::<PathBuf>::new()),
        };
        // Where HEAD moves, the files that differ go with it, as in a checkout.
        let moved = between(&refs.head_commit, &now.head_commit)?;
        let status = (!moved.is_empty()).then(|| git.repository.status(&[])).transpose()?;
        let is_staged: HashMap<_, _> = (status.unwrap_or_default().entries.iter())
            .map(|entry| (saved.root.join(&entry.path), entry.staged))
            .collect();
        let holds_work = |path: &Path| {
            is_staged.get(path) == Some(&true)
                || path.ancestors().any(|above| is_staged.contains_key(above))
                    && path.symlink_metadata().is_ok()
        };
        let carried: HashSet<_> = moved.iter().filter(|path| !holds_work(path)).cloned().collect();
        let committed_since = between(&saved.head_commit, &refs.head_commit)?;

        let index =
            saved.index.map(|index| SavedIndex::open(self.store, &git, &index)).transpose()?;
        let (mut check_out, mut extra, mut stage) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(index) = &index {
            self.check_tracked(index)?;
            if saved.has_clean_files || !carried.is_empty() {
                check_out = index.changed_files()?;
                check_out.retain(|path| self.wants_clean(path, saved, &carried, &committed_since));
            }
            let gone = carried.iter().filter(|path| !index.tracks(path));
            let gone = gone.filter(|path| !self.listed.contains(&***path) && !is_real_folder(path));
            extra.extend(gone.map(|path| Entry::bare(Form::Absent, path.clone())));
            stage = index.restaged()?;
            stage.retain(|path| {
                let hit = match (&self.later, self.mark_over(path)) {
                    (None, Some(_)) => {
                        self.undone.snapshot.kind != Kind::Call || saved.restores_refs
                    }
                    (Some(_), Some(Form::Covered)) => saved.restores_refs && self.may_replace(path),
                    _ => false,
                };
                moved.contains(path) && is_staged.get(path) != Some(&true)
                    || hit && self.asked_for(path) && !committed_since.contains(path)
            });
        }

        if !(refs.is_empty() && check_out.is_empty() && stage.is_empty()) {
            let mut before = State::read(&git, &mut self.draft.batch)?;
            before.restores_refs = true;
            self.draft.set_git(&before)?;
            stage.iter().for_each(|path| self.draft.mark(Form::Covered, path));
            let in_the_way = check_out.iter().map(|path| obstacle(path, &saved.root).to_owned());
            self.save(&in_the_way.collect::<Vec<_>>())?;
        }
        self.write(&extra, true)?;
        if let Some(index) = index {
            self.check_out(&index, &check_out)?;
            if !stage.is_empty() {
                index.stage(&stage)?;
                self.undone.restored.push("the index".into());
            }
        }
        // Last, since it is from where `HEAD` stands that a repeated undo knows what is left to do.
        if !self.is_worth_repeating {
            refs.apply(&git, saved)?;
            self.undone.restored.extend(refs.restored);
        }
        self.undone.differ.extend(refs.differ);
        for name in refs.lost {
            self.fail(Path::new(&name), "its commits are gone");
        }
        Ok(())
    }

    fn check_out(&mut self, index: &SavedIndex, paths: &[PathBuf]) -> Result<()> {
        if let Err(cause) = index.check_out(paths) {
            // On a full disk git leaves files cut short, which would pass for somebody's work.
            let wrong: HashSet<_> = index.changed_files().unwrap_or_default().into_iter().collect();
            for path in paths.iter().filter(|path| wrong.contains(*path) && self.has_made(path)) {
                let _ = std::fs::remove_file(path);
            }
            return Err(cause);
        }
        let names: Vec<_> = paths.iter().map(|path| self.shown(path)).collect();
        self.undone.restored.extend(names);
        Ok(())
    }

    /// Of a submodule a checkpoint holds only the unsaved work. The rest comes from its own index.
    pub fn fill_submodules(&mut self, listed: &[&Entry]) -> Result<()> {
        for pointer in listed.iter().filter(|entry| entry.form == Form::File) {
            let Some(root) = pointer.path.parent().filter(|_| pointer.path.ends_with(".git"))
            else {
                continue;
            };
            if *root == self.undone.snapshot.project || !self.has_made(&pointer.path) {
                continue;
            }
            let git = Git::for_undo(self.store.env, root);
            // Its history may be gone too, and then there is nothing to fill it from.
            let mut deleted = git.deleted_files().unwrap_or_default();
            deleted.retain(|path| !self.listed.contains(&**path) && self.asked_for(path));
            git.check_out(&deleted)?;
        }
        Ok(())
    }

    fn plan_refs(&self, git: &Git, saved: &State, now: &State, missing: &[String]) -> RefChanges {
        if !saved.restores_refs || !self.only.is_empty() {
            return RefChanges::plan(git, now, now, Rewind::None, false, missing);
        }
        let rewind = match (self.undone.snapshot.kind, &self.later) {
            (Kind::Undo, _) => Rewind::All,
            (_, None) => Rewind::Rewritten,
            (Kind::Call, Some(_)) => Rewind::Resets,
            _ => Rewind::None,
        };
        let switched_later = self
            .later
            .as_ref()
            .is_some_and(|later| later.includes(&git_folder(git.root()).join("HEAD")));
        RefChanges::plan(git, saved, now, rewind, !switched_later, missing)
    }

    /// A path that was asked for must be in the snapshot or in its index.
    fn check_tracked(&self, index: &SavedIndex) -> Result<()> {
        let held = |path: &&PathBuf| {
            index.tracks_within(path) || self.listed.iter().any(|listed| listed.starts_with(path))
        };
        self.only.iter().find(|path| !held(path)).map_or(Ok(()), |path| Err(self.not_held(path)))
    }

    /// Whether to check out a file that was clean then, and is missing or different now.
    fn wants_clean(
        &mut self,
        path: &Path,
        saved: &State,
        carried: &HashSet<PathBuf>,
        committed_since: &HashSet<PathBuf>,
    ) -> bool {
        if self.listed.contains(path) || !self.asked_for(path) {
            return false;
        }
        if carried.contains(path) {
            return true;
        }
        let Some(mark) = self.mark_over(path).filter(|_| saved.has_clean_files) else {
            return false;
        };
        // What a commit has changed since is no loss.
        if self.later.is_some() && mark == Form::Watched && committed_since.contains(path) {
            return false;
        }
        let obstacle = obstacle(path, &saved.root);
        let wanted = obstacle.symlink_metadata().is_err() || self.may_replace(obstacle);
        if !wanted {
            self.undone.differ.push(self.shown(path));
        }
        wanted
    }
}

/// What a checkout of `path` replaces: a file that stands where a folder must be, or else itself.
fn obstacle<'a>(path: &'a Path, root: &Path) -> &'a Path {
    let above = path.ancestors().skip(1).take_while(|above| *above != root);
    let in_the_way = |above: &&Path| above.symlink_metadata().is_ok_and(|meta| !meta.is_dir());
    above.filter(in_the_way).last().unwrap_or(path)
}
