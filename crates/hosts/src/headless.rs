//! Launches a host with no terminal, and reads what it prints.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hayward_store::Env;
use serde_json::Value;

/// One headless turn of a host. The prompt goes to its stdin.
pub struct Launch<'a> {
    pub worktree: &'a Path,
    /// The action's folder, outside the worktree. Settings for this launch are written here, and
    /// the agent may read all of it.
    pub action: &'a Path,
    /// The agent's `TMPDIR`.
    pub tmp: &'a Path,
    pub read_only: bool,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// The session to go on with, as an earlier [`Outcome`] named it.
    pub resume: Option<&'a str>,
    /// A JSON Schema for the report.
    pub report_schema: &'a Value,
    /// The `hayward` program, to be wired as the hook for this launch alone.
    pub hayward: &'a Path,
    pub env: &'a Env,
}

#[derive(Debug, Default)]
pub struct Invocation {
    /// The arguments after the host's program.
    pub args: Vec<OsString>,
    /// Variables to add to the caller's.
    pub env: Vec<(OsString, OsString)>,
    /// Files written into the worktree for the host's sake, which must never enter a commit.
    pub planted: Vec<PathBuf>,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Outcome {
    pub session: Option<String>,
    /// The structured output, else the JSON object in the final message. Not validated.
    pub report: Option<Value>,
    pub usage: Usage,
    pub failure: Option<Failure>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    /// A rate limit, a usage limit or an overload, with its end in epoch milliseconds if stated.
    Limit {
        reset_at: Option<u64>,
        message: String,
    },
    /// A bad key, no login or no credit: only the user can mend it.
    Account(String),
    /// The session to resume is gone.
    NoSession,
    Other(String),
}
