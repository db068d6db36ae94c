//! Finds the notes of workspace memory that bear on a text. They only advise: no route reads them.

use hayward_skills::cache::stamp;
use hayward_skills::parallel::map;
use hayward_store::memory::{Kind, Note, Notes};
use hayward_store::{Home, Project, Result, db};

use crate::index::{self, Document, Entry, Fields, Index, Query};

/// Stated wherever notes are shown.
pub const ORDER: &str = "Memory only advises. In a conflict follow the user's instruction, then the \
    repository, then memory policy (notes by the user), then candidate advice (notes by agents).";

const CONSIDERED: usize = 24;
const MOST_NOTES: usize = 4;
/// Characters, for all the notes that join one prompt.
const BUDGET: usize = 1_500;
/// The least score at which a note is found by a search, and at which it joins a prompt unasked.
const FOUND: f32 = 0.3;
const RELEVANT: f32 = 0.48;

/// Best first.
pub fn search(home: &Home, project: &Project, text: &str, most: usize) -> Result<Vec<Note>> {
    refresh(home, project)?;
    let mut found = scoring(home, project, text, most, FOUND)?;
    // Part of a word, or a word that the index leaves out, is found too.
    let wanted = text.trim().to_lowercase();
    let mut literal = Notes { home, project }.all()?;
    literal.retain(|note| {
        note.text.to_lowercase().contains(&wanted) && found.iter().all(|known| known.id != note.id)
    });
    found.extend(literal);
    found.truncate(most);
    Ok(found)
}

/// The few notes that join a prompt or a dispatch, under the order of authority.
pub fn advice(home: &Home, project: &Project, text: &str) -> Result<Option<String>> {
    let mut notes = scoring(home, project, text, CONSIDERED, RELEVANT)?;
    // Agents' notes must not crowd out the user's.
    notes.sort_by_key(|note| note.kind);
    let mut room = BUDGET;
    let lines = notes.iter().map(|note| describe(note, project));
    let fitting = lines
        .filter(|line| room.checked_sub(line.chars().count()).map(|left| room = left).is_some());
    let lines: Vec<_> = fitting.take(MOST_NOTES).collect();
    Ok((!lines.is_empty()).then(|| format!("Workspace memory. {ORDER}\n{}", lines.join("\n"))))
}

/// One line: the note with its standing, its author, and any cited file that has changed since.
pub fn describe(note: &Note, project: &Project) -> String {
    let standing = if note.kind == Kind::Policy { "policy" } else { "candidate advice" };
    let changed = note.changed_files(project).join(", ");
    let flag =
        if changed.is_empty() { changed } else { format!("; may be stale: {changed} changed") };
    format!("- [#{} {standing}, by {}{flag}] {}", note.id, note.author, note.text)
}

fn scoring(
    home: &Home,
    project: &Project,
    text: &str,
    most: usize,
    least: f32,
) -> Result<Vec<Note>> {
    let Some(index) = current(home, project)?.filter(|index| index.len() > 0) else {
        return Ok(Vec::new());
    };
    let hits = index.search(&Query::new(text), most).into_iter().filter(|hit| hit.score >= least);
    Ok(hits.filter_map(|hit| serde_json::from_slice(index.payload(hit.document)).ok()).collect())
}

/// Brings the index up to date, so that the next prompt need not.
pub fn refresh(home: &Home, project: &Project) -> Result<()> {
    if Index::load(home, &name(project)).is_some_and(|index| !index.is_whole()) {
        rebuild(home, project, 0, None)?;
    }
    current(home, project).map(drop)
}

/// The stored index is used only while the database has the stamp that it had when it was read.
fn current(home: &Home, project: &Project) -> Result<Option<Index>> {
    let now @ 1.. = stamp(&home.root().join(db::FILE)) else { return Ok(None) };
    match Index::load(home, &name(project)) {
        Some(index) if index.note() == now.to_le_bytes() => Ok(Some(index)),
        older => rebuild(home, project, now, older.filter(Index::is_whole)).map(Some),
    }
}

fn rebuild(home: &Home, project: &Project, stamp: u64, older: Option<Index>) -> Result<Index> {
    let notes = Notes { home, project }.all()?;
    let stored: Vec<_> =
        notes.iter().map(|note| (note, serde_json::json!(note).to_string())).collect();
    let payloads =
        older.iter().flat_map(|older| (0..older.len()).map(move |at| (older.payload(at), at)));
    let mut known: std::collections::HashMap<_, _> = payloads.collect();
    let same = stored.iter().filter(|(_, json)| known.contains_key(json.as_bytes())).count();
    let absorbing =
        older.as_ref().filter(|older| older.can_absorb(notes.len().max(older.len()) - same));
    if absorbing.is_none() {
        known.clear();
    }
    let documents = map(&stored, |(note, json)| {
        let body = &note.cites.iter().map(|cited| &*cited.path).collect::<Vec<_>>().join(" ");
        let fields = Fields { description: &note.text, body, ..Fields::default() };
        known.get(json.as_bytes()).copied().ok_or_else(|| Box::new(Document::new(&fields)))
    });
    let entries = documents.iter().zip(&stored).map(|(document, (_, json))| match document {
        Ok(was) => Entry::Kept(*was),
        Err(document) => Entry::New { document, payload: json.as_bytes() },
    });
    let index = index::build(absorbing, &entries.collect::<Vec<_>>(), &stamp.to_le_bytes());
    index.save(home, &name(project));
    Ok(index)
}

fn name(project: &Project) -> String {
    format!("notes-{}", project.id())
}
