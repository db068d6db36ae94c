//! What a worktree holds that git could not bring back.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_store::Result;

use super::{Repository, fields};
use crate::FileState;
use crate::regenerable::{is_regenerable, is_regenerable_if_ignored};

/// With more paths than this, git takes longer to match them than to look at everything.
const PATHSPEC_LIMIT: usize = 64;
const PATHS_PER_COMMAND: usize = 200;

/// Paths are relative to the root.
#[derive(Default)]
pub struct Status {
    pub entries: Vec<Entry>,
    /// Those that are checked out. Each has a status of its own.
    pub submodules: Vec<PathBuf>,
    /// Whether git is told to overlook any file, be it on disk or not.
    pub overlooks: bool,
}

/// Something that git could not bring back, a tracked file that has been deleted, or one that git
/// is told to overlook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// A folder stands for all that is in it.
    pub path: PathBuf,
    pub is_dir: bool,
    pub state: FileState,
    /// The index differs from the last commit.
    pub staged: bool,
    /// The file differs from the index.
    pub unstaged: bool,
    pub overlooked: Option<Overlooked>,
}

/// Git neither shows, stages nor stashes the edits to such a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlooked {
    /// A checkout or a reset overwrites it all the same.
    AssumeUnchanged,
    SkipWorktree,
}

impl Entry {
    pub fn is_regenerable(&self) -> bool {
        match self.state {
            FileState::Modified => !self.staged && !self.unstaged,
            FileState::Ignored => is_regenerable_if_ignored(&self.path, self.is_dir),
            FileState::Untracked | FileState::Unversioned => {
                is_regenerable(&self.path, self.is_dir)
            }
        }
    }

    /// Reads one record of `git status --porcelain -z`.
    fn parse(record: &[u8]) -> Option<Self> {
        let (code, path) = record.split_at_checked(3)?;
        let state = match code[0] {
            b'?' => FileState::Untracked,
            b'!' => FileState::Ignored,
            _ => FileState::Modified,
        };
        let folder = path.strip_suffix(b"/");
        Some(Self {
            path: OsStr::from_bytes(folder.unwrap_or(path)).into(),
            is_dir: folder.is_some(),
            state,
            staged: state == FileState::Modified && code[0] != b' ',
            unstaged: code[1] != b' ',
            overlooked: None,
        })
    }
}

impl Repository<'_> {
    /// The edited, untracked and ignored entries at or below `paths` (relative; none means all).
    /// There may be others too, such as an ignored folder that holds one of the paths.
    pub fn status(&self, paths: &[PathBuf]) -> Result<Status> {
        self.with_unlisted(paths, || self.listed(paths))
    }

    /// As [`Self::status`], but only tracked files, which spares git the search for new ones.
    pub(crate) fn edits(&self) -> Result<Status> {
        self.with_unlisted(&[], || self.git_status(&[], "--untracked-files=no"))
    }

    fn with_unlisted(
        &self,
        paths: &[PathBuf],
        listed: impl FnOnce() -> Result<Vec<Entry>>,
    ) -> Result<Status> {
        let (listed, unlisted) = std::thread::scope(|scope| {
            let unlisted = scope.spawn(|| self.unlisted(paths));
            (listed(), unlisted.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)))
        });
        let (listed, mut status) = (listed?, unlisted?);
        status.entries.extend(listed);
        Ok(status)
    }

    /// The part of [`Self::status`] that `git status` shows.
    pub fn listed(&self, paths: &[PathBuf]) -> Result<Vec<Entry>> {
        self.git_status(paths, "--untracked-files=normal --ignored=matching")
    }

    fn git_status(&self, paths: &[PathBuf], new_files: &str) -> Result<Vec<Entry>> {
        let status = format!("status --porcelain -z --no-renames --ignore-submodules {new_files}");
        Ok(fields(&self.about(paths, &status)?).filter_map(Entry::parse).collect())
    }

    fn about(&self, paths: &[PathBuf], words: &str) -> Result<Vec<u8>> {
        let is_narrow =
            paths.len() <= PATHSPEC_LIMIT && paths.iter().all(|path| !path.as_os_str().is_empty());
        let words = ["--literal-pathspecs"].into_iter().chain(words.split(' ')).chain(["--"]);
        let paths = paths.iter().filter(|_| is_narrow).map(|path| path.as_os_str());
        self.output(&words.map(OsStr::new).chain(paths).collect::<Vec<_>>())
    }

    /// The part of [`Self::status`] that only the index shows.
    pub fn unlisted(&self, paths: &[PathBuf]) -> Result<Status> {
        // Each line is `tag mode object stage<tab>path`.
        let index = self.about(paths, "ls-files -z -v --stage")?;
        let (mut status, mut marked) = (Status::default(), Vec::new());
        // A sparse checkout marks every file in the folders that it leaves out.
        let mut missing_folder = None;
        let is_plain = |line: &[u8]| line.starts_with(b"H 100");
        for line in fields(&index).filter(|line| !is_plain(line)) {
            let mut words = line.splitn(4, |byte| *byte == b' ');
            let [Some(tag), Some(mode), Some(object), Some(rest)] = [(); 4].map(|()| words.next())
            else {
                continue;
            };
            let path = Path::new(OsStr::from_bytes(rest.get(2..).unwrap_or_default()));
            let how = match tag {
                _ if mode == b"160000" => {
                    let is_there = self.root.join(path).join(".git").exists();
                    status.submodules.extend(is_there.then(|| path.to_owned()));
                    continue;
                }
                b"S" | b"s" => Overlooked::SkipWorktree,
                b"h" => Overlooked::AssumeUnchanged,
                _ => continue,
            };
            status.overlooks = true;
            if missing_folder.is_some_and(|folder| path.starts_with(folder)) {
                continue;
            }
            match self.root.join(path).symlink_metadata() {
                Ok(meta) => marked.extend(meta.is_file().then_some((path, object, how))),
                Err(_) => {
                    let is_missing = |above: &&Path| !self.root.join(above).exists();
                    missing_folder = path.ancestors().take_while(is_missing).last();
                }
            }
        }
        for marked in marked.chunks(PATHS_PER_COMMAND) {
            let mut args = ["hash-object", "--"].map(Path::new).to_vec();
            args.extend(marked.iter().map(|(path, ..)| *path));
            let now = self.output(&args)?;
            let entries = marked.iter().zip(now.split(|byte| *byte == b'\n'));
            status.entries.extend(entries.map(|((path, object, how), now)| Entry {
                path: path.into(),
                is_dir: false,
                state: FileState::Modified,
                staged: false,
                unstaged: now != *object,
                overlooked: Some(*how),
            }));
        }
        Ok(status)
    }
}
