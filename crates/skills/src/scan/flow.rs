//! Follows a value from the line that gets it, through variables and files, to a line that uses it.
//! It goes by names alone, so it serves every language and knows nothing of scope.

use memchr::memmem;

use super::rule::{Pattern, RULES};

/// Keeps the cost of one finding bounded.
const MOST_NAMES: usize = 16;

/// Whether the value at `source`, on the first line of `text`, goes into `sink`.
pub fn reaches(text: &[u8], source: usize, sink: &Pattern, steps: Option<usize>) -> bool {
    let mut names: Vec<&[u8]> = Vec::new();
    for (index, line) in statements(text).enumerate() {
        let is_first = index == 0;
        let holds_value = |part: &[u8]| names.iter().any(|name| has_word(part, name));
        if is_first || holds_value(line) {
            let takes_value = |part: regex::bytes::Match| match is_first {
                true => part.range().contains(&source),
                false => holds_value(part.as_bytes()),
            };
            if groups(sink, line).any(takes_value) {
                return true;
            }
            names.extend(groups(&RULES.context.assigned, line).map(|name| name.as_bytes()));
            names.retain(|name| *name != b"/dev/null");
            names.truncate(steps.unwrap_or(MOST_NAMES));
        }
        if names.is_empty() {
            break;
        }
    }
    false
}

/// Lines, with a call or a literal that is spread over several kept in one piece.
fn statements(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (mut last, mut before) = (b' ', b' ');
    text.split(move |byte| {
        let goes_on =
            matches!((before, last), (_, b',' | b'[') | (b'=' | b',' | b'(' | b':', b'{'));
        if !byte.is_ascii_whitespace() {
            (before, last) = (last, *byte);
        }
        *byte == b'\n' && !goes_on
    })
}

fn groups<'a>(
    pattern: &'a Pattern,
    line: &'a [u8],
) -> impl Iterator<Item = regex::bytes::Match<'a>> {
    pattern.regex().captures_iter(line).filter_map(|found| found.iter().skip(1).flatten().next())
}

fn has_word(text: &[u8], word: &[u8]) -> bool {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    memmem::find_iter(text, word).any(|at| {
        !text[..at].last().is_some_and(in_word) && !text.get(at + word.len()).is_some_and(in_word)
    })
}
