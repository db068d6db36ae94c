//! Runs: tickets go in, and only commits that Hayward has itself proved come out.
//!
//! [`state`] folds the journal and decides what is next; [`actions`] do it; [`engine`] joins the two.

mod actions;
mod agent;
mod bundle;
pub mod config;
pub mod control;
mod engine;
mod inbox;
pub mod journal;
pub mod land;
mod language;
pub mod model;
mod pin;
mod place;
mod prepare;
mod process;
mod proof;
mod repo;
pub mod schemas;
pub mod state;
pub mod verify;
pub mod view;
mod workshop;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use config::defaults;
pub use engine::Observer;
pub use language::Language;
pub use place::{Layout, Place};
pub use prepare::{Prepared, Request};
use sha2::{Digest, Sha256};

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A panic in one action ends the run anyway, so what it held is still fit for the clean-up.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
