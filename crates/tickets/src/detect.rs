//! Tells the format of one file of tickets from its content, and reads it.

use std::path::Path;

use hayward_store::{Error, Result};
use serde_json::Value;

use crate::blockers::Unlinked;
use crate::find::{name_of, no_tickets};
use crate::formats::{beads, github, ralph, spec_kit, stem, tracker};
use crate::{Format, TicketSet};

/// Bounds the values in JSON, each of which takes far more memory than its text.
const MOST_COMMAS: usize = 3_000_000;

pub fn from_text(text: &str, path: Option<&Path>) -> Result<TicketSet> {
    let name = name_of(path.and_then(Path::parent).unwrap_or(Path::new("")));
    let shown = path.unwrap_or(Path::new("the input"));
    let bad = |cause: String| Error::new("BAD_TICKETS", format!("{} {cause}", shown.display()));
    let text = text.trim_start_matches('\u{feff}');
    let Some(first) = text.lines().map(str::trim).find(|line| !line.is_empty()) else {
        return Err(no_tickets(shown));
    };
    if text.bytes().filter(|byte| *byte == b',').count() > MOST_COMMAS {
        let message = format!("{} is over the limit of {MOST_COMMAS} commas", shown.display());
        return Err(Error::new("TOO_LARGE", message).hint("export fewer tickets, or fewer fields"));
    }
    let is_record =
        |line: &str| serde_json::from_str::<Value>(line).is_ok_and(|record| is_bead(&record));
    if text.lines().filter(|line| line.starts_with('{')).take(3).any(is_record) {
        return Ok(beads::read_lines(text, path)?.link(name, Format::Beads));
    }
    if !first.starts_with(['{', '[']) {
        if spec_kit::has_tasks(text) {
            return Ok(spec_kit::read(text, path)?.link(name, Format::SpecKit));
        }
        if text.trim() == first && first.ends_with(".jsonl") {
            return Err(bad(format!(
                "holds only a path, {first}: it was committed as a symbolic link"
            ))
            .hint("pass the file that it points to"));
        }
        let mut draft = tracker::parse(text, "01");
        if draft.ticket.status.is_empty()
            || path.is_some_and(|path| path.extension().is_some_and(|end| end != "txt"))
        {
            let opening = &first[..first.floor_char_boundary(40)];
            return Err(bad(format!(
                "is not in a known ticket format: it starts with {opening:?}"
            ))
            .hint("`hayward tickets --help` lists the formats"));
        }
        draft.ticket.path = path.map(Path::to_owned);
        return Ok(
            Unlinked { drafts: vec![draft], ..Unlinked::default() }.link(name, Format::Markdown)
        );
    }
    let values: Vec<Value> = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|cause| bad(format!("is not valid JSON: {cause}")))?;
    if let Some(prd) = values.iter().find(|value| value.get("userStories").is_some()) {
        return Ok(ralph::read(prd, path).link(ralph::name(prd).unwrap_or(name), Format::Ralph));
    }
    let records: Vec<_> = values
        .iter()
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
        .collect();
    if records.is_empty() || records.iter().any(|record| record.get("number").is_some()) {
        let name = path.map(stem).filter(|stem| stem != "issues").unwrap_or(name);
        return Ok(github::read(&records, path).link(name, Format::Github));
    }
    if records.iter().all(|record| is_bead(record)) {
        return Ok(beads::read(&records, path).link(name, Format::Beads));
    }
    Err(bad("holds no GitHub issues with a `number`, beads with an `id` and a `status`, or `userStories`".to_owned())
        .hint("for GitHub, use `gh issue list --state all --json number,title,body,state,labels,url`"))
}

fn is_bead(record: &Value) -> bool {
    record.get("id").is_some() && record.get("status").is_some() && record.get("number").is_none()
}
