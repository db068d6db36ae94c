//! What came of using each skill, by content hash, and the grade that follows from it.

use std::collections::HashMap;
use std::path::Path;

use hayward_store::{Home, Project, Result, db, now_ms};
use rusqlite::params;
use serde::Serialize;

use crate::slug;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum By {
    Run,
    Feedback,
}

pub struct Outcome<'a> {
    pub skill: &'a str,
    pub hash: &'a str,
    pub good: bool,
    /// The run's proof bundle.
    pub proof: Option<&'a Path>,
    pub by: By,
    /// With secrets already masked. A run's verdict is kept once for each note.
    pub note: &'a str,
}

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    pub skill: String,
    pub hash: String,
    pub good: bool,
    /// `run` or `feedback`.
    pub source: String,
    pub proof: Option<String>,
    pub note: String,
    pub at: i64,
}

pub fn record(home: &Home, project: &Project, outcome: &Outcome) -> Result<()> {
    let Outcome { skill, hash, good, proof, by, note } = outcome;
    let source = if *by == By::Run { "run" } else { "feedback" };
    let proof = proof.map(Path::to_string_lossy);
    db::open(home)?.execute(
        "INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        params![project.id(), slug(skill), hash, good, source, proof, note, now_ms() as i64],
    )?;
    Ok(())
}

/// Every outcome in the project, oldest first.
pub fn outcomes(home: &Home, project: &Project) -> Result<Vec<Row>> {
    if !home.root().join(db::FILE).exists() {
        return Ok(Vec::new());
    }
    let db = db::open(home)?;
    let mut query = db.prepare("SELECT skill, hash, good, source, proof, note, at FROM evidence WHERE project = ? ORDER BY rowid")?;
    let rows = query.query_map([project.id()], |row| {
        let (skill, hash, good, source, proof, note, at) = row.try_into()?;
        Ok(Row { skill, hash, good, source, proof, note, at })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// The outcomes of one content of one skill.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub good: u32,
    pub bad: u32,
    /// Good ones with a proof bundle.
    pub proven: u32,
}

pub struct Tallies(HashMap<(String, String), Tally>);

impl Tallies {
    pub fn read(home: &Home, project: &Project) -> Result<Self> {
        let mut tallies: HashMap<_, Tally> = HashMap::new();
        for row in outcomes(home, project)? {
            let tally = tallies.entry((row.skill, row.hash)).or_default();
            tally.good += u32::from(row.good);
            tally.bad += u32::from(!row.good);
            tally.proven += u32::from(row.good && row.proof.is_some());
        }
        Ok(Self(tallies))
    }

    pub fn of(&self, key: &str, hash: &str) -> Tally {
        self.0.get(&(key.to_owned(), hash.to_owned())).copied().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    Good,
    Middling,
    Bad,
    /// Too few outcomes to say.
    Ungraded,
}

#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub outcomes: u32,
    pub good_percent: u32,
    pub bad_percent: u32,
}

impl Thresholds {
    pub const DEFAULT: Self = Self { outcomes: 3, good_percent: 80, bad_percent: 50 };

    pub fn grade(&self, tally: Tally) -> Grade {
        let all = u64::from(tally.good + tally.bad);
        let reaches = |percent: u32| u64::from(tally.good) * 100 >= u64::from(percent) * all;
        match all {
            _ if all < self.outcomes.max(1).into() => Grade::Ungraded,
            _ if reaches(self.good_percent) => Grade::Good,
            _ if reaches(self.bad_percent) => Grade::Middling,
            _ => Grade::Bad,
        }
    }
}
