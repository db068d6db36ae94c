//! A project is a git repository with all its worktrees, else the current folder.
//! It is found without starting git, since the hook does this on every call.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// The top of the worktree that holds the folder, with links resolved.
    pub root: PathBuf,
    /// The main worktree: the same from every worktree of one repository.
    pub main: PathBuf,
    /// The git folder that all worktrees share; `None` outside a repository.
    pub git_common_dir: Option<PathBuf>,
}

impl Project {
    pub fn discover(folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        for root in folder.ancestors() {
            if let Some(common) = common_dir(root) {
                let main = match common.parent() {
                    Some(parent) if common.ends_with(".git") => parent.to_owned(),
                    // A submodule or a bare repository has no main worktree above its git folder.
                    _ => root.to_owned(),
                };
                return Self { root: root.to_owned(), main, git_common_dir: Some(common) };
            }
        }
        Self { root: folder.clone(), main: folder, git_common_dir: None }
    }

    /// Sixteen hex digits that name the project in file names and database rows.
    pub fn id(&self) -> String {
        let identity = match &self.git_common_dir {
            Some(common) if !common.ends_with(".git") => common,
            _ => &self.main,
        };
        blake3::hash(identity.as_os_str().as_bytes()).to_hex()[..16].to_owned()
    }
}

fn common_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.join("HEAD").exists() {
        return Some(dot_git);
    }
    let pointer = fs::read_to_string(&dot_git).ok()?;
    let git_dir = root.join(pointer.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
    git_dir.join(common.trim()).canonicalize().ok()
}
