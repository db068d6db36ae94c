//! Every skill that Hayward knows of here, joined with its lock entry: live, disabled, missing or
//! in quarantine.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use hayward_store::{Error, Result};
use serde::Serialize;

use crate::library::read_all;
use crate::lock::{Entry, Lock, PromotionLedger};
use crate::tree::Tree;
use crate::trust::Trusted;
use crate::{Library, Problem, Scope, Skill, Trust, builtin, slug};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Live,
    Disabled,
    /// Locked, but its files are not there.
    Missing,
    /// Another skill has its name.
    Shadowed,
    Quarantined,
}

#[derive(Debug)]
pub struct Known {
    pub key: String,
    pub scope: Scope,
    pub folder: PathBuf,
    pub presence: Presence,
    pub trust: Trust,
    /// Without its body. `None` if it is missing or cannot be read.
    pub skill: Option<Skill>,
    pub entry: Option<Entry>,
}

impl Known {
    pub fn name(&self) -> &str {
        self.skill.as_ref().map_or(&self.key, |skill| &skill.name)
    }

    /// One word, the most telling that applies.
    pub fn state(&self) -> &'static str {
        match self.presence {
            Presence::Live if self.is_frozen() => "frozen",
            Presence::Live if self.is_promoted() => "promoted",
            Presence::Live => "active",
            Presence::Disabled => "disabled",
            Presence::Missing => "missing",
            Presence::Shadowed => "shadowed",
            Presence::Quarantined => "quarantined",
        }
    }

    pub fn is_frozen(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.frozen.is_some())
    }

    /// A promotion holds only for the content that earned it.
    pub fn is_promoted(&self) -> bool {
        let promoted = self.entry.as_ref().and_then(|entry| entry.promoted.as_ref());
        promoted.is_some_and(|hash| self.tree().is_ok_and(|tree| tree.hash() == *hash))
    }

    /// From the skill's own keys, as they are now.
    pub fn ledger(&self) -> PromotionLedger {
        let locked = self.entry.as_ref().map(|entry| &entry.promotion_ledger);
        let Some(skill) = &self.skill else { return locked.cloned().unwrap_or_default() };
        let source = self.entry.as_ref().and_then(|entry| entry.source.as_deref());
        let recorded_at = locked.and_then(|ledger| ledger.recorded_at.clone());
        PromotionLedger { recorded_at, ..PromotionLedger::of(skill, source) }
    }

    pub(crate) fn tree(&self) -> Result<Tree> {
        self.skill.as_ref().map_or_else(|| Tree::read(&self.folder), Skill::tree)
    }

    /// The whole skill, with its body.
    pub fn read(&self) -> Result<Skill> {
        match &self.skill {
            Some(skill) if self.scope == Scope::Builtin => Ok(skill.clone()),
            Some(skill) if self.presence != Presence::Quarantined => {
                Skill::read(&skill.file, self.scope)
            }
            _ if self.folder.exists() => self.tree()?.skill(&self.folder),
            _ => Err(Error::new(
                "SKILL_MISSING",
                format!("{} is locked, but its files are not there", self.key),
            )
            .hint("run `hayward skills sync`")),
        }
    }
}

#[derive(Debug, Default)]
pub struct Inventory {
    /// By key; for one key, the one that a command means comes first.
    pub skills: Vec<Known>,
    pub problems: Vec<Problem>,
}

impl Inventory {
    pub fn with_builtin(mut self) -> Self {
        let known = builtin::all().map(|skill| Known {
            key: skill.key.clone(),
            scope: Scope::Builtin,
            folder: PathBuf::new(),
            presence: Presence::Live,
            trust: Trust::Builtin,
            skill: Some(skill),
            entry: None,
        });
        self.skills.splice(0..0, known);
        self
    }

