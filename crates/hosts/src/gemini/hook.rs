//! Gemini CLI's hook events and replies.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Result, Value, json};

use crate::Host;
use crate::hook::wire::{self, Arguments, Payload};
use crate::hook::{Action, Event, Kind, Reply};

pub const TOOLS: &str =
    "run_shell_command write_file replace read_file activate_skill invoke_agent";

pub const EVENTS: &[&str] =
    &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "PreCompress"];

#[derive(Deserialize)]
struct Response {
    error: Option<IgnoredAny>,
}

pub fn decode(text: &str) -> Result<Event> {
    let mut payload: Payload = serde_json::from_str(text)?;
    let kind = match payload.name()?.as_str() {
        "BeforeTool" => Kind::BeforeTool(payload.call(action)?),
        "AfterTool" => {
            let response = serde_json::from_str::<Response>(payload.response());
            let failed = response.is_ok_and(|response| response.error.is_some());
            Kind::AfterTool { call: payload.call(action)?, failed }
        }
        "BeforeAgent" => payload.prompt(),
        "SessionStart" => payload.session_start(),
        "PreCompress" if payload.trigger.as_deref() == Some("manual") => Kind::Forgot,
        // The automatic one comes before every model request, whether it compresses or not.
        "PreCompress" | "BeforeModel" => Kind::TurnEnded { refused: Vec::new() },
        _ => Kind::Other,
    };
    Ok(payload.into_event(Host::Gemini, kind))
}

fn action(tool: &str, input: &str) -> Result<Action> {
    let arguments = || Arguments::read(input);
    match tool {
        "run_shell_command" => arguments()?.shell(),
        "write_file" | "replace" => arguments()?.edit(),
        "read_file" => arguments()?.read_file(),
        "activate_skill" => arguments()?.skill(),
        "invoke_agent" => arguments()?.spawn(),
        _ => Ok(Action::mcp_or_other(tool)),
    }
}

pub fn encode(reply: &Reply) -> Value {
    match reply {
        Reply::Silent => json!({}),
        Reply::Ask(reason) | Reply::Deny(reason) => json!({"decision": "deny", "reason": reason}),
        Reply::Context(text) => wire::context("BeforeAgent", text),
    }
}
