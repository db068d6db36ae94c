//! What Gemini CLI's events leave out and its transcripts tell: compactions, and whose a call is.
//!
//! Each subagent has a transcript of its own, in a folder named after the session. A model's calls
//! are written there as `scheduled` before any hook sees them.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::hook::{Call, Event, Kind, Subagent, lines_since};

/// The id of a call that is known only by its tool and arguments.
pub const SCHEDULED: &str = "scheduled";

#[derive(Deserialize)]
struct Message {
    r#type: String,
    #[serde(default, rename = "toolCalls")]
    calls: Vec<Recorded>,
}

#[derive(Deserialize)]
struct Recorded {
    name: String,
    args: Value,
    status: String,
}

/// No event follows an automatic compaction, but Gemini CLI then writes a fixed answer to its own
/// summary. Inside a tool's output these quotes would be escaped.
pub fn compacted_since(transcript: &Path, from: u64) -> Option<bool> {
    const ANSWER: &str =
        r#""type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]"#;
    let mut lines = lines_since(transcript, from).or_else(|| lines_since(transcript, 0))?;
    Some(lines.any(|line| line.contains(ANSWER)))
}

/// The results of a turn's calls go to the model as a message of the user's.
pub fn turn_ended_since(transcript: &Path, from: u64) -> Option<bool> {
    Some(messages(transcript, from)?.any(|message| message.r#type == "user"))
}

fn messages(transcript: &Path, from: u64) -> Option<impl Iterator<Item = Message>> {
    Some(lines_since(transcript, from)?.filter_map(|line| serde_json::from_str(&line).ok()))
}

/// The calls of the last message that still wait. Only the end of the file is read.
fn scheduled(transcript: &Path) -> Vec<Recorded> {
    let length = transcript.metadata().map_or(0, |meta| meta.len());
    let mut windows = [16 << 10, 1 << 20, u64::MAX].into_iter();
    let last = windows.find_map(|back| messages(transcript, length.saturating_sub(back))?.last());
    let calls = last.into_iter().flat_map(|message| message.calls);
    calls.filter(|call| call.status == SCHEDULED).collect()
}

/// The event as each agent that waits for this very call would have sent it.
pub fn callers(event: &Event, call: &Call, usual_kind: Option<&str>) -> Option<Vec<Event>> {
    let main = event.transcript.as_deref()?;
    let others = fs::read_dir(main.with_file_name(&event.session)).into_iter().flatten().flatten();
    let paths = [main.to_owned()].into_iter().chain(others.map(|entry| entry.path()));
    let all: Vec<_> = paths.map(|path| (scheduled(&path), path)).collect();
    let args: Value = serde_json::from_str(&call.input).ok()?;
    let waiting = |exactly: bool| -> Vec<&PathBuf> {
        let is_it = |it: &Recorded| it.name == call.tool && (!exactly || it.args == args);
        all.iter().filter(|(calls, _)| calls.iter().any(is_it)).map(|(_, path)| path).collect()
    };
    // A tool may tidy its arguments before the hook sees them.
    let paths = [true, false].into_iter().map(waiting).find(|paths| !paths.is_empty())?;
    let as_sent_by = |path: &PathBuf| {
        let subagent = (path != main).then(|| Subagent {
            id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            kind: kind(path, &all[0].0).or(usual_kind).map(str::to_owned),
        });
        let mut event = Event { subagent, transcript: Some(path.clone()), ..event.clone() };
        if let Kind::BeforeTool(call) | Kind::AfterTool { call, .. } = &mut event.kind {
            call.id = Some(SCHEDULED.to_owned());
        }
        event
    };
    Some(paths.into_iter().map(as_sent_by).collect())
}

/// The type of a subagent, by the parent's call whose task opens its transcript.
fn kind<'a>(transcript: &Path, parents_calls: &'a [Recorded]) -> Option<&'a str> {
    let opening: Value = serde_json::from_str(&lines_since(transcript, 0)?.nth(1)?).ok()?;
    let opening = opening["content"][0]["text"].as_str()?;
    let tasks = parents_calls.iter().filter_map(|call| {
        let task = call.args["prompt"].as_str().filter(|task| opening.contains(task))?;
        Some((task.len(), call.args["agent_name"].as_str()?))
    });
    Some(tasks.max()?.1)
}
