//! Reads tickets, in any of six formats, into one shape. It knows nothing of runs.

mod blockers;
mod detect;
mod edit;
mod find;
mod formats;
mod markdown;
mod status;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use edit::mark_done;
pub use find::{read, read_text};

/// The tickets of one feature, with the spec that they serve.
#[derive(Debug, Clone)]
pub struct TicketSet {
    /// The feature's name: `calc` for `.scratch/calc`.
    pub name: String,
    pub format: Format,
    pub spec: Option<Spec>,
    pub tickets: Vec<Ticket>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub path: Option<PathBuf>,
    pub text: String,
    /// Changes with the requirements, and not with status lines, ticks, comments or white space.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Its own state authorises an agent, whatever its blockers.
    Ready,
    Finished,
    Dropped,
    /// Waiting for a person, or under way elsewhere.
    #[default]
    NotReady,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub id: String,
    pub title: String,
    pub state: State,
    /// The source's own word for its state, such as `needs-info`; empty if it gives none.
    #[serde(default)]
    pub status: String,
    pub path: Option<PathBuf>,
    /// All that an agent should read, as Markdown.
    pub text: String,
    /// Changes with the requirements, and not with status lines, ticks, comments or white space.
    pub fingerprint: String,
    /// Declared blockers that are tickets of this set, finished ones too, spelled as their ids.
    pub blocked_by: Vec<String>,
    /// Ids of declared blockers that this set does not hold. Unless known to be finished, each is
    /// in `unresolved_blockers` too.
    #[serde(default)]
    pub absent_blockers: Vec<String>,
    /// Blockers that are not tickets of this set and not known to be finished, each as a phrase.
    pub unresolved_blockers: Vec<String>,
    /// Tickets that the format orders before this one without declaring them as blockers.
    pub after: Vec<String>,
    /// Tickets with the same story are small steps of one piece of work.
    pub story: Option<String>,
    pub criteria: Vec<Criterion>,
    /// `A`, `B` or `C`.
    pub route: Option<char>,
    pub scope: Vec<String>,
    pub rewrites: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub text: String,
    pub proofs: Vec<Proof>,
}

/// What could show that a requirement is not met.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// A command that fails without the change and passes with it.
    Check(String),
    /// A command that passes with the change.
    Holds(String),
    /// Something that a reviewer must see.
    Observe(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub ticket: Option<String>,
    pub path: Option<PathBuf>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Markdown,
    Github,
    Beads,
    SpecKit,
    Ralph,
    Backlog,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh")]
    Chinese,
}

impl TicketSet {
    pub fn get(&self, id: &str) -> Option<&Ticket> {
        self.tickets.iter().find(|ticket| ticket.id == id)
    }

    /// The language in which most of the tickets are written.
    pub fn language(&self) -> Language {
        let chinese = |ticket: &&Ticket| language(&ticket.text) == Language::Chinese;
        if self.tickets.iter().filter(chinese).count() * 2 > self.tickets.len() {
            Language::Chinese
        } else {
            Language::English
        }
    }
}

impl Ticket {
    /// Whether it gives a route, a scope and a proof for every criterion.
    pub fn needs_no_planner(&self) -> bool {
        self.route.is_some()
            && !self.scope.is_empty()
            && !self.criteria.is_empty()
            && self.criteria.iter().all(|criterion| !criterion.proofs.is_empty())
    }
}

/// Chinese if Han characters carry a fair share of the text, which is full of English names.
pub fn language(text: &str) -> Language {
    let count = |range: std::ops::RangeInclusive<char>| {
        text.chars().filter(|letter| range.contains(letter)).count()
    };
    let (han, kana) = (count('\u{4e00}'..='\u{9fff}'), count('\u{3040}'..='\u{30ff}'));
    if han * 12 > count('a'..='z') && kana * 4 < han {
        Language::Chinese
    } else {
        Language::English
    }
}

/// A hash of Markdown that ignores status lines, ticks, comments and white space.
pub fn fingerprint(text: &str) -> String {
    markdown::Document::parse(text).fingerprint()
}
