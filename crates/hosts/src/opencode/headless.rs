//! `opencode run`: its flags, its configuration for one launch, and its JSON events.

use std::path::Path;

use hayward_store::{Result, files};
use serde_json::{Value, json};

use super::wiring::PLUGIN;
use crate::headless::settings::{append, slot};
use crate::headless::{Invocation, Launch, Seen, Usage, call_summary, text, utf8};
use crate::wiring::hook_file;

const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const REVIEWER: &str = "hayward-reviewer";

pub(crate) fn prepare(launch: &Launch, opencode: &mut Invocation) -> Result<()> {
    let plugin = launch.settings_folder()?.join("hayward.js");
    let program = format!("const runsWith = {};", json!(utf8(launch.hayward)?));
    files::write_atomically(&plugin, PLUGIN.replacen("const runsWith = null;", &program, 1))?;
    let mut config = hook_file::parse(Path::new(CONFIG), launch.env.get(CONFIG).unwrap_or(""))?;
    append(slot(&mut config, &["plugin"]), utf8(&plugin)?.into());

    // With a title given, it spends no request on making one.
    opencode.flags("run --format json --title Hayward");
    // Only its log says why it could not start a model.
    opencode.flags("--print-logs --log-level ERROR");
    if launch.read_only {
        // An agent's own permissions come last, so nothing that the user allows outranks them.
        let permission = json!({
            "*": "deny",
            "read": "allow",
            "grep": "allow",
            "glob": "allow",
            "list": "allow",
            "external_directory": "allow",
        });
        *slot(&mut config, &["agent", REVIEWER]) =
            json!({"mode": "primary", "permission": permission});
        opencode.option("agent", REVIEWER);
        start_outside_if_configured(launch, opencode, &mut config)?;
    } else {
        // A question about a permission would otherwise end the run, with exit 0.
        opencode.flags("--auto");
    }
    opencode.set(CONFIG, config.to_string());
    opencode.options([
        ("model", launch.model),
        ("variant", launch.effort),
        ("session", launch.resume),
    ]);
    Ok(())
}

/// No switch keeps OpenCode from importing the plugins of the folder that it starts in, not even
/// `OPENCODE_DISABLE_PROJECT_CONFIG`. So a branch that may have some is reviewed from outside.
fn start_outside_if_configured(
    launch: &Launch,
    opencode: &mut Invocation,
    config: &mut Value,
) -> Result<()> {
    let names = [".opencode", "opencode.json", "opencode.jsonc"];
    if !names.iter().any(|name| launch.worktree.join(name).exists()) {
        return Ok(());
    }
    let note = launch.settings_folder()?.join("checkout.md");
    let checkout = utf8(launch.worktree)?;
    let text = format!(
        "The project is in {checkout}, not in your working directory. \
         Give each tool an absolute path under it.\n"
    );
    files::write_atomically(&note, text)?;
    append(slot(config, &["instructions"]), utf8(&note)?.into());
    opencode.option("dir", launch.tmp);
    Ok(())
}

pub(crate) fn read(event: &Value) -> Vec<Seen> {
    let part = &event["part"];
    let mut seen = Vec::from_iter(event["sessionID"].as_str().map(|id| Seen::Session(id.into())));
    match event["type"].as_str().unwrap_or_default() {
        "text" => seen.push(Seen::Piece(text(&part["text"]))),
        "step_start" => seen.push(Seen::Message(String::new())),
        "tool_use" => {
            seen.push(call_summary(&part["tool"], &part["state"]["input"]));
            seen.extend((part["state"]["status"] == "completed").then_some(Seen::Ran));
        }
        "step_finish" => {
            let tokens = &part["tokens"];
            let sum = |counts: &[&Value]| Some(counts.iter().filter_map(|n| n.as_u64()).sum());
            let cache = &tokens["cache"];
            seen.push(Seen::Step(Usage {
                input_tokens: sum(&[&tokens["input"], &cache["read"], &cache["write"]]),
                output_tokens: sum(&[&tokens["output"], &tokens["reasoning"]]),
                cost_usd: part["cost"].as_f64(),
            }));
            seen.extend((part["reason"] == "stop").then_some(Seen::Completed));
        }
        // Printed by Hayward's plugin.
        "retry" => seen.push(Seen::Retrying {
            at: event["next"].as_f64().unwrap_or(0.0) as u64,
            status: None,
            message: text(&event["message"]),
        }),
        "error" => {
            let (name, data) = (&event["error"]["name"], &event["error"]["data"]);
            let body = serde_json::from_str::<Value>(&text(&data["responseBody"]));
            let code = body.ok().and_then(|body| body["error"]["code"].as_str().map(String::from));
            let message = format!("{}: {}", code.unwrap_or(text(name)), text(&data["message"]));
            seen.push(Seen::Failed { status: data["statusCode"].as_u64(), message });
        }
        _ => {}
    }
    seen
}
