//! The past prompts that the router has adopted, with the earlier adoptions to roll back to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hayward_store::{Error, Home, Project, Result, files};
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;
const FOLDER: &str = "learned";
const KEPT_ADOPTIONS: usize = 5;

/// The prompts that needed each skill, by the skill's key.
pub type Examples = BTreeMap<String, Vec<String>>;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u64,
    /// Oldest first. The last one is in force.
    #[serde(default)]
    adoptions: Vec<Examples>,
}

pub struct Learned<'a> {
    home: &'a Home,
    path: PathBuf,
}

impl<'a> Learned<'a> {
    pub fn new(home: &'a Home, project: &Project) -> Self {
        Self { home, path: home.root().join(format!("{FOLDER}/{}.json", project.id())) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn examples(&self) -> Result<Examples> {
        Ok(self.read()?.pop().unwrap_or_default())
    }

    pub(crate) fn adopt(&self, examples: &Examples) -> Result<()> {
        self.change(|adoptions| {
            if adoptions.last() != Some(examples) {
                adoptions.push(examples.clone());
            }
            adoptions.drain(..adoptions.len().saturating_sub(KEPT_ADOPTIONS));
            Ok(())
        })
    }

    /// Returns to the adoption before the last, or to having learned nothing.
    pub fn roll_back(&self) -> Result<()> {
        self.change(|adoptions| {
            adoptions.pop().map(drop).ok_or_else(|| {
                Error::new("NOTHING_LEARNED", "the router has adopted nothing in this project")
                    .hint("see what it could learn with `hayward replay --learn`")
            })
        })
    }

    fn change(&self, edit: impl FnOnce(&mut Vec<Examples>) -> Result<()>) -> Result<()> {
        let _lock = files::lock(&self.home.ensure(FOLDER)?.join("lock"))?;
        let mut adoptions = self.read()?;
        edit(&mut adoptions)?;
        let stored = serde_json::to_vec(&Stored { version: FORMAT, adoptions });
        files::write_durably(&self.path, stored.map_err(|cause| self.damaged(cause))?)
    }

    fn read(&self) -> Result<Vec<Examples>> {
        #[derive(Deserialize)]
        struct Version {
            version: u64,
        }
        let Some(text) = files::read_text_if_present(&self.path)? else { return Ok(Vec::new()) };
        let Version { version } =
            serde_json::from_str(&text).map_err(|cause| self.damaged(cause))?;
        if version > FORMAT {
            return Err(Error::newer_format(&self.path, version, FORMAT));
        }
        Ok(serde_json::from_str::<Stored>(&text).map_err(|cause| self.damaged(cause))?.adoptions)
    }

    fn damaged(&self, cause: serde_json::Error) -> Error {
        Error::new("DAMAGED_LEARNING", format!("{} is damaged: {cause}", self.path.display()))
            .hint("delete it, then learn again with `hayward replay --learn --adopt`")
    }
}
