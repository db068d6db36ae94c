//! Every skill that Hayward knows of here, joined with its lock entry: live, disabled, missing or
//! in quarantine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hayward_store::{Error, Result};
use serde::Serialize;

use crate::library::read_all;
use crate::lock::{Entry, Lock, PromotionLedger};
use crate::paths::exists;
use crate::tree::Tree;
use crate::trust::Trusted;
use crate::walk::skill_file;
use crate::{Library, Place, Problem, Scope, Skill, Trust, builtin, slug};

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
    fn unlocked(skill: Skill, presence: Presence) -> Self {
        let (key, scope, folder) = (skill.key.clone(), skill.scope, skill.folder.clone());
        let trust = if scope == Scope::Builtin { Trust::Builtin } else { Trust::Local };
        Self { key, scope, folder, presence, trust, skill: Some(skill), entry: None }
    }

    /// A host may load a skill that Hayward cannot read, so it must be audited and can be hidden.
    fn unreadable(place: &Place, presence: Presence) -> Self {
        let (folder, scope) = (place.folder().to_owned(), place.scope);
        let key = slug(&folder.file_name().unwrap_or_default().to_string_lossy());
        Self { key, scope, folder, presence, trust: Trust::Local, skill: None, entry: None }
    }

    /// It cannot be read, and no lock has it.
    pub fn is_only_a_problem(&self) -> bool {
        self.skill.is_none() && self.entry.is_none()
    }

    pub fn name(&self) -> &str {
        self.skill.as_ref().map_or(&self.key, |skill| &skill.name)
    }

    /// One word, the most telling that applies.
    pub fn state(&self) -> &'static str {
        match self.presence {
            Presence::Live if self.skill.is_none() => "unreadable",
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
        let known = builtin::all().map(|skill| Known::unlocked(skill, Presence::Live));
        self.skills.splice(0..0, known);
        self
    }

    /// By name, else by folder, in one scope or any.
    fn take(mut self, name: &str, scope: Option<Scope>) -> Result<Known> {
        let key = slug(name);
        let is_folder = |folder: &Path| {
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
        Err(match position(None).map(|index| self.skills[index].scope) {
            Some(Scope::User) => elsewhere("a global skill", "repeat the command with --global"),
            Some(Scope::Project) => {
                elsewhere("this project's skill", "repeat the command without --global")
            }
            Some(Scope::Builtin) => {
                elsewhere("built in, and cannot be changed", "run `hayward skills list`")
            }
            None => not_found,
        })
    }
}

impl Library {
    pub fn inventory(&self) -> Result<Inventory> {
        self.recover()?;
        self.inventory_now()
    }

    /// One skill, built in or not, by its name or else its folder.
    pub fn known(&self, name: &str) -> Result<Known> {
        self.recover()?;
        self.known_now(name, None)
    }

    pub(crate) fn known_now(&self, name: &str, scope: Option<Scope>) -> Result<Known> {
        if let Some(known) = self
            .in_own_folder(&slug(name))?
            .filter(|it| scope.is_none_or(|scope| it.scope == scope))
        {
            return Ok(known);
        }
        self.inventory_now()?.with_builtin().take(name, scope)
    }

    /// A project's skill in a folder of its own name outranks all others, so they need not be read.
    fn in_own_folder(&self, key: &str) -> Result<Option<Known>> {
        let roots = self.roots().iter().filter(|root| root.scope == Scope::Project);
        let live = roots.map(|root| root.path.join(key));
        let parked = live.clone().map(|folder| (self.placed(&folder, true), Presence::Disabled));
        let mut folders = live.map(|folder| (folder, Presence::Live)).chain(parked);
        let mut read = || {
            let (folder, presence) = folders.find(|(folder, _)| exists(folder))?;
            let file = skill_file(&folder).filter(|_| !key.is_empty() && !folder.is_symlink())?;
            Some(Known::unlocked(Skill::read(&file, Scope::Project).ok()?.without_body(), presence))
        };
        let Some(guess) = read().filter(|_| builtin::find(key).is_none()) else { return Ok(None) };
        let folder = guess.folder.clone();
        let joined = self.joined(vec![guess], self.read_locks()?)?;
        let is_sure = |known: &Known| {
            let is_locked_away = known.entry.as_ref().is_some_and(|entry| entry.disabled);
            known.folder == folder && (known.presence == Presence::Live || is_locked_away)
        };
        Ok(joined.into_iter().find(|known| known.key == key).filter(is_sure))
    }

