//! Finds one skill by name, cheaply enough for the hook. Most skills sit in a folder of their own
//! name; a small cache holds the places of the others.

use std::path::PathBuf;

use hayward_store::Result;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, digest, stamp};
use crate::library::read_all;
use crate::walk::skill_file;
use crate::{Library, Scope, Skill, builtin, slug};

#[derive(Debug)]
pub enum Found {
    Skill(Skill),
    Disabled,
    Missing,
}

/// The skills that a guess from the name would miss.
#[derive(Serialize, Deserialize)]
struct Elsewhere {
    watched: Vec<PathBuf>,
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
        let states = self.last_states();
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
        let cache = Cache::new(&self.home, "names", &subject);
        let is_fresh = |(was, found): &(u64, Elsewhere)| {
            !afresh && *was == digest(Vec::from_iter(found.watched.iter().map(|path| stamp(path))))
        };
        if let Some((_, fresh)) = cache.read().filter(is_fresh) {
            return fresh;
        }
        let located = self.locate();
        let (watched, stamps): (Vec<_>, Vec<_>) = located.groups.iter().cloned().unzip();
        let is_guessed = |skill: &Skill| {
            self.roots().iter().any(|root| skill.folder == root.path.join(&skill.key))
        };
        let skills = read_all(located).skills.into_iter();
        let places: Vec<_> =
            skills.filter(|s| !is_guessed(s)).map(|s| (s.key, s.scope, s.file)).collect();
        let found = Elsewhere { watched, places };
        cache.write(digest(stamps), &found);
        found
    }
}
