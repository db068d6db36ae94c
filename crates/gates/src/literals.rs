//! The text that every match of a regex must hold, so that most regexes are never compiled.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// A match holds at least one of these, in some case. They are in ASCII lower case.
pub type AnyOf = Vec<String>;

/// Each entry must be met. None at all means that nothing is known.
pub fn required(regex: &str) -> Vec<AnyOf> {
    let parsed = ParserBuilder::new().unicode(false).utf8(false).build().parse(regex);
    parsed.map(|hir| of(&hir)).unwrap_or_default()
}

fn of(hir: &Hir) -> Vec<AnyOf> {
    match hir.kind() {
        HirKind::Capture(group) => of(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => of(&repeated.sub),
        HirKind::Alternation(branches) => {
            let best = |branch| of(branch).into_iter().max_by_key(shortest);
            let all: Option<Vec<_>> = branches.iter().map(best).collect();
            all.map(|all| all.concat()).into_iter().collect()
        }
        HirKind::Concat(parts) => of_sequence(parts),
        HirKind::Literal(_) => of_sequence(std::slice::from_ref(hir)),
        _ => Vec::new(),
    }
}

fn of_sequence(parts: &[Hir]) -> Vec<AnyOf> {
    let (mut found, mut run) = (Vec::new(), String::new());
    for part in parts {
        match fixed_text(part) {
            Some(text) => run += &text,
            None => {
                found.push(vec![std::mem::take(&mut run)]);
                if !matches!(part.kind(), HirKind::Literal(_)) {
                    found.extend(of(part));
                }
            }
        }
    }
    found.push(vec![run]);
    found.retain(|any| shortest(any) > 0);
    found
}

/// A literal, or one letter in either case, which is what `(?i)` turns a literal into.
fn fixed_text(hir: &Hir) -> Option<String> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(str::from_utf8(&literal.0).ok()?.to_ascii_lowercase()),
        HirKind::Class(Class::Bytes(class)) => {
            let mut bytes = class.iter().flat_map(|range| range.start()..=range.end());
            let first = bytes.next().filter(u8::is_ascii)?.to_ascii_lowercase();
            bytes.all(|byte| byte.to_ascii_lowercase() == first).then(|| char::from(first).into())
        }
        _ => None,
    }
}

pub fn shortest(any: &AnyOf) -> usize {
    any.iter().map(String::len).min().unwrap_or(0)
}

/// Whether a text, in ASCII lower case, could hold a match.
pub fn are_in(required: &[AnyOf], lower: &str) -> bool {
    required.iter().all(|any| any.iter().any(|literal| lower.contains(literal.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_words_of_usual_patterns() {
        assert_eq!(required(r"\bgit\s+push\b.*--force"), [["git"], ["push"], ["--force"]]);
        assert_eq!(required(r"(?i)Docker"), [["docker"]]);
        assert_eq!(required(r"^(helm|kubectl)( x)?"), [["helm", "kubectl"]]);
        assert!(required(r"a|\d+").is_empty());
    }
}
