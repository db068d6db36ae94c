//! A rule as the user configures it, and what makes one valid.

use hayward_store::{Error, Result};
use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::{defaults, paths, words};

const LONGEST_ID: usize = 100;
const LONGEST_MATCHER: usize = 4096;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Rule {
    pub id: String,
    /// `None` for an exemption, and for an override that keeps its default's skill.
    pub skill: Option<String>,
    pub disabled: bool,
    /// Turns gates off for what it matches.
    pub exempt: bool,
    pub matchers: Matchers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Matcher {
    Pattern,
    GroupRegex,
    Tool,
    ToolPrefix,
    ToolRegex,
    Command,
    CommandPrefix,
    CommandRegex,
    Path,
}

/// A rule's matchers are alternatives: any one is enough.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Matchers(Vec<(Matcher, String)>);

impl Matcher {
    /// In the order of the table's columns.
    pub const ALL: [Self; 9] = [
        Self::Pattern,
        Self::GroupRegex,
        Self::Tool,
        Self::ToolPrefix,
        Self::ToolRegex,
        Self::Command,
        Self::CommandPrefix,
        Self::CommandRegex,
        Self::Path,
    ];

    /// Its flag, without the dashes in front.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Pattern => "pattern",
            Self::GroupRegex => "group-regex",
            Self::Tool => "tool",
            Self::ToolPrefix => "tool-prefix",
            Self::ToolRegex => "tool-regex",
            Self::Command => "command",
            Self::CommandPrefix => "command-prefix",
            Self::CommandRegex => "command-regex",
            Self::Path => "path",
        }
    }

    /// Whether it is a regex on the normalised tool or group.
    pub fn is_on_group(self) -> bool {
        matches!(self, Self::Pattern | Self::GroupRegex)
    }

    /// Groups are in lower case, so a pattern with a capital would otherwise never match.
    pub(crate) fn regex(self, source: &str) -> Result<Regex, regex_lite::Error> {
        RegexBuilder::new(source).case_insensitive(self.is_on_group()).build()
    }

    fn fault(self, value: &str) -> Option<String> {
        match self {
            _ if value.is_empty() => Some("it is blank".into()),
            _ if value.len() > LONGEST_MATCHER => {
                Some(format!("it is over the limit of {LONGEST_MATCHER} bytes"))
            }
            Self::Pattern | Self::GroupRegex | Self::ToolRegex | Self::CommandRegex => {
                self.regex(value).err().map(|cause| cause.to_string())
            }
            Self::Command | Self::CommandPrefix => words::of_matcher(value)
                .is_none()
                .then(|| "it must be one simple command; use --command-regex for a line".into()),
            Self::Path => paths::Glob::new(value).err().map(|cause| cause.kind().to_string()),
            Self::Tool | Self::ToolPrefix => None,
        }
    }
}

impl Matchers {
    pub fn get(&self, matcher: Matcher) -> Option<&str> {
        self.iter().find(|(known, _)| *known == matcher).map(|(_, value)| value)
    }

    pub fn set(&mut self, matcher: Matcher, value: Option<&str>) {
        self.0.retain(|(known, _)| *known != matcher);
        if let Some(value) = value {
            let at = self.0.partition_point(|(known, _)| (*known as usize) < matcher as usize);
            self.0.insert(at, (matcher, value.trim().to_owned()));
        }
    }

    /// Those that are set.
    pub fn iter(&self) -> impl Iterator<Item = (Matcher, &str)> {
        self.0.iter().map(|(matcher, value)| (*matcher, value.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Such a rule replaces the pattern of the default that it overrides; any other adds to it.
    pub fn has_group_pattern(&self) -> bool {
        self.iter().any(|(matcher, _)| matcher.is_on_group())
    }
}

/// All nine keys, with `null` for those that are not set.
impl Serialize for Matchers {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Matcher::ALL.map(|matcher| (matcher, self.get(matcher))))
    }
}

impl Rule {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    pub fn validate(&self) -> Result<()> {
        let id = &self.id;
        let fits = |c: char| c.is_alphanumeric() || "._-".contains(c);
        if !id.starts_with(char::is_alphanumeric) || !id.chars().all(fits) || id.len() > LONGEST_ID
        {
            return Err(Error::usage(format!(
                "{id:?} cannot be an id: use up to {LONGEST_ID} letters, digits, `.`, `_` and `-`, \
                 starting with a letter or digit"
            )));
        }
        for (matcher, value) in self.matchers.iter() {
            if let Some(fault) = matcher.fault(value) {
                return Err(Error::usage(format!("bad --{} for {id}: {fault}", matcher.flag())));
            }
        }
        let is_unusable =
            |name: &str| name.contains(char::is_control) || hayward_skills::slug(name).is_empty();
        if let Some(skill) = self.skill.as_deref().filter(|name| is_unusable(name)) {
            return Err(Error::usage(format!("{skill:?} cannot be the name of a skill")));
        }
        let is_custom = defaults::find(id).is_none();
        if self.matchers.is_empty() && (is_custom || self.exempt) {
            return Err(Error::usage(format!("the rule {id} needs a matcher"))
                .hint("add one, such as --command-prefix 'gh issue' or --path 'migrations/**'"));
        }
        if self.skill.is_none() && is_custom && !self.exempt {
            return Err(Error::usage(format!("the rule {id} needs a skill, or --exempt")));
        }
        Ok(())
    }
}
