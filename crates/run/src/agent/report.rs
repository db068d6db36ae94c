//! The report that ends an agent's action. It is a claim: Hayward decides what follows from it.

use std::fs::Metadata;
use std::path::Path;

use hayward_store::files;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Citation, Finding, Proof, Route, Task};

pub const FILE: &str = "report.json";
const LIMIT: u64 = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Claim {
    ReadyForAcceptance,
    ReadyForHuman,
    Incomplete,
    Clear,
    ChangesRequired,
    DesignEvent,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub status: Claim,
    pub summary: String,
    /// With `READY_FOR_HUMAN`.
    #[serde(default)]
    pub question: String,
    /// With `INCOMPLETE`: the new row, seam, behaviour or scope that the work needs.
    #[serde(default, deserialize_with = "text_of_any")]
    pub boundary: String,
    #[serde(default)]
    pub slices: Vec<DraftSlice>,
    /// Markdown.
    #[serde(default)]
    pub design: String,
    #[serde(default)]
    pub invariants: Vec<DraftRow>,
    #[serde(default)]
    pub open_questions: Vec<String>,
    /// Markdown: lasting facts that a prototype showed.
    #[serde(default)]
    pub observations: String,
    /// The ids of the contract rows that were examined.
    #[serde(default)]
    pub covered: Vec<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub citations: Vec<Citation>,
    #[serde(default)]
    pub guidance: String,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DraftSlice {
    pub title: String,
    pub route: Route,
    /// Globs.
    #[serde(default)]
    pub scope: Vec<String>,
    pub contract: Vec<DraftRow>,
    #[serde(default)]
    pub rewrites: Vec<String>,
    #[serde(default)]
    pub mechanism: String,
    /// Slices of this plan that come first, by title or by number from 1.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub blocked_by: Vec<Value>,
}

/// Gives exactly one of `check`, `holds` and `observe`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DraftRow {
    /// A quote from the ticket or spec.
    pub source: String,
    pub requirement: String,
    pub check: String,
    pub holds: String,
    pub observe: String,
}

impl DraftRow {
    pub fn proofs(&self) -> impl Iterator<Item = Proof> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        [
            given(&self.check).map(Proof::Check),
            given(&self.holds).map(Proof::Holds),
            given(&self.observe).map(Proof::Observe),
        ]
        .into_iter()
        .flatten()
    }
}

fn text_of_any<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(input)? {
        Value::String(text) => text,
        Value::Bool(false) => String::new(),
        other => other.to_string(),
    })
}

/// The statuses and keys that a role has, besides those of every role.
fn shape(task: Task) -> (&'static [Claim], &'static str) {
    match task {
        Task::Plan => (&[Claim::ReadyForAcceptance], "slices"),
        Task::Design => {
            (&[Claim::ReadyForAcceptance], "design invariants openQuestions observations")
        }
        Task::Review(_) => (
            &[Claim::Clear, Claim::ChangesRequired, Claim::DesignEvent],
            "covered findings citations",
        ),
        Task::Diagnose => (&[Claim::ReadyForAcceptance, Claim::DesignEvent], "guidance"),
        Task::Audit => (&[Claim::Clear, Claim::ChangesRequired], "findings"),
        _ => (&[Claim::ReadyForAcceptance], "boundary"),
    }
}

fn claims(task: Task) -> Vec<Claim> {
    [shape(task).0, &[Claim::ReadyForHuman, Claim::Incomplete]].concat()
}

impl Report {
    /// The error says what is wrong, in words that the agent can act on.
    pub fn read(task: Task, mut value: Value) -> Result<Self, String> {
        drop_nulls(&mut value);
        let report: Self = serde_json::from_value(value).map_err(|cause| cause.to_string())?;
        if !claims(task).contains(&report.status) {
            return Err(format!("`status` must be one of {}", serde_json::json!(claims(task))));
        }
        if report.status == Claim::ReadyForHuman
            && report.question.trim().is_empty()
            && report.summary.trim().is_empty()
        {
            return Err("READY_FOR_HUMAN needs a `question`".to_owned());
        }
        Ok(report)
    }

    /// Reads the report of a `command` agent.
    pub fn from_file(task: Task, action_folder: &Path) -> Result<Self, String> {
        let path = action_folder.join(FILE);
        let file = path.metadata().ok().filter(Metadata::is_file).ok_or("none was written")?;
        if file.len() > LIMIT {
            return Err(format!("it is over the limit of {} MB", LIMIT >> 20));
        }
        let text = files::read_text(&path).map_err(|error| error.message)?;
        Self::read(task, serde_json::from_str(&text).map_err(|cause| cause.to_string())?)
    }

    /// The schema of one role's report, with nothing but its own keys.
    pub fn schema(task: Task) -> Value {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<Self>().to_value();
        schema["properties"]["status"] =
            serde_json::json!({"type": "string", "enum": claims(task)});
        if let Some(keys) = schema["properties"].as_object_mut() {
            keys.retain(|key, _| {
                shape(task)
                    .1
                    .split(' ')
                    .chain(["status", "summary", "question"])
                    .any(|own| own == key)
            });
        }
        schema
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
