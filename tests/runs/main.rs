//! `hayward run` and its commands, through the binary, with real git and a scripted agent.

mod acceptance;
mod crashes;
#[cfg(target_os = "linux")]
mod faults;
mod isolation;
mod mishaps;
mod old_tests;
mod people;
mod planning;
mod project;
mod record;
mod repositories;
mod reviews;
mod rust;
mod starting;
