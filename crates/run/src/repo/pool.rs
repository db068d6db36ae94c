//! Lends worktrees to actions, so that checkouts and build output are made once and reused.

use std::ffi::OsStr;
use std::fs;
use std::ops::{Deref, DerefMut};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use hayward_store::{AtPath, Error, Result};
use serde::{Deserialize, Serialize};

use super::{Git, Worktree};
use crate::locked;

/// Worktrees never change kind, so nothing that an agent leaves can reach a proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Work,
    Proof,
    Read,
}

pub struct Pool {
    folder: PathBuf,
    prefix: String,
    /// Each slot's number, and its worktree while it is not lent.
    slots: Mutex<Vec<(u32, Option<Worktree>)>>,
}

pub struct Lease<'a> {
    pool: &'a Pool,
    worktree: Option<Worktree>,
}

impl Pool {
    pub fn new(folder: PathBuf, prefix: &str) -> Self {
        Self { folder, prefix: prefix.to_owned(), slots: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Lends the slot `wanted` if it is free, else the first free one of that kind.
    pub fn lease(&self, kind: Kind, wanted: Option<u32>) -> Lease<'_> {
        let mut slots = locked(&self.slots);
        let is_free = |slot: &u32| {
            slots.iter().all(|(number, worktree)| number != slot || worktree.is_some())
        };
        let slot = wanted
            .into_iter()
            .chain((kind as u32 + 1..).step_by(3))
            .find(is_free)
            .unwrap_or_default();
        let worktree = match slots.iter_mut().find(|(number, _)| *number == slot) {
            Some((_, worktree)) => worktree.take(),
            None => {
                slots.push((slot, None));
                Some(Worktree::new(&self.folder, &self.prefix, kind, slot))
            }
        };
        Lease { pool: self, worktree }
    }

    /// Removes every worktree in the pool's folder, and is done only when git lists none.
    pub fn remove_all(&self, git: &Git) -> Result<()> {
        locked(&self.slots).clear();
        let listed = self.listed(git)?;
        // Each waits mostly for the disk. What fails here fails again below, which reports it.
        std::thread::scope(|scope| {
            listed.iter().for_each(|worktree| drop(scope.spawn(|| remove_folder(worktree))));
        });
        remove_folder(&self.folder)?;
        for worktree in &listed {
            git.bytes(&[
                OsStr::new("worktree"),
                "remove".as_ref(),
                "-ff".as_ref(),
                worktree.as_os_str(),
            ])?;
        }
        match if listed.is_empty() { None } else { self.listed(git)?.pop() } {
            None => Ok(()),
            Some(left) => Err(Error::new(
                "WORKTREE_LEFT",
                format!("git still lists the worktree {}", left.display()),
            )
            .hint("run `git worktree prune`")),
        }
    }

    pub fn listed(&self, git: &Git) -> Result<Vec<PathBuf>> {
        let lines = git.paths(&["worktree", "list", "--porcelain", "-z"])?;
        let paths =
            lines.iter().filter_map(|line| line.as_os_str().as_bytes().strip_prefix(b"worktree "));
        Ok(paths
            .map(|path| PathBuf::from(OsStr::from_bytes(path)))
            .filter(|path| path.starts_with(&self.folder))
            .collect())
    }
}

/// Removes a folder if it is there, read-only folders inside it too, as Go's caches have.
pub fn remove_folder(folder: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
        return Ok(());
    }
    for entry in walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_dir())
    {
        fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700)).at(entry.path())?;
    }
    fs::remove_dir_all(folder).at(folder)
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let slot = self.slot;
        if let Some((_, place)) =
            locked(&self.pool.slots).iter_mut().find(|(number, _)| *number == slot)
        {
            *place = self.worktree.take();
        }
    }
}

impl Deref for Lease<'_> {
    type Target = Worktree;

    fn deref(&self) -> &Worktree {
        self.worktree.as_ref().expect("a lease holds its worktree until it is dropped")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Worktree {
        self.worktree.as_mut().expect("a lease holds its worktree until it is dropped")
    }
}
