//! Restores one snapshot: git's objects first, then refs, files and the index.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use hayward_store::{Error, Result};

use super::Undone;
use super::files::{self, Now};
use super::later::LaterWork;
use crate::draft::Draft;
use crate::git::{Git, RefChanges, Rewind, SavedIndex, State};
use crate::listing::{Entry, Form};
use crate::record::shown;
use crate::session::millis;
use crate::{Kind, Origin, Skipped, Snapshot, Store};

/// With `later`, as in a bare undo, only what the call itself changed is replaced.
pub fn restore(
    store: &Store,
    snapshot: Snapshot,
    only: &[PathBuf],
    later: Option<LaterWork>,
) -> Result<Undone> {
    let entries = store.read_listing(&snapshot.listing.0, &snapshot.project)?;
    let state = store.git_state(&snapshot)?;
    let label = format!("undo {}", snapshot.id);
    let mut draft = Draft::new(store, Kind::Undo, &snapshot.project, &Origin::now(&label))?;
    // Restoring a few paths leaves the rest for a later undo.
    draft.snapshot.undoes = only.is_empty().then(|| snapshot.id.clone());
    let (restored, removed, differ, failed) = Default::default();
    let undone = Undone { snapshot, restored, removed, differ, failed, saved_as: None };
    let is_mark = |entry: &&Entry| matches!(entry.form, Form::Covered | Form::Watched);
    let mut job = Job {
        store,
        only,
        later,
        marks: entries.iter().filter(is_mark).rev().map(|mark| (&*mark.path, mark.form)).collect(),
        listed: entries.iter().filter(|entry| !is_mark(entry)).map(|entry| &*entry.path).collect(),
        draft,
        undone,
    };
    job.check_paths(state.as_ref())?;
    if let Some(state) = &state {
        job.restore_history(state)?;
        if let Err(cause) = job.restore_git(state) {
            job.fail(&state.root.join(".git"), cause);
        }
    }
    let wanted: Vec<_> = entries.iter().filter(|entry| !is_mark(entry)).collect();
    let due = job.due(&wanted);
    job.write(&due, true)?;
    Ok(job.undone)
}

struct Job<'a> {
    store: &'a Store<'a>,
    only: &'a [PathBuf],
    later: Option<LaterWork>,
    marks: HashMap<&'a Path, Form>,
    listed: HashSet<&'a Path>,
    /// The snapshot of what this undo replaces.
    draft: Draft<'a>,
    undone: Undone,
}

