//! A saved index. It says what was staged, and stands in for every tracked file that was clean.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_guard::git::fields;
use hayward_store::{AtPath, Result};

use super::Git;
use crate::record::Hex;
use crate::{Store, in_folder};

/// Each path's lines of `git ls-files --stage`; a path in conflict has several.
type Staged = HashMap<PathBuf, Vec<u8>>;

const SUBMODULE: &str = "160000";

pub struct SavedIndex<'a> {
    /// Runs against a copy of the saved index.
    saved: Git<'a>,
    live: &'a Git<'a>,
    staged: Staged,
    _copy: tempfile::TempPath,
}

impl<'a> SavedIndex<'a> {
    pub fn open(store: &Store, live: &'a Git<'a>, index: &Hex) -> Result<Self> {
        let folder = store.path("staging");
        let copy = in_folder(&folder, || tempfile::NamedTempFile::new_in(&folder))?;
        store.copy_object(&index.0, copy.as_file())?;
        // Git trusts the times in an index that is newer than its files. The copy's own time says
        // nothing, so it is dated to make git doubt the files that changed last.
        let taken = store.object_path(&index.0).metadata().and_then(|meta| meta.modified());
        let doubt = std::time::Duration::from_secs(2);
        taken.and_then(|taken| copy.as_file().set_modified(taken - doubt)).at(&folder)?;
        let saved = Git { index: Some(copy.path().to_owned()), ..live.clone() };
        Ok(Self { staged: saved.staged()?, saved, live, _copy: copy.into_temp_path() })
    }

    pub fn tracks(&self, path: &Path) -> bool {
        self.staged.contains_key(path)
    }

    pub fn tracks_within(&self, folder: &Path) -> bool {
        self.staged.keys().any(|path| path.starts_with(folder))
    }

    /// The tracked files that are missing or different now.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>> {
        self.saved.unstaged_changes()
    }

    pub fn check_out(&self, paths: &[PathBuf]) -> Result<()> {
        self.saved.check_out(paths)
    }

    /// The paths that the worktree's index has differently now.
    pub fn restaged(&self) -> Result<Vec<PathBuf>> {
        let now = self.live.staged()?;
        let paths = self.staged.keys().chain(now.keys());
        let differing = paths.filter(|path| self.staged.get(*path) != now.get(*path));
        Ok(differing.cloned().collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Gives these paths their saved entries in the worktree's index.
    pub fn stage(&self, paths: &[PathBuf]) -> Result<()> {
        let no_object = self.live.text(&["hash-object", "--stdin"])?.replace(|_| true, "0");
        let mut lines = Vec::new();
        for path in paths {
            lines
                .extend([b"0 ", no_object.as_bytes(), b"\t", self.live.name(path), b"\0"].concat());
        }
        lines.extend(paths.iter().filter_map(|path| self.staged.get(path)).flatten());
        self.live.run(&["update-index", "-z", "--index-info"], &lines)?;
        // Without its mark, a file that a sparse checkout leaves out would look deleted.
        let tagged = self.saved.run(&["ls-files", "-t", "-z"], b"")?;
        let skipped = fields(&tagged).filter_map(|line| line.strip_prefix(b"S "));
        let staged: HashSet<_> = paths.iter().collect();
        let skipped = skipped.map(|name| self.live.root().join(OsStr::from_bytes(name)));
        let skipped: Vec<_> = skipped.filter(|path| staged.contains(path)).collect();
        self.live.for_paths(&["update-index", "--skip-worktree"], &skipped)
    }
}

impl Git<'_> {
    fn name<'p>(&self, path: &'p Path) -> &'p [u8] {
        path.strip_prefix(self.root()).unwrap_or(path).as_os_str().as_bytes()
    }

    fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>> {
        let names = self.run(args, b"")?;
        Ok(fields(&names).map(|name| self.root().join(OsStr::from_bytes(name))).collect())
    }

    fn staged(&self) -> Result<Staged> {
        let mut staged = Staged::new();
        for line in fields(&self.run(&["ls-files", "--stage", "-z"], b"")?) {
            if let Some(name) = line.splitn(2, |byte| *byte == b'\t').nth(1) {
                let lines = staged.entry(self.root().join(OsStr::from_bytes(name))).or_default();
                lines.extend(line.iter().chain(b"\0"));
            }
        }
        Ok(staged)
    }

    /// Files that differ from the index, by content and not only by their times.
    fn unstaged_changes(&self) -> Result<Vec<PathBuf>> {
        let diff = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules"];
        self.paths(&[&["-c", "diff.autoRefreshIndex=true"], &diff[..], &["--no-ext-diff"]].concat())
    }

    pub fn staged_blobs(&self) -> Vec<String> {
        let diff = ["diff-index", "--cached", "--no-renames", "--diff-filter=AMT", "HEAD", "--"];
        // Before the first commit there is no `HEAD` to compare with.
        let changes = self.text(&diff).unwrap_or_default();
        let blob = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, mode, _, blob, ..] if mode != SUBMODULE => Some(blob.to_owned()),
            _ => None,
        };
        changes.lines().filter_map(blob).collect()
    }

    /// The files in which two commits differ.
    pub fn changed_between(&self, old: &str, new: &str) -> Result<Vec<PathBuf>> {
        self.paths(&["diff-tree", "-r", "--name-only", "-z", "--no-renames", old, new])
    }

    /// The tracked files that are not on disk.
    pub fn deleted_files(&self) -> Result<Vec<PathBuf>> {
        self.paths(&["ls-files", "--deleted", "-z"])
    }

    pub fn check_out(&self, paths: &[PathBuf]) -> Result<()> {
        self.for_paths(&["checkout-index", "--force"], paths)
    }

    fn for_paths(&self, args: &[&str], paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let names = paths.iter().flat_map(|path| self.name(path).iter().chain(b"\0"));
        self.run(&[args, &["-z", "--stdin"]].concat(), &names.copied().collect::<Vec<_>>())
            .map(drop)
    }
}
