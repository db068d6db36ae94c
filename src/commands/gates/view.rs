//! Rules as JSON and as text.

use hayward_gates::table::{Entry, Row};
use hayward_gates::{Matchers, Rule};
use hayward_skills::{Found, Library};
use serde::Serialize;
use serde_json::{Value, json};

use crate::context::Context;
use crate::reply::plain;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RowView {
    id: String,
    skill: Option<String>,
    enabled: bool,
    disabled: bool,
    #[serde(flatten)]
    matchers: Matchers,
    exempt: bool,
    global: bool,
    created_at: u64,
    updated_at: u64,
}

impl From<Row> for RowView {
    fn from(Row { rule, global, created_at, updated_at }: Row) -> Self {
        let Rule { id, skill, disabled, exempt, matchers } = rule;
        let enabled = !disabled;
        Self { id, skill, enabled, disabled, matchers, exempt, global, created_at, updated_at }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleView {
    id: String,
    skill: Option<String>,
    enabled: bool,
    source: &'static str,
    #[serde(flatten)]
    matchers: Matchers,
    exempt: bool,
    /// A default that waits for its skill to exist.
    asleep: bool,
    configured: Option<RowView>,
    default_rule: Option<Value>,
}

impl RuleView {
    pub fn new(entry: Entry, library: &Library) -> Self {
        let Rule { id, skill, disabled, exempt, matchers } = entry.merged();
        Self {
            asleep: entry.sleeps() && !skill.as_ref().is_some_and(|name| has_skill(library, name)),
            source: match (&entry.row, entry.default) {
                (None, _) => "default",
                (Some(_), Some(_)) => "override",
                (Some(_), None) => "custom",
            },
            default_rule: entry.default.map(|default| {
                json!({"id": default.id, "pattern": default.pattern(), "skill": default.skill})
            }),
            configured: entry.row.map(RowView::from),
            enabled: !disabled,
            id,
            skill,
            matchers,
            exempt,
        }
    }

    pub fn is_asleep(&self) -> bool {
        self.asleep && self.configured.is_none()
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn text(&self) -> String {
        let mark = if self.enabled { '✓' } else { '✗' };
        let skill = match self.skill.as_deref().filter(|_| !self.exempt) {
            None => "none: gates are off for what this matches".to_owned(),
            Some(skill) if self.asleep => format!("{skill} (asleep until that skill exists)"),
            Some(skill) => plain(skill),
        };
        let is_global = self.configured.as_ref().is_some_and(|row| row.global);
        let reach = if is_global { ", global" } else { "" };
        let matchers = self.matchers.iter();
        let matchers =
            matchers.map(|(matcher, value)| format!("--{} {}", matcher.flag(), plain(value)));
        let matchers = matchers.collect::<Vec<_>>().join("\n          ");
        let (id, source) = (plain(&self.id), self.source);
        format!("{mark} {id}\n  Skill:  {skill}\n  Source: {source}{reach}\n  Match:  {matchers}\n")
    }
}

pub fn library(context: &Context) -> Library {
    Library::new(&context.project(), &context.env, &context.home).seen_from(&context.cwd)
}

pub fn has_skill(library: &Library, name: &str) -> bool {
    matches!(library.find(name), Ok(Found::Skill(_)))
}
