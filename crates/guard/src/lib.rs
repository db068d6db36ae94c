//! What a call would destroy. It knows no host's JSON, changes nothing, and runs no part of a line.

pub mod git;
mod judgement;
pub mod regenerable;

pub use judgement::{FileState, Judgement, Loss, Lost, Verdict};
