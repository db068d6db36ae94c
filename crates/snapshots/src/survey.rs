//! Finds the paths that a snapshot must hold. It reads folders, never the files in them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hayward_guard::FileState;
use hayward_guard::git::Entry as StatusEntry;
use hayward_guard::regenerable::is_regenerable;
use hayward_store::Result;
use rayon::prelude::*;

use crate::Store;
use crate::listing::{Entry, Form};

/// Past this many paths a folder is too large to snapshot.
const MOST_ENTRIES: usize = 200_000;
/// Reading from these can block for ever.
const NOT_FILES: [&str; 3] = ["/proc", "/sys", "/dev"];

/// What `git status` lists, by folder and name.
pub struct Unsaved(HashMap<OsString, HashMap<OsString, Standing>>);

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Tracked, and edited or deleted.
    Changed,
    Unversioned,
    Regenerable,
}

impl Unsaved {
    pub fn new(root: &Path, status: &[StatusEntry]) -> Self {
        let mut folders: HashMap<_, HashMap<_, _>> = HashMap::new();
        for entry in status {
            let path = root.join(&entry.path);
            if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
                let names = folders.entry(folder.as_os_str().to_owned()).or_default();
                let standing = match entry.state {
                    FileState::Modified => Standing::Changed,
                    _ if entry.is_regenerable() => Standing::Regenerable,
                    _ => Standing::Unversioned,
                };
                names.insert(name.to_owned(), standing);
            }
        }
        Self(folders)
    }

    pub fn read(store: &Store, root: &Path) -> Result<Self> {
        Ok(Self::new(root, &store.git(root).repository.status(&[])?.entries))
    }

    /// The state of `path`, which is that of a listed folder above it; `None` if git has it.
    fn state(&self, path: &Path) -> Option<Standing> {
        let listed = |path: &Path| self.0.get(path.parent()?.as_os_str())?.get(path.file_name()?);
        path.ancestors().find_map(listed).copied()
    }
}

/// The folders that git's status does not list. Git has no record of empty ones.
struct Shape {
    folder: PathBuf,
    is_empty: bool,
    /// `None` if git cannot speak for it: it is another repository, or cannot be read.
    folders: Option<Vec<Shape>>,
}

impl Shape {
    /// In a large repository this is most of a snapshot's time, so it uses every core, as git does.
    fn read(folder: PathBuf, unsaved: &Unsaved, top: &Path) -> Self {
        let children = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let is_empty = children.as_ref().is_ok_and(Vec::is_empty);
        let is_git = |child: &DirEntry| child.file_name() == ".git";
        let listed = unsaved.0.get(folder.as_os_str());
        let is_listed =
            |child: &DirEntry| listed.is_some_and(|names| names.contains_key(&child.file_name()));
        let children =
            children.ok().filter(|children| folder == top || !children.iter().any(is_git));
        let inner = children.map(|children| {
            let inner = children
                .iter()
                .filter(|child| is_dir(child) && !is_git(child) && !is_listed(child));
            inner.map(DirEntry::path).collect::<Vec<_>>()
        });
        let folders = inner.map(|inner| {
            inner.into_par_iter().map(|inner| Self::read(inner, unsaved, top)).collect()
        });
        Self { folder, is_empty, folders }
    }
}

pub struct Survey<'a> {
    store: &'a Store<'a>,
    root: &'a Path,
    /// For a checkpoint: pass over what nested repositories could bring back, and list a folder
    /// only where it is empty or holds something listed.
    sparse: bool,
    own_home: Option<PathBuf>,
    pub entries: Vec<Entry>,
    pub skipped: Vec<(PathBuf, String)>,
}

impl<'a> Survey<'a> {
    pub fn new(store: &'a Store<'a>, root: &'a Path, sparse: bool) -> Self {
        let own_home = store.home.root().canonicalize().ok();
        Self { store, root, sparse, own_home, entries: Vec::new(), skipped: Vec::new() }
    }

    /// Lists all that is at `path`, if that is at most so many paths and bytes.
    pub fn if_small(&mut self, path: &Path, mut paths: usize, mut bytes: u64) -> bool {
        let (before, mut due) = (self.entries.len(), vec![path.to_owned()]);
        while let Some(path) = due.pop() {
            let Some(entry) = self.look(path) else { continue };
            if entry.form == Form::Folder {
                let children = self.children(&entry.path, paths + 1);
                due.extend(children.iter().map(DirEntry::path));
            }
            if entry.size > bytes || due.len() >= paths {
                self.entries.truncate(before);
                return false;
            }
            (paths, bytes) = (paths - 1, bytes - entry.size);
            self.entries.push(entry);
        }
        true
    }

    /// Lists all that is at `path`, even what could be made again.
    pub fn everything(&mut self, path: &Path) {
        self.bounded(path, |survey| survey.unversioned(path.to_owned(), None));
    }

    /// Lists what is at `path`, but for regenerable parts and, given a status, what git has.
    pub fn irreplaceable(&mut self, path: &Path, unsaved: Option<&Unsaved>) {
        let (root, inside) = (self.root, path.starts_with(self.root));
        let base = if inside { root } else { path };
        // A submodule's files are in no index that is saved.
        let mut above = path.ancestors().skip(1).take_while(|above| above.starts_with(root));
        let is_nested = above.any(|above| above != root && above.join(".git").exists());
        self.bounded(path, |survey| match unsaved.filter(|_| inside && !is_nested) {
            None => survey.unless_regenerable(path.to_owned(), path.is_dir(), base),
            Some(unsaved) => match unsaved.state(path) {
                Some(state) => survey.listed(path.to_owned(), state, base),
                None if path.symlink_metadata().is_ok_and(|meta| meta.is_dir()) => {
                    survey.tracked(Shape::read(path.to_owned(), unsaved, base), unsaved, base);
                }
                None => {}
            },
        });
    }

