//! `skills add`: choosing skills from a source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hayward_store::{Error, Result};
use rayon::prelude::*;

use super::admit::Offer;
use super::{Install, Item, Status};
use crate::lock::Entry;
use crate::source::Opened;
use crate::{Problem, Source, Trust, slug};

/// The skills of a source: each name's folder, and those that cannot be had.
pub struct Catalogue {
    pub folders: BTreeMap<String, String>,
    left_out: Vec<Problem>,
}

impl Catalogue {
    pub fn of(opened: &Opened, subfolder: &Path) -> Self {
        let (found, mut left_out) = opened.skill_folders(subfolder);
        let keys: Vec<_> = found.par_iter().map(|folder| opened.key(folder)).collect();
        let mut folders: BTreeMap<String, String> = BTreeMap::new();
        for (folder, key) in found.iter().zip(keys) {
            let reason = match (key, folder.to_str()) {
                (Err(error), _) => {
                    error.message.rsplit("SKILL.md: ").next().unwrap_or_default().to_owned()
                }
                (_, None) => "its path is not UTF-8".to_owned(),
                (Ok(key), Some(path)) => match folders.get(&key) {
                    Some(first) => {
                        format!("{first} has the same name; choose this one with --path")
                    }
                    None => {
                        folders.insert(key, path.to_owned());
                        continue;
                    }
                },
            };
            left_out.push(Problem::new(opened.shown(folder), reason));
        }
        Self { folders, left_out }
    }

    /// By the skill's name, else by its folder's.
    fn choose(&self, name: &str, source: &Source) -> Result<(String, String)> {
        let key = slug(name);
        let is_named = |path: &str| {
            PathBuf::from(path).file_name().is_some_and(|last| slug(&last.to_string_lossy()) == key)
        };
        let found = self
            .folders
            .get_key_value(&key)
            .or_else(|| self.folders.iter().find(|(_, path)| is_named(path)));
        if let Some((key, path)) = found {
            return Ok((key.clone(), path.clone()));
        }
        Err(match self.left_out.iter().find(|problem| is_named(&problem.path)) {
            Some(Problem { path, reason }) => {
                Error::new("SKILL_UNREADABLE", format!("{path}: {reason}"))
            }
            None => Error::new("SKILL_NOT_FOUND", format!("{source} has no skill named {name:?}"))
                .suggest(name, self.folders.keys().map(String::as_str))
                .hint("leave out --skill to see what it has"),
        })
    }
}

impl Install<'_> {
    /// The names of the skills that a source offers.
    pub fn offered(&self, source: &Source) -> Result<Vec<String>> {
        Ok(Catalogue::of(&self.open(source, None)?, &source.subfolder)
            .folders
            .into_keys()
            .collect())
    }

    /// Adds the named skills, or all of them if none is named.
    pub fn add(&mut self, source: &Source, names: &[String], agent_created: bool) -> Result<()> {
        let opened = self.open(source, None)?;
        let catalogue = Catalogue::of(&opened, &source.subfolder);
        if catalogue.folders.is_empty() && catalogue.left_out.is_empty() {
            return Err(Error::new("NO_SKILLS", format!("{source} has no SKILL.md"))
                .hint("check the ref and the subfolder"));
        }
        let chosen: BTreeMap<_, _> = match names {
            [] => {
                let left_out = catalogue.left_out.into_iter();
                self.items.extend(
                    left_out.map(|it| Item::new("", &it.path, Status::Skipped).because(it.reason)),
                );
                catalogue.folders
            }
            names => {
                names.iter().map(|name| catalogue.choose(name, source)).collect::<Result<_>>()?
            }
        };
        let mut origin = self.origin(source, &opened);
        if agent_created {
            origin.trust = Trust::AgentCreated;
        }
        self.look_around(chosen.keys());
        self.decide(
            &Vec::from_iter(chosen),
            |(key, path)| (key, path),
            |install, (key, path)| {
                let origin = Entry { path: path.clone(), ..origin.clone() };
                install.admit(Offer::new(key, origin, opened.tree(Path::new(path))?))
            },
        );
        Ok(())
    }

    pub(super) fn origin(&self, source: &Source, opened: &Opened) -> Entry {
        Entry {
            source: Some(source.recorded(&self.change.base)),
            reference: source.reference.clone(),
            commit: opened.commit.clone(),
            trust: self.trusted.of_source(source),
            ..Entry::default()
        }
    }
}
