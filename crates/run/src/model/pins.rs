//! What a run takes from the user's checkout when it starts, and never from a candidate.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Plan, Proof};
use crate::Language;
use crate::config::tiers::Tiers;

/// One `hayward run`: the first, or one that resumes.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub name: String,
    /// The argument of `hayward run`, from the project's folder.
    pub path: String,
    /// The commit that the run's branch stands on.
    pub base: String,
    pub settings: Settings,
    pub spec: Option<Spec>,
    /// The ids of all tickets, in order.
    pub order: Vec<String>,
    /// Those that are new, or differ from their last record.
    pub tickets: Vec<Ticket>,
    /// The gates on `base`. One may fail only if it is a ticket's check.
    pub baseline: Vec<Evidence>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub gates: Vec<String>,
    pub setup: Vec<String>,
    pub copy: Vec<String>,
    pub tests: Option<Vec<String>>,
    /// Put in front of commands that run agents' code, where no worker's own applies.
    pub wrap: Vec<String>,
    pub tiers: Tiers,
    pub jobs: u32,
    pub max_attempts: u32,
    pub action_timeout_ms: u64,
    pub idle_timeout_ms: u64,
    pub max_wait_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_usd: Option<f64>,
    pub language: Language,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spec {
    pub path: Option<PathBuf>,
    pub text: String,
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Ready,
    Finished,
    /// Not to be worked on; holds the tracker's own word for its state.
    Held(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub id: String,
    pub title: String,
    pub standing: Standing,
    pub text: String,
    /// Changes with the requirements alone.
    pub fingerprint: String,
    /// The tracker's tickets that this one stands for, with their fingerprints: several for a story.
    pub members: Vec<(String, String)>,
    pub blocked_by: Vec<String>,
    /// Tickets that go first if they are worked on at all.
    pub after: Vec<String>,
    /// Why only a person can open the way to it, such as a blocker that is no ticket.
    pub obstacles: Vec<String>,
    pub criteria: Vec<Criterion>,
    /// Given by a ticket that needs no planner.
    pub plan: Option<Plan>,
    /// The sentence for which it is labelled destructive.
    pub destructive: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    pub text: String,
    pub proofs: Vec<Proof>,
}
