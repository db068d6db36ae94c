//! What every other crate stands on: the home folder, the project, SQLite, the ledger, durable
//! writes and the error type. It knows none of the other crates.

pub mod action;
pub mod db;
mod env;
mod error;
pub mod files;
mod home;
pub mod ledger;
pub mod mask;
pub mod memory;
mod project;

pub use env::Env;
pub use error::{AtPath, Error, Result, nearest};
pub use home::Home;
pub use project::Project;

/// Milliseconds since the Unix epoch, the form in which every stored time is kept.
pub fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
