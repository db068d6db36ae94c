//! What Hayward's home keeps for one lock: the quarantine, copies of frozen skills, and what has
//! happened on this machine. No host looks here, and a cloned project cannot write here.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Error, Home, Result, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cache::path_id;
use crate::lock::Entry;
use crate::paths::remove;
use crate::tree::{Tree, content_hash};

pub const VERSION: u64 = 1;

pub struct Vault {
    home: Home,
    inner: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct History {
    version: u64,
    /// The hash that Hayward last put in each folder. A folder that still has it has no local
    /// edit, whatever a newly pulled lock says.
    pub placed: BTreeMap<String, String>,
    /// The hashes that a person has released from quarantine.
    pub released: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Held {
    version: u64,
    entry: Entry,
}

impl Vault {
    pub fn of(home: &Home, lock: &Path) -> Self {
        Self { home: home.clone(), inner: Path::new("skills").join(path_id(lock)) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.root().join(&self.inner).join(name)
    }

    pub fn ensure(&self, folder: &str) -> Result<PathBuf> {
        self.home.ensure(self.inner.join(folder))
    }

    pub fn history(&self) -> Result<History> {
        let empty =
            || History { version: VERSION, placed: BTreeMap::new(), released: BTreeSet::new() };
        Ok(read_record(&self.path("history.json"), VERSION)?.unwrap_or_else(empty))
    }

    pub fn save_history(&self, history: &History) -> Result<()> {
        write_record(&self.path("history.json"), history)
    }

    /// The files of a quarantined skill.
    pub fn held_folder(&self, key: &str) -> PathBuf {
        self.path("quarantine").join(key)
    }

    pub fn held(&self) -> Result<BTreeMap<String, Entry>> {
        let mut held = BTreeMap::new();
        for record in fs::read_dir(self.path("held")).into_iter().flatten().flatten() {
            let name = record.file_name().to_string_lossy().into_owned();
            let Some(key) = name.strip_suffix(".json") else { continue };
            let record: Option<Held> = read_record(&record.path(), VERSION)?;
            held.extend(record.map(|record| (key.to_owned(), record.entry)));
        }
        Ok(held)
    }

    /// The record comes last and goes first, so it never describes half a skill.
    pub fn hold(&self, key: &str, entry: &Entry, tree: &Tree) -> Result<()> {
        let folder = self.ensure("quarantine")?.join(key);
        if !content_hash(&folder).is_ok_and(|hash| hash == entry.hash) {
            self.drop_held(key)?;
            tree.write(&folder).inspect_err(|_| drop(remove(&folder)))?;
        }
        let record = Held { version: VERSION, entry: entry.clone() };
        write_record(&self.ensure("held")?.join(format!("{key}.json")), &record)
    }

    pub fn drop_held(&self, key: &str) -> Result<()> {
        self.held_paths(key).iter().try_for_each(|path| remove(path))
    }

    pub fn held_paths(&self, key: &str) -> [PathBuf; 2] {
        [self.path(&format!("held/{key}.json")), self.held_folder(key)]
    }

    /// Keeps the content that a skill is frozen at.
    pub fn keep(&self, key: &str, tree: &Tree) -> Result<()> {
        if self.kept(key, &tree.hash()).is_some() {
            return Ok(());
        }
        let folder = self.ensure("frozen")?.join(key);
        remove(&folder)?;
        tree.write(&folder)
    }

    pub fn kept(&self, key: &str, hash: &str) -> Option<Tree> {
        Tree::read(&self.path("frozen").join(key)).ok().filter(|tree| tree.hash() == hash)
    }
}

pub fn read_record<T: DeserializeOwned>(path: &Path, known: u64) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let Some(text) = files::read_text_if_present(path)? else { return Ok(None) };
    let damaged = |cause: serde_json::Error| {
        Error::new("RECORD_DAMAGED", format!("{} cannot be read: {cause}", path.display()))
            .hint("delete that file, then run `hayward skills sync`")
    };
    match serde_json::from_str(&text).map_err(damaged)? {
        Versioned { version } if version > known => Err(Error::newer_format(path, version, known)),
        _ => serde_json::from_str(&text).map_err(damaged),
    }
}

pub fn write_record(path: &Path, record: &impl Serialize) -> Result<()> {
    files::write_durably(path, serde_json::to_vec(record).at(path)?)
}
