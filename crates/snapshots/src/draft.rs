//! A snapshot in the making: reads the surveyed files into the store, within a size cap.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Result, files};

use crate::git::State;
use crate::listing::{self, Entry, Form};
use crate::objects::{Batch, open_plain};
use crate::record::{Hex, VERSION};
use crate::survey::Survey;
use crate::{Kind, MB, Origin, Skipped, Snapshot, Store};

const MOST_SKIPPED_NAMED: usize = 100;
const LONGEST_LABEL: usize = 300;

#[derive(Clone, Copy)]
pub struct Cap {
    pub bytes: u64,
    pub files: u64,
}

impl Cap {
    pub const NONE: Cap = Cap { bytes: u64::MAX, files: u64::MAX };
}

pub struct Draft<'a> {
    store: &'a Store<'a>,
    _lock: File,
    pub batch: Batch<'a>,
    pub snapshot: Snapshot,
    entries: Vec<Entry>,
    /// An earlier snapshot's entries and its time: a file that is as it was then is not read.
    known: (HashMap<OsString, Entry>, u64),
}

impl<'a> Draft<'a> {
    pub fn new(store: &'a Store<'a>, kind: Kind, root: &Path, origin: &Origin) -> Result<Self> {
        let label = hayward_store::mask::Masker::new(store.env).mask(origin.label);
        let snapshot = Snapshot {
            version: VERSION,
            id: format!("{:010x}", fastrand::u64(..1 << 40)),
            kind,
            created_at: origin.at,
            project: root.to_owned(),
            label: label.chars().take(LONGEST_LABEL).collect(),
            session: origin.session.map(str::to_owned),
            call: origin.call.map(str::to_owned),
            undoes: None,
            files: 0,
            bytes: 0,
            skipped: Vec::new(),
            skipped_count: 0,
            listing: Hex([0; 32].into()),
            git: None,
        };
        let deadline = (kind != Kind::Undo).then_some(store.deadline);
        // Everyday work must not wait for the disk any more than the host does.
        let batch = Batch::new(store, kind != Kind::Edit, deadline);
        let (entries, known) = Default::default();
        Ok(Self { store, _lock: store.share()?, batch, snapshot, entries, known })
    }

    pub fn reuse(&mut self, entries: Vec<Entry>, taken_at: u64) {
        self.known.0.extend(entries.into_iter().map(|entry| (entry.path.clone().into(), entry)));
        self.known.1 = taken_at;
    }

    pub fn mark(&mut self, form: Form, path: &Path) {
        self.entries.push(Entry::bare(form, path.to_owned()));
    }

    pub fn skip(&mut self, path: PathBuf, reason: impl ToString) {
        let snapshot = &mut self.snapshot;
        snapshot.skipped_count += 1;
        if snapshot.skipped.len() < MOST_SKIPPED_NAMED {
            snapshot.skipped.push(Skipped::new(&path, &snapshot.project, reason));
        }
        self.entries.push(Entry::bare(Form::Skipped, path));
    }

    pub fn add(&mut self, survey: Survey, cap: Cap) -> Result<()> {
        let (files, bytes) = (self.snapshot.files, self.snapshot.bytes);
        let left = Cap { files: cap.files - files, bytes: cap.bytes - bytes };
        let stored = self.store_files(survey, left)?;
        let held = stored.iter().filter(|entry| entry.hash.is_some());
        self.snapshot.files += held.clone().count() as u64;
        self.snapshot.bytes += held.map(|entry| entry.size).sum::<u64>();
        self.entries.extend(stored);
        Ok(())
    }

    /// Stores the files under a listing of their own.
    pub fn add_apart(&mut self, survey: Survey, root: &Path) -> Result<Hex> {
        let mut stored = self.store_files(survey, Cap::NONE)?;
        self.batch.add_bytes(&listing::encode(&mut stored, root)).map(Hex)
    }

    fn store_files(&mut self, survey: Survey, mut left: Cap) -> Result<Vec<Entry>> {
        let Survey { mut entries, skipped, .. } = survey;
        skipped.into_iter().for_each(|(path, reason)| self.skip(path, reason));
        // Under a cap, small files near the top come first: they are most often a person's work.
        entries.sort_by_cached_key(|entry| {
            (entry.size / MB, entry.path.iter().count(), entry.path.clone())
        });
        entries.dedup_by(|a, b| a.form == b.form && a.path == b.path);
        let mut stored = Vec::with_capacity(entries.len());
        for entry in entries {
            if !matches!(entry.form, Form::File | Form::Link) {
                stored.push(entry);
            } else if entry.size > left.bytes || left.files == 0 {
                self.skip(entry.path, "it is past the size cap");
            } else {
                left = Cap { bytes: left.bytes - entry.size, files: left.files - 1 };
                stored.extend(self.store_file(entry)?);
            }
        }
        Ok(stored)
    }

    /// A file that cannot be read is named as skipped. A store that cannot be written is an error.
    fn store_file(&mut self, mut entry: Entry) -> Result<Option<Entry>> {
        let (known, taken_at) = &self.known;
        let known = known.get(entry.path.as_os_str());
        let unchanged = known.filter(|known| known.vouches_for(&entry, *taken_at));
        entry.hash = unchanged.and_then(|known| known.hash);
        if entry.hash.is_some_and(|hash| self.batch.seems_to_hold(&hash, entry.size)) {
            return Ok(Some(entry));
        }
        let read = if entry.form == Form::Link {
            fs::read_link(&entry.path).map(|target| {
                Ok((self.batch.add_bytes(target.as_os_str().as_bytes())?, entry.size))
            })
        } else {
            open_plain(&entry.path).map(|file| self.batch.add_file(file, &entry.path))
        };
        match read {
            Ok(added) => {
                let (hash, size) = added?;
                (entry.hash, entry.size) = (Some(hash), size);
                return Ok(Some(entry));
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => self.skip(entry.path, cause),
        }
        Ok(None)
    }

    pub fn set_git(&mut self, state: &State) -> Result<()> {
        let bytes = serde_json::to_vec(state).at(&state.root)?;
        self.snapshot.git = Some(Hex(self.batch.add_bytes(&bytes)?));
        Ok(())
    }

    /// Stores the listing and every new object. Nothing refers to them until [`Draft::publish`].
    pub fn seal(&mut self) -> Result<()> {
        let listing = listing::encode(&mut self.entries, &self.snapshot.project);
        self.snapshot.listing = Hex(self.batch.add_bytes(&listing)?);
        self.batch.commit()?;
        self.store.note_growth(std::mem::take(&mut self.batch.added_bytes));
        Ok(())
    }

    /// Writes the record. A draft may be added to and published again, under the same id.
    pub fn publish(&mut self) -> Result<Snapshot> {
        self.seal()?;
        let path = self.store.record_path(&self.snapshot);
        let record = serde_json::to_vec(&self.snapshot).at(&path)?;
        match self.snapshot.kind {
            Kind::Edit => files::write_atomically(&path, record)?,
            _ => files::write_durably(&path, record)?,
        }
        Ok(self.snapshot.clone())
    }
}
