//! beads: one JSON object per line in `.beads/issues.jsonl`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hayward_store::{Result, files};
use serde_json::Value;

use super::json::{self, Object, list, text};
use crate::blockers::{Draft, Unlinked};
use crate::edit::Edit;
use crate::markdown::lines::list_item;
use crate::{Problem, State};

const NOT_WORK: &str = "epic agent convoy molecule gate role rig message event merge-request";

/// Hands over each line's record, and reports the lines that hold none.
fn each_record(
    lines: &str,
    path: Option<&Path>,
    key: &str,
    mut take: impl FnMut(Value),
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (place, line) in lines.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let cause = match serde_json::from_str::<Value>(line) {
            Ok(record) if record.get(key).is_some() => {
                take(record);
                continue;
            }
            Ok(_) => format!("it has no `{key}`"),
            Err(cause) => format!("it is not JSON from column {}", cause.column()),
        };
        let reason = format!("line {} cannot be read: {cause}", place + 1);
        problems.push(Problem { ticket: None, path: path.map(Path::to_owned), reason });
    }
    problems
}

pub fn read_lines(lines: &str, path: Option<&Path>) -> Result<Unlinked> {
    let mut drafts = Vec::new();
    let mut problems = each_record(lines, path, "id", |record| drafts.extend(draft(&record, path)));
    // Backups keep the edges in a file of their own.
    if let Some(path) = path.map(|path| path.with_file_name("dependencies.jsonl"))
        && let Some(lines) = files::read_text_if_present(&path)?
    {
        let places: HashMap<_, _> =
            drafts.iter().map(|draft| draft.ticket.id.clone()).zip(0..).collect();
        problems.extend(each_record(&lines, Some(&path), "depends_on_id", |edge| {
            if let Some(&place) = places.get(&text(&edge["issue_id"])) {
                let draft: &mut Draft = &mut drafts[place];
                draft.blocker_ids.extend(blocker(&edge));
            }
        }));
    }
    Ok(Unlinked { drafts, problems, ..Unlinked::default() })
}

/// The array that `bd list --json` prints.
pub fn read(records: &[&Value], path: Option<&Path>) -> Unlinked {
    let drafts = records.iter().filter_map(|record| draft(record, path)).collect();
    Unlinked { drafts, ..Unlinked::default() }
}

fn blocker(edge: &Value) -> Option<String> {
    let kind = edge.get("type").or(edge.get("dependency_type"));
    let id = text(edge.get("depends_on_id").or(edge.get("id")).unwrap_or(edge));
    kind.is_none_or(|kind| kind == "blocks").then_some(id)
}

fn draft(record: &Value, path: Option<&Path>) -> Option<Draft> {
    let (status, kind) = (text(&record["status"]).to_lowercase(), text(&record["issue_type"]));
    let (state, status) = match status.as_str() {
        "tombstone" => return None,
        "closed" => (State::Finished, status),
        "open" if NOT_WORK.split(' ').any(|other| other == kind) => (State::NotReady, kind),
        "open" => (State::Ready, status),
        _ => (State::NotReady, status),
    };
    let mut criteria = text(&record["acceptance_criteria"]);
    if !criteria.lines().any(|line| list_item(line.trim()).is_some()) {
        criteria = super::ralph::checklist(criteria.lines());
    }
    let sections = [
        ("Design", text(&record["design"])),
        ("Acceptance criteria", criteria),
        ("Comments", text(&record["notes"])),
    ];
    let mut draft = json::draft(
        text(&record["id"]),
        text(&record["title"]),
        &text(&record["description"]),
        &sections,
    );
    (draft.ticket.state, draft.ticket.status) = (state, status);
    draft.ticket.path = path.map(Path::to_owned);
    draft.declared.clear();
    draft.blocker_ids = list(&record["dependencies"]).iter().filter_map(blocker).collect();
    Some(draft)
}

pub fn finish(file: &str, ids: &HashSet<&str>) -> Vec<Edit> {
    let now = format!("\"{:.0}\"", jiff::Timestamp::now());
    let array = serde_json::from_str::<Vec<&serde_json::value::RawValue>>(file);
    let records = array.map_or_else(
        |_| file.lines().collect(),
        |records| records.iter().map(|record| record.get()).collect::<Vec<_>>(),
    );
    let mut edits = Vec::new();
    for record in records.into_iter().filter_map(Object::parse) {
        if record.id().is_some_and(|id| ids.contains(id.as_str())) {
            // beads refuses a closed issue without `closed_at`, and imports only newer records.
            let members = [("status", "\"closed\""), ("closed_at", &now), ("updated_at", &now)];
            edits.extend(members.iter().filter_map(|(name, json)| record.set(file, name, json)));
        }
    }
    edits
}