    fn inventory_now(&self) -> Result<Inventory> {
        let (locks, live) = rayon::join(|| self.read_locks(), || read_all(self.locate()));
        let parked = self.list_parked();
        let found = [
            (live.skills, Presence::Live),
            (live.shadowed, Presence::Shadowed),
            (parked.skills, Presence::Disabled),
            (parked.shadowed, Presence::Disabled),
        ];
        let unlocked = |(skills, presence): (Vec<Skill>, _)| {
            skills.into_iter().map(move |skill| Known::unlocked(skill, presence))
        };
        let mut skills: Vec<_> = found.into_iter().flat_map(unlocked).collect();
        for (places, presence) in
            [(live.unreadable, Presence::Live), (parked.unreadable, Presence::Disabled)]
        {
            // One inside another skill is scanned with that skill.
            let outer = places.iter().filter(|place| !place.nested);
            let unreadable = outer.map(|place| Known::unreadable(place, presence));
            skills.extend(unreadable.filter(|known| !known.key.is_empty()));
        }
        Ok(Inventory { skills: self.joined(skills, locks?)?, problems: live.problems })
    }

    /// The user's comes first: seen from the home folder, its skills look like the project's.
    fn read_locks(&self) -> Result<Vec<(Scope, Lock)>> {
        let read = |scope| Some(Lock::read(&self.lock_path(scope)?).map(|lock| (scope, lock)));
        [Scope::User, Scope::Project].into_iter().filter_map(read).collect()
    }

    fn joined(&self, mut skills: Vec<Known>, locks: Vec<(Scope, Lock)>) -> Result<Vec<Known>> {
        let trusted = Trusted::read(self)?;
        for (scope, lock) in locks {
            self.join(&mut skills, lock, scope, &self.base(scope).unwrap_or_default(), &trusted)?;
        }
        let rank = |known: &Known| (known.is_only_a_problem(), known.scope, known.presence);
        skills.sort_by(|a, b| (&a.key, rank(a)).cmp(&(&b.key, rank(b))));
        Ok(skills)
    }

    /// Gives the skills their entries from one lock, and adds those that are missing or held.
    fn join(
        &self,
        skills: &mut Vec<Known>,
        lock: Lock,
        scope: Scope,
        base: &Path,
        trusted: &Trusted,
    ) -> Result<()> {
        let locked = |key, folder, presence, skill, entry: Entry| {
            let trust = trusted.of_entry(&entry, base);
            Known { key, scope, folder, presence, trust, skill, entry: Some(entry) }
        };
        // By folder, so that an installed skill whose name was edited keeps its entry.
        let by_folder = |(key, entry): (String, Entry)| {
            (base.join(entry.folder(&key)).into_os_string(), (key, entry))
        };
        let mut entries: HashMap<_, _> = lock.skills.into_iter().map(by_folder).collect();
        for known in skills.iter_mut().filter(|known| known.entry.is_none()) {
            let parked =
                (known.presence == Presence::Disabled).then(|| self.placed(&known.folder, false));
            if let Some((key, entry)) =
                entries.remove(parked.as_ref().unwrap_or(&known.folder).as_os_str())
            {
                let presence = if entry.disabled { Presence::Disabled } else { known.presence };
                *known = locked(
                    key,
                    std::mem::take(&mut known.folder),
                    presence,
                    known.skill.take(),
                    entry,
                );
            }
        }
        // A hand-written skill that has gone is no loss, unless it is frozen.
        for (folder, (key, entry)) in
            entries.into_iter().filter(|(_, (_, entry))| entry.is_pinned())
        {
            let folder = self.placed(folder.as_ref(), entry.disabled);
            skills.push(locked(key, folder, Presence::Missing, None, entry));
        }
        let Some(vault) = self.vault(scope) else { return Ok(()) };
        for (key, entry) in vault.held()? {
            let folder = vault.held_folder(&key);
            let skill = Tree::read(&folder).and_then(|tree| tree.skill(&folder)).ok();
            skills.push(locked(key, folder, Presence::Quarantined, skill, entry));
        }
        Ok(())
    }
}
