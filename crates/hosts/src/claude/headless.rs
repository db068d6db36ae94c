//! `claude -p`: its flags, and its `stream-json` events.

use hayward_store::{Result, files};
use serde_json::{Value, json};

use crate::headless::{Invocation, Launch, Seen, Usage, call_summary, text};
use crate::{Host, wiring};

/// The tool through which the model gives its report.
const REPORT_TOOL: &str = "StructuredOutput";

pub(crate) fn prepare(launch: &Launch, claude: &mut Invocation) -> Result<()> {
    let hooks = wiring::hooks(Host::Claude, &launch.hook_command(Host::Claude)?);
    let settings = launch.settings_folder()?.join("claude.json");
    files::write_atomically(
        &settings,
        json!({"disableAllHooks": false, "hooks": hooks}).to_string(),
    )?;

    claude.flags("-p --output-format stream-json --verbose");
    claude.flags(if launch.read_only {
        // Leaving out the project's settings keeps the branch's own hooks from running.
        "--permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config --setting-sources user"
    } else {
        "--permission-mode acceptEdits --allowedTools Bash,Skill,WebFetch,WebSearch"
    });
    claude.option("settings", settings);
    claude.option("add-dir", launch.action);
    claude.option("add-dir", launch.tmp);
    let mut schema = launch.report_schema.clone();
    // Its validator may not know the dialect that the schema names.
    schema.as_object_mut().map(|keys| keys.shift_remove("$schema"));
    claude.option("json-schema", schema.to_string());
    claude.options([("model", launch.model), ("effort", launch.effort), ("resume", launch.resume)]);
    if launch.env.os("CLAUDE_CODE_MAX_RETRIES").is_none() {
        // Its own ten tries take three minutes, for a bad key too.
        claude.set("CLAUDE_CODE_MAX_RETRIES", "2");
    }
    Ok(())
}

pub(crate) fn read(event: &Value) -> Vec<Seen> {
    let blocks = event["message"]["content"].as_array().into_iter().flatten();
    match (event["type"].as_str(), event["subtype"].as_str()) {
        (Some("system"), Some("init")) => vec![Seen::Session(text(&event["session_id"]))],
        (Some("system"), Some("api_retry")) => vec![Seen::Retrying {
            at: hayward_store::now_ms() + event["retry_delay_ms"].as_f64().unwrap_or(0.0) as u64,
            status: event["error_status"].as_u64(),
            message: text(&event["error"]),
        }],
        (Some("rate_limit_event"), _) => {
            let limit = &event["rate_limit_info"];
            let ends = limit["resetsAt"].as_u64().filter(|_| limit["status"] == "rejected");
            Vec::from_iter(ends.map(|seconds| Seen::LimitEnds(seconds.saturating_mul(1000))))
        }
        // The `result` that follows repeats an error.
        (Some("assistant"), _) if event["error"].is_null() => blocks.filter_map(said).collect(),
        (Some("user"), _) if event["tool_use_result"].is_object() => {
            let ran = |block: &&Value| block["type"] == "tool_result" && block["is_error"] != true;
            blocks.filter(ran).map(|_| Seen::Ran).collect()
        }
        (Some("result"), _) => result(event),
        _ => Vec::new(),
    }
}

fn said(block: &Value) -> Option<Seen> {
    match block["type"].as_str()? {
        "text" => Some(Seen::Message(text(&block["text"]))),
        "tool_use" if block["name"] != REPORT_TOOL => {
            Some(call_summary(&block["name"], &block["input"]))
        }
        _ => None,
    }
}

fn result(event: &Value) -> Vec<Seen> {
    let mut seen = Vec::new();
    // Unlike `usage`, this takes in subagents.
    if let Some(models) = event["modelUsage"].as_object().filter(|models| !models.is_empty()) {
        let sum = |key: &str| models.values().filter_map(|model| model[key].as_u64()).sum::<u64>();
        let cached = sum("cacheReadInputTokens") + sum("cacheCreationInputTokens");
        seen.push(Seen::Total(Usage {
            input_tokens: Some(sum("inputTokens") + cached),
            output_tokens: Some(sum("outputTokens")),
            cost_usd: event["total_cost_usd"].as_f64(),
        }));
    }
    if event["structured_output"].is_object() {
        seen.push(Seen::Report(event["structured_output"].clone()));
    }
    // A model that could not fit the schema has ended its turn, only with no report.
    if event["is_error"] != true || event["subtype"] == "error_max_structured_output_retries" {
        seen.push(Seen::Completed);
    } else {
        let causes = [&event["result"], &event["errors"][0], &event["subtype"]];
        let message = causes.into_iter().find(|cause| cause.is_string()).map(text);
        let status = event["api_error_status"].as_u64();
        seen.push(Seen::Failed { status, message: message.unwrap_or_default() });
    }
    seen
}
