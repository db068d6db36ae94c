//! The paths in a snapshot. Each is one line that ends in a zero byte, so any name survives:
//! `kind mode size changed inode hash path`.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use blake3::Hash;
use hayward_store::Result;

use crate::Store;
use crate::objects::damaged;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Form {
    /// A mark: the call removes or overwrites this path. A tracked file under it that has no entry
    /// of its own was as the saved index has it.
    Covered = b'*',
    /// As `Covered`, where nothing is known to be hit.
    Watched = b'?',
    Absent = b'a',
    Folder = b'd',
    File = b'f',
    Link = b'l',
    /// A folder that is listed only for its mode, since something in it is.
    Parent = b'p',
    Skipped = b's',
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub path: PathBuf,
    pub form: Form,
    pub mode: u32,
    pub size: u64,
    /// The time of the last change to the inode, in nanoseconds. Unlike the time of
    /// modification, no program can set it back.
    changed: u64,
    inode: u64,
    pub hash: Option<Hash>,
}

impl Entry {
    pub fn bare(form: Form, path: PathBuf) -> Self {
        Self { path, form, mode: 0, size: 0, changed: 0, inode: 0, hash: None }
    }

    pub fn of(form: Form, path: PathBuf, meta: &Metadata) -> Self {
        let entry = Self { mode: meta.mode() & 0o7777, ..Self::bare(form, path) };
        if matches!(form, Form::Folder | Form::Parent) {
            return entry;
        }
        let changed = (meta.ctime() * 1_000_000_000 + meta.ctime_nsec()) as u64;
        Self { size: meta.len(), changed, inode: meta.ino(), ..entry }
    }

    /// Whether `now` surely has the content that this entry had when it was read at `taken_at`.
    /// A file that changed just before then may have changed again within one tick of its clock.
    pub fn vouches_for(&self, now: &Entry, taken_at: u64) -> bool {
        let tick_ms = if self.changed.is_multiple_of(1_000_000) { 2000 } else { 20 };
        (self.form, self.size, self.changed, self.inode)
            == (now.form, now.size, now.changed, now.inode)
            && self.changed / 1_000_000 + tick_ms < taken_at
    }

    fn parse(line: &[u8], root: &Path) -> Option<Self> {
        use Form::*;
        let mut fields = line.splitn(7, |byte| *byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let letter = text()?.as_bytes();
        let forms = [Covered, Watched, Absent, Folder, File, Link, Parent, Skipped];
        Some(Self {
            form: forms.into_iter().find(|form| letter == [*form as u8])?,
            mode: u32::from_str_radix(text()?, 8).ok()?,
            size: text()?.parse().ok()?,
            changed: text()?.parse().ok()?,
            inode: text()?.parse().ok()?,
            hash: Hash::from_hex(text()?).ok(),
            path: match fields.next()? {
                b"" => root.to_owned(),
                path => root.join(OsStr::from_bytes(path)),
            },
        })
    }
}

/// Sorts the entries, so that a folder comes before all that is in it, and encodes them.
pub fn encode(entries: &mut Vec<Entry>, root: &Path) -> Vec<u8> {
    entries.sort_by(|a, b| (a.path.as_os_str(), a.form).cmp(&(b.path.as_os_str(), b.form)));
    entries.dedup_by(|a, b| a.form == b.form && a.path.as_os_str() == b.path.as_os_str());
    let mut bytes = Vec::new();
    for Entry { path, form, mode, size, changed, inode, hash } in entries {
        let hash = hash.map(|hash| hash.to_hex());
        let (form, hash) = (*form as u8 as char, hash.as_deref().unwrap_or("-"));
        // Writing to memory cannot fail.
        let _ = write!(bytes, "{form} {mode:o} {size} {changed} {inode} {hash} ");
        bytes.extend(path.strip_prefix(root).unwrap_or(path).as_os_str().as_bytes());
        bytes.push(0);
    }
    bytes
}

impl Store<'_> {
    /// The objects that a listing names, without the cost of its paths.
    pub(crate) fn listed_objects(&self, hash: &Hash) -> Result<Vec<Hash>> {
        let object = |line: &[u8]| Hash::from_hex(line.split(|byte| *byte == b' ').nth(5)?).ok();
        Ok(self.read_object(hash)?.split(|byte| *byte == 0).filter_map(object).collect())
    }

    pub(crate) fn read_listing(&self, hash: &Hash, root: &Path) -> Result<Vec<Entry>> {
        let bytes = self.read_object(hash)?;
        let lines = bytes.split(|byte| *byte == 0).filter(|line| !line.is_empty());
        let entries: Option<_> = lines.map(|line| Entry::parse(line, root)).collect();
        entries.ok_or_else(|| damaged(&self.object_path(hash)))
    }
}
