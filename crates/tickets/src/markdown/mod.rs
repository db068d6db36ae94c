//! What a ticket's Markdown says, whichever format holds it.

mod criteria;
pub mod fields;
pub mod front;
pub mod lines;
mod reader;
mod values;

use std::ops::Range;

use criteria::Place;
use fields::Key;

use crate::blockers::Declared;
use crate::{Criterion, status};

/// For one ticket or list of tasks. Reading can take fifty times as much memory.
pub const SIZE_LIMIT: usize = 2 << 20;

#[derive(Default)]
pub struct Document<'a> {
    pub front: Vec<front::Entry<'a>>,
    /// From a `Title` field, which outranks the heading.
    pub title: Option<String>,
    pub heading: Option<&'a str>,
    pub blockers: Vec<Declared>,
    pub route: Option<char>,
    pub scope: Vec<String>,
    pub rewrites: Vec<String>,
    pub problems: Vec<String>,
    statuses: Vec<&'a str>,
    labels: Vec<&'a str>,
    has_acceptance_heading: bool,
    items: Vec<(Place, Criterion)>,
    /// The text that states requirements, without white space.
    requirements: Vec<u8>,
}

/// Where `part`, which was cut from `text`, lies in it.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        if text.len() <= SIZE_LIMIT {
            return reader::read(text);
        }
        let problems = vec![format!("is over the limit of {} MB", SIZE_LIMIT >> 20)];
        Self { problems, requirements: text.into(), ..Self::default() }
    }

    /// The status word, cut from the text. A known word outranks a stray `Status: 404`.
    pub fn status(&self) -> Option<&'a str> {
        let words = || self.statuses.iter().map(|value| status::word(value));
        let known = words().find(|word| status::state(word).is_some());
        known.or_else(|| words().find(|word| !word.is_empty())).or_else(|| self.status_label())
    }

    pub fn status_label(&self) -> Option<&'a str> {
        let labels =
            self.labels.iter().flat_map(|list| list.split([',', '，', '、', ';', '`', '\n']));
        status::among_labels(labels.map(status::word))
    }

    pub fn entry(&self, name: &str) -> Option<&front::Entry<'a>> {
        self.front.iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
    }

    /// Drops the checklist that Backlog.md puts in every task.
    pub fn without_definition_of_done(mut self) -> Self {
        self.items.retain(|(place, _)| *place != Place::DefinitionOfDone);
        self
    }

    /// The items under the acceptance heading or, with no such heading, the checkboxes.
    pub fn take_criteria(&mut self) -> Vec<Criterion> {
        let counts = |(place, criterion): &(Place, Criterion)| {
            (*place == Place::Acceptance || !self.has_acceptance_heading)
                && !criterion.text.is_empty()
        };
        std::mem::take(&mut self.items).into_iter().filter(counts).map(|(_, item)| item).collect()
    }

    pub fn fingerprint(&self) -> String {
        blake3::hash(&self.requirements).to_hex()[..32].to_owned()
    }

    fn require(&mut self, text: &str) {
        if text.is_ascii() {
            self.requirements.extend(text.bytes().filter(|byte| *byte > b' '));
        } else {
            self.requirements.extend(text.split_whitespace().flat_map(str::bytes));
        }
    }

    /// Takes a field's value, or one line of it.
    fn set(&mut self, key: Key, value: &'a str) {
        match key {
            Key::Title if self.title.is_none() && self.heading.is_none() => {
                self.title = Some(value.to_owned());
            }
            Key::Status => self.statuses.push(value),
            Key::Labels => self.labels.push(value),
            Key::Blockers | Key::Dependencies => self
                .blockers
                .push(Declared { loose: key == Key::Dependencies, ..Declared::inline(value) }),
            Key::Route if self.route.is_none() => {
                self.route = values::route(value);
                if self.route.is_none() && value.chars().count() == 1 {
                    self.problems.push(format!("route `{value}` is not A, B or C"));
                }
            }
            Key::Scope => self.scope.extend(values::globs(value).unwrap_or_default()),
            Key::Rewrites => self.rewrites.extend(values::globs(value).unwrap_or_default()),
            _ => {}
        }
    }
}
