//! Follows a value from the line that gets it, through variables and files, to a line that uses it.
//! It goes by names alone, so it serves every language and knows nothing of scope.

use memchr::memmem;

use super::rule::{Pattern, RULES};

/// How many statements that use the value are looked at. It bounds the cost of one source.
const MOST_USES: usize = 12;

/// Whether the value at `source`, in the first statement of `text`, goes into `sink`.
pub fn reaches(text: &[u8], source: usize, sink: &Pattern, steps: Option<usize>) -> bool {
    let assigned = |statement| {
        let names = groups(&RULES.context.assigned, statement).map(|name| name.as_bytes());
        names.filter(|name| *name != b"/dev/null")
    };
    let mut statements = statements(text);
    let first = statements.next().unwrap_or_default();
    if groups(sink, first).any(|part| part.range().contains(&source)) {
        return true;
    }
    let mut names: Vec<_> = assigned(first).collect();
    if names.is_empty() || !sink.regex().is_match(text) {
        return false;
    }
    for _ in 0..MOST_USES {
        let holds_value = |part: &[u8]| names.iter().any(|name| has_word(part, name));
        let Some(statement) = statements.find(|statement| holds_value(statement)) else { break };
        if groups(sink, statement).any(|part| holds_value(part.as_bytes())) {
            return true;
        }
        names.extend(assigned(statement));
        names.dedup();
        names.truncate(steps.unwrap_or(usize::MAX));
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
