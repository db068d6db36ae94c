//! Reads tickets, in any of six formats, into one shape. It knows nothing of runs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The tickets of one feature, with the spec that they serve.
#[derive(Debug, Clone)]
pub struct TicketSet {
    /// The feature's name: `calc` for `.scratch/calc`.
    pub name: String,
    pub spec: Option<Spec>,
    pub tickets: Vec<Ticket>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub path: Option<PathBuf>,
    pub text: String,
    /// Changes with the requirements, and not with status lines, ticks, comments or white space.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Its own state authorises an agent, whatever its blockers.
    Ready,
    Finished,
    Dropped,
    /// Waiting for a person, or under way elsewhere.
    NotReady,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub id: String,
    pub title: String,
    pub state: State,
    pub path: Option<PathBuf>,
    /// All that an agent should read, as Markdown.
    pub text: String,
    /// Changes with the requirements, and not with status lines, ticks, comments or white space.
    pub fingerprint: String,
    /// Declared blockers, finished ones too, spelled as their ids.
    pub blocked_by: Vec<String>,
    /// Blockers that are not tickets of this set and not known to be finished, each as a phrase.
    pub unresolved_blockers: Vec<String>,
    /// Tickets that the format orders before this one without declaring them as blockers.
    pub after: Vec<String>,
    /// Tickets with the same story are small steps of one piece of work.
    pub story: Option<String>,
    pub criteria: Vec<Criterion>,
    /// `A`, `B` or `C`.
    pub route: Option<char>,
    pub scope: Vec<String>,
    pub rewrites: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub text: String,
    pub proofs: Vec<Proof>,
}

/// What could show that a requirement is not met.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// A command that fails without the change and passes with it.
    Check(String),
    /// A command that passes with the change.
    Holds(String),
    /// Something that a reviewer must see.
    Observe(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub ticket: Option<String>,
    pub path: Option<PathBuf>,
    pub reason: String,
}
