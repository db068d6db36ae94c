//! Snapshots, checkpoints and undo.
//!
//! A snapshot is a small record that names objects, and an object is stored once under the hash of
//! its content. Objects reach the disk before the record does, and neither is ever changed, so a
//! crash or a full disk leaves a snapshot whole or absent. Undo saves what it replaces first.

mod absence;
mod capture;
mod checkpoint;
mod draft;
mod git;
mod listing;
mod objects;
pub mod pending;
mod prune;
mod record;
pub mod session;
mod survey;
mod undo;

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;

use hayward_store::{AtPath, Env, Error, Home, Result};

pub use absence::Checkpoints;
pub use capture::{Call, Origin};
pub use git::Summary as GitSummary;
pub use prune::{Pruned, Retention};
pub use record::{Handle, Kind, Skipped, Snapshot};
pub use undo::Undone;

const FOLDER: &str = "snapshots";
const MB: u64 = 1 << 20;

pub struct Store<'a> {
    home: &'a Home,
    env: &'a Env,
    /// By when a snapshot must be done.
    deadline: Instant,
}

impl<'a> Store<'a> {
    /// Touches no file. The time allowed for a snapshot starts now.
    pub fn new(home: &'a Home, env: &'a Env) -> Self {
        Self { home, env, deadline: Instant::now() + pending::PATIENCE }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.root().join(FOLDER).join(name)
    }

    /// Writers and readers share this lock. Pruning takes it alone, so it never removes an object
    /// that an unfinished snapshot counts on.
    fn lock_file(&self) -> Result<File> {
        let path = self.path("lock");
        match File::open(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                self.home.ensure(FOLDER)?;
                File::create(&path).at(&path)
            }
            opened => opened.at(&path),
        }
    }

    fn share(&self) -> Result<File> {
        let lock = self.lock_file()?;
        if pending::wait(|| lock.try_lock_shared(), Instant::now() + pending::PATIENCE) {
            return Ok(lock);
        }
        Err(Error::new("STORE_BUSY", "the snapshots are being pruned").retryable())
    }

    /// A whole number from the environment.
    fn setting(&self, name: &str, default: u64) -> Result<u64> {
        self.env.get(name).map_or(Ok(default), |value| {
            value.trim().parse().map_err(|_| {
                Error::new("BAD_SETTING", format!("{name} is `{value}`"))
                    .hint(format!("set it to a whole number, or unset it to get {default}"))
            })
        })
    }
}

/// Runs `create`, and once more after making `folder` if that was missing. The hook pays for a
/// folder only the first time.
fn in_folder<T>(folder: &Path, create: impl Fn() -> std::io::Result<T>) -> Result<T> {
    match create() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            Home::at(folder).ensure("")?;
            create()
        }
        created => created,
    }
    .at(folder)
}

/// The entries of a folder; one that does not exist has none.
fn entries_of(folder: &Path) -> Result<Vec<std::fs::DirEntry>> {
    match folder.read_dir() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read.at(folder)?.collect::<Result<_, _>>().at(folder),
    }
}

/// Sixteen hex digits that stand for a session or a path in a file name.
fn file_key(name: &[u8]) -> String {
    blake3::hash(name).to_hex()[..16].to_owned()
}
