//! Hook events and replies in a form that is the same for every host.

mod fired;
pub(crate) mod patch;
pub(crate) mod wire;

use std::path::{Path, PathBuf};

use hayward_store::{Env, Error, Result};

use crate::{Host, claude, codex, gemini, opencode};

pub use fired::{last_fired, mark_fired};

/// The `additionalContextLimit`, in tokens, under which Codex passes a whole refusal on.
pub const CODEX_CONTEXT_LIMIT: u32 = 20_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub host: Host,
    pub session: String,
    /// Set where the payload itself names one. Gemini CLI and OpenCode tell it by earlier events.
    pub subagent: Option<Subagent>,
    pub cwd: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// Sent by Cursor or Copilot CLI, which also run Claude Code's hook file.
    pub guest: bool,
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Subagent {
    pub id: String,
    /// Its type, such as `general-purpose`.
    pub kind: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// A session starts or resumes with what it knew.
    Started,
    /// The model's context is compacted or cleared.
    Forgot,
    Prompt(String),
    BeforeTool(Call),
    AfterTool {
        call: Call,
        failed: bool,
    },
    /// The model is about to read the results of its last calls.
    TurnEnded,
    /// The whole of this session is a subagent's.
    SubagentSession(Subagent),
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// Gemini CLI has no call ids; there it is the time of the event.
    pub id: Option<String>,
    /// The shell call that this one stands for, when Codex reports a patch twice.
    pub parent_id: Option<String>,
    /// The host's own name for the tool.
    pub tool: String,
    /// The arguments, as JSON text.
    pub input: String,
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// `workdir` is where the line runs, if not in the event's `cwd`.
    Shell {
        line: String,
        workdir: Option<PathBuf>,
    },
    Edit(Vec<Change>),
    /// `lines` is how many are read from the top of the file; `None` is all.
    Read {
        path: PathBuf,
        lines: Option<usize>,
    },
    /// The host's own skill tool.
    Skill(String),
    /// Starts a subagent of this type.
    Spawn(Option<String>),
    /// `name` is `server_tool` in lower case. OpenCode's plugin tools look the same.
    Mcp {
        name: String,
    },
    Other,
}

/// A file that a call changes. The path may be relative to the event's `cwd`.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    pub kind: ChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    /// Makes the file or replaces all of it.
    Write,
    Edit,
    Delete,
}

/// There is no `Allow`: it would skip the host's own permission check.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Reply {
    #[default]
    Silent,
    Deny(String),
    /// Becomes `Deny` where the host cannot ask.
    Ask(String),
    /// Text that joins the prompt.
    Context(String),
}

/// The events that a host must be wired for.
pub fn events(host: Host) -> &'static [&'static str] {
    match host {
        Host::Claude => claude::hook::EVENTS,
        Host::Codex => codex::hook::EVENTS,
        Host::Gemini => gemini::hook::EVENTS,
        Host::OpenCode => opencode::hook::EVENTS,
    }
}

/// The host's own tools that Hayward understands.
pub fn tools(host: Host) -> impl Iterator<Item = &'static str> {
    let names = match host {
        Host::Claude => claude::hook::TOOLS,
        Host::Codex => codex::hook::TOOLS,
        Host::Gemini => gemini::hook::TOOLS,
        Host::OpenCode => opencode::hook::TOOLS,
    };
    names.split(' ')
}

/// `server_tool`, for an MCP tool in the spelling of Claude Code, Codex or Gemini CLI.
pub fn mcp_name(tool: &str) -> Option<String> {
    let name = tool.strip_prefix("mcp__").or_else(|| tool.strip_prefix("mcp_"))?;
    Some(name.replacen("__", "_", 1).to_lowercase())
}

impl Event {
    pub fn decode(host: Host, payload: &str) -> Result<Self> {
        let payload = payload.trim_start_matches('\u{feff}');
        match host {
            Host::Claude => claude::hook::decode(payload),
            Host::Codex => codex::hook::decode(payload),
            Host::Gemini => gemini::hook::decode(payload),
            Host::OpenCode => opencode::hook::decode(payload),
        }
        .map_err(|cause| {
            Error::new("BAD_EVENT", format!("cannot read the event from {}: {cause}", host.title()))
        })
    }

    /// Stands in for an event that could not be read, so that it can still be answered.
    pub fn unreadable(host: Host) -> Self {
        let (session, kind) = (String::new(), Kind::Other);
        Self { host, session, subagent: None, cwd: None, transcript: None, guest: false, kind }
    }

