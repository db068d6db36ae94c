//! What Hayward's OpenCode plugin sends, and the replies that it acts on.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Result, Value, json};

use crate::Host;
use crate::hook::wire::{Arguments, need};
use crate::hook::{Action, Call, Event, Kind, Reply, Subagent};

pub const TOOLS: &str = "bash write edit apply_patch read skill task";

pub const EVENTS: &[&str] = &[
    "session.created",
    "chat.message",
    "chat.params",
    "tool.execute.before",
    "tool.execute.after",
    "session.compacted",
];

#[derive(Deserialize)]
struct Payload<'a> {
    hook: String,
    #[serde(borrow)]
    input: Input<'a>,
    #[serde(borrow)]
    output: Option<Output<'a>>,
    #[serde(alias = "cwd")]
    directory: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Input<'a> {
    #[serde(rename = "sessionID")]
    session: Option<String>,
    #[serde(rename = "callID")]
    call: Option<String>,
    tool: Option<String>,
    agent: Option<String>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(default)]
    properties: Properties,
}

#[derive(Default, Deserialize)]
struct Properties {
    #[serde(rename = "sessionID")]
    session: Option<String>,
    #[serde(default)]
    info: Info,
}

#[derive(Default, Deserialize)]
struct Info {
    #[serde(rename = "parentID")]
    parent: Option<String>,
    agent: Option<String>,
}

#[derive(Default, Deserialize)]
struct Output<'a> {
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    /// Set on text that OpenCode adds, such as the content of a mentioned file.
    #[serde(default)]
    synthetic: bool,
}

pub fn decode(text: &str) -> Result<Event> {
    let Payload { hook, input, output, directory } = serde_json::from_str(text)?;
    let output = output.unwrap_or_default();
    let call = || {
        let tool = need(input.tool.clone(), "tool")?;
        let arguments = output.args.or(input.args).map_or("{}", RawValue::get);
        let (id, action) = (input.call.clone(), action(&tool, arguments)?);
        Result::Ok(Call { id, parent_id: None, tool, input: arguments.to_owned(), action })
    };
    let session = input.session.or(input.properties.session).unwrap_or_default();
    let info = input.properties.info;
    let kind = match hook.as_str() {
        "tool.execute.before" => Kind::BeforeTool(call()?),
        "tool.execute.after" => Kind::AfterTool { call: call()?, failed: false },
        "tool.failed" => Kind::AfterTool { call: call()?, failed: true },
        // The request for a title runs beside the session's own.
        "chat.params" if input.agent.as_deref() != Some("title") => {
            Kind::TurnEnded { refused: Vec::new() }
        }
        "chat.message" => {
            let typed = output.parts.iter().filter(|part| !part.synthetic);
            let typed: Vec<_> = typed.filter_map(|part| part.text.as_deref()).collect();
            Kind::Prompt(typed.join("\n"))
        }
        "session.created" if info.parent.is_some() => {
            Kind::SubagentSession(Subagent { id: session.clone(), kind: info.agent })
        }
        "session.created" => Kind::Started,
        "experimental.session.compacting" | "session.compacted" => Kind::Forgot,
        _ => Kind::Other,
    };
    Ok(Event { session, cwd: directory, kind, ..Event::unreadable(Host::OpenCode) })
}

fn action(tool: &str, input: &str) -> Result<Action> {
    let arguments = || Arguments::read(input);
    match tool {
        "bash" => arguments()?.shell(),
        "write" | "edit" | "multiedit" => arguments()?.edit(),
        "apply_patch" | "patch" => arguments()?.patch(),
        "read" => arguments()?.read_file(),
        "skill" => arguments()?.skill(),
        "task" => arguments()?.spawn(),
        "plan_enter" | "plan_exit" => Ok(Action::Other),
        _ if tool.contains('_') => Ok(Action::Mcp { name: tool.to_lowercase() }),
        _ => Ok(Action::Other),
    }
}

pub fn encode(reply: &Reply) -> Value {
    match reply {
        Reply::Silent => json!({}),
        Reply::Ask(reason) | Reply::Deny(reason) => json!({"decision": "deny", "reason": reason}),
        Reply::Context(text) => json!({"context": text}),
    }
}
