//! Folds a host's stream of JSON lines into an [`Outcome`].

use serde_json::Value;

use super::{Failure, Outcome, Usage, failure};
use crate::{Host, claude, codex, gemini, opencode};

/// A host that means to wait longer than this is stopped, so that a fallback can do the work.
const LONGEST_WAIT_MS: u64 = 60_000;
/// The report is looked for in this much of the end of a message that comes in pieces.
const MESSAGE_KEPT: usize = 1 << 20;

/// What one event says, in the same terms for every host.
pub(crate) enum Seen {
    Session(String),
    /// A whole message, which replaces the one before.
    Message(String),
    /// The next piece of the current message.
    Piece(String),
    Calling(String),
    /// A call ran, so the hook must have seen it.
    Ran,
    Report(Value),
    Total(Usage),
    /// What one step used, to be added up.
    Step(Usage),
    /// The host will try again at this time.
    Retrying {
        at: u64,
        status: Option<u64>,
        message: String,
    },
    LimitEnds(u64),
    Failed {
        status: Option<u64>,
        message: String,
    },
    Completed,
}

fn read(host: Host, line: &str) -> Vec<Seen> {
    let Ok(event) = serde_json::from_str::<Value>(line) else { return Vec::new() };
    match host {
        Host::Claude => claude::headless::read(&event),
        Host::Codex => codex::headless::read(&event),
        Host::Gemini => gemini::headless::read(&event),
        Host::OpenCode => opencode::headless::read(&event),
    }
}

pub struct Reader {
    host: Host,
    outcome: Outcome,
    message: String,
    calls: usize,
    completed: bool,
    error: Option<(Option<u64>, String)>,
    limit_ends: Option<u64>,
}

impl Reader {
    pub fn new(host: Host) -> Self {
        Self {
            host,
            outcome: Outcome::default(),
            message: String::new(),
            calls: 0,
            completed: false,
            error: None,
            limit_ends: None,
        }
    }

    /// Takes one line of the host's stdout. A line that is not an event is ignored.
    pub fn line(&mut self, line: &str) {
        for seen in read(self.host, line) {
            self.note(seen);
        }
    }

    fn note(&mut self, seen: Seen) {
        let Outcome { session, report, usage, failure } = &mut self.outcome;
        match seen {
            Seen::Session(id) => drop(session.get_or_insert(id)),
            Seen::Message(text) => self.message = text,
            Seen::Piece(text) => {
                self.message += &text;
                if self.message.len() > 2 * MESSAGE_KEPT {
                    let from = self.message.ceil_char_boundary(self.message.len() - MESSAGE_KEPT);
                    self.message.drain(..from);
                }
            }
            Seen::Calling(_) => self.message.clear(),
            Seen::Ran => self.calls += 1,
            Seen::Report(value) => *report = Some(value),
            Seen::Total(total) => *usage = total,
            Seen::Step(step) => {
                add(&mut usage.input_tokens, step.input_tokens);
                add(&mut usage.output_tokens, step.output_tokens);
                add(&mut usage.cost_usd, step.cost_usd);
            }
            Seen::Retrying { at, status, message } => {
                let is_long = at > hayward_store::now_ms() + LONGEST_WAIT_MS;
                *failure = match failure::classify(status, &message) {
                    Failure::Account(_) if status == Some(401) => None, // A login may be renewed.
                    account @ Failure::Account(_) => Some(account),
                    _ => is_long.then_some(Failure::Limit { reset_at: Some(at), message }),
                };
            }
            Seen::LimitEnds(at) => self.limit_ends = Some(at),
            Seen::Failed { status, message } => {
                self.completed = false;
                self.error = Some((status, message));
            }
            Seen::Completed => (self.completed, self.error, *failure) = (true, None, None),
        }
    }

    /// The session's id, as soon as the host has named it.
    pub fn session(&self) -> Option<&str> {
        self.outcome.session.as_deref()
    }

    /// How many calls have really run. The hook must have seen each of them.
    pub fn tool_calls_finished(&self) -> usize {
        self.calls
    }

    /// Set while the host waits for something that will not mend itself soon. Stop it then.
    pub fn failure_so_far(&self) -> Option<&Failure> {
        self.outcome.failure.as_ref()
    }

