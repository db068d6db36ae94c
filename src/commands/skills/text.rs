//! How skills and scan reports read in a terminal. All of a skill's text is somebody else's.

use hayward_skills::inventory::Known;
use hayward_skills::scan::{Finding, Level, Report};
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
pub fn about(known: &Known) -> Value {
    let (ledger, entry) = (known.ledger(), known.entry.as_ref());
    json!({
        "name": known.name(),
        "description": known.skill.as_ref().map_or("", |skill| &skill.description),
        "path": known.folder.to_string_lossy(),
        "trust": known.trust,
        "state": known.state(),
        "promotion": ledger.tags(),
        "promoted": known.is_promoted(),
        "scope": known.scope,
        "source": entry.and_then(|entry| entry.source.as_ref()),
        "promotionLedger": {
            "eligible": ledger.eligible,
            "proofBundleRequired": ledger.proof_bundle_required,
            "destructivePromptGate": ledger.destructive_prompt_gate,
            "sourceOrigin": ledger.source_origin,
            "recordedAt": ledger.recorded_at,
        },
    })
}

/// Adds the fields of a struct to an object.
pub fn merge(object: &mut Value, more: impl serde::Serialize) {
    if let (Value::Object(object), Value::Object(more)) = (object, json!(more)) {
        object.extend(more);
    }
}
