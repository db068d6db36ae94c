//! A project's compiled rules and its grants, and the file that keeps SQLite off the hook's usual path.
//!
//! The file is never stale: it is used only while the database has the very stamp that it had
//! when the rules were read. That holds whoever changes the database, `sqlite3` included.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use hayward_store::{AtPath, Error, Home, Project, Result, db, files};
use memmap2::{Mmap, MmapOptions};

use crate::Rule;
use crate::grants::{self, Grant};
use crate::index::{self, Compiled, Index};
use crate::table::Table;

const FOLDER: &str = "cache/gates";
/// Raise it whenever the layout or the choice of keys changes.
const FORMAT: u64 = 3;
const STAMP: usize = 48;
/// The stamp, a hash of the rows and a checksum. Then come the length of the grants, those as JSON,
/// and the index.
const HEADER: usize = STAMP + 16;
const CHECKSUM_AT: usize = STAMP + 8;
/// A file of this size is sealed, since checking it would slow every call.
const SEALED_FROM: usize = 64 << 10;

/// The configured rules of one project. The defaults always apply beside them.
#[derive(Default)]
pub struct Rules {
    mapped: Option<Mmap>,
    built: Vec<u8>,
    /// A fault of the cache that did not keep the rules from being read.
    pub trouble: Option<Error>,
}

impl Rules {
    /// `rules` must be sorted by id.
    pub fn of(rules: &[Rule]) -> Self {
        Self::build(rules, &[])
    }

    fn build(rules: &[Rule], grants: &[Grant]) -> Self {
        let grants = serde_json::json!(grants).to_string();
        let length = (grants.len() as u32).to_le_bytes();
        let built = [&length, grants.as_bytes(), &index::compile(rules)].concat();
        Self { built, ..Self::default() }
    }

    pub fn load(home: &Home, project: &Project) -> Result<Self> {
        let db_path = home.root().join(db::FILE);
        // Stays open to the end: closing it would drop the locks that SQLite holds on the file.
        let db_file = match File::open(&db_path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            opened => opened.at(&db_path)?,
        };
        let id = project.id();
        let path = home.root().join(FOLDER).join(&id);
        let (older, trouble) = match (read(&path), stamp(&db_file)) {
            (Ok(Some(file)), Some(stamp)) if file.starts_with(&stamp) => {
                return Ok(Self { mapped: Some(file), ..Self::default() });
            }
            (Ok(older), _) => (older, None),
            (Err(damage), _) => (None, Some(damage)),
        };

        let mut db = db::open(home)?;
        let reading = db.transaction()?;
        let rows = Table::new(&reading, &id).rows()?;
        let grants = grants::read(&reading, project)?;
        // The transaction's lock keeps writers out, so this is the stamp of those very rows.
        let stamp = stamp(&db_file);
        drop(reading);
        let rules: Vec<_> = rows.into_iter().map(|row| row.rule).collect();
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let source = hasher.hash_one((FORMAT, &rules, &grants)).to_le_bytes();
        // Most changes to the database are to other tables, or to another project's rules.
        let mut rules = match older.filter(|file| file[STAMP..].starts_with(&source)) {
            Some(file) => Self { built: file[HEADER..].to_vec(), ..Self::default() },
            None => Self::build(&rules, &grants),
        };
        let saved = stamp.map_or(Ok(()), |stamp| {
            home.ensure(FOLDER)?;
            let sum = checksum(&rules.built).to_le_bytes();
            write(&path, &[&stamp[..], &source, &sum, &rules.built].concat())
        });
        rules.trouble = trouble.or(saved.err());
        Ok(rules)
    }

    pub fn get(&self, id: &str) -> Option<Rule> {
        self.index().rules().find(|rule| rule.id == id).map(Compiled::rule)
    }

    /// These rules with one added, or put in the place of the one with its id.
    pub fn with(&self, proposed: Rule) -> Self {
        let index = self.index();
        let others = index.rules().filter(|rule| rule.id != proposed.id);
        let mut rules: Vec<_> = others.map(Compiled::rule).collect();
        rules.insert(rules.partition_point(|rule| rule.id < proposed.id), proposed);
        Self::of(&rules)
    }

    pub fn grants(&self) -> Vec<Grant> {
        serde_json::from_slice(self.parts().0).unwrap_or_default()
    }

    pub(crate) fn index(&self) -> Index<'_> {
        Index::new(self.parts().1)
    }

    /// The grants and the index.
    fn parts(&self) -> (&[u8], &[u8]) {
        let bytes = self.mapped.as_ref().map_or(&self.built[..], |file| &file[HEADER..]);
        let (length, rest) = bytes.split_first_chunk().unwrap_or((&[0; 4], &[]));
        rest.split_at_checked(u32::from_le_bytes(*length) as usize).unwrap_or_default()
    }
}

/// `None` where the file cannot vouch for its content, as in WAL mode.
fn stamp(db: &File) -> Option<[u8; STAMP]> {
    const WRITE_VERSION: usize = 18;
    const CHANGE_COUNTER: usize = 24;
    let mut header = [0; CHANGE_COUNTER + 4];
    db.read_exact_at(&mut header, 0).ok().filter(|()| header[WRITE_VERSION] == 1)?;
    let changes = u32::from_be_bytes(*header.last_chunk()?).into();
    let meta = db.metadata().ok()?;
    let parts =
        [FORMAT, changes, meta.ino(), meta.len(), meta.ctime() as u64, meta.ctime_nsec() as u64];
    parts.map(u64::to_le_bytes).as_flattened().try_into().ok()
}

/// The time that a file is given once it is whole and on disk. Any later write changes it.
fn seal(file: &[u8]) -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::from_secs(1_000_000_000 + checksum(&file[..HEADER]) % (1 << 28))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if bytes.len() < SEALED_FROM {
        return files::write_atomically(path, bytes);
    }
    files::write_durably(path, bytes)?;
    File::open(path).and_then(|file| file.set_modified(seal(bytes))).at(path)
}

/// `None` for a file that is missing.
fn read(path: &Path) -> Result<Option<Mmap>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    let meta = file.metadata().at(path)?;
    // SAFETY: the file is only ever replaced by a rename, never changed in place.
    let mapped = unsafe { MmapOptions::new().len(meta.len() as usize).map(&file) }.at(path)?;
    let is_whole = mapped.len() >= HEADER
        && (meta.modified().is_ok_and(|time| time == seal(&mapped))
            || mapped[CHECKSUM_AT..HEADER] == checksum(&mapped[HEADER..]).to_le_bytes());
    if !is_whole {
        let message = format!("{} was damaged and has been made again", path.display());
        return Err(Error::new("DAMAGED_CACHE", message));
    }
    Ok(Some(mapped))
}

/// Finds accidental damage at the speed of reading memory.
fn checksum(bytes: &[u8]) -> u64 {
    let mix =
        |sum: u64, word: u64| (sum ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    let (blocks, tail) = bytes.as_chunks::<32>();
    let mut lanes = [bytes.len() as u64 + 1; 4];
    for block in blocks {
        for (lane, word) in lanes.iter_mut().zip(block.as_chunks().0) {
            *lane = mix(*lane, u64::from_le_bytes(*word));
        }
    }
    lanes.into_iter().chain(tail.iter().map(|byte| u64::from(*byte))).fold(0, mix)
}
