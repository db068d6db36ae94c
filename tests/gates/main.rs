//! Skill gates through the binary, with events in each host's own form.

mod agent;
mod cli;
mod delivery;
#[cfg(target_os = "linux")]
mod faults;
mod matching;
mod payloads;
mod ravi;
mod resilience;
