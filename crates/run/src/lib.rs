//! Runs: tickets go in, and only commits that Hayward has itself proved come out.

pub mod config;
mod language;

pub use config::defaults;
pub use language::Language;
