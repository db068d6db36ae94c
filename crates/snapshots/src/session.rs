//! What each session did to files, and when. It tells the session's own work from the user's, and
//! a destructive call's effects from the work that came after it.
//!
//! The log is append-only: `mark time detail subject`, each line ended by a zero byte.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use blake3::Hash;
use hayward_store::{AtPath, Result};

use crate::{Store, file_key, in_folder};

/// The format's version is in the folder's name.
pub(crate) const FOLDER: &str = "sessions-1";
/// File times come from a clock that may lag by one tick of the scheduler.
pub(crate) const CLOCK_LAG_MS: u64 = 10;
/// A larger file is not hashed before an edit, so its edits never count as the session's own.
const LARGEST_EDITED: u64 = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    /// Nothing was here. What appears in it from the given time on is the session's.
    Created(u64),
    /// The file is changed. With the hash of what it held before, and when that was written.
    Edited(Option<(Hash, u64)>),
    /// Something that the session did not make is moved here.
    MovedIn,
    Removed,
}

impl Touch {
    /// What it means to write to `path` now.
    pub fn of_writing(path: &Path, now: u64) -> Self {
        match path.symlink_metadata() {
            Err(_) => Self::Created(now),
            Ok(meta) if meta.is_file() && meta.len() <= LARGEST_EDITED => {
                let written = meta.modified().map_or(0, millis);
                Self::Edited(fs::read(path).ok().map(|bytes| (blake3::hash(&bytes), written)))
            }
            Ok(_) => Self::Edited(None),
        }
    }
}

/// Everything that one session's log says.
#[derive(Default)]
pub struct History {
    touches: HashMap<PathBuf, Vec<(u64, Touch)>>,
    /// Each call's key, its start, and its end if the host has told of it.
    calls: Vec<(Vec<u8>, u64, Option<u64>)>,
}

impl Store<'_> {
    fn session_path(&self, session: &str) -> PathBuf {
        self.path(FOLDER).join(file_key(session.as_bytes()))
    }

    /// Notes that a call is about to run, and what it will do to files.
    pub fn call_began(
        &self,
        session: &str,
        call: &str,
        at: u64,
        touches: &[(PathBuf, Touch)],
    ) -> Result<()> {
        let mut lines = format!("( {at} - {call}\0").into_bytes();
        for (path, touch) in touches {
            let start = match touch {
                Touch::Created(since) => format!("+ {at} {since} "),
                Touch::Edited(Some((before, written))) => format!("~ {at} {before}@{written} "),
                Touch::Edited(None) => format!("~ {at} - "),
                Touch::MovedIn => format!("> {at} - "),
                Touch::Removed => format!("- {at} - "),
            };
            lines.extend([start.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat());
        }
        self.append(session, &lines)
    }

    pub fn call_ended(&self, session: &str, call: &str, at: u64) -> Result<()> {
        self.append(session, format!(") {at} - {call}\0").as_bytes())
    }

    fn append(&self, session: &str, lines: &[u8]) -> Result<()> {
        let path = self.session_path(session);
        let open = || File::options().create(true).append(true).open(&path);
        in_folder(&self.path(FOLDER), open)?.write_all(lines).at(&path)
    }

    pub fn history(&self, session: &str) -> Result<History> {
        History::read(&self.session_path(session))
    }
}