    /// What to print, if anything. The `warning` is for the user, not the model.
    pub fn encode(&self, reply: &Reply, warning: Option<&str>) -> Option<String> {
        if *reply == Reply::Silent && warning.is_none() {
            return None;
        }
        let mut body = match self.host {
            Host::Claude => claude::hook::encode(self, reply),
            Host::Codex => codex::hook::encode(self, reply),
            Host::Gemini => gemini::hook::encode(reply),
            Host::OpenCode => opencode::hook::encode(reply),
        };
        if let Some(warning) = warning {
            let key = if self.host == Host::OpenCode { "warning" } else { "systemMessage" };
            body[key] = warning.into();
        }
        Some(body.to_string())
    }

    /// Only Claude Code puts an `ask` to the user. The others run the call or hang.
    pub fn can_ask(&self) -> bool {
        self.host == Host::Claude && !self.guest
    }

    /// Gemini CLI passes on the reasons of all hooks that refuse a call; the others may pick one.
    pub fn joins_refusals(&self) -> bool {
        self.host == Host::Gemini
    }

    /// Whether a subagent's events say so themselves, rather than being known from earlier ones.
    pub fn names_subagents(&self) -> bool {
        matches!(self.host, Host::Claude | Host::Codex)
    }

    /// On Gemini CLI, all events between the start and the end of this call are a subagent's.
    pub fn subagent_during(&self, call: &Call) -> Option<Subagent> {
        let (Host::Gemini, Action::Spawn(kind)) = (self.host, &call.action) else { return None };
        let id = blake3::hash(call.input.as_bytes()).to_hex()[..16].to_owned();
        Some(Subagent { id, kind: kind.clone() })
    }

    /// The names in a prompt for which the host itself loads a skill: `$name` anywhere on Codex,
    /// and `/name` at the start on the others.
    pub fn skills_typed<'a>(&self, prompt: &'a str) -> Vec<&'a str> {
        const MOST: usize = 16;
        let (sign, words) = if self.host == Host::Codex { ('$', usize::MAX) } else { ('/', 1) };
        let signed = prompt.split_whitespace().take(words);
        let signed =
            signed.filter_map(|word| word.trim_start_matches(['(', '[']).strip_prefix(sign));
        let in_name = |c: char| c.is_alphanumeric() || "-_./".contains(c);
        let names = signed.filter_map(|word| word.split(|c| !in_name(c)).next());
        let names = names.map(|name| name.trim_end_matches('.'));
        // `/usr/bin` is a path and `$HOME` a variable.
        let is_name = |name: &&str| {
            !name.contains('/') && name.chars().any(|c| c.is_alphabetic() && !c.is_uppercase())
        };
        names.filter(is_name).take(MOST).collect()
    }

    /// The folder in which the session was started, where the host tells its hooks.
    pub fn started_in(&self, env: &Env) -> Option<PathBuf> {
        match self.host {
            Host::Claude => env.path("CLAUDE_PROJECT_DIR"),
            Host::Codex | Host::Gemini | Host::OpenCode => None,
        }
    }

    /// How many bytes of a refusal reach the model uncut.
    pub fn reason_limit(&self) -> usize {
        match self.host {
            Host::Claude => 45_000,
            Host::Codex => 39_000,
            Host::Gemini | Host::OpenCode => 100_000,
        }
    }

    /// How many bytes that join a prompt reach the model uncut.
    pub fn context_limit(&self) -> usize {
        match self.host {
            Host::Claude => 9_500,
            Host::Codex | Host::Gemini | Host::OpenCode => 30_000,
        }
    }

    /// Whether the transcript shows a model turn ending after byte `from`. `None` where the end
    /// of a turn cannot be known, so that the caller must go by time.
    pub fn turn_ended_since(&self, from: u64) -> Option<bool> {
        let transcript = self.transcript.as_deref();
        match self.host {
            Host::Codex => codex::hook::turn_ended_since(transcript?, from),
            // These hosts send `Kind::TurnEnded`.
            _ => transcript.is_none_or(is_readable).then_some(false),
        }
    }

    /// The position to give to [`Event::turn_ended_since`] later.
    pub fn transcript_end(&self) -> u64 {
        let found = self.transcript.as_deref().and_then(|path| path.metadata().ok());
        found.map_or(0, |meta| meta.len())
    }
}

fn is_readable(path: &Path) -> bool {
    path.is_file() && std::fs::File::open(path).is_ok()
}

impl Call {
    /// The same when two hooks see one call; `None` if the host gave the call no id.
    pub fn key(&self) -> Option<String> {
        let mut hasher = blake3::Hasher::new();
        for part in [self.id.as_ref()?, &self.tool, &self.input] {
            hasher.update(part.as_bytes()).update(&[0]);
        }
        Some(hasher.finalize().to_hex()[..16].to_owned())
    }
}

impl Action {
    pub(crate) fn mcp_or_other(tool: &str) -> Self {
        mcp_name(tool).map_or(Self::Other, |name| Self::Mcp { name })
    }
}
