//! Turns what a ticket says about its blockers into ids, and into phrases for what has no id.

use std::collections::HashMap;

use super::reference::{self, Reference, means_nothing, number};
use super::{Declared, Draft};
use crate::formats::tracker;
use crate::markdown::span;

#[derive(Debug, Clone, PartialEq)]
pub enum Blocker {
    /// The ticket at this place in the set.
    Here(usize),
    /// An id that the set does not hold.
    Absent(String),
    Unresolved(String),
    /// A finished ticket of another feature.
    Satisfied,
}

/// Every name by which a ticket may be called. `None` marks a name that two tickets share.
pub struct Index<'a> {
    drafts: &'a [Draft],
    names: HashMap<String, Option<usize>>,
    numbers: HashMap<String, Option<usize>>,
    titles: HashMap<String, Option<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(drafts: &'a [Draft]) -> Self {
        let [mut names, mut numbers, mut titles] = [(); 3].map(|()| HashMap::new());
        for (at, draft) in drafts.iter().enumerate() {
            let add = |map: &mut HashMap<String, Option<usize>>, key: String| {
                let place = map.entry(key).or_insert(Some(at));
                *place = place.filter(|place| *place == at);
            };
            add(&mut names, draft.ticket.id.to_lowercase());
            draft.aliases.iter().for_each(|alias| add(&mut names, alias.to_lowercase()));
            number(&draft.ticket.id).into_iter().for_each(|number| add(&mut numbers, number));
            add(&mut titles, draft.ticket.title.to_lowercase());
        }
        Self { drafts, names, numbers, titles }
    }

    /// An id from a structured field. A prefix may have been renamed since: `task-1` is `BACK-1`.
    pub fn id(&self, id: &str, by_number: bool) -> Option<Blocker> {
        let found = self.names.get(&id.to_lowercase());
        Some(match found.or_else(|| self.numbers.get(&number(id).filter(|_| by_number)?))? {
            Some(at) => Blocker::Here(*at),
            None => Blocker::Unresolved(format!("{id} (more than one ticket has this id)")),
        })
    }

    pub fn declared(&self, from: &Draft) -> Vec<Blocker> {
        let mut found = Vec::new();
        let (mut in_reason, mut said_none) = (false, false);
        for line in &from.declared {
            if means_nothing(&line.text) && self.title(&line.text).is_none() {
                said_none = true;
            } else if line.bullet || !said_none {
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
                let tail = opening.tail.trim_matches([' ', '.', '。']);
                let explained = tail.starts_with(['—', '–', '-', ':', '：', '·', '(', '（']);
                let known = blockers.iter().all(|blocker| matches!(blocker, Blocker::Here(_)));
                let stands_alone = if tail.is_empty() {
                    !line.bullet && !after_digit && (known || opening.marked)
                } else {
                    explained
                        && !after_digit
                        && (!line.bullet || known && !tail.starts_with(['(', '（']))
                };
                let is_item = !in_reason || place == 0 && known || ends_reason || stands_alone;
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

    fn title(&self, text: &str) -> Option<Blocker> {
        let title = text.trim_matches(['"', '“', '”', '*', '`', '.', '。', ' ']).to_lowercase();
        self.titles.get(&title).copied().flatten().map(Blocker::Here)
    }

    /// `None` if it is the first word of prose.
    fn reference(&self, from: &Draft, reference: &Reference) -> Option<Vec<Blocker>> {
        let target = reference.target;
        let words_follow = reference.tail.trim_start().starts_with(char::is_alphabetic);
        let is_quantity = words_follow
            && !reference.marked
            && target.starts_with(|digit| matches!(digit, '1'..='9'));
        if let Some(blocker) = self.id(target, false).filter(|_| !is_quantity) {
            return Some(vec![blocker]);
        }
        if let Some((first, last)) = reference::range(target).filter(|_| !is_quantity) {
            let member = |place: u64| {
                let absent =
                    (place == first || place == last).then(|| Blocker::Absent(place.to_string()));
                self.id(&place.to_string(), true).or(absent)
            };
            let is_other = |blocker: &Blocker| !matches!(blocker, Blocker::Here(at) if std::ptr::eq(&self.drafts[*at], from));
            return Some((first..=last).filter_map(member).filter(is_other).collect());
        }
        if target.contains('/')
            && target.split('/').all(|part| part.parse::<u32>().is_ok())
            && !is_quantity
            && target.starts_with('0')
        {
            let part =
                |id: &str| self.id(id, true).unwrap_or_else(|| Blocker::Absent(id.to_owned()));
            return Some(target.split('/').map(part).collect());
        }
        if target.contains(['/', '\\']) || target.ends_with(".md") {
            return self
                .path(from, &target.replace('\\', "/").replace("%20", " "))
                .map(|one| vec![one]);
        }
        let prefix = target.split(|digit: char| digit.is_ascii_digit()).next().unwrap_or_default();
        let is_id = number(target).is_some()
            && (matches!(prefix, "" | "T" | "t") || prefix.ends_with('-') && !words_follow);
        if is_id {
            let found = self.id(target, true);
            let is_titled = |blocker: &Blocker| matches!(blocker, Blocker::Here(at) if reference.tail.trim_start().to_lowercase().starts_with(&self.drafts[*at].ticket.title.to_lowercase()));
            let found = found.unwrap_or_else(|| Blocker::Absent(target.to_owned()));
            return (!is_quantity || is_titled(&found)).then(|| vec![found]);
        }
        // A file stem whose slug has since changed.
        let renamed = target.starts_with('0').then(|| tracker::id_in(target)).flatten();
        self.id(renamed?, true).map(|one| vec![one])
    }

    fn path(&self, from: &Draft, target: &str) -> Option<Blocker> {
        let unresolved = || Blocker::Unresolved(target.to_owned());
        let issue = target.rsplit_once("/issues/").or(target.rsplit_once('#'));
        let issue =
            issue.map(|(repository, rest)| (repository, rest.split('#').next().unwrap_or(rest)));
        if let Some((repository, id)) = issue.filter(|(_, id)| id.parse::<u64>().is_ok())
            && (target.starts_with("http") || target.contains('#'))
        {
            let is_here = match &from.repository {
                Some(own) => own.to_lowercase().ends_with(&repository.to_lowercase()),
                None => from.ticket.path.as_ref().is_none_or(|path| !tracker::is_markdown(path)),
            };
            let here = || self.id(id, false).unwrap_or_else(|| Blocker::Absent(id.to_owned()));
            return Some(if is_here { here() } else { unresolved() });
        }
        let (folder, file) = target.rsplit_once('/').unwrap_or(("", target));
        let stem = file.strip_suffix(".md").unwrap_or(file);
        if !file.ends_with(".md") && tracker::id_in(stem).is_none() {
            return None;
        }
        let is_near = matches!(folder, "" | "." | "issues" | "./issues" | "../issues");
        if !is_near && let Some(blocker) = tracker::elsewhere(from.ticket.path.as_deref(), target) {
            return Some(blocker);
        }
        let renamed = || self.id(tracker::id_in(stem).filter(|_| is_near)?, true);
        Some(self.id(stem, false).or_else(renamed).unwrap_or_else(unresolved))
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
