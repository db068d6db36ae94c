//! Restores one snapshot: git's objects first, then refs, files and the index.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Error, Result};

use super::Undone;
use super::files::{self, Now, is_real_folder};
use super::later::LaterWork;
use crate::draft::Draft;
use crate::git::State;
use crate::listing::{Entry, Form};
use crate::objects::DAMAGED;
use crate::record::shown;
use crate::session::{CLOCK_LAG_MS, millis};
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
    let mark = store.unfinished_mark(&snapshot);
    let first_try = mark.metadata().and_then(|meta| meta.modified()).map(millis);
    let began = first_try.unwrap_or(draft.snapshot.created_at);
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
        began,
        is_worth_repeating: false,
    };
    job.check_paths(state.as_ref())?;
    let wanted: Vec<_> = entries.iter().filter(|entry| !is_mark(entry)).collect();
    if let Some(state) = &state {
        match job.restore_history(state, &wanted).and_then(|()| job.restore_git(state)) {
            // The files can still come back.
            Err(cause) if ["GIT_FAILED", DAMAGED].contains(&cause.code) => {
                job.fail_with(&state.root.join(".git"), cause);
            }
            done => done?,
        }
    }
    let due = job.due(&wanted);
    job.write(&due, true)?;
    job.fill_submodules(&wanted)?;
    if only.is_empty() && !job.is_worth_repeating {
        // What can never come back must not keep a bare undo from going further next time,
        // and nor must a call whose files all hold later work.
        let has_run = job.later.as_ref().is_some_and(LaterWork::call_has_ended);
        let Undone { saved_as, failed, differ, .. } = &job.undone;
        if saved_as.is_none() && (!failed.is_empty() || has_run && !differ.is_empty()) {
            job.save(&[])?;
            job.undone.saved_as = None;
        }
        files::remove(&mark).at(&mark)?;
    }
    Ok(job.undone)
}

pub struct Job<'a> {
    pub store: &'a Store<'a>,
    pub only: &'a [PathBuf],
    pub later: Option<LaterWork>,
    marks: HashMap<&'a Path, Form>,
    pub listed: HashSet<&'a Path>,
    /// The snapshot of what this undo replaces.
    pub draft: Draft<'a>,
    pub undone: Undone,
    /// When this undo began, or the unfinished one that it takes up.
    began: u64,
    /// Something failed that may work another time.
    pub is_worth_repeating: bool,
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

    pub fn not_held(&self, path: &Path) -> Error {
        let id = &self.undone.snapshot.id;
        Error::new("NOT_IN_SNAPSHOT", format!("snapshot {id} does not hold {}", self.shown(path)))
            .hint(format!("run `hayward snapshots show {id}`"))
    }

    pub fn shown(&self, path: &Path) -> String {
        shown(path, &self.undone.snapshot.project)
    }

    pub fn fail(&mut self, path: &Path, reason: impl ToString) {
        self.undone.failed.push(Skipped::new(path, &self.undone.snapshot.project, reason));
    }

    fn fail_with(&mut self, path: &Path, cause: Error) {
        self.is_worth_repeating |= cause.code != DAMAGED;
        self.fail(path, cause);
    }

    /// Whether the undo itself has made what is at `path`.
    pub fn has_made(&self, path: &Path) -> bool {
        let born = path.symlink_metadata().and_then(|meta| meta.created().or(meta.modified()));
        born.is_ok_and(|born| millis(born) + CLOCK_LAG_MS >= self.began)
    }

    pub fn asked_for(&self, path: &Path) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| path.starts_with(only))
    }

    pub fn mark_over(&self, path: &Path) -> Option<Form> {
        path.ancestors().filter_map(|above| self.marks.get(above).copied()).min()
    }

    /// Whether a path that differs from the snapshot may be replaced.
    pub fn may_replace(&self, path: &Path) -> bool {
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
                // A database may have changed only in its journal.
                (Form::File, Now::Same) if self.may_replace(path) => {
                    let journals = self.stale_journals(entry);
                    let holds_changes = |journal: &Entry| {
                        !journal.path.as_os_str().as_encoded_bytes().ends_with(b"-shm")
                            && journal.path.metadata().is_ok_and(|meta| meta.len() > 0)
                            && !self
                                .later
                                .as_ref()
                                .is_some_and(|later| later.includes(&journal.path))
                    };
                    if journals.iter().any(holds_changes) {
                        due.extend(journals);
                    }
                }
                (Form::Skipped, _) | (_, Now::Same) => {}
                // It was made on the way to a file, and still lacks its mode.
                _ if is_folder && is_real_folder(path) && self.has_made(path) => {
                    due.push((*entry).clone());
                }
                (Form::Parent, Now::Different) if path.is_dir() => {}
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
                    due.extend(self.stale_journals(entry));
                    due.push((*entry).clone());
                }
            }
        }
        due
    }

    fn stale_journals(&self, entry: &Entry) -> Vec<Entry> {
        let journals = files::journals(self.store, entry).into_iter();
        let stale = journals.filter(|journal| !self.listed.contains(&**journal));
        stale.map(|journal| Entry::bare(Form::Absent, journal)).collect()
    }

    /// Nothing is touched until what it replaces is on disk.
    pub fn save(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.draft.add_exactly(self.store, paths)?;
        if self.only.is_empty() {
            let mark = self.store.unfinished_mark(&self.undone.snapshot);
            File::options().create(true).append(true).open(&mark).at(&mark)?;
        }
        self.undone.saved_as = Some(self.draft.publish()?.id);
        Ok(())
    }

    pub fn write(&mut self, due: &[Entry], report: bool) -> Result<()> {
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
                (Err(cause), _) => self.fail_with(&entry.path, cause),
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
                self.fail_with(&folder.path, cause);
            }
        }
        Ok(())
    }
}
