//! The append-only log of what the hook refused, delivered and routed.
//!
//! A record is one `write` to a file opened for appending, so writers need no lock. The file is
//! renamed once it is large or a day old, and old files are dropped whole.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::mask::Masker;
use crate::{AtPath, Error, Home, Result, files, now_ms};

const FORMAT: u64 = 1;
/// Sorts after the renamed files, whose names are times.
const CURRENT: &str = "current.jsonl";
const DAY_MS: u64 = 24 * 60 * 60 * 1000;
const AGE_LIMIT_MS: u64 = 180 * DAY_MS;
const FILE_LIMIT: u64 = 2 << 20;
/// Longer lines and prompts are stored cut.
const TEXT_LIMIT: usize = 16 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A gate refused a call and handed over a skill.
    Delivered,
    /// A gate refused a call whose skill the model had not yet read.
    Held,
    Refused,
    Asked,
    Approved,
    Snapshot,
    Routed,
    /// The hook itself failed.
    Error,
    #[default]
    Passed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Epoch milliseconds; set by [`Ledger::append`] when left at 0.
    pub at: u64,
    pub kind: Kind,
    /// [`crate::Project::id`].
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// The skill's content hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whatever else the writer needs again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<serde_json::Value>,
}

/// All that is needed to decide a tool call again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// The host's own name for the tool.
    pub tool: String,
    /// `server_tool`, for an MCP tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    /// The files that an editing tool changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    pub cwd: String,
}

impl Record {
    pub fn new(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    fn mask(&mut self, masker: &Masker) {
        let line = self.call.as_mut().and_then(|call| call.line.as_mut());
        for text in [line, self.prompt.as_mut(), self.reason.as_mut()].into_iter().flatten() {
            // Masked past the cut, so that the cut cannot leave the first half of a secret.
            let masked = masker.mask(&text[..text.floor_char_boundary(2 * TEXT_LIMIT)]);
            *text = masked[..masked.floor_char_boundary(TEXT_LIMIT)].to_owned();
        }
        if let Some(data) = &mut self.data {
            masker.mask_json(data);
        }
    }
}

#[derive(Debug, Clone)]
pub struct Ledger {
    home: Home,
    folder: &'static str,
    size_limit: u64,
    /// What the line of each record that is read must hold.
    mark: String,
    since: u64,
}

impl Ledger {
    pub fn new(home: &Home) -> Self {
        Self {
            home: home.clone(),
            folder: "ledger",
            size_limit: 256 << 20,
            mark: String::new(),
            since: 0,
        }
    }

    /// The calls that nothing stopped, which `replay` tries new rules on. They are kept apart so
    /// that they never push a decision out.
    pub fn passed(home: &Home) -> Self {
        Self { folder: "ledger/passed", size_limit: 16 << 20, ..Self::new(home) }
    }

    /// Reads only the records that may have this field, and passes over the others unparsed.
    pub fn having(self, field: &str) -> Self {
        Self { mark: format!("\"{field}\":"), ..self }
    }

    /// As [`Ledger::having`], for the records that may be of this kind.
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { mark: format!("\"kind\":{}", serde_json::json!(kind)), ..self }
    }

    /// Leaves out the files that were last written before this time.
    pub fn since(self, since: u64) -> Self {
        Self { since, ..self }
    }

    pub fn append(&self, mut record: Record, masker: &Masker) -> Result<()> {
        let now = now_ms();
        if record.at == 0 {
            record.at = now;
        }
        record.mask(masker);
        let path = self.path().join(CURRENT);
        let mut line = format!("{{\"v\":{FORMAT}").into_bytes();
        let opening = line.len();
        serde_json::to_writer(&mut line, &record).at(&path)?;
        line[opening] = b',';
        line.push(b'\n');

        let open = || File::options().append(true).create(true).mode(0o600).open(&path);
        let mut file = match open() {
            Ok(file) if !is_full(&file.metadata().at(&path)?, now) => file,
            _ => self.make_room(now).and_then(|()| open().at(&path))?,
        };
        file.write_all(&line).at(&path)
    }

    /// Oldest first; one project's, or everyone's.
    pub fn records(&self, project: Option<&str>) -> Result<impl Iterator<Item = Result<Record>>> {
        let (files, project) = (self.open_files()?, project.map(str::to_owned));
        Ok(files
            .into_iter()
            .flat_map(move |(path, file)| read(&path, file, project.as_deref(), &self.mark)))
    }

    pub fn newest_first(
        &self,
        project: Option<&str>,
    ) -> Result<impl Iterator<Item = Result<Record>>> {
        let (files, project) = (self.open_files()?, project.map(str::to_owned));
        let backwards = files.into_iter().rev();
        Ok(backwards.flat_map(move |(path, file)| {
            read(&path, file, project.as_deref(), &self.mark).into_iter().rev()
        }))
    }

    fn path(&self) -> PathBuf {
        self.home.root().join(self.folder)
    }

