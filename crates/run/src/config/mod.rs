//! A project's own files: `hayward.toml`, and the tier table in `AGENTS.md`.

pub mod defaults;
pub mod tiers;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use hayward_store::{Error, Result, files, nearest};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::Language;

pub const FILE: &str = "hayward.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub run: RunConfig,
    pub agents: BTreeMap<String, AgentConfig>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunConfig {
    pub gates: Option<Strings>,
    pub setup: Option<Strings>,
    pub copy: Strings,
    pub tests: Option<Strings>,
    pub jobs: Option<std::num::NonZeroU32>,
    pub max_attempts: Option<std::num::NonZeroU32>,
    pub action_timeout: Option<Span>,
    pub idle_timeout: Option<Span>,
    pub max_wait: Option<Span>,
    pub checkpoint: Option<Span>,
    pub budget: Option<f64>,
    pub notify: Option<String>,
    #[serde(deserialize_with = "language")]
    pub language: Option<Language>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub command: Vec<String>,
    pub wrap: Vec<String>,
}

/// A list of strings, which may be written as a bare string when it has one entry.
#[derive(Debug, Clone, Default)]
pub struct Strings(pub Vec<String>);

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let list = match toml::Value::deserialize(input)? {
            toml::Value::String(one) => vec![one],
            other => {
                other.try_into().map_err(|_| D::Error::custom("expected a list of strings"))?
            }
        };
        Ok(Self(
            list.iter().map(|entry| entry.trim().to_owned()).filter(|e| !e.is_empty()).collect(),
        ))
    }
}

/// A length of time with its unit, such as `20m` or `1h 30m`.
#[derive(Debug, Clone, Copy)]
pub struct Span(pub Duration);

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
        let signed =
            span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        let duration = signed.and_then(|signed| Duration::try_from(signed).ok());
        duration
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a time with a unit, such as \"90s\" or \"3h\""))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(input)?;
        value
            .as_str()
            .map_or_else(|| value.to_string().parse(), str::parse)
            .map_err(D::Error::custom)
    }
}

fn language<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Language>, D::Error> {
    let name = String::deserialize(input)?;
    let unknown = || D::Error::custom(format!("language `{name}` is not \"en\" or \"zh\""));
    Language::named(&name).map(Some).ok_or_else(unknown)
}

impl Config {
    pub fn read(project: &Path) -> Result<Self> {
        let text = files::read_text_if_present(&project.join(FILE))?.unwrap_or_default();
        toml::from_str(&text).map_err(|cause| explain(&text, &cause))
    }
}

fn explain(text: &str, cause: &toml::de::Error) -> Error {
    let at = cause.span().map_or(0, |span| span.start);
    let number =
        text.as_bytes()[..at.min(text.len())].iter().filter(|byte| **byte == b'\n').count();
    let bad =
        |problem: &str| Error::new("BAD_CONFIG", format!("{FILE}, line {}: {problem}", number + 1));
    // serde words this as: unknown field `given`, expected one of `known`, `known`
    let mut quoted = cause.message().split('`').skip(1).step_by(2);
    if let (true, Some(given)) = (cause.message().starts_with("unknown field"), quoted.next()) {
        if toml::from_str::<RunConfig>(&format!("{given} = {{}}"))
            .is_err_and(|e| !e.message().starts_with("unknown"))
        {
            return bad(&format!("`{given}` belongs under [run]"))
                .hint("put a line `[run]` above it");
        }
        let near = nearest(given, quoted).first().copied().unwrap_or_default();
        return bad(&format!("unknown key `{given}`; the nearest known one is `{near}`"))
            .hint(format!("write `{near}`, or remove the key"));
    }
    let line = text.lines().nth(number).unwrap_or_default().trim();
    let hint = if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes (\")"
    } else if line.contains('\u{a0}') {
        "replace the no-break space with a plain one"
    } else if line.contains('\\') {
        "put text that has a backslash in single quotes"
    } else {
        "mend that line; docs/configuration.md has an example"
    };
    bad(&format!("{} (in `{line}`)", cause.message())).hint(hint)
}
