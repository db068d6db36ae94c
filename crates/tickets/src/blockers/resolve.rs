//! Looks up the ticket that an id, a number, a title, a path or a URL names.

use std::collections::HashMap;

use super::Draft;
use super::reference::{self, Reference, number};
use crate::formats::tracker;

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

impl Blocker {
    pub fn is_here(&self) -> bool {
        matches!(self, Self::Here(_))
    }
}

/// Every name by which a ticket may be called. `None` marks a name that two tickets share.
pub struct Index<'a> {
    pub drafts: &'a [Draft],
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

    pub fn title(&self, text: &str) -> Option<Blocker> {
        let title = text.trim_matches(['"', '“', '”', '*', '`', '.', '。', ' ']).to_lowercase();
        self.titles.get(&title).copied().flatten().map(Blocker::Here)
    }

    /// `None` if it is the first word of prose.
    pub fn reference(&self, from: &Draft, reference: &Reference) -> Option<Vec<Blocker>> {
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
            let found = found.unwrap_or_else(|| Blocker::Absent(target.to_owned()));
            return (!is_quantity || self.title_follows(&found, reference.tail))
                .then(|| vec![found]);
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
