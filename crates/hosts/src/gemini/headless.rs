//! `gemini -o stream-json`: its flags, its settings for one launch, and its events.
//!
//! It has no flag for settings, and ignores a system file that root does not own. So a launch gets
//! a home of its own, which links to all that the user's holds but for the settings.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::Path;

use hayward_store::{AtPath, Error, Result, action, files};
use serde_json::{Value, json};

use super::wiring::user_folder;
use crate::Host;
use crate::headless::settings::{append, slot};
use crate::headless::{Invocation, Launch, Seen, Usage, call_summary, text, utf8};
use crate::wiring::{self, hook_file};

/// `--approval-mode plan` is not read-only: the model can leave it by a tool call.
const READ_ONLY_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
"#;

pub(crate) fn prepare(launch: &Launch, gemini: &mut Invocation) -> Result<()> {
    let home = launch.settings_folder()?;
    let users = user_folder(launch.env)?;
    link_users_files(&users, &home)?;
    let settings = settings(launch, &users.join("settings.json"))?;
    files::write_atomically(&home.join(".gemini/settings.json"), settings.to_string())?;
    gemini.set("GEMINI_CLI_HOME", &home);

    gemini.flags("--output-format stream-json");
    if launch.read_only {
        // Untrusted while it reads settings, it leaves out the branch's hooks and servers.
        gemini.flags("--approval-mode default --extensions none --skip-trust");
        gemini.set("GEMINI_CLI_TRUST_WORKSPACE", "");
        gemini.set("GEMINI_CLI_TRUSTED_FOLDERS_PATH", home.join("no-trusted-folders.json"));
    } else {
        gemini.flags("--approval-mode yolo");
        gemini.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    }
    gemini.options([("model", launch.model), ("resume", launch.resume)]);
    Ok(())
}

fn link_users_files(users: &Path, home: &Path) -> Result<()> {
    let own = home.join(".gemini");
    // Sessions are kept in `tmp`, and a later launch has to find them.
    for folder in [&users.join("tmp"), &own] {
        fs::create_dir_all(folder).at(folder)?;
    }
    let mut links = Vec::new();
    for entry in fs::read_dir(users).at(users)? {
        let name = entry.at(users)?.file_name();
        if name != "settings.json" {
            links.push((users.join(&name), own.join(name)));
        }
    }
    links.extend([".agents", ".env"].map(|name| (users.with_file_name(name), home.join(name))));
    for (target, link) in links.into_iter().filter(|(target, _)| target.exists()) {
        match symlink(target, &link) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            made => made.at(link)?,
        }
    }
    Ok(())
}

fn settings(launch: &Launch, users: &Path) -> Result<Value> {
    let users_text = files::read_text_if_present(users)?.unwrap_or_default();
    let mut settings =
        hook_file::parse(users, &hook_file::without(Host::Gemini, users, &users_text)?)?;
    // It may strip the hook's environment, as it always does on GitHub Actions.
    let mut passed = json!({action::VARIABLE: utf8(launch.action)?});
    for name in ["HAYWARD_HOME", "XDG_DATA_HOME"] {
        launch.env.get(name).into_iter().for_each(|value| passed[name] = value.into());
    }
    for (event, mut groups) in wiring::hooks(Host::Gemini, &launch.hook_command(Host::Gemini)?) {
        groups[0]["hooks"][0]["env"] = passed.clone();
        append(slot(&mut settings, &["hooks", &event]), groups[0].take());
    }
    *slot(&mut settings, &["hooksConfig", "enabled"]) = true.into();
    // Its own ten tries take three minutes.
    *slot(&mut settings, &["general", "maxAttempts"]) = 2.into();
    if let Some(effort) = launch.effort {
        for entry in thinking(effort)? {
            append(slot(&mut settings, &["modelConfigs", "customOverrides"]), entry);
        }
    }
    // These paths go here, since its flags split a path at each comma.
    for folder in [launch.action, launch.tmp] {
        append(slot(&mut settings, &["context", "includeDirectories"]), utf8(folder)?.into());
    }
    if launch.read_only {
        let policy = launch.settings_folder()?.join("read-only.toml");
        files::write_atomically(&policy, READ_ONLY_POLICY)?;
        settings["policyPaths"] = json!([utf8(&policy)?]);
        *slot(&mut settings, &["security", "folderTrust", "enabled"]) = true.into();
        settings["mcpServers"] = json!({});
    }
    Ok(settings)
}

/// Each family of models takes its effort in a different form, and refuses the other's.
fn thinking(effort: &str) -> Result<[Value; 2]> {
    let (budget, level) = match effort.to_lowercase().as_str() {
        "minimal" | "low" => (1024, "LOW"),
        "medium" => (8192, "HIGH"),
        "high" | "xhigh" | "max" => (24576, "HIGH"),
        _ => {
            return Err(Error::new("BAD_EFFORT", format!("Gemini CLI has no effort `{effort}`"))
                .hint("use low, medium or high in the tier table"));
        }
    };
    let entry = |family: &str, config: Value| {
        let model_config = json!({"generateContentConfig": {"thinkingConfig": config}});
        json!({"match": {"model": family}, "modelConfig": model_config})
    };
    Ok([
        entry("chat-base-2.5", json!({"thinkingBudget": budget})),
        entry("chat-base-3", json!({"thinkingLevel": level})),
    ])
}

/// It exits with the HTTP status of an API error, modulo 256, but only logs a 404.
pub(crate) fn status(exit: Option<i32>, stderr: &str) -> Option<u64> {
    let by_exit = (400..512).find(|status| exit == Some(*status as i32 % 256));
    by_exit.or(stderr.contains("code: 404").then_some(404))
}

pub(crate) fn read(event: &Value) -> Vec<Seen> {
    let seen = match event["type"].as_str().unwrap_or_default() {
        "init" => Seen::Session(text(&event["session_id"])),
        "message" if event["role"] == "assistant" => Seen::Piece(text(&event["content"])),
        "tool_use" => call_summary(&event["tool_name"], &event["parameters"]),
        "tool_result" if event["status"] == "success" => Seen::Ran,
        "result" => {
            let total = Usage {
                input_tokens: event["stats"]["input_tokens"].as_u64(),
                output_tokens: event["stats"]["output_tokens"].as_u64(),
                cost_usd: None,
            };
            let end = match event["status"].as_str() {
                Some("success") => Seen::Completed,
                _ => Seen::Failed { status: None, message: text(&event["error"]["message"]) },
            };
            return vec![Seen::Total(total), end];
        }
        _ => return Vec::new(),
    };
    vec![seen]
}
