//! A scratch project, and an agent in it that sends the hook what a host would.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use hayward_testkit::{Output, Sandbox, sandbox};
use serde_json::{Value, json};

pub const HOSTS_THAT_CANNOT_ASK: [&str; 3] = ["codex", "gemini", "opencode"];

/// A repository with uncommitted edits, untracked and ignored files, a stash and a branch.
pub fn project() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.sh(include_str!("../data/guard/fixture.sh"));
    sandbox
}

/// Every path's mode and content, but for `.git` and build output, and then all that git knows.
pub fn state(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    let matters = |entry: &walkdir::DirEntry| {
        ![".git", "target", "node_modules", "dist"].iter().any(|name| entry.file_name() == *name)
    };
    let mut state = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&sandbox.project).into_iter().filter_entry(matters) {
        let (entry, root) = (entry.unwrap(), &sandbox.project);
        let content = match entry.file_type() {
            kind if kind.is_symlink() => format!("{:?}", entry.path().read_link().unwrap()),
            kind if kind.is_file() => {
                blake3::hash(&std::fs::read(entry.path()).unwrap()).to_string()
            }
            _ => String::new(),
        };
        let mode = entry.metadata().unwrap().mode();
        state
            .insert(entry.path().strip_prefix(root).unwrap().into(), format!("{mode:o} {content}"));
    }
    if sandbox.project.join(".git").exists() {
        let git = "git for-each-ref; git stash list; git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -st; \
            git fsck --connectivity-only --no-dangling 2>&1";
        state.insert(".git".into(), sandbox.sh(git));
    }
    state
}

#[derive(Debug, PartialEq)]
pub enum Said {
    Nothing,
    Ask(String),
    Deny(String),
}

impl Said {
    #[track_caller]
    pub fn reason(&self) -> &str {
        match self {
            Said::Nothing => panic!("the call was let through"),
            Said::Ask(reason) | Said::Deny(reason) => reason,
        }
    }

    /// The id that follows these words in the reason.
    #[track_caller]
    pub fn id_after(&self, words: &str) -> &str {
        let (_, rest) = self.reason().split_once(words).unwrap_or_else(|| panic!("{self:?}"));
        rest.split('`').next().unwrap().trim()
    }

    pub fn of(output: &Output) -> Self {
        assert_eq!(output.exit, 0, "{output:?}");
        let reply = if output.stdout.is_empty() { Value::Null } else { output.json() };
        let specific = &reply["hookSpecificOutput"];
        let reason = specific["permissionDecisionReason"].as_str().or(reply["reason"].as_str());
        match specific["permissionDecision"].as_str().or(reply["decision"].as_str()) {
            None => Said::Nothing,
            Some("ask") => Said::Ask(reason.unwrap().into()),
            Some(_) => Said::Deny(reason.unwrap().into()),
        }
    }
}

pub struct Agent<'a> {
    sandbox: &'a Sandbox,
    host: &'a str,
    pub session: &'a str,
    /// The number of the call in hand.
    pub call: Cell<u32>,
}

impl<'a> Agent<'a> {
    pub fn new(sandbox: &'a Sandbox, host: &'a str) -> Self {
        Self { sandbox, host, session: "session-1", call: Cell::new(0) }
    }

    /// The event as the host would write it.
    pub fn payload(&self, mut event: Value) -> String {
        let folder = if self.host == "opencode" { "directory" } else { "cwd" };
        event[folder] = json!(self.sandbox.project);
        event["session_id"] = self.session.into();
        event.to_string()
    }

    pub fn send(&self, event: Value) -> Output {
        let mut hook = self.sandbox.command("hayward");
        if !self.sandbox.project.exists() {
            hook.current_dir(&self.sandbox.root);
        }
        Output::of(hook.args(["hook", self.host]), self.payload(event).as_bytes())
    }

    pub fn prompt_event(&self, text: &str) -> Value {
        match self.host {
            "opencode" => json!({"hook": "chat.message", "input": {"sessionID": self.session},
                "output": {"parts": [{"type": "text", "text": text}]}}),
            "gemini" => json!({"hook_event_name": "BeforeAgent", "prompt": text}),
            _ => json!({"hook_event_name": "UserPromptSubmit", "prompt": text}),
        }
    }

    pub fn prompt(&self, text: &str) -> String {
        self.send(self.prompt_event(text)).expect_exit(0).stdout
    }

    pub fn tool_event(&self, tool: &str, input: Value, before: bool) -> Value {
        self.call.set(self.call.get() + u32::from(before));
        let id = format!("call-{}", self.call.get());
        let pick = |first, second| if before { first } else { second };
        match self.host {
            "opencode" => json!({"hook": pick("tool.execute.before", "tool.execute.after"),
                "input": {"tool": tool, "sessionID": self.session, "callID": id, "args": input},
                "output": {"args": input}}),
            "gemini" => json!({"hook_event_name": pick("BeforeTool", "AfterTool"),
                "timestamp": id, "tool_name": tool, "tool_input": input}),
            _ => json!({"hook_event_name": pick("PreToolUse", "PostToolUse"),
                "tool_use_id": id, "tool_name": tool, "tool_input": input}),
        }
    }

    pub fn shell_event(&self, line: &str, before: bool) -> Value {
        let tool = match self.host {
            "gemini" => "run_shell_command",
            "opencode" => "bash",
            _ => "Bash",
        };
        self.tool_event(tool, json!({"command": line}), before)
    }

    /// Shows the hook a line, which is not run.
    pub fn proposes(&self, line: &str) -> Said {
        Said::of(&self.send(self.shell_event(line, true)))
    }

    pub fn proposes_tool(&self, tool: &str, input: Value) -> Said {
        Said::of(&self.send(self.tool_event(tool, input, true)))
    }

    /// Runs a line between its two events, as if the user had said yes to any question.
    pub fn runs(&self, line: &str) -> Said {
        let said = self.proposes(line);
        Output::of(self.sandbox.command("bash").args(["-c", line]), b"");
        self.send(self.shell_event(line, false));
        pause();
        said
    }

    /// Uses Claude Code's write tool.
    pub fn writes(&self, path: &str, content: &str) -> Said {
        let input = json!({"file_path": self.sandbox.project.join(path), "content": content});
        let said = self.proposes_tool("Write", input.clone());
        self.sandbox.write(path, content);
        self.send(self.tool_event("Write", input, false));
        pause();
        said
    }
}

/// File times come from a coarse clock, and nobody acts within one tick of it.
pub fn pause() {
    std::thread::sleep(std::time::Duration::from_millis(25));
}

pub fn snapshots(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["snapshots", "list"], 0)["items"].as_array().unwrap().clone()
}

pub fn stored_bytes(sandbox: &Sandbox) -> u64 {
    let files = walkdir::WalkDir::new(sandbox.home.join("snapshots")).into_iter().flatten();
    files.filter(|file| file.file_type().is_file()).map(|file| file.metadata().unwrap().len()).sum()
}

pub fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(seed).fill(&mut noise);
    noise
}
