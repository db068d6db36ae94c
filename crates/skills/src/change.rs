//! One change to a lock and the folders that it describes, made whole or not at all.
//!
//! New files are staged where no host looks. Then a plan is written to the home, and carried out:
//! folders go, the lock is replaced, folders come. So a live skill is never without its entry, and
//! the next command finishes a plan that was interrupted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::lock::{Entry, Lock};
use crate::paths::{exists, remove, resolved};
use crate::tree::Tree;
use crate::vault::{self, Vault};
use crate::{Library, Scope, content_hash};

const PLAN: &str = "plan.json";
/// A file in the staging folder that holds the lock's place on the disk.
const ROOM: &str = ".room";
/// For the folder entries, links and records that follow the lock.
const SPARE_BYTES: usize = 64 << 10;
/// Holds scratch repositories. One that is there at the start was left by a killed command.
pub const FETCHED: &str = "fetched";

/// Each may be carried out twice, and none overwrites anything.
#[derive(Serialize, Deserialize)]
pub enum Step {
    /// Only if the folder still has this content.
    Discard {
        folder: PathBuf,
        hash: String,
    },
    Unlink {
        link: PathBuf,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Link {
        link: PathBuf,
        target: PathBuf,
    },
}

#[derive(Default, Serialize, Deserialize)]
struct Plan {
    version: u64,
    steps: Vec<Step>,
    entries: BTreeMap<String, Option<Entry>>,
    placed: BTreeMap<String, String>,
    /// The skills that leave the quarantine.
    unheld: Vec<String>,
}

pub struct Change<'a> {
    pub library: &'a Library,
    pub scope: Scope,
    pub base: PathBuf,
    pub lock_path: PathBuf,
    /// As it is on disk.
    pub lock: Lock,
    pub vault: Vault,
    /// The real folders of Claude Code's skills and of the installed ones.
    pub link_folders: (PathBuf, PathBuf),
    staging: PathBuf,
    plan: Plan,
    _alone: File,
}

impl Library {
    /// Finishes a change that was interrupted, if there is one.
    pub(crate) fn recover(&self) -> Result<()> {
        for scope in [Scope::Project, Scope::User] {
            if self.vault(scope).is_some_and(|vault| exists(&vault.path(PLAN))) {
                Change::begin(self, scope)?;
            }
        }
        Ok(())
    }

    pub(crate) fn vault(&self, scope: Scope) -> Option<Vault> {
        Some(Vault::of(&self.home, &self.lock_path(scope)?))
    }
}

impl<'a> Change<'a> {
    /// Waits for any other change to the same lock.
    pub fn begin(library: &'a Library, scope: Scope) -> Result<Self> {
        let no_home = || Error::new("NO_HOME", "HOME is not set, so there are no global skills");
        let (base, lock_path) =
            library.base(scope).zip(library.lock_path(scope)).ok_or_else(no_home)?;
        let vault = Vault::of(&library.home, &lock_path);
        let _alone = files::lock(&vault.ensure("")?.join("lock"))?;
        let lock = Lock::read(&lock_path)?;
        let folders = library.host_folders(scope).ok_or_else(no_home)?;
        let link_folders = (resolved(&folders[1]), resolved(&folders[0]));
        // Beside the real folder, since a rename cannot cross file systems.
        let staging = link_folders.1.with_file_name(".hayward-staging");
        let mut change = Self {
            library,
            scope,
            base,
            lock_path,
            lock,
            vault,
            link_folders,
            staging,
            plan: Plan::default(),
            _alone,
        };
        let interrupted: Option<Plan> =
            vault::read_record(&change.vault.path(PLAN), vault::VERSION)?;
        // With its staging folder gone, the project has since been cleaned or replaced.
        if let Some(plan) = interrupted.filter(|_| change.staging.is_dir()) {
            change.carry_out(plan)?;
        }
        change.clear()?;
        remove(&change.vault.path(FETCHED))?;
        Ok(change)
    }

    /// Writes a skill's files out of the hosts' sight, and says where. Threads may share this.
    pub fn stage(&self, key: &str, tree: &Tree) -> Result<PathBuf> {
        if !self.staging.is_dir() {
            self.open_staging()?;
        }
        let folder = self.staging.join(key);
        tree.write(&folder).map(|()| folder)
    }

    fn open_staging(&self) -> Result<()> {
        fs::create_dir_all(&self.staging).at(&self.staging)?;
        fs::write(self.staging.join(".gitignore"), "*\n").at(&self.staging)
    }

