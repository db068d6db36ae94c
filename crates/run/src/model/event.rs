//! The events of a run's journal. Its state is a fold over them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Candidate, Design, Evidence, Failure, Focus, Opened, Plan, Review, Routed, is_default,
};
use crate::config::tiers::Seat;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Opened(Box<Opened>),
    Started {
        action: u32,
        slice: String,
        task: Task,
        /// The run's head when the action began.
        base: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        agent: Option<Seat>,
    },
    Finished(Box<Finished>),
    Asked {
        slice: String,
        question: Question,
    },
    Answered {
        slice: String,
        text: String,
        /// Given with a confirmation: when and how to go back.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rollback: Option<String>,
    },
    Closed(Ending),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    Snapshot,
    Plan,
    Design,
    CommitDesign,
    Implement,
    Prove,
    Review(Focus),
    Integrate,
    Diagnose,
    FinalProof,
    Audit,
}

impl Task {
    /// For an agent's task, this is its role.
    pub fn name(self) -> &'static str {
        match self {
            Self::Snapshot => "snapshot",
            Self::Plan => "plan",
            Self::Design => "design",
            Self::CommitDesign => "commit-design",
            Self::Implement => "implement",
            Self::Prove => "prove",
            Self::Review(_) => "review",
            Self::Integrate => "integrate",
            Self::Diagnose => "diagnose",
            Self::FinalProof => "final-proof",
            Self::Audit => "audit",
        }
    }

    pub fn moves_branch(self) -> bool {
        matches!(self, Self::Integrate | Self::CommitDesign)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finished {
    pub action: u32,
    pub slice: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub millis: u64,
    /// The agent's own account, which is only a claim.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The slice's files as the action left them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Session>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<Routed>,
}

impl Finished {
    pub fn new(action: u32, slice: &str, outcome: Outcome) -> Self {
        Self {
            action,
            slice: slice.to_owned(),
            outcome,
            millis: 0,
            summary: String::new(),
            work: None,
            evidence: Vec::new(),
            usage: Usage::default(),
            session: None,
            skill: None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Outcome {
    Snapshotted {
        snapshot: String,
    },
    Planned {
        slices: Vec<Plan>,
    },
    Designed {
        design: Design,
    },
    DesignCommitted {
        commit: String,
    },
    /// The worker says that it is done.
    Submitted,
    /// The worker changed the tree and has more to do.
    Progressed,
    Proved {
        candidate: Candidate,
    },
    Reviewed {
        review: Review,
    },
    /// The slice is accepted, and the run's head is this commit.
    Integrated {
        commit: String,
    },
    /// With no guidance, the diagnosis found nothing.
    Diagnosed {
        guidance: Option<String>,
    },
    /// The evidence says which rows and gates pass on the final commit.
    FinalProved,
    Failed {
        failure: Failure,
    },
    Question {
        question: Question,
    },
    Limited {
        reset_at: Option<u64>,
        message: String,
    },
    /// The agent cannot work until the user mends its key, credit or program.
    Unusable {
        message: String,
    },
    Interrupted,
}

impl Outcome {
    /// The agent never got to work.
    pub fn is_no_attempt(&self) -> bool {
        matches!(self, Self::Limited { .. } | Self::Unusable { .. })
    }
}

/// A worktree's files, saved as commits on `base`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Work {
    pub base: String,
    /// What git would commit.
    pub commit: String,
    pub tree: String,
    /// That, with the ignored files that the worker made, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        fn sum<T: std::ops::Add<Output = T>>(a: Option<T>, b: Option<T>) -> Option<T> {
            a.into_iter().chain(b).reduce(|a, b| a + b)
        }
        self.input_tokens = sum(self.input_tokens, more.input_tokens);
        self.output_tokens = sum(self.output_tokens, more.output_tokens);
        self.cost_usd = sum(self.cost_usd, more.cost_usd);
    }
}

/// An agent's context, which can be resumed from the same worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub id: String,
    pub agent: String,
    pub slot: u32,
    /// As the host last stated it, which for some hosts is the total so far.
    pub stated: Usage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub wants: Wants,
    /// Why work waits, and the smallest thing that the person must do.
    pub text: String,
    /// Commands that a confirmation would allow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
}

impl Question {
    pub fn new(wants: Wants, text: String) -> Self {
        Self { wants, text, calls: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Wants {
    /// An agent's question.
    Decision,
    /// Leave for a destructive ticket or row, with a rollback condition.
    Confirmation,
    /// Leave for an agent's calls that the guard refused, or another way.
    Permission,
    /// A mended blocker, or word to go on without it.
    Path,
    /// A tier row, key, credit or program.
    Setup,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    InProgress,
    Blocked,
    Delivered,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub status: Status,
    /// In plain words: the result, what remains, and the clean-up.
    pub message: String,
    pub commit: String,
    /// When a usage limit that outlasted `max_wait` ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reset_at: Option<u64>,
    /// The SHA-256 of the proof bundle's manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<String>,
}