impl History {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        match File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => 0,
            opened => opened.and_then(|mut file| file.read_to_end(&mut bytes)).at(path)?,
        };
        let mut history = Self::default();
        // A line that a full disk cut short is passed over: forgetting only makes the guard ask.
        for line in bytes.split_inclusive(|byte| *byte == 0) {
            history.learn(line);
        }
        Ok(history)
    }

    fn learn(&mut self, line: &[u8]) -> Option<()> {
        let mut fields = line.strip_suffix(b"\0")?.splitn(4, |byte| *byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let (mark, at, detail) = (text()?, text()?.parse().ok()?, text()?);
        let subject = fields.next()?;
        let touch = match mark {
            "+" => Touch::Created(detail.parse().ok()?),
            "~" => Touch::Edited(detail.split_once('@').and_then(|(before, written)| {
                Hash::from_hex(before).ok().zip(written.parse().ok())
            })),
            ">" => Touch::MovedIn,
            "-" => Touch::Removed,
            "(" => {
                self.calls.push((subject.to_owned(), at, None));
                return None;
            }
            ")" => {
                self.calls.iter_mut().rfind(|(key, ..)| key == subject)?.2 = Some(at);
                return None;
            }
            _ => return None,
        };
        self.touches.entry(OsStr::from_bytes(subject).into()).or_default().push((at, touch));
        Some(())
    }

    /// The last word on who made `path`: about itself, or about a folder above it.
    fn origin(&self, path: &Path) -> Option<Touch> {
        let said = path.ancestors().enumerate().filter_map(|(distance, place)| {
            let touches = self.touches.get(place)?;
            let (at, touch) =
                touches.iter().rfind(|(_, touch)| !matches!(touch, Touch::Edited(_)))?;
            Some(((*at, std::cmp::Reverse(distance)), *touch))
        });
        said.max_by_key(|(order, _)| *order).map(|(_, touch)| touch)
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// If a call of this session set out to make `path`, the time from which what is in it is the
    /// session's. An older file was moved there, and one from between its calls is not its own.
    pub fn created(&self, path: &Path) -> Option<u64> {
        let Touch::Created(since) = self.origin(path)? else { return None };
        let meta = path.symlink_metadata().ok()?;
        let born = millis(meta.created().or(meta.modified()).ok()?);
        (born + CLOCK_LAG_MS >= since && !self.between_calls(born)).then_some(since)
    }

    /// When the file came into being, if that was during one of the session's calls.
    pub fn born_in_a_call(&self, path: &Path) -> Option<u64> {
        let born = millis(path.symlink_metadata().ok()?.created().ok()?);
        (self.during_a_call(born) && self.origin(path) != Some(Touch::MovedIn)).then_some(born)
    }

    /// What the file held before each of the session's edits, back to the last time that it was
    /// changed between the session's calls, and so by somebody else.
    pub fn before_edits(&self, path: &Path) -> Vec<Hash> {
        let touches = self.touches.get(path).map_or(&[][..], Vec::as_slice);
        let modified = path.metadata().and_then(|meta| meta.modified()).map_or(0, millis);
        let unfinished =
            |at: u64| self.calls.iter().any(|(_, began, ended)| *began == at && ended.is_none());
        if !touches.last().is_some_and(|(at, _)| unfinished(*at) || self.during_a_call(modified)) {
            return Vec::new();
        }
        let before = |(_, touch): &(u64, Touch)| match touch {
            Touch::Edited(before) => *before,
            _ => None,
        };
        let edits: Vec<_> = touches.iter().filter_map(before).collect();
        let first = edits.iter().rposition(|(_, written)| self.between_calls(*written));
        edits[first.unwrap_or(0)..].iter().map(|(before, _)| *before).collect()
    }

    fn between_calls(&self, time: u64) -> bool {
        let last_begun = self.calls.iter().rfind(|(_, began, _)| *began <= time + CLOCK_LAG_MS);
        last_begun.is_some_and(|(.., ended)| ended.is_some()) && !self.during_a_call(time)
    }

    fn during_a_call(&self, time: u64) -> bool {
        let spans = |began: u64, ended: u64| began <= time + CLOCK_LAG_MS && time <= ended;
        self.calls.iter().any(|(_, began, ended)| ended.is_some_and(|ended| spans(*began, ended)))
    }

    /// When the call that began at `began` ended.
    pub(crate) fn end_of(&self, call: &str, began: u64) -> Option<u64> {
        self.calls.iter().find(|(key, at, _)| key == call.as_bytes() && *at == began)?.2
    }

    /// The files that calls after `time` set out to write, each with the first such call's time.
    pub(crate) fn written_after(self, time: u64) -> impl Iterator<Item = (PathBuf, u64)> {
        self.touches.into_iter().filter_map(move |(path, touches)| {
            let later = |(at, touch): &&(u64, Touch)| *at > time && *touch != Touch::Removed;
            Some((path, touches.iter().find(later)?.0.saturating_sub(CLOCK_LAG_MS)))
        })
    }
}

pub(crate) fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}
