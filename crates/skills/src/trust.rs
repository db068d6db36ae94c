//! How far a skill is believed. It comes from where the skill came from, never from what it or a
//! lock says.

use std::collections::BTreeSet;

use hayward_store::{Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::lock::Entry;
use crate::{Library, Source};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    Builtin,
    Trusted,
    Community,
    AgentCreated,
    #[default]
    Local,
}

impl Trust {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Trusted => "trusted",
            Self::Community => "community",
            Self::AgentCreated => "agent-created",
            Self::Local => "local",
        }
    }
}

/// The model vendors' own collections.
const VENDORS: &str = "github.com/anthropics/skills github.com/huggingface/skills \
    github.com/nvidia/skills github.com/openai/skills";
const FILE: &str = "trusted-sources.json";
const VERSION: u64 = 1;

/// The sources that are trusted: the vendors', and those that this user has named. It is kept in
/// the home, so that a cloned project cannot add to it.
#[derive(Serialize, Deserialize)]
pub struct Trusted {
    version: u64,
    sources: BTreeSet<String>,
}

impl Trusted {
    pub fn read(library: &Library) -> Result<Self> {
        let empty = || Self { version: VERSION, sources: BTreeSet::new() };
        let path = library.home.root().join(FILE);
        Ok(crate::vault::read_record(&path, VERSION)?.unwrap_or_else(empty))
    }

    /// Starts or stops trusting a source.
    pub fn set(library: &Library, source: &Source, trusted: bool) -> Result<Self> {
        let folder = library.home.ensure("")?;
        let _alone = files::lock(&folder.join("trusted-sources.lock"))?;
        let (mut list, name) = (Self::read(library)?, source.identity());
        if trusted {
            list.sources.insert(name);
        } else if !list.sources.remove(&name) {
            return Err(Error::new(
                "SOURCE_NOT_FOUND",
                format!("{name} is not a source that you added"),
            )
            .suggest(&name, list.sources.iter().map(String::as_str))
            .hint("run `hayward skills trust` to list them"));
        }
        crate::vault::write_record(&folder.join(FILE), &list)?;
        Ok(list)
    }

    pub fn sources(&self) -> impl Iterator<Item = &str> {
        VENDORS.split_whitespace().chain(self.sources.iter().map(String::as_str))
    }

    pub(crate) fn of_source(&self, source: &Source) -> Trust {
        let name = source.identity();
        match self.sources().any(|trusted| trusted == name) {
            true => Trust::Trusted,
            false if source.is_url() => Trust::Community,
            false => Trust::Local,
        }
    }

    /// `agent-created` is the one claim of a lock that is kept, since it gains a skill nothing.
    pub(crate) fn of_entry(&self, entry: &Entry, base: &std::path::Path) -> Trust {
        match Source::of_entry(entry, base) {
            _ if entry.trust == Trust::AgentCreated => Trust::AgentCreated,
            Some(source) => self.of_source(&source),
            None => Trust::Local,
        }
    }
}
