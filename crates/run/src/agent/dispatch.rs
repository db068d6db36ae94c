//! The dispatch: all that an action's agent is told, and only what is in force.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Language;
use crate::model::{Failure, Finding, Focus, Route, Row, quotes, squash};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dispatch {
    /// `plan`, `design`, `implement`, `review`, `diagnose` or `audit`.
    pub role: &'static str,
    pub run: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// From 1.
    pub attempt: u32,
    pub base: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contract: Vec<Row>,
    /// For a plan: the criteria that its rows must cover.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<String>,
    /// For a plan: the titles of the ticket's other slices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_slices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mechanism: Option<String>,
    pub gates: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focus: Option<Focus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// For a review: tests that the candidate changed, and whose old versions fail on it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_tests: Vec<String>,
    /// Earlier attempts, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// Files in the worktree that hold conflict markers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<String>,
    /// The question to each of `answers`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guidance: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<Skill>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<String>,
    /// Seconds after which the agent should finish its step and hand back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<u64>,
    pub language: Language,
    pub files: Files,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    pub path: PathBuf,
    #[serde(skip)]
    pub text: String,
}

/// Files outside the worktree that the agent can read.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Files {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub design: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<PathBuf>,
    /// The old versions of `oldTests`, as a diff, with their failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_tests: Option<PathBuf>,
}

/// The texts that carry the user's authority: tickets, the spec and answers.
pub struct Sources(String);

impl Sources {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(texts.into_iter().map(squash).collect::<Vec<_>>().join(" "))
    }

    pub fn hold(&self, quote: &str) -> bool {
        // A quote may come with a label or a pointer, as in `Ticket 03: "..."`.
        let inner = quote
            .split(['"', '“', '”', '「', '」'])
            .nth(1)
            .or(quote.split_once([':', '：']).map(|(_, rest)| rest));
        quotes(&self.0, quote)
            || inner.is_some_and(|inner| squash(inner).len() >= 8 && quotes(&self.0, inner))
    }
}
