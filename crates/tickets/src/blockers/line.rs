//! Tells the items of a typed line of blockers from the reasons that follow them.

use super::reference::{self, Reference, means_nothing, number};
use super::resolve::{Blocker, Index};
use super::{Declared, Draft};
use crate::markdown::span;

impl Index<'_> {
    pub fn declared(&self, from: &Draft) -> Vec<Blocker> {
        let mut found = Vec::new();
        let (mut in_reason, mut said_none) = (false, false);
        for line in &from.declared {
            if means_nothing(&line.text) && self.title(&line.text).is_none() {
                said_none = true;
            } else if line.bullet && !line.continues || !said_none {
                in_reason = self.line(from, line, in_reason && line.continues, &mut found);
            }
        }
        found
    }

    /// Returns whether the line ends inside a reason, whose numbers are not blockers.
    fn line(
        &self,
        from: &Draft,
        line: &Declared,
        mut in_reason: bool,
        found: &mut Vec<Blocker>,
    ) -> bool {
        if let Some(blocker) = self.title(&line.text) {
            found.push(blocker);
            return false;
        }
        // Neighbouring stretches of prose are one phrase.
        let mut prose: Option<std::ops::Range<usize>> = None;
        let mut after_digit = false;
        let report = |prose: Option<std::ops::Range<usize>>, found: &mut Vec<Blocker>| {
            let phrase = prose.map(|prose| line.text[prose].trim_end_matches(['.', '。']));
            let counts = |phrase: &&str| !line.loose && !line.ticked && !phrase.starts_with("~~");
            found
                .extend(phrase.filter(counts).map(|phrase| Blocker::Unresolved(phrase.to_owned())));
        };
        for (place, segment) in reference::segments(&line.text).into_iter().enumerate() {
            let ends_reason = segment.after_semicolon && !line.bullet;
            let opened = reference::opening(segment.text).and_then(|opening| {
                let blockers = self.reference(from, &opening)?;
                let is_item = !in_reason
                    || ends_reason
                    || place == 0 && blockers.iter().all(Blocker::is_here)
                    || !after_digit && self.interrupts_reason(&opening, &blockers, line.bullet);
                is_item.then_some((blockers, opening.tail))
            });
            let titled =
                || self.title(segment.text).filter(|_| !in_reason).map(|one| (vec![one], ""));
            if let Some((blockers, tail)) = opened.or_else(titled) {
                report(prose.take(), found);
                found.extend(blockers);
                let tail = self.more_references(from, tail, found);
                in_reason = has_reason(tail);
                after_digit = in_reason && ends_in_number(tail);
                continue;
            }
            if !in_reason || ends_reason {
                let here = span(&line.text, segment.text);
                prose = Some(prose.map_or(here.start, |prose| prose.start)..here.end);
                in_reason = false;
            }
            after_digit = ends_in_number(segment.text);
        }
        let ends_in_prose = prose.is_some();
        report(prose, found);
        in_reason || ends_in_prose
    }

    /// Whether a reference after a comma starts a new item, as in `01 — Cart, 02 — Pay`.
    /// A bullet is one item, so there it takes a known ticket with a reason of its own.
    fn interrupts_reason(&self, opening: &Reference, blockers: &[Blocker], bullet: bool) -> bool {
        let known = blockers.iter().all(Blocker::is_here);
        // Beside ids such as `02`, a bare `2` in a reason is a quantity.
        let is_spelled_as_id = opening.marked
            || !opening.target.starts_with(|digit| matches!(digit, '1'..='9'))
            || self.id(opening.target, false).is_some();
        let tail = opening.tail.trim_matches([' ', '.', '。']);
        let reason = tail.trim_start_matches(['—', '–', '-', ':', '：', '·', ' ']);
        match tail.chars().next() {
            None => !bullet && is_spelled_as_id && (known || opening.marked),
            Some('(' | '（') => !bullet && is_spelled_as_id,
            _ if reason.len() < tail.len() => {
                (!bullet || known) && (is_spelled_as_id || reason.starts_with(char::is_alphabetic))
            }
            _ => blockers.iter().any(|blocker| self.title_follows(blocker, opening.tail)),
        }
    }

    pub fn title_follows(&self, blocker: &Blocker, tail: &str) -> bool {
        let Blocker::Here(at) = blocker else { return false };
        let title = &self.drafts[*at].ticket.title;
        tail.trim_start().get(..title.len()).is_some_and(|head| head.eq_ignore_ascii_case(title))
    }

    /// `#4 #5` and `01 02` need no comma.
    fn more_references<'t>(
        &self,
        from: &Draft,
        mut tail: &'t str,
        found: &mut Vec<Blocker>,
    ) -> &'t str {
        while let Some(next) = reference::opening(tail.trim_start())
            && tail
                .trim_start()
                .starts_with(|first: char| "#`".contains(first) || first.is_ascii_alphanumeric())
            && number(next.target).is_some()
            && let Some(blockers) = self.reference(from, &next)
        {
            found.extend(blockers);
            tail = next.tail;
        }
        tail
    }
}

/// Whether there are words outside brackets.
fn has_reason(tail: &str) -> bool {
    let mut depth = 0_i32;
    tail.chars().any(|letter| {
        depth += i32::from("(（[".contains(letter)) - i32::from(")）]".contains(letter));
        depth <= 0 && letter.is_alphanumeric()
    })
}

/// `sizes 16` may go on with `, 32`; `schema v2` does not.
fn ends_in_number(text: &str) -> bool {
    let before = text.trim_end_matches(|digit: char| digit.is_ascii_digit());
    before.len() < text.len() && !before.ends_with(|letter: char| letter.is_ascii_alphabetic())
}
