//! Plays a host: sends its events to the hook and reads the replies.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use hayward_testkit::{Output, Sandbox, sandbox};
use serde_json::{Value, json};

pub const REQUIRED: &str = "HAYWARD_SKILL_REQUIRED";
pub const CONFIG_ERROR: &str = "HAYWARD_SKILL_GATE_CONFIG_ERROR";

/// A repository with the skills `a`, `b` and `c`, and these `skill-gates set` commands done.
pub fn project(rules: &[&str]) -> Sandbox {
    let sandbox = sandbox!();
    for name in ["a", "b", "c"] {
        write_skill(&sandbox, name, "");
    }
    sandbox.commit();
    rules.iter().for_each(|rule| gates(&sandbox, &format!("set {rule}")));
    sandbox
}

#[track_caller]
pub fn gates(sandbox: &Sandbox, arguments: &str) {
    sandbox.sh(&format!("hayward skill-gates {arguments}"));
}

/// Returns the whole text, which ends with `TEXT-OF-name`.
pub fn write_skill(sandbox: &Sandbox, name: &str, body: &str) -> String {
    let text = format!("---\nname: {name}\ndescription: For tests.\n---\n{body}TEXT-OF-{name}\n");
    sandbox.write(format!(".agents/skills/{name}/SKILL.md"), &text);
    text
}

/// The names of the skills whose ends a refusal holds, joined by spaces.
pub fn skills_in(refusal: Option<String>) -> String {
    let refusal = refusal.unwrap_or_default();
    let ends = refusal.lines().filter_map(|line| line.strip_prefix("=== End of the skill "));
    ends.map(|rest| rest.trim_end_matches(" ===")).collect::<Vec<_>>().join(" ")
}

/// The skills that a fresh session is sent for a line.
pub fn needed(sandbox: &Sandbox, line: &str) -> String {
    skills_in(Agent::new(sandbox, "claude").shell(line))
}

pub fn logged(sandbox: &Sandbox, kind: &str) -> Vec<Value> {
    sandbox.json(&["log", "--kind", kind], 0)["items"].as_array().unwrap().clone()
}

pub fn refusal(output: &Output) -> Option<String> {
    assert_eq!(output.exit, 0, "{output:?}");
    let reply = (!output.stdout.is_empty()).then(|| output.json())?;
    let specific = &reply["hookSpecificOutput"];
    let decision = specific["permissionDecision"].as_str().or(reply["decision"].as_str())?;
    assert_ne!(decision, "allow");
    specific["permissionDecisionReason"].as_str().or(reply["reason"].as_str()).map(Into::into)
}

fn number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[derive(Clone)]
pub struct Agent<'a> {
    sandbox: &'a Sandbox,
    host: &'a str,
    session: String,
    subagent: Option<&'a str>,
    pub transcript: PathBuf,
    pub cwd: PathBuf,
}

impl<'a> Agent<'a> {
    pub fn new(sandbox: &'a Sandbox, host: &'a str) -> Self {
        let session = format!("session-{}", number());
        let transcript = sandbox.write(sandbox.root.join(format!("{session}.jsonl")), "");
        Self { sandbox, host, session, subagent: None, transcript, cwd: sandbox.project.clone() }
    }

    /// Starts a subagent in the way of the host.
    pub fn spawn(&self, kind: &'a str) -> Self {
        let mut child = self.clone();
        match self.host {
            "gemini" => assert_eq!(self.tool("invoke_agent", json!({"agent_name": kind})), None),
            "opencode" => {
                child.session += kind;
                let info = json!({"parentID": self.session, "agent": kind});
                let input = json!({"properties": {"sessionID": child.session, "info": info}});
                child.send(&child.event("session.created", json!({"input": input})));
            }
            _ => child.subagent = Some(kind),
        }
        child
    }

    pub fn event(&self, name: &str, fields: Value) -> Value {
        let mut event = match self.host {
            "opencode" => {
                json!({"hook": name, "directory": self.cwd, "input": {"sessionID": self.session}})
            }
            _ => json!({
                "hook_event_name": name, "session_id": self.session, "cwd": self.cwd,
                "transcript_path": self.transcript,
                "agent_id": self.subagent, "agent_type": self.subagent,
            }),
        };
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    pub fn send(&self, event: &Value) -> Output {
        self.sandbox.hayward_with_stdin(&["hook", self.host], event.to_string()).expect_exit(0)
    }

    pub fn tool_event(&self, tool: &str, input: Value) -> Value {
        let id = format!("call-{}", number());
        match self.host {
            "opencode" => self.event(
                "tool.execute.before",
                json!({
                    "input": {"sessionID": self.session, "tool": tool, "callID": id},
                    "output": {"args": input},
                }),
            ),
            "gemini" => self.event(
                "BeforeTool",
                json!({"tool_name": tool, "tool_input": input, "timestamp": id}),
            ),
            _ => self.event(
                "PreToolUse",
                json!({"tool_name": tool, "tool_input": input, "tool_use_id": id}),
            ),
        }
    }

    pub fn shell_event(&self, line: &str) -> Value {
        let tool = self.pick(["Bash", "Bash", "run_shell_command", "bash"]);
        self.tool_event(tool, json!({"command": line}))
    }

    pub fn tool(&self, tool: &str, input: Value) -> Option<String> {
        refusal(&self.send(&self.tool_event(tool, input)))
    }

    pub fn shell(&self, line: &str) -> Option<String> {
        refusal(&self.send(&self.shell_event(line)))
    }

    pub fn edit(&self, path: &str) -> Option<String> {
        let patch = format!("*** Begin Patch\n*** Update File: {path}\n*** End Patch");
        let key = self.pick(["file_path", "command", "file_path", "filePath"]);
        let value = self.pick([path, &patch, path, path]);
        self.tool(self.pick(["Edit", "apply_patch", "replace", "edit"]), json!({key: value}))
    }

    pub fn end_turn(&self) {
        if self.host == "codex" {
            return self.transcribe(&["function_call_output", "token_count"]);
        }
        let name = self.pick(["PostToolBatch", "", "PreCompress", "chat.params"]);
        self.send(&self.event(name, json!({"trigger": "auto"})));
    }

    /// Appends items of these types to Codex's transcript.
    pub fn transcribe(&self, types: &[&str]) {
        let mut file = File::options().append(true).open(&self.transcript).unwrap();
        for kind in types {
            writeln!(file, "{}", json!({"type": "response_item", "payload": {"type": kind}}))
                .unwrap();
        }
    }

    pub fn prompt(&self, text: &str) {
        let name =
            self.pick(["UserPromptSubmit", "UserPromptSubmit", "BeforeAgent", "chat.message"]);
        self.send(
            &self.event(name, json!({"prompt": text, "output": {"parts": [{"text": text}]}})),
        );
    }

    pub fn compact(&self) {
        let name = self.pick(["SessionStart", "PostCompact", "PreCompress", "session.compacted"]);
        self.send(&self.event(name, json!({"source": "compact", "trigger": "manual"})));
    }

    /// The value for this host, of those for Claude Code, Codex, Gemini CLI and OpenCode.
    pub fn pick<T: Copy>(&self, values: [T; 4]) -> T {
        values[hayward_testkit::rig::HOSTS.iter().position(|host| *host == self.host).unwrap()]
    }
}
