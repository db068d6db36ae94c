//! What a slice promises, and where it may write.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Route {
    #[serde(alias = "a")]
    A,
    #[serde(alias = "b")]
    B,
    #[serde(alias = "c")]
    C,
}

/// What could show that a requirement is not met.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// A command that fails without the change and passes with it.
    Check(String),
    /// A command that passes with the change.
    Holds(String),
    /// Something that a reviewer must see.
    Observe(String),
}

impl Proof {
    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Check(command) | Self::Holds(command) => Some(command),
            Self::Observe(_) => None,
        }
    }

    /// The proof as it stands once its behaviour exists on the base.
    pub fn already_true(&self) -> Self {
        self.command().map_or_else(|| self.clone(), |command| Self::Holds(command.to_owned()))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub id: String,
    /// The words of the ticket or spec that the row rests on.
    pub source: String,
    pub requirement: String,
    #[serde(flatten)]
    pub proof: Proof,
}

impl Row {
    /// A row that gets its id when it joins a slice.
    pub fn new(source: &str, requirement: &str, proof: Proof) -> Self {
        Self {
            id: String::new(),
            source: source.to_owned(),
            requirement: requirement.to_owned(),
            proof,
        }
    }
}

/// All that is fixed for a slice before any implementation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub title: String,
    pub route: Route,
    pub scope: Vec<String>,
    pub contract: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mechanism: Option<String>,
    /// Positions, from 0, of the slices of the same plan that come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<usize>,
    /// The planner says that the base meets it, so it is proved with no change.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub already_met: bool,
}

impl Plan {
    /// Route A has no reviewer, so it cannot close a row that must be observed.
    pub fn with_route_for_its_rows(mut self) -> Self {
        if self.already_met || self.contract.iter().any(|row| row.proof.command().is_none()) {
            self.route = self.route.max(Route::B);
        }
        self
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.contract.iter().filter_map(|row| row.proof.command())
    }
}

/// Text reduced to its letters and digits, so that markup, case and spacing do not matter.
pub fn squash(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `quote` is found in text that has been through [`squash`]. An ellipsis skips words.
pub fn quotes(squashed: &str, quote: &str) -> bool {
    let parts: Vec<_> = quote.split("...").flat_map(|part| part.split('…')).map(squash).collect();
    parts.iter().any(|part| part.len() >= 3) && parts.iter().all(|part| squashed.contains(part))
}

/// Globs over paths from the repository's root. A folder stands for all that is in it.
#[derive(Debug, Clone, Default)]
pub struct Scope(GlobSet);

impl Scope {
    /// `patterns` are relative to `prefix`, the project's folder in the repository.
    pub fn new(prefix: &str, patterns: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for written in patterns.iter().map(AsRef::as_ref) {
            let slashed = written.trim().replace('\\', "/");
            let (mut base, mut pattern) =
                (Path::new(prefix), slashed.trim_start_matches("./").trim_matches('/'));
            while let Some(rest) = pattern.strip_prefix("../") {
                base = base.parent().ok_or_else(|| format!("`{written}` leaves the repository"))?;
                pattern = rest;
            }
            let pattern = if pattern == "." { "**" } else { pattern };
            let base = Path::new(&globset::escape(&base.to_string_lossy())).to_owned();
            // `app/[id]/page.tsx` is a real name as often as it is a glob.
            for form in [pattern.to_owned(), pattern.replace('[', "[[]")] {
                let whole = base.join(form).to_string_lossy().into_owned();
                for glob in [format!("{whole}/**"), whole] {
                    let built = GlobBuilder::new(&glob).literal_separator(true).build();
                    set.add(
                        built.map_err(|cause| {
                            format!("`{written}` is not a glob: {}", cause.kind())
                        })?,
                    );
                }
            }
        }
        set.build().map(Self).map_err(|cause| cause.to_string())
    }

    /// Matches the globs exactly as they are: a folder named `test-utils` is no test.
    pub(crate) fn default_tests(prefix: &str, globs: &str) -> Self {
        let whole =
            globs.split_whitespace().map(|glob| Path::new(&globset::escape(prefix)).join(glob));
        let built = whole.filter_map(|glob| {
            GlobBuilder::new(&glob.to_string_lossy()).literal_separator(true).build().ok()
        });
        Self(GlobSet::new(built).unwrap_or_default())
    }

    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        self.0.is_match(path)
    }
}
