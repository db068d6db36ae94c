//! Splits Markdown into lines that know whether they are prose, code or a comment.
//!
//! Tickets are read by line, not as CommonMark: fields share a paragraph, and typists indent freely.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Blank,
    Text,
    Heading(usize),
    /// A thematic break, or the line under a table's header.
    Rule,
    Fence,
    Code,
    Comment,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub kind: Kind,
    pub raw: &'a str,
    /// Without indentation, a heading's marks or a trailing comment.
    pub text: &'a str,
    pub indent: usize,
}

pub struct ListItem<'a> {
    /// What stands between a checkbox's brackets.
    pub tick: Option<&'a str>,
    pub text: &'a str,
}

/// A block that is never closed is read as text, so that it cannot hide the fields after it.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = text.lines().map(classify).collect();
    let (mut fences_close, mut comments_close) = (true, true);
    let mut at = 0;
    while let Some(&line) = lines.get(at) {
        let later = &lines[at + 1..];
        if let Some((before, fence)) = opening_fence(line.text).filter(|_| fences_close) {
            let closes = |line: &Line| {
                line.text.starts_with(fence) && line.text.trim_matches(['`', '~']).is_empty()
            };
            let length = later.iter().position(closes);
            fences_close = length.is_some();
            if let Some(length) = length {
                let kind = if before.is_empty() { Kind::Fence } else { line.kind };
                lines[at] = Line { kind, text: before, ..line };
                lines[at + 1..=at + length + 1].iter_mut().for_each(|line| line.kind = Kind::Code);
                at += length + 1;
                lines[at].kind = Kind::Fence;
            }
        } else if line.kind == Kind::Comment && comments_close && !line.text.contains("-->") {
            let length = later.iter().position(|line| line.raw.contains("-->"));
            comments_close = length.is_some();
            let length = length.map_or(0, |length| length + 1);
            lines[at..=at + length].iter_mut().for_each(|line| line.kind = Kind::Comment);
            at += length;
        } else if line.text.starts_with("===") && line.kind == Kind::Rule && at > 0 {
            let above = &mut lines[at - 1];
            if above.kind == Kind::Text {
                above.kind = Kind::Heading(1);
            }
        }
        at += 1;
    }
    lines
}

fn classify(raw: &str) -> Line<'_> {
    let blank = |letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}');
    let mut text = raw.trim_matches(blank);
    let margin = raw.chars().take_while(|letter| blank(*letter));
    let indent = margin.map(|letter| if letter == '\t' { 4 } else { 1 }).sum();
    if text.ends_with("-->") {
        text = text.find("<!--").filter(|at| *at > 0).map_or(text, |at| text[..at].trim_end());
    }
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    let kind = if text.is_empty() {
        Kind::Blank
    } else if text.starts_with("<!--") {
        Kind::Comment
    } else if (1..=6).contains(&level) && !title.starts_with(|next| matches!(next, '1'..='9')) {
        let bare = title.trim_end_matches('#');
        text = if bare.ends_with(' ') { bare.trim() } else { title.trim() };
        Kind::Heading(level)
    } else if text.len() >= 3
        && text.bytes().all(|byte| b"-=*_|: ".contains(&byte))
        && text != "- -"
    {
        Kind::Rule
    } else {
        Kind::Text
    };
    Line { kind, raw, text, indent }
}

/// What stands before the fence, as in ``Check: ```sh``, and the fence itself.
fn opening_fence(text: &str) -> Option<(&str, &str)> {
    let at = if text.starts_with("~~~") { 0 } else { text.find('`')? };
    let (before, rest) = text.split_at(at);
    let info = rest.trim_start_matches(if rest.starts_with('`') { '`' } else { '~' });
    let (fence, before) = (&rest[..rest.len() - info.len()], before.trim_end());
    let may_open = before.is_empty() || before.ends_with([':', '：', '*', '-']);
    (fence.len() >= 3 && may_open && !info.contains('`')).then_some((before, fence))
}

/// A bullet, a numbered item or a checkbox, with or without the spaces that Markdown asks for.
pub fn list_item(text: &str) -> Option<ListItem<'_>> {
    let after_number = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    // `01. Title` names a ticket; lists do not count from `01`.
    let marked = if after_number.len() < text.len() && !text.starts_with('0') {
        after_number.strip_prefix(['.', ')', '、'])
    } else {
        text.strip_prefix(['-', '*', '+', '•'])
    };
    let rest = marked.unwrap_or(text);
    let checkbox = rest.trim_start().strip_prefix('[').and_then(|inside| {
        let after = inside.trim_start_matches([' ', '\u{a0}', '\u{3000}', 'x', 'X', '✓', '~', '-']);
        let text = after.strip_prefix(']').filter(|text| !text.starts_with('('))?;
        Some(ListItem { tick: Some(&inside[..inside.len() - after.len()]), text: text.trim() })
    });
    let spaced = marked.is_some() && rest.starts_with(char::is_whitespace);
    checkbox.or(spaced.then(|| ListItem { tick: None, text: rest.trim() }))
}

impl ListItem<'_> {
    pub fn ticked(&self) -> bool {
        self.tick.is_some_and(|tick| tick.contains(['x', 'X', '✓']))
    }
}
