//! Judges a match by the rest of its sentence, so that a rule can ask for ideas in any order.

use super::rule::{RULES, Rule};

/// Whether the sentence at a place in a line has all that the rule wants `with` its match.
pub fn agrees(rule: &Rule, line: &[u8], at: usize) -> bool {
    if rule.with.is_empty() && !rule.order && !rule.meant {
        return true;
    }
    let start = (1..=at).rfind(|&end| ends_sentence(&line[..end])).unwrap_or(0);
    let before = &line[start..at];
    if rule.order && !RULES.context.ordered.regex().is_match(before) {
        return false;
    }
    let end = (at + 1..line.len()).find(|&end| ends_sentence(&line[..end])).unwrap_or(line.len());
    let sentence = &line[start..end];
    rule.with.iter().all(|idea| idea.regex().is_match(sentence))
        && !RULES.context.reported.regex().is_match(before)
}

fn ends_sentence(text: &[u8]) -> bool {
    match text {
        [.., b'.', b'g' | b'e', b'.', b' '] => false,
        [.., b'.' | b'!' | b'?', b' '] => true,
        // A Chinese full stop.
        [.., 0xe3, 0x80, 0x82] => true,
        _ => false,
    }
}
