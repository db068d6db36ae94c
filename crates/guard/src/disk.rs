//! The disk as it would be part of the way through a line: the real one, under the changes so far.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use hayward_shell::{HOLE, SIZE_LIMIT, pattern};

/// A search that meets more entries than this has an unknown result.
pub const SEARCH_LIMIT: usize = 1_000_000;

#[derive(Debug, Clone)]
pub enum Change {
    Gone,
    Folder,
    /// With its text, if that is known.
    File(Option<Rc<String>>),
    /// What is at a real path today, moved or copied here; not `sure` if that may not happen.
    From {
        real: PathBuf,
        sure: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
}

impl From<fs::FileType> for Kind {
    fn from(found: fs::FileType) -> Self {
        match (found.is_dir(), found.is_symlink()) {
            (true, _) => Self::Folder,
            (_, true) => Self::Link,
            _ => Self::File,
        }
    }
}

#[derive(Default)]
pub struct Disk {
    changes: BTreeMap<PathBuf, Change>,
    /// Where each real path has been moved or copied to, at one time or another.
    copies: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The links that the line has made, and where they lead.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// The folder that was resolved last, and what to. The next path is most often in it too.
    last_folder: RefCell<(PathBuf, PathBuf)>,
}

impl Disk {
    pub fn is_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// As [`resolve`], with fewer calls to the system.
    pub fn resolve(&self, path: &Path, follow: bool) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return resolve(path, follow);
        };
        let (typed, resolved) = &mut *self.last_folder.borrow_mut();
        if typed != folder {
            (*typed, *resolved) = (folder.to_owned(), resolve(folder, true));
        }
        let path = resolved.join(name);
        if follow && path.is_symlink() { resolve(&path, true) } else { path }
    }

    pub fn through_new_links(&self, path: PathBuf, follow: bool) -> PathBuf {
        let link = path
            .ancestors()
            .skip(usize::from(!follow))
            .find_map(|above| self.links.get_key_value(above));
        link.map_or_else(|| path.clone(), |(link, target)| rebase(&path, link, target))
    }

    /// What is at the path, as a change to that very path.
    pub fn at(&self, path: &Path) -> Change {
        match path.ancestors().find_map(|above| self.changes.get_key_value(above)) {
            None => Change::From { real: path.to_owned(), sure: true },
            Some((above, Change::From { real, sure })) => {
                Change::From { real: rebase(path, above, real), sure: *sure }
            }
            Some((above, change)) if above == path => change.clone(),
            Some(_) => Change::Gone,
        }
    }

    /// The real path whose content would be at this one.
    pub fn real(&self, path: &Path) -> Option<PathBuf> {
        match self.at(path) {
            Change::From { real, .. } => Some(real),
            _ => None,
        }
    }

    pub fn kind(&self, path: &Path) -> Option<Kind> {
        let found = match self.at(path) {
            Change::Gone => None,
            Change::Folder => Some(Kind::Folder),
            Change::File(_) => Some(Kind::File),
            Change::From { real, .. } => {
                real.symlink_metadata().ok().map(|meta| meta.file_type().into())
            }
        };
        found.or_else(|| {
            below(&self.changes, path)
                .any(|(_, change)| !matches!(change, Change::Gone))
                .then_some(Kind::Folder)
        })
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        match self.kind(path) {
            Some(Kind::Link) => self.real(path).is_some_and(|real| real.is_dir()),
            kind => kind == Some(Kind::Folder),
        }
    }

    pub fn list(&self, folder: &Path) -> BTreeMap<OsString, Kind> {
        let entries = self
            .real(folder)
            .and_then(|real| fs::read_dir(real).ok())
            .into_iter()
            .flatten()
            .flatten();
        let mut names: BTreeMap<_, _> = entries
            .filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?.into())))
            .collect();
        let mut changed: Vec<_> = below(&self.changes, folder)
            .filter_map(|(path, _)| path.strip_prefix(folder).ok()?.iter().next())
            .collect();
        changed.dedup();
        for name in changed {
            match self.kind(&folder.join(name)) {
                Some(kind) => names.insert(name.to_owned(), kind),
                None => names.remove(name),
            };
        }
        names
    }

    /// The changes that make up the path and all below it.
    pub fn tree(&self, path: &Path) -> Vec<(PathBuf, Change)> {
        let inner = below(&self.changes, path).map(|(path, change)| (path.clone(), change.clone()));
        std::iter::once((path.to_owned(), self.at(path))).chain(inner).collect()
    }

    pub fn set(&mut self, path: &Path, change: Change) {
        let replaced: Vec<_> = below(&self.changes, path).map(|(path, _)| path.clone()).collect();
        replaced.iter().for_each(|path| drop(self.changes.remove(path)));
        if let Change::From { real, .. } = &change {
            self.copies.entry(real.clone()).or_default().push(path.to_owned());
        }
        self.links.remove(path);
        self.changes.insert(path.to_owned(), change);
    }

    /// Adds to a file that the line has made. `more` is `None` if it is not known.
    pub fn append(&mut self, path: &Path, more: Option<String>) {
        if let Some(Change::File(text)) = self.changes.get_mut(path) {
            let text = Rc::make_mut(text.get_or_insert_with(|| Rc::new(format!("{HOLE}\n"))));
            match more {
                Some(more) if text.len() < SIZE_LIMIT => *text += &more,
                _ => text.extend([HOLE, '\n']),
            }
        }
    }

    pub fn copy(&mut self, from: &Path, to: &Path, certain: bool) {
        for (path, mut change) in self.tree(from) {
            if let Change::From { sure, .. } = &mut change {
                *sure &= certain;
            }
            self.set(&rebase(&path, from, to), change);
        }
    }

    /// The parts of a real path that would be nowhere any more, under any name.
    pub fn vanished(&self, real: &Path) -> Vec<PathBuf> {
        let copies = real.ancestors().filter_map(|above| self.copies.get_key_value(above));
        let places =
            copies.flat_map(|(above, copies)| copies.iter().map(|copy| rebase(real, above, copy)));
        let holds = |place: &PathBuf| matches!(self.at(place), Change::From { real: found, sure: true } if found == real);
        let holders: Vec<_> = places.chain([real.to_owned()]).filter(holds).collect();
        if holders.iter().any(|holder| below(&self.changes, holder).next().is_none()) {
            return Vec::new();
        }
        if holders.is_empty() && below(&self.copies, real).next().is_none() {
            return vec![real.to_owned()];
        }
        let entries = fs::read_dir(real).into_iter().flatten().flatten();
        entries.flat_map(|entry| self.vanished(&entry.path())).collect()
    }

    /// The matches of a shell pattern, spelt as it spells them. `**` spans folders, as in zsh.
    pub fn glob(&self, cwd: &Path, glob: &str) -> Option<Vec<String>> {
        let (mut found, mut budget) =
            (vec![if glob.starts_with('/') { "/" } else { "" }.to_owned()], SEARCH_LIMIT);
        let mut parts = glob.split('/').filter(|part| !part.is_empty()).peekable();
        while let Some(part) = parts.next() {
            let slash = if parts.peek().is_some() || glob.ends_with('/') { "/" } else { "" };
            if let Some(name) = pattern::literal(part) {
                found.iter_mut().for_each(|path| *path += &format!("{name}{slash}"));
                found.retain(|path| self.kind(&resolve(&cwd.join(path), false)).is_some());
                continue;
            }
            let (spans, mut pending) =
                (part == "**" && parts.peek().is_some(), std::mem::take(&mut found));
            while let Some(above) = pending.pop() {
                let folder = self.through_new_links(resolve(&cwd.join(&above), true), true);
                for (name, kind) in self.list(&folder) {
                    budget = budget.checked_sub(1)?;
                    let text = name.to_string_lossy();
                    if (text.starts_with('.') && !part.starts_with('.'))
                        || !pattern::matches(part, &text)
                    {
                        continue;
                    }
                    if spans {
                        pending.extend((kind == Kind::Folder).then(|| format!("{above}{text}/")));
                    } else if slash.is_empty() || self.is_folder(&folder.join(&name)) {
                        found.push(format!("{above}{text}{slash}"));
                    }
                }
                found.extend(spans.then_some(above));
            }
        }
        found.sort();
        Some(found)
    }
}

/// The entries whose paths are strictly below this one.
pub fn below<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    path: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    map.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded))
        .take_while(move |(inner, _)| inner.starts_with(path))
}

/// The path, with `to` in the place of its ancestor `from`.
pub fn rebase(path: &Path, from: &Path, to: &Path) -> PathBuf {
    to.iter().chain(path.strip_prefix(from).unwrap_or(path)).collect()
}

/// An absolute path without links or dots, as far as it exists. Its last part stays a link unless
/// that is to be followed.
pub fn resolve(path: &Path, follow: bool) -> PathBuf {
    let mut parts: Vec<_> = path.components().collect();
    let mut rest = Vec::new();
    if !follow && matches!(parts.last(), Some(Component::Normal(_))) {
        rest.extend(parts.pop());
    }
    let mut resolved = loop {
        match parts.iter().collect::<PathBuf>().canonicalize() {
            Ok(found) => break found,
            Err(_) if parts.is_empty() => break PathBuf::new(),
            Err(_) => rest.extend(parts.pop()),
        }
    };
    for part in rest.into_iter().rev() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
    }
    resolved
}
