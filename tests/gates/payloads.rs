//! Events captured from the real hosts, and those of the hosts that borrow Claude Code's hooks.

use std::fs;
use std::path::Path;

use hayward_hosts::Host;
use hayward_hosts::hook::{Action, Event, Kind};
use serde_json::json;

use crate::agent::*;

/// Whether an event is what its file's name says.
fn fits(host: Host, name: &str, kind: &Kind) -> bool {
    let is = |part| name.contains(part);
    match kind {
        Kind::BeforeTool(call) | Kind::AfterTool { call, .. } => {
            let is_before = matches!(kind, Kind::BeforeTool(_));
            is(if is_before { "pre_tool" } else { "post_tool" })
                && match &call.action {
                    Action::Shell { .. } => {
                        is("shell") || is("failure") || is("read") && host == Host::Codex
                    }
                    Action::Edit(changes) => {
                        changes.len() == 1 && (is("edit") || is("write") || is("inner"))
                    }
                    Action::Read { lines, .. } => is("read") && lines.is_none(),
                    Action::Skill(skill) => is("skill") && skill.starts_with("sk-proj"),
                    Action::Spawn(_) => is("spawn"),
                    Action::Mcp { name } => is("mcp") && name == "demo_echo",
                    Action::Other => false,
                }
        }
        Kind::Prompt(text) => is("prompt") && !text.is_empty(),
        Kind::Started => is("startup") || is("resume"),
        Kind::Forgot => is("compact") && host != Host::Gemini,
        Kind::TurnEnded { .. } => is("batch") || is("compact") && host == Host::Gemini,
        Kind::SubagentSession(subagent) => subagent.kind.as_deref() == Some("general"),
        Kind::Other => {
            ["stop", "_end", "subagent_start", "permission", "notification"].into_iter().any(is)
        }
    }
}

#[test]
fn every_captured_payload_is_understood_and_lets_the_host_go_on() {
    let sandbox = project(&[]);
    let mut seen = 0;
    for host in Host::ALL {
        let folder =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/hook-events").join(host.name());
        for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let payload = fs::read_to_string(&file).unwrap();
            let payload = payload.replace("/home/dev/project", sandbox.project.to_str().unwrap());
            let event = Event::decode(host, &payload).unwrap();
            let name = file.file_name().unwrap().to_str().unwrap();
            assert!(fits(host, name, &event.kind), "{name}: {event:?}");
            assert!(!event.session.is_empty() && !event.guest, "{name}: {event:?}");
            if event.names_subagents() && name.contains("in_subagent") {
                assert!(event.subagent.is_some(), "{name}: {event:?}");
            }
            let output = sandbox.hayward_with_stdin(&["hook", host.name()], payload).expect_exit(0);
            assert_eq!(output.stdout + &output.stderr, "", "{}", file.display());
            seen += 1;
        }
    }
    assert!(seen > 80);
}

#[test]
fn cursor_and_copilot_are_never_held_by_a_gate() {
    let sandbox = project(&["one a --command one"]);
    let (cwd, input) = (&sandbox.project, json!({"command": "one"}));
    for event in [
        json!({"hook_event_name": "preToolUse", "conversation_id": "c", "generation_id": "g", "cwd": cwd,
            "tool_name": "Shell", "tool_input": input, "tool_use_id": "t"}),
        json!({"hook_event_name": "beforeSubmitPrompt", "conversation_id": "c", "prompt": "one"}),
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2027-01-01T00:00:00Z",
            "cwd": cwd, "tool_name": "Bash", "tool_input": input}),
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": 1, "cwd": cwd,
            "tool_name": "Write", "tool_input": {"path": "a", "file_text": "b"}}),
        json!({"sessionId": "s", "timestamp": 1, "cwd": cwd, "toolName": "bash", "toolArgs": input.to_string()}),
    ] {
        let output =
            sandbox.hayward_with_stdin(&["hook", "claude"], event.to_string()).expect_exit(0);
        assert_eq!(output.stdout + &output.stderr, "", "{event}");
    }
    assert!(!sandbox.home.join("fired").exists(), "`doctor` would credit Claude Code");
}
