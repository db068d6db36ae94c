//! A checkpoint runs beside the model's first answer, in a process of its own. This is how the
//! session's next call, and `undo`, wait for it.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use hayward_store::{AtPath, Error, Result};

use crate::{Store, entries_of, file_key, in_folder};

/// Every wait must end well before a host gives up on the hook, since it then lets the call run.
pub(crate) const PATIENCE: Duration = Duration::from_secs(45);
const DONE: &str = "done";

impl Store<'_> {
    /// Says that a checkpoint is under way for as long as the file is open, in this process or in
    /// a child that inherits it. So one that is killed holds nobody up.
    pub fn announce_checkpoint(&self, session: &str) -> Result<File> {
        let folder = self.path("pending");
        let path = folder.join(file_key(session.as_bytes()));
        loop {
            let mark =
                in_folder(&folder, || File::options().create(true).append(true).open(&path))?;
            mark.lock_shared().at(&path)?;
            // A call that had waited for an earlier checkpoint may have just removed the file.
            if mark.metadata().at(&path)?.nlink() > 0 {
                // An earlier checkpoint's report must not stand for this one.
                mark.set_len(0).at(&path)?;
                return Ok(mark);
            }
        }
    }

    /// Fails if the session's checkpoint did, or does not end. With none, this is one system call.
    pub fn await_checkpoint(&self, session: &str) -> Result<()> {
        let path = self.path("pending").join(file_key(session.as_bytes()));
        let Ok(mut mark) = File::open(&path) else { return Ok(()) };
        let mut report = String::new();
        if !wait(|| mark.try_lock(), Instant::now() + PATIENCE) {
            report.push_str("it takes too long");
        } else if mark.metadata().is_ok_and(|meta| meta.nlink() > 0) {
            // Had another call removed it already, the name might belong to a later checkpoint.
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
        for mark in entries_of(&self.path("pending"))? {
            // Each is removed by its session's next call, which shows a failure to the user.
            let _ = File::open(mark.path()).map(|mark| wait(|| mark.try_lock(), deadline));
        }
        Ok(())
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
