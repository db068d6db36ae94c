//! The folder through which a run and the hook of one of its agents speak to each other.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{AtPath, Result, files};

/// Set for every process of an action: the path of its [`Action`] folder.
pub const VARIABLE: &str = "HAYWARD_ACTION";

/// What the hook needs to know about the agent that it watches.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub run: String,
    pub role: String,
    /// Destruction inside these folders is free: the agent's worktree and its `TMPDIR`.
    pub own: Vec<PathBuf>,
    /// Command lines that the user has confirmed for this slice.
    pub confirmed: Vec<String>,
}

/// A call that the hook refused because only a person may allow it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub call: String,
    pub reason: String,
}

#[derive(Debug, Clone)]
pub struct Action(PathBuf);

impl Action {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn set_scope(&self, scope: &Scope) -> Result<()> {
        let path = self.0.join("scope.json");
        fs::write(&path, serde_json::to_vec(scope).at(&path)?).at(&path)
    }

    pub fn scope(&self) -> Result<Scope> {
        let path = self.0.join("scope.json");
        serde_json::from_slice(&fs::read(&path).at(&path)?).at(&path)
    }

    pub fn mark_hook_fired(&self) -> Result<()> {
        let path = self.0.join("hook-fired");
        fs::write(&path, "").at(&path)
    }

    pub fn hook_fired(&self) -> bool {
        self.0.join("hook-fired").exists()
    }

    pub fn add_refusal(&self, refusal: &Refusal) -> Result<()> {
        let path = self.0.join("refusals.jsonl");
        let line = serde_json::to_string(refusal).at(&path)? + "\n";
        let mut file = File::options().create(true).append(true).open(&path).at(&path)?;
        file.write_all(line.as_bytes()).at(&path)
    }

    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        let path = self.0.join("refusals.jsonl");
        let lines = files::read_text_if_present(&path)?.unwrap_or_default();
        lines.lines().map(|line| serde_json::from_str(line).at(&path)).collect()
    }
}
