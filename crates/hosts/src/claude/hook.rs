//! Claude Code's hook events and replies.

use serde_json::{Result, Value, json};

use crate::Host;
use crate::hook::wire::{self, Arguments, Payload};
use crate::hook::{Action, Event, Kind, Reply};

pub const TOOLS: &str = "Bash Write Edit NotebookEdit Read Skill Agent";

pub const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
];

pub fn decode(text: &str) -> Result<Event> {
    let mut payload: Payload = serde_json::from_str(text)?;
    // Cursor names itself and its conversation. Copilot CLI sends a time and no call id.
    let guest = payload.cursor_version.is_some()
        || payload.conversation_id.is_some()
        || payload.timestamp.is_some() && payload.tool_use_id.is_none();
    let name =
        payload.name().or_else(|cause| if guest { Ok(String::new()) } else { Err(cause) })?;
    let kind = match name.as_str() {
        "PreToolUse" | "preToolUse" => Kind::BeforeTool(payload.call(action)?),
        "PostToolUse" => Kind::AfterTool { call: payload.call(action)?, failed: false },
        "PostToolUseFailure" => Kind::AfterTool { call: payload.call(action)?, failed: true },
        "PostToolBatch" => {
            let calls =
                payload.tool_calls.iter().flatten().filter(|call| is_refusal(call.response()));
            Kind::TurnEnded { refused: calls.flat_map(|call| call.call(action)).collect() }
        }
        "UserPromptSubmit" => payload.prompt(),
        "SessionStart" => payload.session_start(),
        "PreCompact" | "PostCompact" => Kind::Forgot,
        _ => Kind::Other,
    };
    Ok(Event { guest, ..payload.into_event(Host::Claude, kind) })
}

/// A refusal is only a sentence in the place of the result. A skill's text has a description.
fn is_refusal(response: &str) -> bool {
    let signs = ["ermission", "approval", "rejected", "denied", "blocked", "hook error"];
    response.len() < 2_000
        && signs.iter().any(|sign| response.contains(sign))
        && !response.contains("description:")
}

fn action(tool: &str, input: &str) -> Result<Action> {
    let arguments = || Arguments::read(input);
    match tool {
        // `Shell` is Cursor's name.
        "Bash" | "Shell" => arguments()?.shell(),
        // Runs a shell line in the background, or watches something else.
        "Monitor" => Ok(arguments().and_then(Arguments::shell).unwrap_or(Action::Other)),
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => arguments()?.edit(),
        "Read" => arguments()?.read_file(),
        "Skill" => arguments()?.skill(),
        "Agent" | "Task" => arguments()?.spawn(),
        _ => Ok(Action::mcp_or_other(tool)),
    }
}

pub fn encode(event: &Event, reply: &Reply) -> Value {
    match reply {
        Reply::Silent => json!({}),
        Reply::Ask(reason) if event.can_ask() => wire::permission("ask", reason),
        Reply::Ask(reason) | Reply::Deny(reason) => wire::permission("deny", reason),
        Reply::Context(text) => wire::context("UserPromptSubmit", text),
    }
}
