//! The scanner: hazards that hold a skill in quarantine, and capabilities that are only shown.
//! Text is judged by the rules in `rules/`; links, names and disguises by the code beside this.

mod disguise;
mod flow;
mod layout;
mod rule;
mod sentence;
mod text;

use std::collections::BTreeSet;
use std::path::Path;

use hayward_store::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::lock::Verdict;
use crate::tree::{Kind, Tree};
use crate::walk::{self, Reach};
use crate::{Problem, Root, Scope, Skill};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Dangerous,
    Caution,
    /// Ordinary, and worth knowing before installing.
    Capability,
    /// Deletes, overwrites, resets or purges something on this machine.
    Destroys,
    /// The same, out of a snapshot's reach.
    DestroysOutside,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub kind: &'static str,
    #[serde(rename = "severity")]
    pub level: Level,
    /// From the skill's folder.
    pub file: String,
    pub line: usize,
    pub message: &'static str,
    pub excerpt: String,
}

impl Finding {
    /// What cannot be scanned is not known to be safe.
    fn unscanned(file: &str, line: usize, reason: &str) -> Self {
        Self {
            rule: "unscanned",
            kind: "hidden-code",
            level: Level::Caution,
            file: file.to_owned(),
            line,
            message: "cannot be scanned in full",
            excerpt: reason.to_owned(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// Hazards that the skill quotes or warns against. They do not count.
    pub mentions: Vec<Finding>,
    pub capabilities: BTreeSet<&'static str>,
    /// Where it deletes, overwrites, resets or purges.
    pub effects: Vec<Finding>,
    /// How many matches of the rules' patterns have been looked at.
    #[serde(skip)]
    judged: usize,
}

impl Report {
    /// Whether all that the skill does stays on this machine, as far as the scan can tell.
    pub fn is_local(&self) -> bool {
        !self.capabilities.contains("network")
            && self.effects.iter().all(|effect| effect.level == Level::Destroys)
    }

    fn add(&mut self, finding: Finding) {
        let (verdict, list) = match finding.level {
            Level::Dangerous => (Verdict::Dangerous, &mut self.findings),
            Level::Caution => (Verdict::Caution, &mut self.findings),
            Level::Destroys | Level::DestroysOutside => (Verdict::Safe, &mut self.effects),
            Level::Capability => {
                self.capabilities.insert(finding.kind);
                return;
            }
        };
        self.verdict = self.verdict.max(verdict);
        list.push(finding);
    }
}

/// `skill` is absent where the folder's `SKILL.md` cannot be read.
pub(crate) fn scan(tree: &Tree, skill: Option<&Skill>) -> Report {
    let mut report = Report::default();
    layout::check(tree, skill, &mut report);
    for item in tree.items().iter().filter(|item| item.kind != Kind::Link) {
        let name = item.path.to_string_lossy();
        disguise::scan_file(&name, &item.bytes, &mut report);
    }
    // Where rules of one kind agree on a line, the gravest speaks for them.
    let place = |found: &Finding| (found.file.clone(), found.line, found.kind);
    report.findings.sort_by_cached_key(|found| (place(found), found.level != Level::Dangerous));
    report.findings.dedup_by_key(|found| place(found));
    report
}

#[derive(Debug, Serialize)]
pub struct Scanned {
    pub name: String,
    pub path: String,
    #[serde(flatten)]
    pub report: Report,
}

/// Scans every skill at or below a path. One whose `SKILL.md` cannot be read is scanned too.
pub fn scan_path(path: &Path) -> Result<(Vec<Scanned>, Vec<Problem>)> {
    let folder = walk::folder_of(path)?;
    let located = walk::locate(&[Root { path: folder, scope: Scope::Project }], Reach::Source);
    let one = |place: &walk::Place| {
        let (folder, skill) = (place.folder(), place.read());
        let tree = Tree::read(folder);
        let report = match &tree {
            Ok(tree) => scan(tree, skill.as_ref().ok()),
            Err(error) => {
                let mut report = Report::default();
                report.add(Finding::unscanned("SKILL.md", 1, &Problem::new(folder, error).reason));
                report
            }
        };
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = skill.as_ref().map_or(folder_name, |skill| skill.name.clone());
        let problem = tree.err().map(|error| Problem::new(folder, error));
        let problem = problem.or(skill.err().map(|error| Problem::new(&place.file, error)));
        (Scanned { name, path: folder.display().to_string(), report }, problem)
    };
    let (scanned, problems): (Vec<_>, Vec<_>) = located.places.par_iter().map(one).unzip();
    let problems = located.problems.into_iter().chain(problems.into_iter().flatten());
    Ok((scanned, problems.collect()))
}
