//! A checkpoint runs beside the model's first answer, in a process of its own. This is how the
//! session's next call, and `undo`, wait for it.

use std::fs::{self, File};
use std::io::ErrorKind::{AlreadyExists, NotFound};
use std::io::Read;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hayward_store::files::is_named;
use hayward_store::{AtPath, Error, Result};

use crate::{Store, entries_of, file_key, in_folder};

/// Every wait must end well before a host gives up on the hook, since it then lets the call run.
pub(crate) const PATIENCE: Duration = Duration::from_secs(45);
pub(crate) const FOLDER: &str = "pending";
const QUEUED: &str = "queued";
const RUNNING: &str = "running";
const DONE: &str = "done";

impl Store<'_> {
    /// Gives the session a mark that is locked until a checkpoint that has not yet begun is done.
    /// Returns the mark if no process waits to take that one: a new process must inherit it. So
    /// quick prompts share a checkpoint, and one that is killed holds nobody up.
    pub fn announce_checkpoint(&self, root: &Path, session: &str) -> Result<Option<File>> {
        let (queued, own) = (self.of_project(root, QUEUED), self.mark_of(session));
        loop {
            let mark = self.open_pending(&queued)?;
            let is_unclaimed = mark.try_lock().is_ok();
            let _ = fs::remove_file(&own);
            match fs::hard_link(&queued, &own) {
                Ok(()) if is_named(&mark, &own) => return Ok(is_unclaimed.then_some(mark)),
                Err(cause) if !matches!(cause.kind(), NotFound | AlreadyExists) => {
                    return Err(cause).at(&own);
                }
                // That checkpoint has just begun, or another call of the session was quicker.
                _ => {}
            }
        }
    }

    /// For the process that inherited a mark: waits for the project's last checkpoint, and leaves
    /// later prompts to the next. That one waits until the returned lock is dropped.
    pub fn begin_checkpoint(&self, root: &Path) -> Result<File> {
        let turn = self.open_pending(&self.of_project(root, RUNNING));
        turn.iter().for_each(|turn| _ = wait(|| turn.try_lock(), self.deadline));
        let queued = self.of_project(root, QUEUED);
        fs::remove_file(&queued).at(&queued).and(turn)
    }

    /// Fails if the session's checkpoint did, or does not end. With none, this is one system call.
    pub fn await_checkpoint(&self, session: &str) -> Result<()> {
        let path = self.mark_of(session);
        let Ok(mut mark) = File::open(&path) else { return Ok(()) };
        let mut report = String::new();
        if !wait(|| mark.try_lock(), Instant::now() + PATIENCE) {
            report.push_str("it takes too long");
        } else if is_named(&mark, &path) {
            // Otherwise another call has read it, and the name may belong to a later checkpoint.
            mark.read_to_string(&mut report).and_then(|_| fs::remove_file(&path)).at(&path)?;
        } else {
            return Ok(());
        }
        match report.lines().last() {
            Some(DONE) => Ok(()),
            cause => {
                let cause = cause.unwrap_or("it was interrupted");
                Err(Error::new(
                    "CHECKPOINT_FAILED",
                    format!("this prompt has no checkpoint: {cause}"),
                ))
            }
        }
    }

    /// Waits for the checkpoints of every session.
    pub fn await_checkpoints(&self) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        for mark in entries_of(&self.path(FOLDER))? {
            // Each is removed by its session's next call, which shows a failure to the user.
            let _ = File::open(mark.path()).map(|mark| wait(|| mark.try_lock(), deadline));
        }
        Ok(())
    }

    fn mark_of(&self, session: &str) -> PathBuf {
        self.path(FOLDER).join(file_key(session.as_bytes()))
    }

    fn of_project(&self, root: &Path, ending: &str) -> PathBuf {
        self.path(FOLDER).join(file_key(root.as_os_str().as_encoded_bytes())).with_extension(ending)
    }

    fn open_pending(&self, path: &Path) -> Result<File> {
        in_folder(&self.path(FOLDER), || File::options().create(true).append(true).open(path))
    }
}

/// Says in the inherited mark how the checkpoint ended, and lets those who wait for it go on.
pub fn end_checkpoint(mark: impl AsFd, failure: Option<&Error>) {
    let report = failure.map_or(DONE.into(), |cause| cause.message.replace('\n', " ")) + "\n";
    // An empty mark reads as a failure, and the lock goes with the process in any case.
    let _ = rustix::io::write(&mark, report.as_bytes());
    let _ = rustix::fs::flock(&mark, rustix::fs::FlockOperation::Unlock);
}

/// Returns whether the lock came free in time.
pub(crate) fn wait(try_lock: impl Fn() -> Result<(), fs::TryLockError>, deadline: Instant) -> bool {
    let began = Instant::now();
    while let Err(fs::TryLockError::WouldBlock) = try_lock() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_micros(200) + began.elapsed() / 50);
    }
    true
}