impl Job<'_> {
    fn check_paths(&self, state: Option<&State>) -> Result<()> {
        let in_index = state.is_some_and(|state| state.has_clean_files || state.folder.is_some());
        let held = |path: &&PathBuf| {
            self.listed.iter().any(|listed| listed.starts_with(path))
                || in_index && self.mark_over(path).is_some()
        };
        self.only.iter().find(|path| !held(path)).map_or(Ok(()), |path| Err(self.not_held(path)))
    }

    fn not_held(&self, path: &Path) -> Error {
        let id = &self.undone.snapshot.id;
        Error::new("NOT_IN_SNAPSHOT", format!("snapshot {id} does not hold {}", self.shown(path)))
            .hint(format!("run `hayward snapshots show {id}`"))
    }

    fn shown(&self, path: &Path) -> String {
        shown(path, &self.undone.snapshot.project)
    }

    fn fail(&mut self, path: &Path, reason: impl ToString) {
        self.undone.failed.push(Skipped::new(path, &self.undone.snapshot.project, reason));
    }

    fn asked_for(&self, path: &Path) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| path.starts_with(only))
    }

    fn mark_over(&self, path: &Path) -> Option<Form> {
        path.ancestors().filter_map(|above| self.marks.get(above).copied()).min()
    }

    /// Whether a path that differs from the snapshot may be replaced.
    fn may_replace(&self, path: &Path) -> bool {
        self.later.as_ref().is_none_or(|later| {
            (self.mark_over(path) == Some(Form::Covered) || later.call_has_ended())
                && !later.includes(path)
        })
    }

    /// The entries that must be written, parents first.
    fn due(&mut self, entries: &[&Entry]) -> Vec<Entry> {
        let (mut due, mut remade, mut left) = (Vec::new(), HashSet::new(), HashSet::new());
        for entry in entries {
            let path = &*entry.path;
            let is_folder = matches!(entry.form, Form::Folder | Form::Parent);
            let leads_there = is_folder && self.only.iter().any(|only| only.starts_with(path));
            let under =
                |folders: &HashSet<&Path>| path.parent().is_some_and(|up| folders.contains(up));
            if !(self.asked_for(path) || leads_there && !path.is_dir()) {
                continue;
            }
            if under(&left) {
                left.insert(path);
                continue;
            }
            let now = match entry.form {
                Form::Absent if under(&remade) => Now::Same,
                // What is found through a link that has taken a folder's place is not its own.
                _ if under(&remade) => Now::Missing,
                _ => files::compare(entry, self.undone.snapshot.created_at),
            };
            match (entry.form, now) {
                (Form::Skipped, Now::Missing) if !path.ends_with(".git") => {
                    // A checkpoint's gaps are named when it is taken, and must not hide older ones.
                    if self.undone.snapshot.kind == Kind::Call || !self.only.is_empty() {
                        self.fail(path, "the snapshot had skipped it");
                    }
                }
                (Form::Skipped, _) | (_, Now::Same) => {}
                (_, Now::Different) if !self.may_replace(path) => {
                    self.undone.differ.push(self.shown(path));
                    if !path.is_dir() {
                        left.insert(path);
                    }
                }
                _ => {
                    if is_folder && (under(&remade) || !is_real_folder(path)) {
                        remade.insert(path);
                    }
                    let journals = files::journals(self.store, entry).into_iter();
                    let stale = journals.filter(|journal| !self.listed.contains(&**journal));
                    due.extend(stale.map(|journal| Entry::bare(Form::Absent, journal)));
                    due.push((*entry).clone());
                }
            }
        }
        due
    }

    /// Nothing is touched until what it replaces is on disk.
    fn save(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.draft.add_exactly(self.store, paths)?;
        self.undone.saved_as = Some(self.draft.publish()?.id);
        Ok(())
    }

    fn write(&mut self, due: &[Entry], report: bool) -> Result<()> {
        if due.is_empty() {
            return Ok(());
        }
        let is_folder = |entry: &Entry| matches!(entry.form, Form::Folder | Form::Parent);
        // A folder that is merely made again is not recorded: undoing this undo would remove it
        // with whatever has been put in it since.
        let replaced = due.iter().filter(|entry| {
            !is_folder(entry) || entry.path.symlink_metadata().is_ok_and(|meta| !meta.is_dir())
        });
        self.save(&replaced.map(|entry| entry.path.clone()).collect::<Vec<_>>())?;
        let parents: HashSet<_> = due.iter().filter_map(|entry| entry.path.parent()).collect();
        for entry in due {
            let name = self.shown(&entry.path);
            match (files::write(self.store, entry, self.draft.snapshot.created_at), entry.form) {
                (Err(cause), _) => self.fail(&entry.path, cause),
                _ if !report || is_folder(entry) && parents.contains(&*entry.path) => {}
                (_, Form::Absent) => self.undone.removed.push(name),
                _ if is_folder(entry) => self.undone.restored.push(name + "/"),
                _ => self.undone.restored.push(name),
            }
        }
        for folder in
            due.iter().rev().filter(|entry| is_folder(entry) && is_real_folder(&entry.path))
        {
            if let Err(cause) = files::finish_folder(folder) {
                self.fail(&folder.path, cause);
            }
        }
        Ok(())
    }

    /// Brings back `.git` where it is gone or is another one, and else the objects that it lacks.
    fn restore_history(&mut self, state: &State) -> Result<()> {
        let (git, dot_git) = (Git::new(self.store.env, &state.root), state.root.join(".git"));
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
        self.write(&entries, false)
    }

    fn restore_git(&mut self, saved: &State) -> Result<()> {
        let git = Git::new(self.store.env, &saved.root);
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
        let mut carried = between(&refs.head_commit, &now.head_commit)?;
        if !carried.is_empty() {
            let unsaved: HashSet<_> = git.unsaved_files()?.into_iter().collect();
            carried.retain(|path| !path.ancestors().any(|above| unsaved.contains(above)));
        }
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
                carried.contains(path)
                    || hit && self.asked_for(path) && !committed_since.contains(path)
            });
        }

        if !(refs.restored.is_empty() && check_out.is_empty() && stage.is_empty()) {
            let mut before = State::read(&git, &mut self.draft.batch)?;
            before.restores_refs = true;
            self.draft.set_git(&before)?;
            stage.iter().for_each(|path| self.draft.mark(Form::Covered, path));
            let in_the_way = check_out.iter().map(|path| obstacle(path, &saved.root).to_owned());
            self.save(&in_the_way.collect::<Vec<_>>())?;
            refs.apply(&git, saved)?;
        }
        self.undone.restored.extend(refs.restored);
        self.undone.differ.extend(refs.differ);
        for name in refs.lost {
            self.fail(Path::new(&name), "its commits are gone");
        }
        self.write(&extra, true)?;
        let Some(index) = index else { return Ok(()) };
        if !check_out.is_empty() {
            index.check_out(&check_out)?;
            let names: Vec<_> = check_out.iter().map(|path| self.shown(path)).collect();
            self.undone.restored.extend(names);
        }
        if !stage.is_empty() {
            index.stage(&stage)?;
            self.undone.restored.push("the index".into());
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
        let switched_later =
            self.later.as_ref().is_some_and(|later| later.includes(&git.folder().join("HEAD")));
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

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

/// What a checkout of `path` replaces: a file that stands where a folder must be, or else itself.
fn obstacle<'a>(path: &'a Path, root: &Path) -> &'a Path {
    let above = path.ancestors().skip(1).take_while(|above| *above != root);
    let in_the_way = |above: &&Path| above.symlink_metadata().is_ok_and(|meta| !meta.is_dir());
    above.filter(in_the_way).last().unwrap_or(path)
}
