//! Marks tickets as done, changing nothing else in their files.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use hayward_store::{AtPath, Result, files};

use crate::formats::{backlog, beads, ralph, spec_kit, tracker};
use crate::{Format, State, TicketSet};

/// A replacement in a file's text, whose line ends are `\n`.
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// Writes the finished status to each ticket's own file, and returns the files that changed.
/// GitHub issues and tickets from stdin have none.
pub fn mark_done(set: &TicketSet, ids: &[impl AsRef<str>]) -> Result<Vec<PathBuf>> {
    let wanted: HashSet<&str> = ids.iter().map(AsRef::as_ref).collect();
    let mut by_file: BTreeMap<&Path, HashSet<&str>> = BTreeMap::new();
    for ticket in &set.tickets {
        if let Some(path) = &ticket.path
            && wanted.contains(ticket.id.as_str())
            && ticket.state != State::Finished
        {
            by_file.entry(path).or_default().insert(&ticket.id);
        }
    }
    let folder = by_file.keys().next().and_then(|path| path.parent());
    let word = match (set.format, folder) {
        (Format::Markdown, Some(folder)) => tracker::finished_word(folder)?,
        (Format::Backlog, Some(folder)) => backlog::Statuses::of(folder)?.finished,
        _ => String::new(),
    };
    let mut written = Vec::new();
    for (path, ids) in by_file {
        let bytes = std::fs::read(path).at(path)?;
        let text = files::text_from(bytes.as_slice(), path)?;
        let edits = match set.format {
            Format::Markdown => vec![tracker::finish(&text, &word)],
            Format::Backlog => backlog::finish(&text, &word).into_iter().collect(),
            Format::SpecKit => spec_kit::finish(&text, &ids),
            Format::Ralph => ralph::finish(&text, &ids),
            Format::Beads => beads::finish(&text, &ids),
            Format::Github => Vec::new(),
        };
        if !edits.is_empty() {
            files::write_durably(path, apply(&bytes, edits))?;
            written.push(path.to_owned());
        }
    }
    Ok(written)
}

/// Keeps the encoding, the byte order mark and each line's own end.
fn apply(bytes: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (raw, _) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let line_end = ["\r\n", "\r"].into_iter().find(|end| raw.contains(end)).unwrap_or("\n");
    // Where each dropped `\r` would stand in the text that the edits refer to.
    let dropped: Vec<_> =
        raw.match_indices("\r\n").enumerate().map(|(count, (at, _))| at - count).collect();
    let in_raw = |at: usize| at + dropped.partition_point(|dropped| *dropped < at);
    edits.sort_by_key(|edit| edit.range.start);
    let (mut text, mut copied) = (String::with_capacity(raw.len()), 0);
    for edit in edits {
        text += &raw[copied..in_raw(edit.range.start)];
        text += &edit.text.replace('\n', line_end);
        copied = in_raw(edit.range.end);
    }
    text += &raw[copied..];
    let mut written = bytes[..mark].to_vec();
    match encoding {
        _ if encoding == UTF_16LE => written.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
        _ if encoding == UTF_16BE => written.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        _ => written.extend(text.as_bytes()),
    }
    written
}
