//! `codex exec`: its flags, and its JSON events.
//!
//! The report is the final message. `--output-schema` would be sent in strict mode, which allows
//! no optional key and holds every message of the turn to the schema.

use std::fs;
use std::path::{Path, PathBuf};

use hayward_store::{Project, Result};
use serde_json::{Map, Value, json};

use super::wiring::{self as settings, trust_key, trusted_hash};
use crate::headless::{Invocation, Launch, Seen, Usage, call_summary, text, utf8};
use crate::{Host, wiring};

/// The name under which Codex files hooks that are given on its command line.
const FLAGS_SOURCE: &str = "/<session-flags>/config.toml";

pub(crate) fn prepare(launch: &Launch, codex: &mut Invocation) -> Result<()> {
    let project = Project::discover(launch.worktree);
    let mut config = vec![
        ("approval_policy", json!("never")),
        ("features.hooks", json!(true)),
        ("hooks", hooks(launch, &project)?),
    ];
    config.extend(launch.effort.map(|effort| ("model_reasoning_effort", json!(effort))));
    codex.flags("exec --json --skip-git-repo-check");
    if launch.read_only {
        // Commands that a rule allows, MCP servers and the branch's hooks run outside the sandbox.
        codex.flags("--sandbox read-only --ignore-rules");
        let untrusted = json!({"trust_level": "untrusted"});
        let folders = json!({utf8(&project.root)?: untrusted, utf8(&project.main)?: untrusted});
        let servers = settings::mcp_servers(launch.env)?.into_iter();
        config.extend([
            ("projects", folders),
            ("mcp_servers", servers.map(|name| (name, json!({"enabled": false}))).collect()),
            ("features.apps", json!(false)),
            ("features.plugins", json!(false)),
        ]);
    } else {
        codex.flags("--sandbox workspace-write");
        codex.option("add-dir", launch.tmp);
        git_folders(&project).into_iter().for_each(|folder| codex.option("add-dir", folder));
    }
    for (key, value) in config {
        codex.option("config", format!("{key}={}", inline_toml(&value)));
    }
    codex.options([("model", launch.model)]);
    if let Some(session) = launch.resume {
        codex.args.extend(["resume".into(), session.into()]);
    }
    codex.flags("-");
    Ok(())
}

/// The hook, trusted by its hash: the flag that skips trust would run every unreviewed hook too.
fn hooks(launch: &Launch, project: &Project) -> Result<Value> {
    let mut hooks = wiring::hooks(Host::Codex, &launch.hook_command(Host::Codex)?);
    let mut state = Map::new();
    for (event, groups) in &hooks {
        let hash = trusted_hash(event, &groups[0]["hooks"][0]);
        state
            .insert(trust_key(Path::new(FLAGS_SOURCE), event, 0, 0), json!({"trusted_hash": hash}));
    }
    // Codex would otherwise run the copy that `init` wired as well.
    for key in settings::wired_keys(launch.env, project) {
        state.insert(key, json!({"enabled": false}));
    }
    hooks.insert("state".to_owned(), state.into());
    Ok(hooks.into())
}

/// What git writes to stage and commit in a linked worktree. The repository's config and hooks
/// stay out of reach, since they would run code outside the sandbox.
fn git_folders(project: &Project) -> Vec<PathBuf> {
    let pointer = fs::read_to_string(project.root.join(".git")).unwrap_or_default();
    let (Some(own), Some(common)) = (pointer.strip_prefix("gitdir:"), &project.git_common_dir)
    else {
        return Vec::new();
    };
    let own = project.root.join(own.trim());
    let mut folders = vec![common.join("objects")];
    if fs::read_to_string(own.join("HEAD")).is_ok_and(|head| head.starts_with("ref:")) {
        folders.extend(["refs", "logs", "reftable"].map(|name| common.join(name)));
    }
    folders.push(own);
    folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect()
}

/// Strings, numbers and booleans are written alike in JSON and TOML.
fn inline_toml(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(",");
    match value {
        Value::Array(items) => format!("[{}]", list(items.iter().map(inline_toml).collect())),
        Value::Object(fields) => {
            let pair = |(key, value)| format!("{}={}", json!(key), inline_toml(value));
            format!("{{{}}}", list(fields.iter().map(pair).collect()))
        }
        scalar => scalar.to_string(),
    }
}

pub(crate) fn read(event: &Value) -> Vec<Seen> {
    let item = &event["item"];
    let seen = match (event["type"].as_str().unwrap_or_default(), item["type"].as_str()) {
        ("thread.started", _) => Seen::Session(text(&event["thread_id"])),
        ("item.completed", Some("agent_message")) => Seen::Message(text(&item["text"])),
        ("item.started", Some("command_execution")) => call_summary(&json!("shell"), item),
        ("item.started", Some("file_change")) => call_summary(&json!("edit"), &item["changes"][0]),
        ("item.started", Some("mcp_tool_call")) => call_summary(&item["tool"], &item["arguments"]),
        ("item.completed", Some("command_execution" | "file_change" | "mcp_tool_call"))
            if item["status"] == "completed" || item["exit_code"].is_number() =>
        {
            Seen::Ran
        }
        // Events and items of type `error` are only retries and warnings.
        ("turn.failed", _) => {
            Seen::Failed { status: None, message: text(&event["error"]["message"]) }
        }
        ("turn.completed", _) => {
            let total = Usage {
                input_tokens: event["usage"]["input_tokens"].as_u64(),
                output_tokens: event["usage"]["output_tokens"].as_u64(),
                cost_usd: None,
            };
            return vec![Seen::Total(total), Seen::Completed];
        }
        _ => return Vec::new(),
    };
    vec![seen]
}
