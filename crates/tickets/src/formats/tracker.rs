//! The local Markdown tracker: one file per ticket in `.scratch/FEATURE/issues/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hayward_store::{Result, files};

use super::{draft_of, entries, spec_in, stem};
use crate::blockers::{Blocker, Draft, Unlinked, number};
use crate::edit::Edit;
use crate::markdown::{Document, span};
use crate::{State, status};

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md") || end == "markdown")
}

pub fn ticket_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = entries(folder)?;
    paths.retain(|path| {
        let stem = stem(path).to_lowercase();
        let about_tickets =
            ["readme", "spec", "prd", "map", "index", "template", "agents", "claude"];
        is_markdown(path) && !about_tickets.contains(&stem.trim_start_matches('_'))
    });
    Ok(paths)
}

/// The folder that holds the spec and gives the feature its name.
pub fn feature_of(folder: &Path) -> &Path {
    let is_inner = folder.ends_with("issues") || folder.ends_with("tickets");
    folder.parent().filter(|_| is_inner).unwrap_or(folder)
}

pub fn read(folder: &Path) -> Result<Unlinked> {
    let draft = |path: PathBuf| {
        let stem = stem(&path);
        let id = id_in(&stem).unwrap_or(&stem);
        draft_of(path, id, |text| parse(text, id))
    };
    let drafts = ticket_files(folder)?.into_iter().map(draft).collect();
    Ok(Unlinked { spec: spec_in(feature_of(folder))?, drafts, ..Unlinked::default() })
}

pub fn parse(text: &str, id: &str) -> Draft {
    let document = Document::parse(text);
    let word = document.status().unwrap_or_default();
    let labelled_ready = document.status_label().and_then(status::state) == Some(State::Ready);
    let heading =
        document.title.clone().or(document.heading.map(str::to_owned)).unwrap_or_default();
    let (prefix, title) = split_title(&heading, id);
    let mut draft = Draft::from_document(document, text);
    draft
        .aliases
        .extend(prefix.filter(|prefix| prefix.starts_with(char::is_alphabetic)).map(str::to_owned));
    draft.ticket.id = id.to_owned();
    draft.ticket.title = title.to_owned();
    draft.ticket.state = status::state(word).unwrap_or_default();
    draft.ticket.status = word.to_owned();
    if word.is_empty() {
        draft
            .problems
            .push("has no status: add `Status: ready-for-agent` to have it run".to_owned());
    } else if draft.ticket.state == State::NotReady
        && (labelled_ready || word.eq_ignore_ascii_case("ready") || is_misspelt_ready(word))
    {
        draft.problems.push(format!("its status is `{word}`, and only `ready-for-agent` is run"));
    }
    draft
}

fn is_misspelt_ready(word: &str) -> bool {
    strsim::damerau_levenshtein(
        &word[..word.floor_char_boundary(32)].to_lowercase(),
        "ready-for-agent",
    ) <= 3
}

/// The number that opens a file stem or heading: `07a`, `T3`, `issue-12`, `1.2`.
pub fn id_in(stem: &str) -> Option<&str> {
    let digits = stem.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let letters = &stem[..stem.len() - digits.len()];
    let is_tag = letters.bytes().all(|letter| letter.is_ascii_uppercase())
        || ["t", "issue", "ticket", "task"].contains(&letters.to_lowercase().as_str());
    let digits = digits.strip_prefix('-').filter(|_| !letters.is_empty()).unwrap_or(digits);
    let rest =
        digits.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '.');
    let id = &stem[..stem.len() - rest.len()];
    // In `01.slug` the dot is a separator.
    let candidates = [id.trim_end_matches('.'), id.split('.').next().unwrap_or(id)];
    candidates.into_iter().find(|id| is_tag && number(id).is_some())
}

