//! Codex's hook events and replies, and the end of a turn in its transcript.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Result, Value, json};

use crate::Host;
use crate::hook::wire::{self, Arguments, Payload};
use crate::hook::{Action, Event, Kind, Reply, lines_since};

pub const TOOLS: &str = "Bash apply_patch";

pub const EVENTS: &[&str] =
    &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostCompact"];

pub fn decode(text: &str) -> Result<Event> {
    let mut payload: Payload = serde_json::from_str(text)?;
    let kind = match payload.name()?.as_str() {
        "PreToolUse" => Kind::BeforeTool(payload.call(action)?),
        "PostToolUse" => Kind::AfterTool { call: payload.call(action)?, failed: false },
        "UserPromptSubmit" => payload.prompt(),
        "SessionStart" => payload.session_start(),
        "PreCompact" | "PostCompact" => Kind::Forgot,
        _ => Kind::Other,
    };
    Ok(payload.into_event(Host::Codex, kind))
}

fn action(tool: &str, input: &str) -> Result<Action> {
    match tool {
        "Bash" => Arguments::read(input)?.shell(),
        "apply_patch" => Arguments::read(input)?.patch(),
        "spawn_agent" | "collaborationspawn_agent" => Arguments::read(input)?.spawn(),
        _ => Ok(Action::mcp_or_other(tool)),
    }
}

/// Codex drops a reply that has any key which it does not know, and then runs the call.
pub fn encode(event: &Event, reply: &Reply) -> Value {
    match reply {
        Reply::Silent => json!({}),
        Reply::Ask(reason) | Reply::Deny(reason) => {
            let mut body = wire::permission("deny", reason);
            // There a refusal is an exception, which the model's script may swallow or cut.
            if in_code_mode(event) {
                body["hookSpecificOutput"]["additionalContext"] = reason.as_str().into();
            }
            body
        }
        Reply::Context(text) => wire::context("UserPromptSubmit", text),
    }
}

fn in_code_mode(event: &Event) -> bool {
    let Kind::BeforeTool(call) = &event.kind else { return false };
    call.parent_id.as_ref().or(call.id.as_ref()).is_some_and(|id| id.starts_with("exec-"))
}

/// A line of the transcript.
#[derive(Deserialize)]
struct Line {
    payload: Item,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    r#type: String,
    cwd: Option<PathBuf>,
}

/// The first line describes the session.
pub fn started_in(transcript: &Path) -> Option<PathBuf> {
    serde_json::from_str::<Line>(&lines_since(transcript, 0)?.next()?).ok()?.payload.cwd
}

/// A turn has ended once a call's output is followed by a token count or by a new call.
pub fn turn_ended_since(transcript: &Path, from: u64) -> Option<bool> {
    let mut answered = false;
    for line in lines_since(transcript, from)? {
        let Ok(Line { payload }) = serde_json::from_str(&line) else { continue };
        if answered && (payload.r#type == "token_count" || payload.r#type.ends_with("_call")) {
            return Some(true);
        }
        answered |= payload.r#type.ends_with("_call_output");
    }
    Some(false)
}
