//! Takes over the skills that npm `skills` installed. Its lock has no commit, so each skill is
//! matched by content: the copy on disk and the source's, against the hash that it recorded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hayward_store::{Error, Result, files};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::add::Catalogue;
use super::admit::{Decision, Offer};
use super::{Install, Item, Status};
use crate::library::INSTALLED;
use crate::lock::Entry;
use crate::source::Opened;
use crate::tree::{Kind, Tree};
use crate::{Scope, Source, slug};

const NEWEST: u64 = 3;

#[derive(Deserialize)]
struct NpmLock {
    version: u64,
    skills: BTreeMap<String, NpmEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NpmEntry {
    source: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    skill_path: Option<String>,
    /// Only in a project's lock.
    computed_hash: Option<String>,
}

impl Install<'_> {
    /// Where npm `skills` keeps its lock for this scope.
    pub fn npm_lock(&self) -> PathBuf {
        match (self.change.scope, self.change.library.env.path("XDG_STATE_HOME")) {
            (Scope::User, Some(state)) => state.join("skills/.skill-lock.json"),
            (Scope::User, None) => self.change.base.join(".agents/.skill-lock.json"),
            _ => self.change.base.join("skills-lock.json"),
        }
    }

    pub fn import(&mut self, file: &Path) -> Result<()> {
        let lock: NpmLock = serde_json::from_str(&files::read_text(file)?).map_err(|cause| {
            Error::new(
                "LOCK_DAMAGED",
                format!("{} is not a lock of npm `skills`: {cause}", file.display()),
            )
        })?;
        if lock.version > NEWEST {
            return Err(Error::newer_format(file, lock.version, NEWEST));
        }
        let mut groups: BTreeMap<Source, Vec<(String, NpmEntry)>> = BTreeMap::new();
        for (name, npm) in lock.skills {
            let key = slug(&name);
            let source =
                Source::parse(npm.source_url.as_ref().unwrap_or(&npm.source), &self.change.base);
            match source.and_then(|source| source.narrowed(npm.reference.as_deref(), None)) {
                _ if key.is_empty() => self.items.push(
                    Item::new("", &name, Status::Skipped)
                        .because("its name has no letter or digit"),
                ),
                _ if self.change.lock.skills.get(&key).is_some_and(|it| it.source.is_some()) => {
                    self.items.push(Item::new(&key, &name, Status::Unchanged));
                }
                Ok(source) => groups.entry(source).or_default().push((key, npm)),
                Err(error) => {
                    self.items.push(Item::new(&key, &name, Status::Skipped).because(error))
                }
            }
        }
        groups.values().flatten().for_each(|(key, _)| self.change.move_from_claude(key));
        self.change.commit()?;
        self.look_around(groups.values().flatten().map(|(key, _)| key));
        for (source, group) in groups {
            let opened = self.open(&source, None).map(|opened| {
                let catalogue = Catalogue::of(&opened, &source.subfolder);
                (opened, catalogue)
            });
            self.decide(
                &group,
                |(key, _)| (key, key),
                |install, (key, npm)| {
                    let named = source.clone().narrowed(None, npm.skill_path.as_deref())?.subfolder;
                    let named = named.to_string_lossy().into_owned();
                    let upstream =
                        opened.as_ref().map_err(Error::clone).and_then(|(opened, catalogue)| {
                            let moved = catalogue.folders.get(key).filter(|_| {
                                npm.skill_path.is_none() || opened.key(Path::new(&named)).is_err()
                            });
                            let path = moved.unwrap_or(&named);
                            Ok((opened, path.clone(), opened.tree(Path::new(path))?))
                        });
                    install.import_one(key, npm, &source, named, upstream)
                },
            );
        }
        Ok(())
    }

    fn import_one(
        &self,
        key: &str,
        npm: &NpmEntry,
        source: &Source,
        named: String,
        upstream: Result<(&Opened, String, Tree)>,
    ) -> Result<Decision> {
        let is_recorded = |tree: &Tree| npm.computed_hash.as_ref() == Some(&npm_hash(tree));
        let here = Tree::read_if_present(&self.change.base.join(INSTALLED).join(key))?;
        let imported = here.is_some();
        let (origin, tree) = match (upstream, here) {
            // Untouched since it was installed, from a commit that is no longer the newest.
            (upstream, Some(here))
                if is_recorded(&here)
                    && !upstream.as_ref().is_ok_and(|(.., tree)| is_recorded(tree)) =>
            {
                let origin = Entry {
                    source: Some(source.recorded(&self.change.base)),
                    reference: source.reference.clone(),
                    path: upstream.map_or(named, |(_, path, _)| path),
                    trust: self.trusted.of_source(source),
                    ..Entry::default()
                };
                (origin, here)
            }
            (Ok((.., tree)), None) if npm.computed_hash.is_some() && !is_recorded(&tree) => {
                let reason = "its source has changed since that lock was written; `hayward skills add` takes what it has now";
                return Err(Error::new("CONTENT_UNAVAILABLE", reason));
            }
            // Whatever differs on disk then counts as a local edit, and is kept.
            (upstream, _) => {
                let (opened, path, tree) = upstream?;
                (Entry { path, ..self.origin(source, opened) }, tree)
            }
        };
        self.admit(Offer { imported, ..Offer::new(key, origin, tree) })
    }
}

/// SHA-256 of each path and then its bytes, in the order of JavaScript's `localeCompare`.
fn npm_hash(tree: &Tree) -> String {
    const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let counted = tree.items().iter().filter(|item| {
        item.kind != Kind::Link && !item.path.iter().any(|part| part == "node_modules")
    });
    let mut files: Vec<_> =
        counted.map(|item| (item.path.to_string_lossy(), &item.bytes)).collect();
    files.sort_by_cached_key(|(path, _)| {
        let rank = |c: char| {
            SIGNS.find(c).map_or(c.to_ascii_lowercase() as usize + SIGNS.len(), |sign| sign)
        };
        let capitals: Vec<_> = path.chars().map(char::is_uppercase).collect();
        (path.chars().map(rank).collect::<Vec<_>>(), capitals)
    });
    let mut hasher = Sha256::new();
    for (path, bytes) in files {
        hasher.update(path.as_bytes());
        hasher.update(bytes);
    }
    format!("{:x}", hasher.finalize())
}