    /// Lists a path that is known to matter, whatever it or a folder above it is called.
    pub fn lost(&mut self, path: &Path) {
        self.bounded(path, |survey| survey.unversioned(path.to_owned(), Some(path)));
    }

    fn bounded(&mut self, path: &Path, walk: impl FnOnce(&mut Self)) {
        if NOT_FILES
            .iter()
            .any(|system| Path::new(system).starts_with(path) || path.starts_with(system))
            && !path.starts_with("/dev/shm")
        {
            return self.skip(path, "it belongs to the system");
        }
        walk(self);
    }

    fn listed(&mut self, path: PathBuf, state: Standing, base: &Path) {
        match state {
            Standing::Regenerable => {}
            Standing::Changed if path.symlink_metadata().is_err() => {
                self.entries.push(Entry::bare(Form::Absent, path));
            }
            _ => self.unversioned(path, Some(base)),
        }
    }

    fn unless_regenerable(&mut self, path: PathBuf, is_dir: bool, base: &Path) {
        let relative = path.strip_prefix(base).unwrap_or(&path);
        // A branch may well be named `build`.
        if relative.iter().any(|name| name == ".git") {
            self.unversioned(path, None);
        } else if !is_regenerable(relative, is_dir) {
            self.unversioned(path, Some(base));
        }
    }

    /// A path that git does not have. Regenerable parts, judged from `base`, are left out.
    fn unversioned(&mut self, path: PathBuf, base: Option<&Path>) {
        let Some(entry) = self.look(path) else { return };
        let folder = (entry.form == Form::Folder).then(|| entry.path.clone());
        self.entries.push(entry);
        let Some(folder) = folder else { return };
        let children = self.children(&folder, MOST_ENTRIES + 1);
        if self.nested_repository(&folder, &children) {
            return;
        }
        for child in children {
            if self.entries.len() > MOST_ENTRIES {
                return self.skip(&folder, format!("there are over {MOST_ENTRIES} files"));
            }
            match base {
                Some(base) => self.unless_regenerable(child.path(), is_dir(&child), base),
                None => self.unversioned(child.path(), None),
            }
        }
    }

    /// A folder that git's status does not list: only what it lists inside, and empty folders.
    fn tracked(&mut self, shape: Shape, unsaved: &Unsaved, base: &Path) {
        let (Shape { folder, is_empty, folders }, before) = (shape, self.entries.len());
        let Some(folders) = folders else { return self.unversioned(folder, Some(base)) };
        folders.into_iter().for_each(|shape| self.tracked(shape, unsaved, base));
        let listed = unsaved.0.get(folder.as_os_str());
        for (name, state) in listed.into_iter().flatten() {
            self.listed(folder.join(name), *state, base);
        }
        // In a linked worktree or a submodule, this file is the way to the history.
        if folder == base && folder.join(".git").is_file() {
            self.unversioned(folder.join(".git"), None);
        }
        if !self.sparse || is_empty {
            let entry = self.look(folder);
            self.entries.extend(entry);
        } else if self.entries.len() > before
            && let Ok(meta) = folder.metadata()
        {
            self.entries.push(Entry::of(Form::Parent, folder, &meta));
        }
    }

    /// In a checkpoint, lists only the unsaved work of a submodule, worktree or clone.
    fn nested_repository(&mut self, folder: &Path, children: &[DirEntry]) -> bool {
        let dot_git = |child: &&DirEntry| child.file_name() == OsStr::new(".git");
        let Some(dot_git) = self.sparse.then(|| children.iter().find(dot_git)).flatten() else {
            return false;
        };
        let Ok(unsaved) = Unsaved::read(self.store, folder) else { return false };
        if is_dir(dot_git) {
            self.skip(&dot_git.path(), "it is the history of another repository");
        }
        self.tracked(Shape::read(folder.to_owned(), &unsaved, folder), &unsaved, folder);
        true
    }

    fn look(&mut self, path: PathBuf) -> Option<Entry> {
        let meta = match path.symlink_metadata() {
            Ok(meta) => meta,
            Err(cause) => {
                if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                    self.skip(&path, cause);
                }
                return None;
            }
        };
        let form = match meta.file_type() {
            kind if kind.is_dir() && self.own_home.as_ref() != Some(&path) => Form::Folder,
            kind if kind.is_file() => Form::File,
            kind if kind.is_symlink() => Form::Link,
            // Sockets, pipes and devices hold no data, and the store cannot hold itself.
            _ => return None,
        };
        Some(Entry::of(form, path, &meta))
    }

    /// What is in a folder. The project's own `.git` is left out: it is saved with git's state.
    fn children(&mut self, folder: &Path, most: usize) -> Vec<DirEntry> {
        let own_git =
            |child: &DirEntry| folder == self.root && child.file_name() == ".git" && is_dir(child);
        let read = fs::read_dir(folder).and_then(|children| {
            children.filter(|child| !child.as_ref().is_ok_and(own_git)).take(most).collect()
        });
        read.unwrap_or_else(|cause| {
            self.skip(folder, cause);
            Vec::new()
        })
    }

    fn skip(&mut self, path: &Path, reason: impl ToString) {
        self.skipped.push((path.to_owned(), reason.to_string()));
    }
}

fn is_dir(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}
