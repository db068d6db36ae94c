//! What a call would cost.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use crate::git::Entry;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Safe,
    Destructive,
    /// A destructive verb whose target cannot be worked out. It is handled as destructive.
    Unknown,
}

/// Paths are absolute, with the links above their last part resolved.
#[derive(Debug, Clone, Default)]
pub struct Judgement {
    pub losses: Vec<Loss>,
    /// Every existing path that is removed or overwritten, whether or not that loses anything.
    pub targets: Vec<PathBuf>,
    /// Paths that do not exist yet and would be made.
    pub creates: Vec<PathBuf>,
    /// Existing files that are named and written to.
    pub edits: Vec<PathBuf>,
    /// Existing paths that are moved, and where to.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// The root of a repository and its status, if one was read that covers all targets in it.
    pub status: Option<(PathBuf, Vec<Entry>)>,
    /// Every path that changes, but for temporary files and caches.
    pub changes: Vec<PathBuf>,
    /// Commands that push, publish, deploy or otherwise write beyond this machine.
    pub outside_writes: Vec<String>,
    /// Commands that change what all worktrees share, each with the folder that it runs in.
    pub shared_refs: Vec<(PathBuf, String)>,
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        match self.losses.iter().all(|loss| matches!(loss.what, Lost::Unknown { .. })) {
            true if self.losses.is_empty() => Verdict::Safe,
            true => Verdict::Unknown,
            false => Verdict::Destructive,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Loss {
    /// The simple command, or the tool, that causes it.
    pub command: String,
    #[serde(flatten)]
    pub what: Lost,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Lost {
    /// A file, or a folder with all that is in it.
    File {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
        state: FileState,
        /// The line names this very path, not a folder or a glob above it.
        named: bool,
    },
    /// A `.git` folder, or a part of one.
    GitDir {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
    },
    /// A branch whose commits are on no other ref.
    Ref {
        #[serde(serialize_with = "lossy")]
        repo: PathBuf,
        name: String,
        commit: String,
    },
    Stash {
        #[serde(serialize_with = "lossy")]
        repo: PathBuf,
        name: String,
        commit: String,
        message: String,
    },
    /// State that no snapshot can hold, and how to back it up.
    Outside { what: String, backup: Option<String> },
    /// The call would weaken Hayward itself, so only a person may allow it.
    Tampering { what: String },
    Unknown {
        why: String,
        /// A folder that is known to hold the target.
        #[serde(skip)]
        within: Option<PathBuf>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    Untracked,
    Modified,
    Ignored,
    /// In no repository.
    Unversioned,
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, state, .. } => match (path.display(), state) {
                (path, FileState::Modified) => write!(f, "uncommitted edits to {path}"),
                (path, FileState::Untracked) => write!(f, "{path}, which git does not track"),
                (path, FileState::Ignored) => write!(f, "{path}, which git ignores"),
                (path, FileState::Unversioned) => write!(f, "{path}, which is in no repository"),
            },
            Self::GitDir { path } => write!(f, "the git history in {}", path.display()),
            Self::Ref { name, commit, .. } => {
                let name = name.trim_start_matches("refs/heads/");
                write!(f, "{name} at {commit:.10}, whose commits are on no other branch")
            }
            Self::Stash { name, message, .. } => write!(f, "{name} ({message})"),
            Self::Outside { what, .. } => f.write_str(what),
            Self::Tampering { what } => write!(f, "Hayward's protection: it would {what}"),
            Self::Unknown { why, .. } => write!(f, "something unknown: {why}"),
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.what.fmt(f)
    }
}
