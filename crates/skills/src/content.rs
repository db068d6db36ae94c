//! What the hook needs to know of a skill's files, without reading them all each time.

use hayward_store::Result;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, digest};
use crate::lock::Verdict;
use crate::scan::scan;
use crate::tree::{Files, Tree};
use crate::{Library, Scope, Skill};

/// Reading this much costs about as much as reading a cache.
const QUICK_BYTES: u64 = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Scanned {
    destroys: bool,
    dangerous: bool,
}

impl Library {
    /// The skill's content hash, as it is now.
    pub fn hash_of(&self, skill: &Skill) -> Result<String> {
        if skill.scope == Scope::Builtin {
            return Ok(Tree::of_text(&skill.text).hash());
        }
        let files = Files::of(&skill.folder)?;
        let hash = || Ok(files.read()?.hash());
        match files.bytes {
            ..QUICK_BYTES => hash(),
            _ => Cache::new(&self.home, "hash", &skill.folder).get_or(files.stamp(), hash),
        }
    }

    /// Promoted for this very content, and neither destructive nor dangerous: a promotion may come
    /// from a cloned lock.
    pub fn loads_unasked(&self, skill: &Skill, hash: &str) -> bool {
        let state = self.last_states().of(skill.scope, &skill.key);
        !state.disabled
            && state.promoted.as_deref() == Some(hash)
            && !skill.flag("destructive")
            && self.scanned(skill, hash).is_ok_and(|found| !found.destroys && !found.dangerous)
    }

    /// The skill says so, or the scan finds that it deletes, overwrites, resets or purges. A skill
    /// whose files cannot be read may be anything.
    pub fn is_destructive(&self, skill: &Skill) -> bool {
        let scanned = || self.scanned(skill, &self.hash_of(skill)?);
        skill.scope != Scope::Builtin
            && (skill.flag("destructive") || scanned().map_or(true, |found| found.destroys))
    }

    /// Loading the skill must take a checkpoint first.
    pub fn needs_checkpoint(&self, skill: &Skill) -> bool {
        skill.flag("snapshot_required") || self.is_destructive(skill)
    }

    fn scanned(&self, skill: &Skill, hash: &str) -> Result<Scanned> {
        let cache = Cache::new(&self.home, "scan", &skill.folder);
        if let Some((_, scanned)) = cache.read().filter(|(was, _)| *was == digest(hash)) {
            return Ok(scanned);
        }
        let tree = skill.tree()?;
        let report = scan(&tree, None);
        let dangerous = report.verdict == Verdict::Dangerous;
        let scanned = Scanned { destroys: !report.effects.is_empty(), dangerous };
        // The files may have changed since they were hashed.
        cache.write(digest(tree.hash()), &scanned);
        Ok(scanned)
    }
}
