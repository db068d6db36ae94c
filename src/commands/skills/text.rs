//! How skills and scan reports read in a terminal. All of a skill's text is somebody else's.

use std::borrow::Cow;

use std::path::PathBuf;

use hayward_skills::inventory::Known;
use hayward_skills::manage::Managed;
use hayward_skills::scan::{Finding, Level, Report};
use hayward_skills::{Problem, Scope, Trust};
use serde::Serialize;
use serde_json::{Value, json};

use crate::reply::plain;

pub fn count(number: usize) -> String {
    format!("{number} skill{}", if number == 1 { "" } else { "s" })
}

/// Many lines, with no control character but tabs and line ends.
pub fn lines(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// Such as `safe (network, sudo)`.
pub fn verdict(report: &Report) -> String {
    let capabilities = Vec::from_iter(report.capabilities.iter().copied()).join(", ");
    match capabilities.as_str() {
        "" => report.verdict.as_str().to_owned(),
        _ => format!("{} (uses {capabilities})", report.verdict.as_str()),
    }
}

pub fn findings(report: &Report) -> String {
    let one = |Finding { rule, level, file, line, message, excerpt, .. }: &Finding| {
        let level = if *level == Level::Dangerous { "dangerous" } else { "caution" };
        format!("  {}:{line}: {level}: {message} [{rule}]\n      {}\n", plain(file), plain(excerpt))
    };
    report.findings.iter().map(one).collect()
}

/// The keys that `list`, `show` and `audit` share.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct About<'a> {
    pub name: &'a str,
    pub description: &'a str,
    path: Cow<'a, str>,
    pub trust: Trust,
    pub state: &'static str,
    pub promotion: Vec<&'static str>,
    promoted: bool,
    scope: Scope,
    source: Option<&'a str>,
    promotion_ledger: Ledger,
}

/// The lock's promotion ledger, with its keys spelt as JSON output spells them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Ledger {
    eligible: bool,
    proof_bundle_required: bool,
    destructive_prompt_gate: bool,
    source_origin: String,
    recorded_at: Option<String>,
}

pub fn about(known: &Known) -> About<'_> {
    let ledger = known.ledger();
    About {
        name: known.name(),
        description: known.skill.as_ref().map_or("", |skill| &skill.description),
        path: known.folder.to_string_lossy(),
        trust: known.trust,
        state: known.state(),
        promotion: ledger.tags(),
        promoted: known.is_promoted(),
        scope: known.scope,
        source: known.entry.as_ref().and_then(|entry| entry.source.as_deref()),
        promotion_ledger: Ledger {
            eligible: ledger.eligible,
            proof_bundle_required: ledger.proof_bundle_required,
            destructive_prompt_gate: ledger.destructive_prompt_gate,
            source_origin: ledger.source_origin,
            recorded_at: ledger.recorded_at,
        },
    }
}

pub fn problems(problems: &[Problem]) -> String {
    let line = |it: &Problem| format!("Unreadable: {}: {}\n", plain(&it.path), plain(&it.reason));
    problems.iter().map(line).collect()
}

/// Adds the fields of a struct to an object.
pub fn merge(object: &mut Value, more: impl Serialize) {
    if let (Value::Object(object), Value::Object(more)) = (object, json!(more)) {
        object.extend(more);
    }
}

/// After a skill has been hidden or removed: a further line, if its name is still in use.
pub fn namesake(skill: &Managed) -> String {
    let line = |folder: PathBuf| {
        let (key, folder) = (&skill.known.key, plain(&folder.to_string_lossy()));
        format!("\nThe hosts still see another {key}, in {folder}")
    };
    skill.namesake().map(line).unwrap_or_default()
}
