//! Launches a host with no terminal, and reads what it prints.

mod failure;
mod reader;
pub(crate) mod settings;

use std::ffi::{OsStr, OsString};
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Env, Error, Result};
use serde_json::Value;

pub use self::reader::{Reader, describe};
pub(crate) use self::reader::{Seen, call_summary, text};
use crate::{Host, claude, codex, gemini, opencode, wiring};

/// One headless turn of a host. The prompt goes to its stdin.
pub struct Launch<'a> {
    pub worktree: &'a Path,
    /// The action's folder, outside the worktree. The agent may read all of it. Settings for this
    /// launch go to `host/` inside it, which may link to the user's login and is never evidence.
    pub action: &'a Path,
    /// The agent's `TMPDIR`.
    pub tmp: &'a Path,
    pub read_only: bool,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// The session to go on with, as an earlier [`Outcome`] named it.
    pub resume: Option<&'a str>,
    /// A JSON Schema for the report. Only Claude Code takes it, so the prompt must describe it too.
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
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Outcome {
    pub session: Option<String>,
    /// The structured output, else the JSON object in the final message. Not validated.
    pub report: Option<Value>,
    /// As the host states it; see [`Usage::since`].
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
    /// A rate limit, a usage limit, an overload or an outage: waiting mends it. Its end is in epoch
    /// milliseconds, if stated.
    Limit {
        reset_at: Option<u64>,
        message: String,
    },
    /// A bad key, no login, no credit or no such model: only the user can mend it.
    Account(String),
    /// The session to resume is gone.
    NoSession,
    Other(String),
}

/// How to start the host, in the worktree. Nothing is written there or in the user's settings.
pub fn invocation(host: Host, launch: &Launch) -> Result<Invocation> {
    let mut invocation = Invocation::default();
    // OpenCode believes this variable over its real working folder.
    invocation.set("PWD", launch.worktree);
    match host {
        Host::Claude => claude::headless::prepare(launch, &mut invocation),
        Host::Codex => codex::headless::prepare(launch, &mut invocation),
        Host::Gemini => gemini::headless::prepare(launch, &mut invocation),
        Host::OpenCode => opencode::headless::prepare(launch, &mut invocation),
    }?;
    Ok(invocation)
}

impl Launch<'_> {
    pub(crate) fn settings_folder(&self) -> Result<PathBuf> {
        let folder = self.action.join("host");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).at(&folder)?;
        Ok(folder)
    }

    /// Where `PATH` leads to this same program, the command is the one that `init` writes: a host
    /// that has it from both places then runs it once.
    pub(crate) fn hook_command(&self, host: Host) -> Result<String> {
        let on_path = self.env.which("hayward", self.worktree).and_then(|p| p.canonicalize().ok());
        if on_path.is_some() && on_path == self.hayward.canonicalize().ok() {
            return Ok(wiring::command(host));
        }
        let program = shlex::try_quote(utf8(self.hayward)?).map_err(|_| not_text(self.hayward))?;
        Ok(format!("exec {program} hook {}", host.name()))
    }
}

/// A path that has to go into a host's settings, which hold only text.
pub(crate) fn utf8(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| not_text(path))
}

fn not_text(path: &Path) -> Error {
    Error::new("BAD_PATH", format!("{} cannot be written in a host's settings", path.display()))
        .hint("move it to a folder whose name is UTF-8")
}

impl Invocation {
    /// Adds fixed arguments, given as one line.
    pub(crate) fn flags(&mut self, flags: &str) {
        self.args.extend(flags.split(' ').map(OsString::from));
    }

    /// Adds `--name=value`, in one word so that no value is taken for a flag.
    pub(crate) fn option(&mut self, name: &str, value: impl AsRef<OsStr>) {
        let mut word = OsString::from(format!("--{name}="));
        word.push(value);
        self.args.push(word);
    }

    pub(crate) fn options<const N: usize>(&mut self, options: [(&str, Option<&str>); N]) {
        for (name, value) in options {
            value.into_iter().for_each(|value| self.option(name, value));
        }
    }

    pub(crate) fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.push((name.into(), value.as_ref().to_owned()));
    }
}

impl Usage {
    /// What a resumed turn used, given what the host last stated for the session. Claude Code and
    /// Codex count from the start of the session, unless it ended without saving its totals.
    pub fn since(self, host: Host, earlier: Usage) -> Usage {
        fn less<T: std::ops::Sub<Output = T> + PartialOrd + Default>(now: T, then: Option<T>) -> T {
            let then = then.filter(|then| *then <= now).unwrap_or_default();
            now - then
        }
        if !matches!(host, Host::Claude | Host::Codex) {
            return self;
        }
        Usage {
            input_tokens: self.input_tokens.map(|now| less(now, earlier.input_tokens)),
            output_tokens: self.output_tokens.map(|now| less(now, earlier.output_tokens)),
            cost_usd: self.cost_usd.map(|now| less(now, earlier.cost_usd)),
        }
    }
}
