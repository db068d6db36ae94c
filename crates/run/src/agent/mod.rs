//! Agents: what they are sent, how they are launched, and what their reports are worth.

mod dispatch;
mod host;
mod launch;
pub mod plans;
mod prompt;
pub mod report;
pub mod verdicts;

pub use dispatch::{Dispatch, Files, Skill, Sources};
pub use launch::{Consultation, Heard, program_of};