    pub fn push(&mut self, steps: impl IntoIterator<Item = Step>) {
        self.plan.steps.extend(steps);
    }

    pub fn set(&mut self, key: &str, entry: Option<Entry>) {
        if self.lock.skills.get(key) != entry.as_ref() {
            self.plan.entries.insert(key.to_owned(), entry);
        }
    }

    pub fn note_placed(&mut self, key: &str, hash: &str) {
        self.plan.placed.insert(key.to_owned(), hash.to_owned());
    }

    pub fn drop_held(&mut self, key: &str) {
        self.plan.unheld.push(key.to_owned());
    }

    /// What committing would remove or rewrite; empty if no skill's files would go.
    pub fn losses(&self) -> Vec<PathBuf> {
        let lost = self.plan.steps.iter().filter_map(|step| match step {
            Step::Discard { folder: path, .. } | Step::Unlink { link: path } => Some(path.clone()),
            _ => None,
        });
        let mut lost: Vec<_> = lost.collect();
        if !lost.is_empty() && !self.plan.entries.is_empty() {
            lost.push(self.lock_path.clone());
        }
        lost
    }

    pub fn commit(&mut self) -> Result<()> {
        let plan = Plan { version: vault::VERSION, ..std::mem::take(&mut self.plan) };
        if !plan.steps.is_empty() || !plan.unheld.is_empty() && !plan.entries.is_empty() {
            // A folder that cannot be made must stop the change before any of it is done.
            let mut made = Path::new("");
            for step in &plan.steps {
                let (Step::Move { to: path, .. } | Step::Link { link: path, .. }) = step else {
                    continue;
                };
                if let Some(parent) = path.parent().filter(|parent| *parent != made) {
                    fs::create_dir_all(resolved(parent)).at(parent)?;
                    made = parent;
                }
            }
            self.open_staging()?;
            self.reserve_room(&plan)?;
            vault::write_record(&self.vault.path(PLAN), &plan)?;
        }
        self.carry_out(plan)?;
        self.clear()
    }

    /// A full disk must stop a change before a folder has gone, not when the lock is written.
    fn reserve_room(&self, plan: &Plan) -> Result<()> {
        let size = self.lock_after(plan).text()?.len() + SPARE_BYTES;
        fs::write(self.staging.join(ROOM), vec![b'\n'; size]).at(&self.lock_path)
    }

    fn lock_after(&self, plan: &Plan) -> Lock {
        let mut lock = self.lock.clone();
        for (key, entry) in &plan.entries {
            match entry {
                Some(entry) => lock.skills.insert(key.clone(), entry.clone()),
                None => lock.skills.remove(key),
            };
        }
        lock
    }

    fn carry_out(&mut self, plan: Plan) -> Result<()> {
        for (index, step) in plan.steps.iter().enumerate() {
            match step {
                Step::Discard { folder, hash }
                    if content_hash(folder).is_ok_and(|now| now == *hash) =>
                {
                    // In one step, so that no host sees half a skill.
                    let aside = self.staging.join(format!(".old-{index}"));
                    fs::rename(folder, aside).or_else(|_| fs::remove_dir_all(folder)).at(folder)?;
                }
                Step::Unlink { link } if link.is_symlink() => fs::remove_file(link).at(link)?,
                _ => {}
            }
        }
        remove(&self.staging.join(ROOM))?;
        if !plan.entries.is_empty() {
            self.lock = self.lock_after(&plan);
            files::write_durably(&self.lock_path, self.lock.text()?)?;
            self.lock.remember_states(&self.library.home, &self.lock_path);
        }
        for step in &plan.steps {
            match step {
                Step::Move { from, to } if exists(from) && !exists(to) => {
                    fs::rename(from, to).at(to)?
                }
                Step::Link { link, target } if !exists(link) => symlink(target, link).at(link)?,
                _ => {}
            }
        }
        plan.unheld.iter().try_for_each(|key| self.vault.drop_held(key))?;
        if plan.placed.is_empty() {
            return Ok(());
        }
        let mut history = self.vault.history()?;
        history.placed.extend(plan.placed);
        self.vault.save_history(&history)
    }

    fn clear(&self) -> Result<()> {
        remove(&self.vault.path(PLAN))?;
        remove(&self.staging)
    }
}

impl Drop for Change<'_> {
    fn drop(&mut self) {
        if self.staging.is_dir() && !exists(&self.vault.path(PLAN)) {
            // The next change removes it if this cannot; `.agents` goes only if it is empty.
            let _ = remove(&self.staging).map(|()| self.staging.parent().map(fs::remove_dir));
        }
    }
}
