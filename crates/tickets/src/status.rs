//! The words with which people give a ticket's state.

use crate::State;

const FINISHED: &str = "done resolved completed complete closed finished fixed merged shipped \
    implemented delivered 已完成 完成 已解决 已关闭 已交付 已实现 完了 완료 готово concluído";
const DROPPED: &str = "wontfix wont-fix won't-fix won't-do superseded closed-superseded cancelled \
    canceled dropped duplicate obsolete rejected abandoned not-planned 已取消 取消 已废弃 废弃 不修复 已取代";
const WAITING: &str = "ready-for-human needs-triage needs-info open future claimed review blocked \
    in-progress in-review todo draft ready implemented-needs-verification \
    implemented-needs-editor-check 进行中 待办 待定";

/// The word that opens a status value, as written. Dates and remarks follow it.
pub fn word(value: &str) -> &str {
    let current = value.trim_start().strip_prefix("~~").and_then(|struck| struck.split_once("~~"));
    let value = current.map_or(value, |(_, after)| after);
    let value = value.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    for phrase in ["ready for agent", "ready for human", "won't fix", "won't do", "to do"] {
        if let Some((head, rest)) = value.split_at_checked(phrase.len())
            && head.eq_ignore_ascii_case(phrase)
            && !rest.starts_with(|next: char| next.is_ascii_alphabetic() || next == '-')
        {
            return head;
        }
    }
    let ends = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '-' | '_' | '‑');
    let word = value.split(ends).next().unwrap_or_default();
    word.split("--").next().unwrap_or_default().trim_end_matches(['-', '_'])
}

fn spelling(word: &str) -> String {
    word.to_lowercase().replace([' ', '_', '‑', '\u{a0}'], "-")
}

/// `None` for a word that is no known status.
pub fn state(word: &str) -> Option<State> {
    if word == "ready-for-agent" {
        return Some(State::Ready);
    }
    let word = spelling(word);
    let among = |words: &str| words.split(' ').any(|known| known == word);
    match word.as_str() {
        "ready-for-agent" => Some(State::Ready),
        _ if among(FINISHED) => Some(State::Finished),
        _ if among(DROPPED) => Some(State::Dropped),
        _ => among(WAITING).then_some(State::NotReady),
    }
}

/// The label that gives the state. Any label that withholds a ticket outranks `ready-for-agent`.
pub fn among_labels<'a>(labels: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let rank = |label: &str| match (state(label)?, spelling(label).as_str()) {
        (State::Dropped | State::Finished, _) => Some(0),
        (State::Ready, _) => Some(2),
        (_, "ready-for-human" | "needs-info") => Some(1),
        _ => Some(3),
    };
    let ranked = labels.into_iter().filter_map(|label| Some((rank(label)?, label)));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, label)| label)
}
