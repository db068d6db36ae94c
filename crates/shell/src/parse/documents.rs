//! Here-documents in a long text. The parser's tree for one that is full of variables is sixty
//! times its size, so it is set aside, and read a few lines at a time when it is expanded.

use std::ops::Range;

use super::{PIECE, script};
use crate::syntax::{Node, Part, Redirect, Word};

/// Stands for a body that has been set aside, with its number. No shell is given a zero byte.
pub const MARK: &str = "\0document ";

/// The parser's time grows with the square of the commands in one body.
const STRETCH: usize = 1 << 10;

/// What looks like a here-document. Only the parser can tell whether it is one.
pub struct Document {
    pub body: Range<usize>,
    /// Where its closing line ends.
    pub end: usize,
    expands: bool,
    strips_tabs: bool,
}

/// Those that begin before `limit`.
pub fn find(text: &str, limit: usize) -> impl Iterator<Item = Document> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += memchr::memmem::find(text.as_bytes().get(at..limit)?, b"<<")? + 2;
            let strips_tabs = text[at..].starts_with('-');
            let word = text[at + usize::from(strips_tabs)..].trim_start_matches(' ');
            let unquoted = word.trim_start_matches(['\'', '"', '\\']);
            let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            let name = &unquoted[..unquoted.find(|letter| !is_name(letter))?];
            if !name.starts_with(char::is_alphabetic) || text[..at - 2].ends_with('<') {
                continue;
            }
            let start = at + text[at..].find('\n')? + 1;
            let (mut body, mut end) = (start..start, start);
            for line in text[start..].split_inclusive('\n') {
                end += line.len();
                let line = if strips_tabs { line.trim_start_matches('\t') } else { line };
                if line.trim_end_matches('\n') == name {
                    break;
                }
                body.end = end;
            }
            at = end;
            let expands = unquoted.len() == word.len();
            return Some(Document { body, end, expands, strips_tabs });
        }
    })
}

/// The text with a [`MARK`] for each long body that is expanded, and those bodies.
pub fn set_aside(text: &str) -> Option<(String, Vec<Part>)> {
    let (mut shorter, mut bodies, mut done) = (String::new(), Vec::new(), 0);
    for found in find(text, text.len()).filter(|found| found.expands && found.body.len() > PIECE) {
        shorter += &format!("{}{MARK}{}\n", &text[done..found.body.start], bodies.len());
        done = found.body.end;
        bodies
            .push(Part::Document { body: text[found.body].into(), strips_tabs: found.strips_tabs });
    }
    (!bodies.is_empty()).then(|| (shorter + &text[done..], bodies))
}

/// Takes some lines from the start of a body that was set aside.
pub fn lines(rest: &mut &str, strips_tabs: bool) -> Option<Word> {
    let (mut open, mut in_ticks, mut previous) = (0_usize, false, 0);
    let cut = rest.bytes().enumerate().position(|(at, byte)| {
        let before = std::mem::replace(&mut previous, byte);
        let starts_afresh = matches!(before, b'\n' | b' ') || byte == b'$' && before != b'$';
        match (before, byte) {
            (b'\\', _) => previous = 0,
            _ if at > STRETCH && starts_afresh && open == 0 && !in_ticks => return true,
            (_, b'(' | b'{') if before == b'$' || open > 0 => open += 1,
            (_, b')' | b'}') => open = open.saturating_sub(1),
            (_, b'`') => in_ticks = !in_ticks,
            _ => {}
        }
        false
    });
    let lines;
    (lines, *rest) = rest.split_at(cut.unwrap_or(rest.len()));
    if lines.is_empty() {
        return None;
    }
    let (operator, ends_line) = (if strips_tabs { "<<-" } else { "<<" }, lines.ends_with('\n'));
    let closing = if ends_line { "" } else { "\n" };
    let mut read = script(&format!(": {operator}.END.\n{lines}{closing}.END.\n"));
    if let [Node::Simple { redirects, .. }] = &mut read[..]
        && let Some(Redirect::Text(mut word)) = redirects.pop()
    {
        if let Some(Part::Quoted(last)) = word.last_mut().filter(|_| !ends_line) {
            *last = last.trim_end_matches('\n').into();
        }
        return Some(word);
    }
    Some(vec![Part::Output { script: read.into(), quoted: true }])
}
