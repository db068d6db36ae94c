//! What a command gives back, and the one place that turns it into output and an exit code.

use std::any::Any;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use hayward_store::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// A command's result in both forms: keys for `--json`, and text for people.
#[derive(Default)]
pub struct Reply {
    keys: Map<String, Value>,
    text: String,
    failure: Option<Error>,
}

impl Reply {
    /// `text` may hold ANSI styles; they are dropped where the output is not a terminal.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.keys.insert(key.to_owned(), json!(value));
        self
    }

    /// Adds every field of a struct as a key.
    pub fn with_all(mut self, fields: impl Serialize) -> Self {
        if let Value::Object(fields) = json!(fields) {
            self.keys.extend(fields);
        }
        self
    }

    /// Adds `items`. With `--fields`, both forms hold only those keys, in the order asked.
    pub fn with_items(
        mut self,
        items: impl IntoIterator<Item: Serialize>,
        fields: &Fields,
    ) -> Self {
        let mut items: Vec<Value> = items.into_iter().map(|item| json!(item)).collect();
        if let Some(names) = &fields.fields {
            self.text.clear();
            for item in &mut items {
                let kept: Map<_, _> = names
                    .iter()
                    .filter_map(|name| {
                        Some((name.trim().to_owned(), item.get_mut(name.trim())?.take()))
                    })
                    .collect();
                let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), plain);
                self.text += &(kept.values().map(cell).collect::<Vec<_>>().join("\t") + "\n");
                *item = kept.into();
            }
        }
        self.keys.insert("items".to_owned(), items.into());
        self
    }

    /// A result that is shown in full and still fails, as a blocked run or an audit with drift.
    pub fn failing(mut self, error: Error) -> Self {
        self.failure = Some(error);
        self
    }
}

/// The `--fields` flag of every list.
#[derive(clap::Args, Default)]
pub struct Fields {
    /// Keep only these keys of each item
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    fields: Option<Vec<String>>,
}

/// The write brake of every command that discards something.
#[derive(clap::Args)]
pub struct Brake {
    /// Do it; without this flag the plan is shown and nothing is written
    #[arg(long)]
    execute: bool,
}

impl Brake {
    /// Call once the request is known to be valid. `would` completes "this would ...".
    pub fn check(&self, would: &str, plan: impl Serialize) -> Result<()> {
        if self.execute {
            return Ok(());
        }
        Err(Error::new(
            "WRITE_REQUIRES_EXECUTE",
            format!("nothing was written: this would {would}"),
        )
        .hint("repeat the command with --execute")
        .detail("dryRun", true)
        .detail("plan", json!(plan)))
    }
}

/// Text from tickets, agents or skills, made safe for one line of a terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Progress and warnings go to stderr, so that stdout holds only the result.
pub fn note(line: impl std::fmt::Display) {
    // A closed pipe or terminal must not stop the work that is being reported.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Turns a panic into an error, so that it too is answered in the form that the caller expects.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| Err(panicked(&*cause)))
}

fn panicked(cause: &(dyn Any + Send)) -> Error {
    let text = cause.downcast_ref::<String>().map(String::as_str);
    let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::new("PANIC", format!("Hayward panicked: {text}")).hint("report this as a bug")
}

pub fn print(op: &str, json: bool, result: Result<Reply>) -> ExitCode {
    let Reply { keys, text, failure } =
        result.unwrap_or_else(|error| Reply::default().failing(error));
    let output = if json { envelope(op, keys, failure.as_ref()).to_string() } else { text };
    if !output.is_empty() {
        let written = writeln!(anstream::stdout(), "{}", output.trim_end_matches('\n'));
        if let Some(cause) =
            written.err().filter(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe)
        {
            note(format_args!("error: cannot write the result: {cause}"));
            return ExitCode::FAILURE;
        }
    }
    let Some(error) = failure else { return ExitCode::SUCCESS };
    if !json {
        explain(&error);
    }
    ExitCode::from(match error.code {
        "USAGE_ERROR" => 2,
        "WRITE_REQUIRES_EXECUTE" => 3,
        "RUN_BLOCKED" => 4,
        "RUN_INCOMPLETE" => 5,
        _ => 1,
    })
}

fn envelope(op: &str, keys: Map<String, Value>, failure: Option<&Error>) -> Value {
    let mut envelope = Map::new();
    envelope.insert("success".into(), failure.is_none().into());
    envelope.insert("op".into(), op.into());
    if let Some(error) = failure {
        let mut body = json!({
            "code": error.code,
            "message": error.message,
            "retryable": error.retryable,
            "suggestedAction": error.hint.as_deref().unwrap_or("mend the cause and repeat the command"),
        });
        for (key, value) in error.details.iter() {
            body[key] = value.clone();
        }
        envelope.insert("error".into(), body);
    }
    envelope.extend(keys);
    envelope.into()
}

fn explain(error: &Error) {
    if error.code == "WRITE_REQUIRES_EXECUTE" {
        let _ = writeln!(anstream::stdout(), "{}", error.message);
    } else {
        note(format_args!("error: {}", error.message));
    }
    let near = error.details.get("suggestions").and_then(Value::as_array).into_iter().flatten();
    let near: Vec<_> = near.filter_map(Value::as_str).collect();
    if !near.is_empty() {
        note(format_args!("nearest: {}", near.join(", ")));
    }
    if let Some(hint) = &error.hint {
        note(format_args!("hint: {hint}"));
    }
}