    /// Oldest first.
    fn files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.path();
        let mut files = Vec::new();
        match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            entries => {
                for entry in entries.at(&folder)? {
                    files.push(entry.at(&folder)?.path());
                }
            }
        }
        files.retain(|path| path.extension().is_some_and(|end| end == "jsonl"));
        files.sort();
        Ok(files)
    }

    /// The current file is opened at once, since a writer may rename it while the others are read.
    fn open_files(&self) -> Result<Vec<(PathBuf, Option<File>)>> {
        let _lock = files::lock(&self.path().join("lock"));
        let with_file = |path: PathBuf| {
            let file = path.ends_with(CURRENT).then(|| File::open(&path).ok()).flatten();
            (path, file)
        };
        let is_old = |path: &PathBuf| path.metadata().is_ok_and(|it| modified_ms(&it) < self.since);
        Ok(self.files()?.into_iter().filter(|path| !is_old(path)).map(with_file).collect())
    }

    fn make_room(&self, now: u64) -> Result<()> {
        let folder = self.home.ensure(self.folder)?;
        let _lock = files::lock(&folder.join("lock"))?;
        let current = folder.join(CURRENT);
        if let Some(meta) = current.metadata().ok().filter(|meta| is_full(meta, now)) {
            let name = format!("{now:015}-{}.jsonl", meta.ino());
            fs::rename(&current, folder.join(name)).at(&current)?;
        }
        let mut kept = FILE_LIMIT;
        for path in self.files()?.iter().rev().filter(|path| **path != current) {
            let meta = path.metadata().at(path)?;
            kept += meta.len();
            if kept > self.size_limit || modified_ms(&meta) + AGE_LIMIT_MS < now {
                fs::remove_file(path).at(path)?;
            }
        }
        Ok(())
    }
}

fn modified_ms(meta: &fs::Metadata) -> u64 {
    meta.mtime().max(0) as u64 * 1000
}

fn is_full(meta: &fs::Metadata, now: u64) -> bool {
    meta.len() >= FILE_LIMIT || meta.len() > 0 && modified_ms(meta) / DAY_MS < now / DAY_MS
}

fn read(path: &Path, file: Option<File>, project: Option<&str>, mark: &str) -> Vec<Result<Record>> {
    let mut bytes = Vec::new();
    let opened = file.map_or_else(|| File::open(path), Ok);
    match opened.and_then(|mut file| std::io::Read::read_to_end(&mut file, &mut bytes)) {
        // Dropped for its age since it was listed.
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Vec::new(),
        Err(cause) => return vec![Err(cause).at(path)],
        Ok(_) => {}
    }
    // Checking first is much quicker than mending.
    let text = str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
    let lines = if text.contains(mark) { text.lines() } else { "".lines() };
    let lines =
        lines.filter(|line| line.contains(mark) && project.is_none_or(|id| line.contains(id)));
    let records = lines.filter_map(|line| parse(line, path));
    records
        .filter(|record| record.as_ref().ok().zip(project).is_none_or(|(r, id)| r.project == id))
        .collect()
}

/// A full disk can tear a record, and the next one then follows it on the same line.
fn parse(line: &str, path: &Path) -> Option<Result<Record>> {
    line.match_indices("{\"v\":").find_map(|(at, opening)| {
        let format: u64 = line[at + opening.len()..].split(',').next()?.parse().ok()?;
        match format {
            ..=FORMAT => serde_json::from_str(&line[at..]).ok().map(Ok),
            _ if at == 0 => Some(Err(Error::newer_format(path, format, FORMAT))),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    fn append(ledger: &Ledger, prompt: String) {
        let record = Record { prompt: Some(prompt), ..Record::new(Kind::Routed) };
        ledger.append(record, &Masker::default()).unwrap();
    }

    fn prompts(ledger: &Ledger) -> Vec<String> {
        ledger.records(None).unwrap().map(|record| record.unwrap().prompt.unwrap()).collect()
    }

    #[test]
    fn writers_lose_nothing_while_files_are_renamed() {
        let home = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(&Home::at(home.path()));
        std::thread::scope(|scope| {
            for _ in 0..32 {
                scope.spawn(|| (0..12).for_each(|_| append(&ledger, "x".repeat(12_000))));
            }
        });
        assert!(ledger.files().unwrap().len() > 1);
        assert_eq!(prompts(&ledger).len(), 32 * 12);
    }

    #[test]
    fn drops_the_oldest_past_the_size_limit() {
        let home = tempfile::tempdir().unwrap();
        let ledger = Ledger { size_limit: 5 << 20, ..Ledger::new(&Home::at(home.path())) };
        (0..450).for_each(|n| append(&ledger, format!("{n:<16000}")));
        let kept = prompts(&ledger);
        assert!(kept.len() * 16_000 < 5 << 20 && kept.len() > 100, "{}", kept.len());
        assert_eq!(kept.last().unwrap().trim(), "449");
    }

    #[test]
    fn drops_old_records_skips_torn_ones_and_refuses_newer_ones() {
        let home = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(&Home::at(home.path()));
        let current = || File::options().append(true).open(ledger.path().join(CURRENT)).unwrap();
        append(&ledger, "old".into());
        let long_ago = SystemTime::now() - Duration::from_millis(AGE_LIMIT_MS + DAY_MS);
        current().set_modified(long_ago).unwrap();
        append(&ledger, "API_KEY=abcdefgh".into());
        current().write_all(br#"{"v":1,"at":1,"prompt":"to"#).unwrap();
        append(&ledger, "after".into());
        assert_eq!(prompts(&ledger), ["API_KEY=[masked]", "after"]);
        current().write_all(b"{\"v\":2,\"at\":1}\n").unwrap();
        let newest = ledger.newest_first(None).unwrap().next().unwrap();
        assert_eq!(newest.unwrap_err().code, "NEWER_FORMAT");
    }
}
