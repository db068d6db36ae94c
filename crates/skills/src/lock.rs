//! `hayward.lock`: what is installed, from where, and what the team has decided about it.

use std::collections::BTreeMap;
use std::ops::Not;
use std::path::Path;

use hayward_store::mask::Masker;
use hayward_store::{Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::paths::stays_inside;
use crate::{Skill, Trust, slug};

const VERSION: u64 = 1;
const HEADER: &str =
    "# Written by `hayward skills`. Commit it; `hayward skills sync` restores it.\n";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u64,
    /// By the slug of the name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub skills: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// A git URL or a folder. A hand-written skill has none, and is here only for its state.
    pub source: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub commit: Option<String>,
    /// The skill's folder inside its source or, if hand-written, inside the project.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    pub hash: String,
    pub trust: Trust,
    pub verdict: Verdict,
    /// The hash that is pinned.
    pub frozen: Option<String>,
    /// The hash that was promoted.
    pub promoted: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disabled: bool,
    pub promotion_ledger: PromotionLedger,
    #[serde(default, skip_serializing_if = "Contract::is_empty")]
    pub contract: Contract,
    pub metadata: Option<toml::Table>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Safe,
    Caution,
    Dangerous,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PromotionLedger {
    /// The skill takes part in the ledger.
    pub eligible: bool,
    pub proof_bundle_required: bool,
    pub destructive_prompt_gate: bool,
    pub source_origin: String,
    pub recorded_at: Option<String>,
}

/// What a skill takes, gives and how that is checked, as declared by it or with `skills set`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    pub inputs: Option<String>,
    pub outputs: Option<String>,
    pub verification: Option<String>,
    pub rollback: Option<String>,
}

impl Contract {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Entry {
    /// Whether the lock says what the skill's files must be. Otherwise it only holds a state.
    pub fn is_pinned(&self) -> bool {
        self.source.is_some() || self.frozen.is_some()
    }

    /// The content that the skill's folder should have.
    pub fn wanted(&self) -> &str {
        self.frozen.as_deref().unwrap_or(&self.hash)
    }

    /// Sets what follows from the skill's own keys.
    pub(crate) fn describe(&mut self, skill: &Skill, masker: &Masker) {
        self.promotion_ledger = PromotionLedger {
            recorded_at: Some(jiff::Timestamp::now().strftime("%FT%TZ").to_string()),
            ..PromotionLedger::of(skill, self.source.as_deref())
        };
        let origin = &mut self.promotion_ledger.source_origin;
        *origin = masker.mask(origin).into_owned();
        self.metadata = skill.metadata().and_then(|mut metadata| {
            masker.mask_json(&mut metadata);
            drop_nulls(&mut metadata);
            toml::Table::try_from(metadata).ok()
        });
    }
}

/// TOML has no null.
fn drop_nulls(value: &mut Value) {
    let keep = |value: &mut Value| {
        drop_nulls(value);
        !value.is_null()
    };
    match value {
        Value::Object(map) => map.retain(|_, value| keep(value)),
        Value::Array(items) => items.retain_mut(keep),
        _ => {}
    }
}

impl PromotionLedger {
    pub(crate) fn of(skill: &Skill, source: Option<&str>) -> Self {
        let declared = skill.value("origin_repo");
        Self {
            eligible: skill.flag("promotion_ledger_required"),
            proof_bundle_required: skill.flag("proof_bundle_required"),
            destructive_prompt_gate: skill.flag("destructive_prompt_gate"),
            source_origin: declared
                .as_ref()
                .and_then(Value::as_str)
                .or(source)
                .unwrap_or("local")
                .to_owned(),
            recorded_at: None,
        }
    }

    pub fn tags(&self) -> Vec<&'static str> {
        let tags = [
            (self.eligible, "ledger"),
            (self.proof_bundle_required, "proof"),
            (self.destructive_prompt_gate, "destructive"),
        ];
        tags.into_iter().filter_map(|(applies, tag)| applies.then_some(tag)).collect()
    }
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Caution => "caution",
            Self::Dangerous => "dangerous",
        }
    }
}

impl Lock {
    /// A lock that is absent is empty; one that cannot be read is an error.
    pub fn read(path: &Path) -> Result<Self> {
        let Some(text) = files::read_text_if_present(path)? else {
            return Ok(Self { version: VERSION, skills: BTreeMap::new() });
        };
        let lock: Self = toml::from_str(&text).map_err(|cause| explain(path, &text, &cause))?;
        if lock.version > VERSION {
            return Err(Error::newer_format(path, lock.version, VERSION));
        }
        let leaves = |(key, entry): &(&String, &Entry)| {
            key.is_empty() || slug(key) != **key || !stays_inside(Path::new(&entry.path))
        };
        match lock.skills.iter().find(leaves) {
            Some((key, _)) => Err(damaged(path, &format!("{key:?} has an invalid name or path"))),
            None => Ok(lock),
        }
    }

    pub(crate) fn text(&self) -> Result<String> {
        let text = toml::to_string(self).map_err(|cause| {
            Error::new("LOCK_UNWRITABLE", format!("cannot write the lock: {cause}"))
        })?;
        Ok(format!("{HEADER}{text}"))
    }
}

fn explain(path: &Path, text: &str, cause: &toml::de::Error) -> Error {
    let version = text.lines().find_map(|line| line.strip_prefix("version = ")?.parse().ok());
    if let Some(found) = version.filter(|found| *found > VERSION) {
        return Error::newer_format(path, found, VERSION);
    }
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return damaged(path, &format!("line {} starts a merge conflict", index + 1))
            .hint("keep the skills of both sides, then run `hayward skills sync`");
    }
    let before = &text.as_bytes()[..cause.span().map_or(0, |span| span.start)];
    let line = memchr::memchr_iter(b'\n', before).count() + 1;
    damaged(path, &format!("line {line}: {}", cause.message()))
}

fn damaged(path: &Path, cause: &str) -> Error {
    Error::new("LOCK_DAMAGED", format!("{} cannot be read: {cause}", path.display()))
        .hint("mend the file, or bring it back with `git restore hayward.lock`")
}
