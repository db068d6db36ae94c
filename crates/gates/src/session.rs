//! What one agent has read: a small file for each session and subagent, changed under its lock.
//!
//! Losing the file costs one more delivery, so it is written in place and never synced.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hayward_skills::Skill;
use hayward_store::{AtPath, Error, Home, Result, now_ms};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "gates";
const FORMAT: u64 = 1;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// How many refused calls are remembered, to know one that a second hook shows again.
const REFUSALS_KEPT: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    pub host: String,
    pub session: String,
    pub subagent: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Session {
    version: u64,
    pub reader: Reader,
    pub project: String,
    pub updated_at: u64,
    pub loads: Vec<Load>,
    /// The id and type of each subagent at work, on hosts whose events do not name them.
    pub subagents: Vec<(String, Option<String>)>,
    /// How much of the transcript has been searched for a compaction, where no event tells of one.
    pub transcript_read: u64,
    refused: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Load {
    pub skill: String,
    /// Of the text, so that an edited skill is another one.
    pub digest: String,
    pub source: Source,
    pub at: u64,
    /// How many bytes the model has, when it has only the first parts.
    pub partial: Option<usize>,
    /// Set until the model's turn ends: only then does it read what it was sent.
    pub unread: Option<Mark>,
    /// The context that held it was compacted or cleared.
    pub stale: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Gate,
    ToolCall,
    Prompt,
}

/// The moment of a call, by which the end of its turn is told.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub at: u64,
    pub transcript_end: u64,
    pub call: Option<String>,
    /// The byte at which the text sent for this call began.
    pub from: usize,
}

pub fn digest(skill: &Skill) -> String {
    blake3::hash(skill.text.as_bytes()).to_hex()[..32].to_owned()
}

impl Load {
    pub fn new(skill: &Skill, source: Source, unread: Option<Mark>) -> Self {
        let (skill, digest) = (skill.name.clone(), digest(skill));
        Self { skill, digest, source, at: now_ms(), partial: None, unread, stale: false }
    }

    pub fn is_read(&self) -> bool {
        !self.stale && self.partial.is_none() && self.unread.is_none()
    }
}

impl Session {
    pub fn load_of(&self, skill: &Skill) -> Option<&Load> {
        let digest = digest(skill);
        self.loads.iter().find(|load| load.digest == digest && !load.stale)
    }

    pub fn put(&mut self, load: Load) {
        self.loads
            .retain(|old| old.digest != load.digest && !(old.stale && old.skill == load.skill));
        self.loads.push(load);
    }

    /// The call that was to load the skill has failed.
    pub fn withdraw(&mut self, skill: &Skill) {
        let digest = digest(skill);
        let is_due = |load: &Load| load.source == Source::ToolCall && load.unread.is_some();
        self.loads.retain(|load| load.digest != digest || !is_due(load));
    }

    /// Makes read what was sent in the turns that have ended.
    pub fn end_turns(&mut self, has_ended: impl Fn(&Mark) -> bool) {
        for load in &mut self.loads {
            if load.unread.take_if(|mark| has_ended(mark)).is_some() {
                self.refused.clear();
            }
        }
    }

    pub fn forget(&mut self) {
        self.end_turns(|_| true);
        self.loads.iter_mut().for_each(|load| load.stale = true);
    }

    /// Notes a refusal, and says whether it is the first of that call.
    pub fn refuse(&mut self, call: Option<&String>) -> bool {
        let Some(call) = call else { return true };
        let is_first = !self.refused.contains(call);
        if is_first {
            self.refused.insert(0, call.clone());
            self.refused.truncate(REFUSALS_KEPT);
        }
        is_first
    }
}

impl Reader {
    fn path(&self, home: &Home) -> PathBuf {
        let subagent = self.subagent.as_deref().unwrap_or_default();
        let name = blake3::hash([&self.host, &self.session, subagent].join("\0").as_bytes());
        home.root().join(FOLDER).join(&name.to_hex()[..32])
    }

    pub fn read(&self, home: &Home) -> Result<Session> {
        read_path(&self.path(home))
    }

    /// Changes the state, making its file first if need be.
    pub fn change<T>(&self, home: &Home, work: impl FnOnce(&mut Session) -> T) -> Result<T> {
        let path = self.path(home);
        let open = || {
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .mode(0o600)
                .open(&path)
        };
        let file = open().or_else(|_| home.ensure(FOLDER).and_then(|_| open().at(&path)))?;
        file.lock().at(&path)?;
        let before = parse(&file, &path)?;
        let mut session = before.clone();
        let done = work(&mut session);
        if session != before {
            (session.version, session.updated_at) = (FORMAT, now_ms());
            session.reader = self.clone();
            let bytes = serde_json::to_vec(&session).at(&path)?;
            file.write_all_at(&bytes, 0)
                .and_then(|()| file.set_len(bytes.len() as u64))
                .at(&path)?;
        }
        Ok(done)
    }

    /// As [`Reader::change`], for work that does nothing to an empty state.
    pub fn change_if_known(&self, home: &Home, work: impl FnOnce(&mut Session)) -> Result<()> {
        if self.path(home).exists() { self.change(home, work) } else { Ok(()) }
    }
}

fn read_path(path: &Path) -> Result<Session> {
    let file = match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Session::default()),
        opened => opened.at(path)?,
    };
    file.lock_shared().at(path)?;
    parse(&file, path)
}

fn parse(mut file: &File, path: &Path) -> Result<Session> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).at(path)?;
    let session: Session = serde_json::from_slice(&bytes).unwrap_or_default();
    if session.version > FORMAT {
        return Err(Error::newer_format(path, session.version, FORMAT));
    }
    Ok(session)
}

fn files(home: &Home) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(home.root().join(FOLDER)).into_iter().flatten().flatten()
}

/// The project's sessions, the latest first.
pub fn list(home: &Home, project: &str) -> Result<Vec<Session>> {
    let sessions = files(home).map(|entry| read_path(&entry.path()));
    let mut sessions = sessions.collect::<Result<Vec<_>>>()?;
    sessions.retain(|session| session.project == project);
    sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
    Ok(sessions)
}

/// Deletes the state of sessions that ended long ago. What cannot be deleted is tried next time.
pub fn prune(home: &Home) {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in files(home).filter(|entry| age(entry).is_some_and(|age| age > KEPT_FOR)) {
        let _ = fs::remove_file(entry.path());
    }
}
