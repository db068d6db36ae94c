//! The journal: one JSON record per line, only ever appended. Its lock is what makes a run live.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hayward_store::mask::Masker;
use hayward_store::{AtPath, Error, Result, now_ms};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Event;
use crate::place::Layout;
use crate::state::State;

pub const FORMAT: u64 = 1;

/// Keys whose text people or agents wrote. The others hold ids, paths and commands, which must
/// stay as they are for the run to work; commands are refused if they hold a secret.
const PROSE: &str = "counterexample design destructive detail guidance mechanism message observations observe \
    problem requirement rollback seen source summary text title withdrawn";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub format: u64,
    /// Milliseconds since the Unix epoch.
    pub at: u64,
    #[serde(flatten)]
    pub event: Event,
    /// For readers of the file. The fold derives all of it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub then: Option<Prospect>,
}

/// Where a slice stands after a record.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Prospect {
    /// The line of the journal that fixed the contract.
    pub contract_line: usize,
    pub open_rows: Vec<String>,
    pub next: String,
}

/// The journal of a run that this process holds.
pub struct Journal {
    path: PathBuf,
    file: File,
    is_synced: bool,
    pub state: State,
}

impl Journal {
    /// Takes the lock in order to append. A torn last line is cut off.
    pub fn hold(layout: &Layout) -> Result<Self> {
        let (mut journal, read) = Self::lock(layout)?;
        let Self { file, path, .. } = &mut journal;
        if read.whole < file.metadata().at(&path)?.len() {
            file.set_len(read.whole).at(&path)?;
        }
        if read.lacks_newline {
            file.write_all(b"\n").at(&path)?;
        }
        Ok(journal)
    }

    /// Takes the lock only to keep a run from starting meanwhile.
    pub fn hold_unchanged(layout: &Layout) -> Result<Self> {
        Ok(Self::lock(layout)?.0)
    }

    fn lock(layout: &Layout) -> Result<(Self, Read)> {
        let (path, name) = (layout.journal(), &layout.name);
        // `status` takes the lock for an instant to see whether it is free.
        for _ in 0..10 {
            layout.create_records()?;
            let file =
                File::options().create(true).read(true).append(true).open(&path).at(&path)?;
            match file.try_lock() {
                Ok(()) if file.metadata().at(&path)?.nlink() > 0 => {
                    let mut state = State::default();
                    let read = read(&file, &path, |record| state.apply(record.at, &record.event))?;
                    return Ok((Self { path, file, is_synced: true, state }, read));
                }
                Err(TryLockError::Error(cause)) => return Err(cause).at(&path),
                _ => std::thread::sleep(Duration::from_millis(25)),
            }
        }
        Err(Error::new("RUN_LIVE", format!("the run `{name}` is already running"))
            .hint(format!(
                "watch it with `hayward status {name}`, or end it with `hayward stop {name}`"
            ))
            .retryable())
    }

    /// Appends the event and folds it in, exactly as a later reader will see it.
    pub fn record(&mut self, event: &Event, masker: &Masker) -> Result<Event> {
        let mut value = serde_json::to_value(event).at(&self.path)?;
        mask_prose(&mut value, masker);
        let event: Event = serde_json::from_value(value).at(&self.path)?;
        let at = now_ms();
        self.state.apply(at, &event);
        let record = Record { format: FORMAT, at, then: self.prospect(&event), event };
        let line = serde_json::to_string(&record).at(&self.path)? + "\n";
        self.is_synced = false;
        let whole = self.file.metadata().at(&self.path)?.len();
        // Half a record would damage the journal for good if a later one followed it.
        let written = self.file.write_all(line.as_bytes());
        written.inspect_err(|_| drop(self.file.set_len(whole))).at(&self.path)?;
        Ok(record.event)
    }

    /// Call before anything that depends on what was recorded.
    pub fn sync(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_synced, true) {
            self.file.sync_data().at(&self.path)?;
        }
        Ok(())
    }

    fn prospect(&self, event: &Event) -> Option<Prospect> {
        let id = match event {
            Event::Finished(finished) => &finished.slice,
            Event::Asked { slice, .. } | Event::Answered { slice, .. } => slice,
            _ => return None,
        };
        let slice = self.state.slice(id)?;
        let next = if slice.question.is_some() {
            "ask"
        } else {
            slice.next_task().map_or("nothing", |task| task.name())
        };
        let open = slice.rows().iter().filter(|_| !slice.is_accepted());
        Some(Prospect {
            contract_line: slice.contract_line,
            open_rows: open.map(|row| row.id.clone()).collect(),
            next: next.into(),
        })
    }
}

fn mask_prose(value: &mut Value, masker: &Masker) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask_prose(item, masker)),
        Value::Object(fields) => {
            for (key, field) in fields {
                // A finding's `contract` may be a quote; a plan's is its rows.
                let is_quote = key == "contract" && field.is_string();
                if is_quote || !field.is_object() && PROSE.split(' ').any(|prose| prose == key) {
                    masker.mask_json(field);
                } else {
                    mask_prose(field, masker);
                }
            }
        }
        _ => {}
    }
}

/// The state of a run, live or not.
pub fn fold(layout: &Layout) -> Result<State> {
    let mut state = State::default();
    each_record(layout, |record| state.apply(record.at, &record.event))?;
    Ok(state)
}

pub fn each_record(layout: &Layout, visit: impl FnMut(Record)) -> Result<()> {
    let path = layout.journal();
    read(&File::open(&path).at(&path)?, &path, visit).map(drop)
}

pub fn is_live(layout: &Layout) -> bool {
    File::open(layout.journal())
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

struct Read {
    /// The length of the whole records.
    whole: u64,
    lacks_newline: bool,
}

fn read(file: &File, path: &Path, mut visit: impl FnMut(Record)) -> Result<Read> {
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let mut read = Read { whole: 0, lacks_newline: false };
    for number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).at(path)? == 0 {
            break;
        }
        let record = serde_json::from_slice::<Record>(&line);
        let format = match &record {
            Ok(record) => Some(record.format),
            Err(_) => serde_json::from_slice::<Value>(&line)
                .ok()
                .and_then(|value| value["format"].as_u64()),
        };
        if let Some(found) = format.filter(|found| *found > FORMAT) {
            return Err(Error::newer_format(path, found, FORMAT));
        }
        match record {
            Ok(record) => visit(record),
            Err(_)
                if format.is_none()
                    && (!line.ends_with(b"\n") || reader.fill_buf().at(path)?.is_empty()) =>
            {
                break;
            }
            Err(cause) => {
                return Err(Error::new(
                    "BAD_JOURNAL",
                    format!("{}, line {number}: {cause}", path.display()),
                )
                .hint("restore the file, or start afresh with `hayward run PATH --name NEW`"));
            }
        }
        read =
            Read { whole: read.whole + line.len() as u64, lacks_newline: !line.ends_with(b"\n") };
    }
    Ok(read)
}
