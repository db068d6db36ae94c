//! The JSON that the hosts have in common.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::{Error as _, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Error, Result, Value, json};

use super::{Action, Call, Event, Kind, Subagent};
use crate::Host;

/// An event from Claude Code, Codex or Gemini CLI.
#[derive(Deserialize)]
pub struct Payload<'a> {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    transcript_path: Option<String>,
    cwd: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    source: Option<String>,
    pub trigger: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_calls: Option<Vec<Payload<'a>>>,
    pub tool_use_id: Option<String>,
    parent_tool_use_id: Option<String>,
    #[serde(borrow)]
    pub timestamp: Option<&'a RawValue>,
    pub conversation_id: Option<String>,
    pub cursor_version: Option<IgnoredAny>,
}

impl Payload<'_> {
    pub fn name(&mut self) -> Result<String> {
        need(self.hook_event_name.take(), "hook_event_name")
    }

    pub fn call(&self, action: fn(&str, &str) -> Result<Action>) -> Result<Call> {
        let tool = need(self.tool_name.clone(), "tool_name")?;
        let input = self.tool_input.map_or("{}", RawValue::get);
        Ok(Call {
            id: self.tool_use_id.clone().or_else(|| Some(self.timestamp?.get().to_owned())),
            parent_id: self.parent_tool_use_id.clone(),
            action: action(&tool, input)?,
            input: input.to_owned(),
            tool,
        })
    }

    /// The tool's result, as JSON text.
    pub fn response(&self) -> &str {
        self.tool_response.map_or("null", RawValue::get)
    }

    pub fn session_start(&self) -> Kind {
        match self.source.as_deref() {
            Some("compact" | "clear") => Kind::Forgot,
            _ => Kind::Started,
        }
    }

    pub fn prompt(&mut self) -> Kind {
        Kind::Prompt(self.prompt.take().unwrap_or_default())
    }

    pub fn into_event(self, host: Host, kind: Kind) -> Event {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        Event {
            host,
            session: self.session_id.or(self.conversation_id).unwrap_or_default(),
            subagent: given(self.agent_id).map(|id| Subagent { id, kind: given(self.agent_type) }),
            cwd: given(self.cwd).map(PathBuf::from),
            transcript: given(self.transcript_path).map(PathBuf::from),
            guest: false,
            kind,
        }
    }
}

/// The arguments of the hosts' own tools, in each host's spelling.
#[derive(Deserialize)]
pub struct Arguments {
    #[serde(alias = "patchText")]
    command: Option<String>,
    #[serde(alias = "dir_path")]
    workdir: Option<PathBuf>,
    #[serde(alias = "filePath", alias = "notebook_path")]
    file_path: Option<PathBuf>,
    #[serde(alias = "start_line")]
    offset: Option<Value>,
    #[serde(alias = "end_line")]
    limit: Option<Value>,
    #[serde(alias = "name")]
    skill: Option<String>,
    #[serde(alias = "agent_name", alias = "agent_type")]
    subagent_type: Option<String>,
}

impl Arguments {
    pub fn read(input: &str) -> Result<Self> {
        serde_json::from_str(input)
    }

    pub fn shell(self) -> Result<Action> {
        Ok(Action::Shell { line: need(self.command, "command")?, workdir: self.workdir })
    }

    pub fn patch(self) -> Result<Action> {
        Ok(Action::Edit(super::patch::files(&need(self.command, "command")?)))
    }

    pub fn edit(self) -> Result<Action> {
        Ok(Action::Edit(Vec::from_iter(self.file_path)))
    }

    pub fn read_file(self) -> Result<Action> {
        let number = |value: Option<Value>| Some(value?.as_u64()? as usize);
        let from_top = number(self.offset).is_none_or(|line| line <= 1);
        let lines = if from_top { number(self.limit) } else { Some(0) };
        Ok(self.file_path.map_or(Action::Other, |path| Action::Read { path, lines }))
    }

    pub fn skill(self) -> Result<Action> {
        Ok(self.skill.map_or(Action::Other, Action::Skill))
    }

    pub fn spawn(self) -> Result<Action> {
        Ok(Action::Spawn(self.subagent_type))
    }
}

/// JavaScript writes half of a character as an escape that JSON readers refuse. It becomes U+FFFD,
/// as it does when the host runs the call.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut done) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        match unit(at) {
            _ if at < done => {}
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => {
                done = at + 12
            }
            Some(0xd800..=0xdfff) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => done = at + 2,
        }
    }
    mended
}

pub fn need<T>(value: Option<T>, field: &'static str) -> Result<T> {
    value.ok_or_else(|| Error::missing_field(field))
}

/// How Claude Code and Codex stop a call.
pub fn permission(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }})
}

pub fn context(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}
