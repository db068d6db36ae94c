//! ralph: the user stories of a `prd.json`.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{self, Object, list, text};
use crate::State;
use crate::blockers::{Draft, Unlinked};
use crate::edit::Edit;
use crate::markdown::lines::list_item;

/// The last part of the branch's name, or the project's.
pub fn name(prd: &Value) -> Option<String> {
    let names = ["branchName", "project", "name"].map(|key| text(&prd[key]));
    let name =
        names.iter().filter_map(|name| name.rsplit('/').next()).find(|name| !name.is_empty());
    name.map(str::to_owned)
}

pub fn read(prd: &Value, path: Option<&Path>) -> Unlinked {
    let mut stories: Vec<_> = list(&prd["userStories"]).iter().zip(1..).collect();
    let priority = |story: &Value| {
        text(&story["priority"]).trim_start_matches('P').parse().unwrap_or(f64::MAX)
    };
    stories.sort_by(|(a, _), (b, _)| priority(a).total_cmp(&priority(b)));
    let mut drafts: Vec<_> =
        stories.iter().map(|(story, place)| draft(story, *place, path)).collect();
    // A file that declares no edge relies on being run in order of priority.
    if drafts.iter().all(|draft| draft.blocker_ids.is_empty()) {
        let mut previous = None;
        for Draft { ticket, .. } in
            drafts.iter_mut().filter(|draft| draft.ticket.state == State::Ready)
        {
            ticket.after.extend(previous.replace(ticket.id.clone()));
        }
    }
    let description = Some(text(&prd["description"])).filter(|text| !text.is_empty());
    Unlinked {
        spec: description.map(|text| super::spec(text, None)),
        drafts,
        ..Unlinked::default()
    }
}

/// Markdown with one checkbox for each text.
pub fn checklist(items: impl Iterator<Item: AsRef<str>>) -> String {
    let line = |item: &str| {
        let item = list_item(item).map_or(item, |item| item.text);
        (!item.is_empty()).then(|| format!("- [ ] {}\n", item.replace('\n', "\n  ")))
    };
    items.filter_map(|item| line(item.as_ref().trim())).collect()
}

fn draft(story: &Value, place: usize, path: Option<&Path>) -> Draft {
    let criteria = list(story.get("acceptanceCriteria").unwrap_or(&story["acceptance_criteria"]));
    let criteria =
        criteria.iter().map(|item| if item.is_object() { item.to_string() } else { text(item) });
    let sections =
        [("Acceptance criteria", checklist(criteria)), ("Comments", text(&story["notes"]))];
    let mut draft = json::draft(
        text(&story["id"]),
        text(&story["title"]),
        &text(&story["description"]),
        &sections,
    );
    let is_set = |key| {
        story[key] == true
            || !matches!(text(&story[key]).to_lowercase().as_str(), "" | "false" | "no" | "0")
    };
    let (state, status) = match (is_set("passes"), is_set("blocked")) {
        (true, _) => (State::Finished, "passes"),
        (_, true) => (State::NotReady, "blocked"),
        _ => (State::Ready, "open"),
    };
    (draft.ticket.state, draft.ticket.status) = (state, status.to_owned());
    if draft.ticket.id.is_empty() {
        (draft.ticket.id, draft.ticket.state) = (format!("story-{place}"), State::NotReady);
        draft.problems.push("has no `id`".to_owned());
    }
    draft.ticket.path = path.map(Path::to_owned);
    draft.declared.clear();
    draft.blocker_ids =
        list(&story["dependsOn"]).iter().map(text).filter(|id| !id.is_empty()).collect();
    draft
}

pub fn finish(file: &str, ids: &HashSet<&str>) -> Vec<Edit> {
    let stories = Object::parse(file).and_then(|prd| {
        serde_json::from_str::<Vec<&RawValue>>(prd.0.get("userStories")?.get()).ok()
    });
    let mut left = ids.clone();
    let stories = stories.into_iter().flatten().filter_map(|story| Object::parse(story.get()));
    let stories = stories.filter(|story| story.id().is_some_and(|id| left.remove(id.as_str())));
    stories.filter_map(|story| story.set(file, "passes", "true")).collect()
}
