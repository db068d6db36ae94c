//! Hook events and replies in a form that is the same for every host.

mod fired;
pub(crate) mod patch;
mod quirks;
pub(crate) mod wire;

use std::path::PathBuf;

use hayward_store::{Error, Result, files};

use crate::{Host, claude, codex, gemini, opencode};

pub use fired::{last_fired, mark_fired};
pub(crate) use quirks::lines_since;

/// The `additionalContextLimit`, in tokens, under which Codex passes a whole refusal on.
pub const CODEX_CONTEXT_LIMIT: u32 = 20_000;

/// All of it is parsed, which can take fifty times as much memory.
const MCP_INPUT_LIMIT: u64 = 4 << 20;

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
    /// The model is about to read the results of its last calls. No other event tells of the
    /// `refused` ones, which the host or the user did not let run.
    TurnEnded {
        refused: Vec<Call>,
    },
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
    /// The files that it writes, edits or removes. They may be relative to the event's `cwd`.
    Edit(Vec<PathBuf>),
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
        if payload.len() as u64 > files::TEXT_LIMIT {
            return Err(Error::too_large("the event".as_ref(), files::TEXT_LIMIT));
        }
        let payload = &*wire::without_lone_surrogates(payload.trim_start_matches('\u{feff}'));
        let event = match host {
            Host::Claude => claude::hook::decode(payload),
            Host::Codex => codex::hook::decode(payload),
            Host::Gemini => gemini::hook::decode(payload),
            Host::OpenCode => opencode::hook::decode(payload),
        }
        .map_err(|cause| {
            Error::new("BAD_EVENT", format!("cannot read the event from {}: {cause}", host.title()))
        })?;
        match &event.kind {
            Kind::BeforeTool(Call { action: Action::Mcp { .. }, input, tool, .. })
                if input.len() as u64 > MCP_INPUT_LIMIT =>
            {
                Err(Error::too_large(format!("the input of {tool}").as_ref(), MCP_INPUT_LIMIT))
            }
            _ => Ok(event),
        }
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