    /// By name, else by folder, in one scope or any.
    pub fn take(mut self, name: &str, scope: Option<Scope>) -> Result<Known> {
        let key = slug(name);
        let is_folder = |folder: &std::path::Path| {
            folder.file_name().is_some_and(|last| slug(&last.to_string_lossy()) == key)
        };
        let position = |scope: Option<Scope>| {
            let in_scope = |known: &Known| scope.is_none_or(|scope| known.scope == scope);
            let by_name = self.skills.iter().position(|known| in_scope(known) && known.key == key);
            by_name.or_else(|| {
                self.skills.iter().position(|known| in_scope(known) && is_folder(&known.folder))
            })
        };
        if let Some(index) = position(scope) {
            return Ok(self.skills.swap_remove(index));
        }
        let not_found = Error::new("SKILL_NOT_FOUND", format!("there is no skill named {name:?}"))
            .suggest(name, self.skills.iter().map(|known| known.key.as_str()))
            .hint("run `hayward skills list`");
        let elsewhere = |what: &str, hint: &str| {
            Error::new("SKILL_NOT_FOUND", format!("{name} is {what}")).hint(hint)
        };
        let unreadable = self
            .problems
            .iter()
            .find(|it| std::path::Path::new(&it.path).parent().is_some_and(is_folder));
        Err(match (position(None).map(|index| self.skills[index].scope), unreadable) {
            (Some(Scope::User), _) => {
                elsewhere("a global skill", "repeat the command with --global")
            }
            (Some(Scope::Project), _) => {
                elsewhere("this project's skill", "repeat the command without --global")
            }
            (Some(Scope::Builtin), _) => {
                elsewhere("built in, and cannot be changed", "run `hayward skills list`")
            }
            (None, Some(Problem { path, reason })) => {
                Error::new("SKILL_UNREADABLE", format!("{path}: {reason}"))
            }
            (None, None) => not_found,
        })
    }
}

impl Library {
    pub fn inventory(&self) -> Result<Inventory> {
        [Scope::Project, Scope::User].into_iter().try_for_each(|scope| self.recover(scope))?;
        self.inventory_now()
    }

    pub(crate) fn inventory_now(&self) -> Result<Inventory> {
        let read_lock = |scope| self.lock_path(scope).map(|path| Lock::read(&path)).transpose();
        let (locks, live) = rayon::join(
            || {
                Ok::<_, Error>([
                    (Scope::Project, read_lock(Scope::Project)?),
                    (Scope::User, read_lock(Scope::User)?),
                ])
            },
            || read_all(self.locate(), Skill::without_body),
        );
        let (parked, trusted) = (self.list_parked(), Trusted::read(self)?);
        let mut inventory = Inventory { skills: Vec::new(), problems: live.problems };
        let mut found: Vec<_> = [
            (live.skills, Presence::Live),
            (live.shadowed, Presence::Shadowed),
            (parked.skills, Presence::Disabled),
            (parked.shadowed, Presence::Disabled),
        ]
        .into_iter()
        .flat_map(|(skills, presence)| skills.into_iter().map(move |skill| (skill, presence)))
        .collect();
        for (scope, lock) in locks? {
            let (Some(lock), Some(base), Some(vault)) = (lock, self.base(scope), self.vault(scope))
            else {
                continue;
            };
            let known = |key, folder, presence, skill, entry: Option<Entry>| {
                let trust =
                    entry.as_ref().map_or(Trust::Local, |entry| trusted.of_entry(entry, &base));
                Known { key, scope, folder, presence, trust, skill, entry }
            };
            // By folder, so that an installed skill whose name was edited keeps its entry.
            let mut entries: BTreeMap<_, _> = lock
                .skills
                .into_iter()
                .map(|(key, entry)| (base.join(entry.folder(&key)).into_os_string(), (key, entry)))
                .collect();
            let mut seen = HashSet::new();
            for (skill, presence) in found.extract_if(.., |(skill, _)| skill.scope == scope) {
                let enabled = if presence == Presence::Disabled {
                    self.placed(&skill.folder, false)
                } else {
                    skill.folder.clone()
                };
                let (key, entry) = entries
                    .remove(enabled.as_os_str())
                    .map_or_else(|| (skill.key.clone(), None), |(key, entry)| (key, Some(entry)));
                let presence = if entry.as_ref().is_some_and(|entry| entry.disabled) {
                    Presence::Disabled
                } else {
                    presence
                };
                seen.insert(key.clone());
                inventory.skills.push(known(
                    key,
                    skill.folder.clone(),
                    presence,
                    Some(skill),
                    entry,
                ));
            }
            for (folder, (key, entry)) in entries {
                // The state of a hand-written skill that has moved or gone is not a loss.
                if entry.source.is_some() || (entry.frozen.is_some() && !seen.contains(&key)) {
                    let folder = self.placed(folder.as_ref(), entry.disabled);
                    inventory.skills.push(known(key, folder, Presence::Missing, None, Some(entry)));
                }
            }
            for (key, entry) in vault.held()? {
                let folder = vault.held_folder(&key);
                let skill = Tree::read(&folder).and_then(|tree| tree.skill(&folder)).ok();
                inventory.skills.push(known(
                    key,
                    folder,
                    Presence::Quarantined,
                    skill,
                    Some(entry),
                ));
            }
        }
        inventory
            .skills
            .sort_by(|a, b| (&a.key, a.scope, a.presence).cmp(&(&b.key, b.scope, b.presence)));
        Ok(inventory)
    }
}