/// The heading's number, if it has one, and the title after it.
fn split_title<'a>(heading: &'a str, id: &str) -> (Option<&'a str>, &'a str) {
    let bold = heading.strip_prefix("**").and_then(|inside| inside.strip_suffix("**"));
    let heading = bold.filter(|inside| !inside.contains("**")).unwrap_or(heading);
    let word = ["issue", "ticket", "task", "slice", "phase", "step", "工单", "任务"]
        .iter()
        .find_map(|word| {
            let (head, rest) = heading.split_at_checked(word.len())?;
            head.eq_ignore_ascii_case(word).then_some(rest)
        });
    let numbered = word.unwrap_or(heading).trim_start_matches([' ', '#', '[', '-']);
    let Some(prefix) = id_in(numbered) else { return (None, heading) };
    let rest = &numbered[prefix.len()..];
    let title = rest.trim_start_matches(|letter: char| {
        letter.is_whitespace() || "—–-.:：·、|)]．".contains(letter)
    });
    let separator = &rest[..rest.len() - title.len()];
    // Keep the dashes or dot of a title such as `--force flag` or `.env loader`.
    let title = match separator.rfind(' ').filter(|_| separator.ends_with(['-', '.'])) {
        Some(space) if !separator[..space].trim().is_empty() => &rest[space + 1..],
        _ => title,
    };
    let is_own = number(prefix) == number(id);
    let is_tagged = prefix.starts_with(char::is_alphabetic) && !prefix.starts_with('T');
    let is_set_off = !separator.trim().is_empty() && !matches!(separator, "-" | ":" | ".");
    let is_plain = word.is_some()
        || heading.starts_with(['#', '['])
        || prefix.starts_with(['0', 'T'])
        || prefix == id;
    let is_number = is_own && is_plain || is_set_off && (is_own || !is_tagged);
    if is_number && !title.is_empty() { (Some(prefix), title) } else { (None, heading) }
}

/// A blocker that a path places in another feature's folder; `None` if it may be one of ours.
pub fn elsewhere(from: Option<&Path>, target: &str) -> Option<Blocker> {
    let own = from?.parent()?;
    let file = if target.ends_with(".md") { target.to_owned() } else { format!("{target}.md") };
    let file = file.trim_start_matches('/');
    let Some(path) = own.ancestors().take(5).find_map(|base| base.join(file).canonicalize().ok())
    else {
        let names_own = target.split('/').any(|part| feature_of(own).ends_with(part));
        let is_ours =
            names_own || !target.starts_with("..") && !own.iter().any(|part| part == ".scratch");
        return (!is_ours).then(|| Blocker::Unresolved(format!("{target} (no such file)")));
    };
    if path.parent() == own.canonicalize().ok().as_deref() {
        return None;
    }
    let text = path.is_file().then(|| files::read_text(&path).ok()).flatten().unwrap_or_default();
    Some(match Document::parse(&text).status().and_then(status::state) {
        Some(State::Finished) => Blocker::Satisfied,
        _ => Blocker::Unresolved(format!("{target} (in another folder, and not finished)")),
    })
}

/// The word that most finished tickets of the folder use.
pub fn finished_word(folder: &Path) -> Result<String> {
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for Draft { ticket, .. } in read(folder)?.drafts {
        if ticket.state == State::Finished {
            *uses.entry(ticket.status).or_default() += 1;
        }
    }
    let most_used = uses.into_iter().max_by_key(|(_, count)| *count);
    Ok(most_used.map_or_else(|| "done".to_owned(), |(word, _)| word))
}

pub fn finish(text: &str, word: &str) -> Edit {
    let document = Document::parse(text);
    if let Some(old) = document.status() {
        return Edit { range: span(text, old), text: word.to_owned() };
    }
    match document.front.first().map(|entry| span(text, entry.name).start) {
        Some(at) => Edit { range: at..at, text: format!("status: {word}\n") },
        None => Edit { range: 0..0, text: format!("Status: {word}\n\n") },
    }
}
