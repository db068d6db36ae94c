//! The part of a repository's status that a git command acts on.

use std::path::{Path, PathBuf};

use hayward_shell::{Command, pattern};

use super::{Entry, Overlooked};
use crate::FileState;
use crate::judge::Judge;

/// Some of the entries in a repository's status.
#[derive(Clone)]
pub struct Selection {
    pub root: PathBuf,
    /// Patterns relative to the root, where an empty one stands for everything.
    pub paths: Vec<String>,
    pub excluded: Vec<String>,
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub ignored: bool,
    /// It overwrites the files that git assumes to be unchanged.
    pub assumed: bool,
}

impl Selection {
    pub fn edits(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            paths: vec![String::new()],
            excluded: Vec::new(),
            staged: true,
            unstaged: true,
            untracked: false,
            ignored: false,
            assumed: false,
        }
    }

    /// Narrows it to git's pathspecs, as typed in `folder`.
    pub fn of(mut self, folder: &Path, pathspecs: &[&str]) -> Self {
        let relative = |pathspec: &str| {
            let pathspec = pathspec.trim_start_matches(":(glob)").trim_start_matches(":(literal)");
            let path = [":/", ":(top)"]
                .iter()
                .find_map(|mark| pathspec.strip_prefix(mark))
                .map_or_else(|| folder.join(pathspec), |top| self.root.join(top));
            Some(
                crate::disk::resolve(&path, false)
                    .strip_prefix(&self.root)
                    .ok()?
                    .to_string_lossy()
                    .replace(hayward_shell::HOLE, "*"),
            )
        };
        let exclusion = |pathspec: &&str| {
            [":!", ":^", ":(exclude)"]
                .iter()
                .find_map(|mark| pathspec.strip_prefix(mark))
                .map(str::to_owned)
        };
        let excluded = pathspecs
            .iter()
            .filter_map(exclusion)
            .filter_map(|pathspec| relative(&pathspec))
            .collect();
        let included: Vec<_> =
            pathspecs.iter().filter(|pathspec| exclusion(pathspec).is_none()).collect();
        if !included.is_empty() {
            self.paths = included.iter().filter_map(|pathspec| relative(pathspec)).collect();
        }
        Self { excluded, ..self }
    }

    pub fn names(&self, path: &Path) -> bool {
        let name = path.to_string_lossy();
        let matches =
            |pathspec: &String| path.starts_with(pathspec) || pattern::matches(pathspec, &name);
        self.paths.iter().any(matches) && !self.excluded.iter().any(matches)
    }

    fn takes(&self, entry: &Entry) -> bool {
        let is_wanted = match (entry.state, entry.overlooked) {
            (_, Some(how)) => self.assumed && entry.unstaged && how == Overlooked::AssumeUnchanged,
            (FileState::Modified, _) => self.staged || (self.unstaged && entry.unstaged),
            (FileState::Ignored, _) => self.ignored,
            (FileState::Untracked | FileState::Unversioned, _) => self.untracked,
        };
        is_wanted && self.names(&entry.path)
    }
}

impl Judge<'_> {
    pub fn entries_in(&self, root: &Path, folder: &Entry) -> Vec<Entry> {
        let inner = |(name, kind)| Entry {
            path: folder.path.join(name),
            is_dir: kind == crate::disk::Kind::Folder,
            ..folder.clone()
        };
        self.disk.list(&root.join(&folder.path)).into_iter().map(inner).collect()
    }

    pub fn select(&mut self, command: &Command, selection: &Selection) -> Vec<Entry> {
        if selection.paths.is_empty() {
            return Vec::new();
        }
        let literal: Option<Vec<_>> =
            selection.paths.iter().map(|path| pattern::literal(path).map(PathBuf::from)).collect();
        let is_whole = literal
            .as_ref()
            .is_none_or(|paths| paths.iter().any(|path| path.as_os_str().is_empty()));
        let paths = match literal.clone().filter(|_| !is_whole) {
            None if !selection.untracked && !selection.ignored => None,
            paths => paths.or_else(|| Some(vec![PathBuf::new()])),
        };
        let mut pending: Vec<_> = match self.status(&selection.root, paths) {
            Ok(answer) => answer.entries.values().rev().cloned().collect(),
            Err(error) => {
                self.lose_unknown(command, &format!("git cannot say what is saved: {error}"));
                Vec::new()
            }
        };
        let mut taken = Vec::new();
        while let Some(entry) = pending.pop() {
            let may_hold_match = || {
                literal.as_ref().map_or(!entry.is_regenerable(), |paths| {
                    paths.iter().any(|path| path.starts_with(&entry.path))
                })
            };
            if selection.takes(&entry) {
                taken.push(entry);
            } else if entry.is_dir && (selection.untracked || selection.ignored) && may_hold_match()
            {
                pending.extend(self.entries_in(&selection.root, &entry));
            }
        }
        taken
    }
}
