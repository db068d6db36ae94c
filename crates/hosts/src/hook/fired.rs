//! The mark by which `doctor` knows that a host has really called the hook.

use std::fs::File;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use hayward_store::{AtPath, Home, Project, Result};

use crate::Host;

const FOLDER: &str = "fired";

/// Most calls only look at the mark: it is renewed once it is this old.
const RENEW_AFTER_MS: u64 = 10_000;

pub fn mark_fired(home: &Home, project: &Project, host: Host) -> Result<()> {
    let age = last_fired(home, project, host).map(|at| at.abs_diff(hayward_store::now_ms()));
    if age.is_some_and(|age| age < RENEW_AFTER_MS) {
        return Ok(());
    }
    home.ensure(FOLDER)?;
    let path = mark(home, project, host);
    File::create(&path).and_then(|file| file.set_modified(SystemTime::now())).at(&path)
}

/// When the host last called the hook in this project, in epoch milliseconds.
pub fn last_fired(home: &Home, project: &Project, host: Host) -> Option<u64> {
    let modified = mark(home, project, host).metadata().ok()?.modified().ok()?;
    Some(modified.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64)
}

fn mark(home: &Home, project: &Project, host: Host) -> PathBuf {
    home.root().join(FOLDER).join([&project.id(), ".", host.name()].concat())
}
