//! Finds where a prompt asks for a skill by name, or asks that one not be used.

use crate::table::hash;
use crate::words::is_unspaced;

/// A name further into a prompt than this is in pasted matter, unless it is near the end.
const REACH: usize = 2_000;
const MOST_WORDS_IN_A_NAME: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Mention {
    /// The [`label`] of what may be a skill's name.
    pub label: u64,
    pub wanted: bool,
}

/// The same for `ab-testing`, `AB testing` and `ab_testing`.
pub fn label(name: &str) -> u64 {
    let letters = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
    hash(b'n', letters.collect::<String>())
}

struct Piece<'a> {
    text: &'a str,
    before: &'a str,
    after: &'a str,
}

/// In the order of the prompt, the longer reading of a place first. An everyday word such as
/// `pricing` is a name only if it is marked as one.
pub fn mentions(prompt: &str) -> Vec<Mention> {
    let (opening, rest) = prompt.split_at(prompt.floor_char_boundary(REACH));
    let ending = &rest[rest.floor_char_boundary(rest.len().saturating_sub(REACH / 4))..];
    // Every second stretch between fences is code.
    let prose = opening.split("```").step_by(2).chain(ending.rsplit("```").take(1));
    prose.flat_map(|text| in_prose(&pieces(text))).collect()
}

fn in_prose(pieces: &[Piece]) -> Vec<Mention> {
    let word = |at: Option<usize>| at.and_then(|at| pieces.get(at)).map_or("", |piece| piece.text);
    let mut found = Vec::new();
    for (start, piece) in pieces.iter().enumerate() {
        let previous = word(start.checked_sub(1));
        for end in (start + 1..=pieces.len().min(start + MOST_WORDS_IN_A_NAME)).rev() {
            let next = word(Some(end));
            let beside_skill = is_one_of(previous, "skill habilidade")
                || previous.ends_with("技能")
                || is_one_of(next, "skill")
                || next.contains("技能");
            if beside_skill || end == start + 1 && is_marked(piece, previous, next) {
                let name: String = pieces[start..end].iter().map(|piece| piece.text).collect();
                found.push(Mention { label: label(&name), wanted: !is_declined(piece.before) });
            }
        }
    }
    found
}

fn is_marked(piece: &Piece, previous: &str, next: &str) -> bool {
    let Piece { text, before, after } = piece;
    let opens_word =
        |before: &str| !before.ends_with(|c: char| c.is_ascii_graphic() && !"(`\"'".contains(c));
    if let Some(before) = before.strip_suffix(['/', '$']) {
        return opens_word(before) && !after.starts_with('/');
    }
    let is_identifier = text.contains(['-', '_'])
        || text
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let asked_for = is_one_of(previous, "use using usar usando utilize load invoke")
        || previous.ends_with('用') && !previous.ends_with("应用");
    let stands_alone = !after.trim_start().starts_with(|c: char| c.is_ascii_alphanumeric())
        || is_one_of(next, "to for on and here please para");
    let is_hyphenated = text.contains('-') && text.is_ascii();
    !after.starts_with('/') && (is_hyphenated || asked_for && (is_identifier || stands_alone))
}

/// Whether the last few words of the clause before a name turn it down.
fn is_declined(before: &str) -> bool {
    let clause =
        before.rsplit(['.', ',', ';', ':', '\n', '。', '，', '；']).next().unwrap_or_default();
    let mut words = clause.split_whitespace().rev().filter(|word| {
        word.contains(char::is_alphanumeric)
            && !is_one_of(word, "the a o skill habilidade of de use using usar load")
    });
    words.next().is_some_and(|word| {
        is_one_of(word, "not don't don’t dont never without instead avoid skip não nao sem")
            || "不要用 不要使用 别用 不用 不使用".split(' ').any(|cue| word.ends_with(cue))
    })
}

fn is_one_of(word: &str, choices: &str) -> bool {
    choices.split(' ').any(|choice| choice.eq_ignore_ascii_case(word))
}

/// Words, with the hyphens, dots and underscores inside them, and runs of Chinese.
fn pieces(text: &str) -> Vec<Piece<'_>> {
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(gap) = text[done..].find(char::is_alphanumeric) {
        let (before, rest) = text.split_at(done + gap);
        let unspaced = rest.starts_with(is_unspaced);
        let belongs =
            |c: char| is_unspaced(c) == unspaced && (c.is_alphanumeric() || "-_.".contains(c));
        let word = rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())]
            .trim_end_matches(['-', '_', '.']);
        done = before.len() + word.len();
        found.push(Piece { text: word, before, after: &text[done..] });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_name_from_a_word() {
        for (prompt, name, expected) in [
            ("/pricing for the new plan", "pricing", Some(true)),
            ("try $pricing.", "pricing", Some(true)),
            ("Use the `pricing` skill", "pricing", Some(true)),
            ("use pricing to decide", "pricing", Some(true)),
            ("run the AB testing skill", "ab-testing", Some(true)),
            ("ask cold-email about it", "cold-email", Some(true)),
            ("用pricing这个技能看看", "pricing", Some(true)),
            ("use a habilidade pricing", "pricing", Some(true)),
            ("don't use the cold-email skill", "cold-email", Some(false)),
            ("不要用 cold-email", "cold-email", Some(false)),
            ("our pricing is wrong", "pricing", None),
            ("use pricing data from May", "pricing", None),
            ("open src/pricing and /pricing/index.html", "pricing", None),
            ("why does cold-email.md fail", "cold-email", None),
            ("see\n```\n/pricing\n```", "pricing", None),
        ] {
            let found = mentions(prompt).into_iter().find(|mention| mention.label == label(name));
            assert_eq!(found.map(|mention| mention.wanted), expected, "{prompt}");
        }
    }
}
