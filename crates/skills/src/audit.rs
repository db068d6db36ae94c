//! Looks at a skill as it is now: its scan, its drift from the lock, and its standing.

use hayward_store::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::evidence::Tallies;
use crate::inventory::{Known, Presence};
use crate::lock::Contract;
use crate::promotion::Standing;
use crate::scan::{Report, scan};
use crate::{Library, diff};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Drift {
    Modified,
    Missing,
}

#[derive(Debug, Default)]
pub struct Examined {
    pub hash: Option<String>,
    pub drift: Option<Drift>,
    /// From the frozen content, where this machine has it.
    pub diff: Option<String>,
    /// A person has released this content from quarantine.
    pub released: bool,
    /// Absent if the files cannot be read; `problem` then says why.
    pub report: Option<Report>,
    pub standing: Option<Standing>,
    pub problem: Option<String>,
}

impl Library {
    pub fn examine(&self, skills: &[Known]) -> Result<Vec<Examined>> {
        let tallies = Tallies::read(&self.home, &self.project)?;
        Ok(skills.par_iter().map(|known| self.examine_one(known, &tallies)).collect())
    }

    fn examine_one(&self, known: &Known, tallies: &Tallies) -> Examined {
        let entry = known.entry.as_ref();
        let pinned = entry.filter(|entry| entry.is_pinned());
        let wanted =
            pinned.filter(|_| known.presence != Presence::Quarantined).map(|entry| entry.wanted());
        let tree = match known.tree() {
            Ok(tree) => tree,
            Err(_) if !known.folder.exists() => {
                return Examined { drift: Some(Drift::Missing), ..Examined::default() };
            }
            Err(error) => return Examined { problem: Some(error.message), ..Examined::default() },
        };
        let (hash, skill, vault) = (tree.hash(), known.read(), self.vault(known.scope));
        let report = scan(&tree, skill.as_ref().ok());
        let drifted_from = wanted.filter(|wanted| *wanted != hash);
        let kept = drifted_from
            .zip(vault.as_ref())
            .and_then(|(wanted, vault)| vault.kept(&known.key, wanted));
        let history =
            vault.filter(|_| !report.findings.is_empty()).and_then(|vault| vault.history().ok());
        let contract = entry.map_or_else(Contract::default, |entry| entry.contract.clone());
        let evidence = tallies.of(&known.key, &hash);
        Examined {
            drift: drifted_from.map(|_| Drift::Modified),
            diff: kept.map(|kept| diff::between(&kept, &tree)),
            released: history.is_some_and(|history| history.released.contains(&hash)),
            standing: skill
                .as_ref()
                .ok()
                .map(|skill| Standing::of(skill, &contract, &report, evidence)),
            problem: skill.err().map(|error| error.message),
            report: Some(report),
            hash: Some(hash),
        }
    }
}
