//! What Hayward has itself seen, and what reviewers have judged.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Row, is_default};

/// Why a command was run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    Setup,
    Gate,
    Row,
    /// A check without the change, which must fail.
    Before,
    /// A gate with the base's tests put back.
    OldTests,
}

/// One command on one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub purpose: Purpose,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    pub command: String,
    pub commit: String,
    pub tree: String,
    /// `None` if it timed out or a signal ended it.
    pub exit: Option<i32>,
    pub passed: bool,
    /// The SHA-256 of its output, which is kept as `output/HASH.log`.
    pub output: String,
    pub millis: u64,
    /// How many tests its runners reported, as far as Hayward knows their summaries.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tests: u64,
    /// A test runner reported that no test ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub no_tests: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timed_out: bool,
    /// It failed, and then passed on the same tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flaky: bool,
    /// It failed beside other commands and passed alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_solitude: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// An immutable commit that has passed steps 1 to 4.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub commit: String,
    pub tree: String,
    pub base: String,
    /// The changed files that are not tests.
    pub sources: Vec<String>,
    /// Set when old tests fail on it, which only a contract review can clear.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_tests: Option<OldTests>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OldTests {
    pub files: Vec<String>,
    /// Identifies the candidate's versions of those files.
    pub rewritten_as: String,
    /// The hash of the failing output; `None` if the tests went with a deleted source file.
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    NoReport,
    Timeout,
    NoProgress,
    PlanRefused,
    DesignRefused,
    DesignEvent,
    Boundary,
    RepeatedQuestion,
    NoChange,
    OutOfScope,
    ConflictMarkers,
    Secret,
    CommandFailed,
    CheckPassesWithoutChange,
    Conflict,
    ReviewVoid,
    ReviewRejected,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub fault: Fault,
    /// One line. Two failures with the same line are the same failure.
    pub message: String,
    /// What the next attempt needs, such as the end of the failing output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl Failure {
    pub fn new(fault: Fault, message: String) -> Self {
        Self { fault, message, detail: String::new() }
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Focus {
    Contract,
    FailureModes,
    Closure,
}

impl Focus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Contract => "contract",
            Self::FailureModes => "failure-modes",
            Self::Closure => "closure",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finding {
    /// The id of a contract row, or a quote from the ticket or spec.
    pub contract: String,
    pub problem: String,
    /// A concrete input or sequence that shows the problem.
    pub counterexample: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Citation {
    /// The id of an `observe` row.
    pub contract: String,
    /// The file and line, or the output, in which it was seen.
    pub seen: String,
}

/// A valid review or audit. It is clear when it has no binding finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub summary: String,
    pub findings: Vec<Finding>,
    /// Findings that do not bind, each with the reason.
    pub dropped: Vec<(Finding, String)>,
    pub citations: Vec<Citation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Design {
    pub design: String,
    pub invariants: Vec<Row>,
    /// Requirements of invariants that trace to no source.
    pub withdrawn: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observations: Option<String>,
}

/// The skill that a slice's worker was handed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Routed {
    pub name: String,
    pub hash: String,
}