    /// `exit` is `None` if a signal ended the host.
    pub fn finish(mut self, exit: Option<i32>, stderr_tail: &str) -> Outcome {
        let failure = self.outcome.failure.take().or_else(|| self.failure(exit, stderr_tail));
        let report = self.outcome.report.take().or_else(|| last_object(&self.message));
        Outcome { report: report.filter(|_| failure.is_none()), failure, ..self.outcome }
    }

    fn failure(&self, exit: Option<i32>, stderr: &str) -> Option<Failure> {
        let failure = match &self.error {
            Some((None, message)) if message.starts_with("UnknownError") => {
                failure::classify(None, failure::logged_cause(stderr).unwrap_or(message))
            }
            Some((None, message)) if self.host == Host::Gemini => {
                failure::classify(gemini::headless::status(exit, stderr), message)
            }
            Some((status, message)) => failure::classify(*status, message),
            None if self.completed || exit == Some(0) => return None,
            None => failure::of_process(self.host, exit, stderr),
        };
        Some(match failure {
            Failure::Limit { reset_at, message } => {
                Failure::Limit { reset_at: self.limit_ends.or(reset_at), message }
            }
            other => other,
        })
    }
}

fn add<T: std::ops::Add<Output = T> + Copy + Default>(sum: &mut Option<T>, more: Option<T>) {
    *sum = more.map(|more| sum.unwrap_or_default() + more).or(*sum);
}

/// The last JSON object in a message, whatever prose or fence is around it. One with a `status`
/// is preferred, since a closing remark may quote another.
fn last_object(message: &str) -> Option<Value> {
    let has_status = |object: &Value| object.get("status").is_some();
    let (mut rest, mut best) = (message, None);
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let length = match values.next() {
            Some(Ok(object)) => {
                if has_status(&object) || !best.as_ref().is_some_and(has_status) {
                    best = Some(object);
                }
                values.byte_offset()
            }
            _ => 1,
        };
        rest = &rest[start + length..];
    }
    best
}

/// One readable line for someone who follows the agent, if the event is worth one.
pub fn describe(host: Host, line: &str) -> Option<String> {
    let parts = read(host, line).into_iter().filter_map(|seen| match seen {
        Seen::Message(text) | Seen::Piece(text) => Some(text),
        Seen::Calling(call) => Some(format!("> {call}")),
        Seen::Retrying { message, .. } => Some(format!("retrying: {message}")),
        Seen::Failed { message, .. } => Some(format!("error: {message}")),
        _ => None,
    });
    let whole = parts.collect::<Vec<_>>().join(" ").replace(char::is_control, " ");
    let mut line = whole.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(200) {
        line.replace_range(end.., "…");
    }
    (!line.is_empty()).then_some(line)
}

/// A tool's name, and the one of its arguments that says most.
pub(crate) fn call_summary(tool: &Value, input: &Value) -> Seen {
    let keys = ["command", "file_path", "filePath", "pattern", "path", "url", "description"];
    let subject = keys.iter().find_map(|key| input[key].as_str()).unwrap_or_default();
    Seen::Calling(format!("{} {subject}", text(tool)))
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keeps_only_the_end_of_an_endless_message() {
        let mut reader = Reader::new(Host::Gemini);
        (0..100).for_each(|_| reader.note(Seen::Piece("词".repeat(30_000))));
        reader.note(Seen::Piece(r#"{"status": "CLEAR"}"#.into()));
        assert!(reader.message.len() <= 2 * MESSAGE_KEPT);
        assert_eq!(reader.finish(Some(0), "").report, Some(json!({"status": "CLEAR"})));
    }

    #[test]
    fn finds_the_report_among_prose_and_other_objects() {
        let report = json!({"status": "CLEAR", "summary": "a } in { text", "findings": [{}]});
        for message in [
            format!("{report}"),
            format!("完成。\n```json\n{report:#}\n```\nSee `fn f() {{}}` and {{\"a\": 1}}."),
            format!("First {{\"status\": \"INCOMPLETE\"}}, then {{ broken, and now {report}"),
        ] {
            assert_eq!(last_object(&message).as_ref(), Some(&report), "{message}");
        }
        assert_eq!(last_object("All done { really."), None);
    }
}
