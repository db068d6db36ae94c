//! One reader for each format, with the edit that marks its tickets as done.

pub mod backlog;
pub mod beads;
pub mod github;
mod json;
pub mod ralph;
pub mod spec_kit;
pub mod tracker;

use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Result, files};

use crate::blockers::Draft;
use crate::{Spec, Ticket, fingerprint};

/// The visible entries of a folder, in the order in which people count: `2` before `10`.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(folder).at(folder)? {
        names.push(entry.at(folder)?.file_name());
    }
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by_cached_key(|name| {
        let name = name.to_string_lossy();
        let from_number = name.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        let number =
            from_number.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next();
        let parts =
            number.unwrap_or_default().split('.').map_while(|part| part.parse::<u64>().ok());
        (from_number.is_empty(), parts.collect::<Vec<_>>(), name.into_owned())
    });
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The `spec.md` or `PRD.md` of a folder.
fn spec_in(folder: &Path) -> Result<Option<Spec>> {
    let names = ["spec.md", "SPEC.md", "Spec.md", "PRD.md", "prd.md"];
    let Some(path) = names.iter().map(|name| folder.join(name)).find(|path| path.is_file()) else {
        return Ok(None);
    };
    Ok(Some(spec(files::read_text(&path)?, Some(path))))
}

fn spec(text: String, path: Option<PathBuf>) -> Spec {
    Spec { path, fingerprint: fingerprint(&text), text }
}

/// A file that cannot be read is still listed, so that what it blocks stays blocked.
fn draft_of(path: PathBuf, id: &str, parse: impl Fn(&str) -> Draft) -> Draft {
    let mut draft = match files::read_text(&path) {
        Ok(text) => parse(&text),
        Err(error) => Draft {
            ticket: Ticket { status: "unreadable".to_owned(), ..Ticket::default() },
            problems: vec![format!("cannot be read: {error}")],
            ..Draft::default()
        },
    };
    if draft.ticket.id.is_empty() {
        draft.ticket.id = id.to_owned();
    }
    if draft.ticket.title.is_empty() {
        draft.ticket.title = stem(&path);
    }
    draft.aliases.insert(0, stem(&path));
    draft.ticket.path = Some(path);
    draft
}
