//! Backlog.md: one file per task in `backlog/tasks/`, with YAML front matter.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hayward_store::{Error, Result, files};
use serde_json::Value;

use super::{draft_of, json, stem, tracker};
use crate::blockers::{Draft, Unlinked, number};
use crate::edit::Edit;
use crate::markdown::{Document, span};
use crate::{State, status};

/// The project's own words for a task that waits for work and for one that is finished.
pub struct Statuses {
    ready: String,
    pub finished: String,
}

fn is_same(a: &str, b: &str) -> bool {
    let letters = |word: &str| word.to_lowercase().replace([' ', '-', '_'], "");
    letters(a) == letters(b)
}

impl Statuses {
    pub fn of(tasks: &Path) -> Result<Self> {
        let path = tasks.with_file_name("config.yml");
        let yaml = files::read_text_if_present(&path)?.unwrap_or_default();
        // Each type that YAML is read into compiles the whole reader again.
        let config: Value = serde_saphyr::from_str(&yaml)
            .map_err(|cause| Error::new("BAD_TICKETS", format!("{}: {cause}", path.display())))?;
        let statuses: Vec<_> = json::list(&config["statuses"]).iter().map(json::text).collect();
        let default_status = config["default_status"].as_str().map(str::to_owned);
        let to_do = statuses.iter().find(|status| is_same(status, "To Do"));
        let ready = to_do.or(default_status.as_ref()).or(statuses.first());
        let done = statuses.iter().rfind(|word| status::state(word) == Some(State::Finished));
        Ok(Self {
            ready: ready.map_or("To Do", String::as_str).to_owned(),
            finished: done.or(statuses.last()).map_or("Done", String::as_str).to_owned(),
        })
    }
}

/// Whether the files are named `back-12 - Title.md`.
pub fn is_task_file(path: &Path) -> bool {
    let stem = stem(path);
    stem.split_once(" - ").is_some_and(|(id, _)| id.contains('-') && number(id).is_some())
}

fn id_in_name(path: &Path) -> String {
    stem(path).split(" - ").next().unwrap_or_default().to_uppercase()
}

pub fn read(tasks: &Path) -> Result<Unlinked> {
    let statuses = Statuses::of(tasks)?;
    let draft = |path: PathBuf| {
        let id = id_in_name(&path);
        draft_of(path, &id, |text| parse(text, &statuses))
    };
    let mut drafts: Vec<_> = tracker::ticket_files(tasks)?.into_iter().map(draft).collect();
    // A parent's work is that of its subtasks, so it comes after them.
    let places: HashMap<_, usize> = drafts
        .iter()
        .zip(0..)
        .filter_map(|(draft, at)| Some((number(&draft.ticket.id)?, at)))
        .collect();
    for child in 0..drafts.len() {
        let parent =
            drafts[child].parent.as_deref().and_then(number).and_then(|number| places.get(&number));
        if let Some(&parent) = parent.filter(|parent| **parent != child) {
            let id = drafts[child].ticket.id.clone();
            drafts[parent].ticket.after.push(id);
        }
    }
    let completed = tasks.with_file_name("completed");
    let completed =
        if completed.is_dir() { tracker::ticket_files(&completed)? } else { Vec::new() };
    let ids = completed.iter().map(|path| id_in_name(path));
    let finished = ids.filter_map(|id| Some((number(&id)?, id))).collect();
    Ok(Unlinked { drafts, finished, ..Unlinked::default() })
}

fn parse(text: &str, statuses: &Statuses) -> Draft {
    let mut document = Document::parse(text).without_definition_of_done();
    let [id, title, word, parent] = ["id", "title", "status", "parent_task_id"]
        .map(|name| document.entry(name).map(|entry| entry.text()).unwrap_or_default());
    if document.front.is_empty() {
        document.problems.push("has no front matter between two `---` lines".to_owned());
    }
    let mut draft = Draft::from_document(document, text);
    // Only the front matter declares dependencies.
    draft.declared.retain(|line| line.in_front_matter);
    draft.ticket.state = match status::state(&word) {
        _ if is_same(&word, &statuses.ready) => State::Ready,
        Some(State::Dropped) => State::Dropped,
        _ if is_same(&word, &statuses.finished) => State::Finished,
        state => state.unwrap_or_default(),
    };
    (draft.ticket.id, draft.ticket.title, draft.ticket.status) = (id, title, word);
    draft.parent = Some(parent);
    draft
}

pub fn finish(text: &str, word: &str) -> Option<Edit> {
    let old = Document::parse(text).entry("status")?.value.trim().trim_matches(['"', '\'']);
    Some(Edit { range: span(text, old), text: word.to_owned() })
}
