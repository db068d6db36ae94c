//! Finds one skill by name, cheaply enough for the hook. Most skills sit in a folder of their own
//! name; a small cache holds the places of the others.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hayward_store::Result;
use serde::{Deserialize, Serialize};

use crate::library::{read_all, read_cache};
use crate::walk::skill_file;
use crate::{Library, Scope, Skill, builtin, slug};

#[derive(Debug)]
pub enum Found {
    Skill(Skill),
    Disabled,
    Missing,
}

/// Changes whenever the file or folder does; `None` if it is absent.
pub(crate) type Stamp = Option<(u64, u64, i64, i64)>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|meta| (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec()))
}

/// The skills that a guess from the name would miss.
#[derive(Serialize, Deserialize)]
struct Elsewhere {
    watched: Vec<(PathBuf, Stamp)>,
    places: Vec<(String, Scope, PathBuf)>,
}

impl Library {
    /// By name in any case, by slug or by folder. A built-in skill cannot be shadowed.
    pub fn find(&self, name: &str) -> Result<Found> {
        self.look_up(name, false)
    }

    /// As [`Library::find`], and also sees a `name:` line that was edited since the last listing.
    pub fn find_afresh(&self, name: &str) -> Result<Found> {
        self.look_up(name, true)
    }

    fn look_up(&self, name: &str, afresh: bool) -> Result<Found> {
        if let Some(skill) = builtin::find(name) {
            return Ok(Found::Skill(skill));
        }
        // A damaged lock is reported by every `skills` command, and must not stop deliveries.
        let states = self.states().unwrap_or_default();
        let disabled = |scope, name| states.of(scope, name).disabled;
        Ok(match self.place_of(name, afresh)? {
            _ if disabled(Scope::Project, name) => Found::Disabled,
            Some(skill) if disabled(skill.scope, &skill.key) => Found::Disabled,
            Some(skill) => Found::Skill(skill),
            None if disabled(Scope::User, name) => Found::Disabled,
            None => Found::Missing,
        })
    }

    fn place_of(&self, name: &str, afresh: bool) -> Result<Option<Skill>> {
        let key = slug(name);
        let (mut any_root, mut by_folder) = (false, None);
        for root in self.roots().iter().filter(|root| !key.is_empty() && root.path.is_dir()) {
            any_root = true;
            if let Some(file) = skill_file(&root.path.join(&key)) {
                let skill = Skill::read(&file, root.scope)?;
                if skill.key == key && skill.scope == Scope::Project {
                    return Ok(Some(skill));
                }
                by_folder = Some(skill);
                break;
            }
        }
        if !any_root {
            return Ok(None);
        }
        let places = self.elsewhere(afresh).places;
        let Some((_, scope, file)) = places.iter().find(|(known, ..)| *known == key) else {
            return Ok(by_folder);
        };
        match Skill::read(file, *scope) {
            Ok(skill) if skill.key == key => Ok(Some(skill)),
            _ if !afresh => self.place_of(name, true),
            _ => Ok(by_folder),
        }
    }

    fn elsewhere(&self, afresh: bool) -> Elsewhere {
        let subject: PathBuf =
            self.roots().iter().flat_map(|root| root.path.iter().skip(1)).collect();
        let path = self.cache_path("names1", &subject);
        let cached = read_cache(&path).filter(|_| !afresh);
        let is_fresh =
            |found: &Elsewhere| found.watched.iter().all(|(path, was)| stamp(path) == *was);
        if let Some(fresh) = cached.filter(is_fresh) {
            return fresh;
        }
        let located = self.locate();
        let watched: Vec<_> = located.watched.iter().map(|p| (p.clone(), stamp(p))).collect();
        let is_guessed = |skill: &Skill| {
            self.roots().iter().any(|root| skill.folder == root.path.join(&skill.key))
        };
        let skills = read_all(located, Skill::without_body).skills.into_iter();
        let places: Vec<_> =
            skills.filter(|s| !is_guessed(s)).map(|s| (s.key, s.scope, s.file)).collect();
        let found = Elsewhere { watched, places };
        self.write_cache(&path, &found);
        found
    }
}
