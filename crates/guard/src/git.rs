//! Asks git about a repository. Nothing here writes to it, not even to refresh its index.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hayward_store::{AtPath, Env, Error, Result};

use crate::FileState;
use crate::regenerable::{is_regenerable, is_regenerable_if_ignored};

mod commands;
mod output;
mod refs;
mod worktree;

pub(crate) use commands::only_reads;
pub(crate) use worktree::Saving;

/// With more paths than this, git takes longer to match them than to look at everything.
const PATHSPEC_LIMIT: usize = 64;

/// Something that git could not bring back, or a tracked file that has been deleted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Relative to the root. A folder stands for all that is in it.
    pub path: PathBuf,
    pub is_dir: bool,
    pub state: FileState,
    /// The file differs from the index, not only from the last commit.
    pub unstaged: bool,
}

impl Entry {
    pub fn is_regenerable(&self) -> bool {
        match self.state {
            FileState::Modified => false,
            FileState::Ignored => is_regenerable_if_ignored(&self.path, self.is_dir),
            FileState::Untracked | FileState::Unversioned => {
                is_regenerable(&self.path, self.is_dir)
            }
        }
    }
}

/// The edited, untracked and ignored entries at or below `paths` (relative; none means all).
/// There may be others too, such as an ignored folder that holds one of the paths.
pub fn status(root: &Path, env: &Env, paths: &[PathBuf]) -> Result<Vec<Entry>> {
    read_status(root, env, paths, true)
}

/// As [`status`], but only tracked files, which spares git the search for new ones.
pub(crate) fn edits(root: &Path, env: &Env) -> Result<Vec<Entry>> {
    read_status(root, env, &[], false)
}

fn read_status(root: &Path, env: &Env, paths: &[PathBuf], with_new: bool) -> Result<Vec<Entry>> {
    let mut git = command(root, env);
    git.args(["--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames"]);
    git.args(if with_new {
        ["--untracked-files=normal", "--ignored=matching"]
    } else {
        ["--untracked-files=no", "--ignored=no"]
    });
    if paths.len() <= PATHSPEC_LIMIT && paths.iter().all(|path| !path.as_os_str().is_empty()) {
        git.arg("--").args(paths);
    }
    let entry = |record: &[u8]| {
        let (code, path) = record.split_at_checked(3)?;
        let state = match code[0] {
            b'?' => FileState::Untracked,
            b'!' => FileState::Ignored,
            _ => FileState::Modified,
        };
        let folder = path.strip_suffix(b"/");
        let path = OsStr::from_bytes(folder.unwrap_or(path)).into();
        Some(Entry { path, is_dir: folder.is_some(), state, unstaged: code[1] != b' ' })
    };
    Ok(output(&mut git)?.split(|byte| *byte == 0).filter_map(entry).collect())
}

/// What a command that only reads prints, or `None` if it fails.
pub(crate) fn ask(folder: &Path, env: &Env, args: &[impl AsRef<OsStr>]) -> Option<String> {
    let printed = output(command(folder, env).args(args)).ok()?;
    Some(String::from_utf8_lossy(&printed).into_owned())
}

fn command(folder: &Path, env: &Env) -> Command {
    let points_elsewhere = |name: &OsStr| {
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|ours| name == *ours)
    };
    // From the root, so that `.` on the PATH cannot pick a program that the project brought.
    let mut git =
        Command::new(env.which("git", Path::new("/")).unwrap_or_else(|| "/usr/bin/git".into()));
    git.env_clear().envs(env.iter().filter(|(name, _)| !points_elsewhere(name))).env("LC_ALL", "C");
    git.arg("-C").arg(folder).stdin(Stdio::null());
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotepath=false"]);
    git
}

fn output(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().at("git")?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let cause = String::from_utf8_lossy(&output.stderr);
    Err(Error::new("GIT_FAILED", format!("git: {}", cause.lines().next().unwrap_or("failed"))))
}
