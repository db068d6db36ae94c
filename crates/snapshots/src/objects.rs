//! Content, stored once under its BLAKE3 hash.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use blake3::{Hash, Hasher};
use hayward_store::{AtPath, Error, Result};

use crate::{Store, in_folder};

/// An object that is known to be on disk is read-only. Any other may be empty after a power cut,
/// so a snapshot that must last writes it again.
const SYNCED: u32 = 0o400;
const UNSYNCED: u32 = 0o600;
const BUFFER: usize = 128 << 10;
pub const DAMAGED: &str = "SNAPSHOT_DAMAGED";

impl Store<'_> {
    pub(crate) fn object_path(&self, hash: &Hash) -> PathBuf {
        self.path("objects").join(hash.to_hex().as_str())
    }

    /// Streams an object into `sink`, and fails if it is not what was stored.
    pub(crate) fn copy_object(&self, hash: &Hash, sink: impl Write) -> Result<()> {
        let path = self.object_path(hash);
        let mut sink = Hashing::new(sink, None);
        let object = match File::open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(damaged(&path)),
            opened => opened.at(&path)?,
        };
        io::copy(&mut BufReader::with_capacity(BUFFER, object), &mut sink)
            .map_err(|cause| Error::new("IO_ERROR", cause.to_string()))?;
        if sink.hasher.finalize() == *hash { Ok(()) } else { Err(damaged(&path)) }
    }

    pub(crate) fn read_object(&self, hash: &Hash) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_object(hash, &mut bytes)?;
        Ok(bytes)
    }
}

pub fn damaged(path: &Path) -> Error {
    Error::new(DAMAGED, format!("{} is damaged", path.display()))
        .hint("find another snapshot with `hayward snapshots list`")
}

/// Opens a file without following a link or waiting on a pipe that has just taken its place.
pub fn open_plain(path: &Path) -> io::Result<File> {
    let flags = rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK;
    File::options().read(true).custom_flags(flags.bits() as i32).open(path)
}

pub fn hash_of(reader: impl Read, deadline: Option<Instant>) -> io::Result<(Hash, u64)> {
    let mut sink = Hashing::new(io::sink(), deadline);
    let size = io::copy(&mut BufReader::with_capacity(BUFFER, reader), &mut sink)?;
    Ok((sink.hasher.finalize(), size))
}

/// New objects. They wait under other names until [`Batch::commit`], and go if it never comes.
pub struct Batch<'a> {
    store: &'a Store<'a>,
    /// Whether to wait for the disk.
    durable: bool,
    deadline: Option<Instant>,
    staged: HashMap<Hash, tempfile::TempPath>,
    pub added_bytes: u64,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store<'a>, durable: bool, deadline: Option<Instant>) -> Self {
        Self { store, durable, deadline, staged: HashMap::new(), added_bytes: 0 }
    }

    /// Whether the object is there, as far as its size and mode tell.
    pub fn seems_to_hold(&self, hash: &Hash, size: u64) -> bool {
        let usable = |meta: fs::Metadata| {
            meta.len() == size && (!self.durable || meta.mode() & 0o777 == SYNCED)
        };
        self.store.object_path(hash).metadata().is_ok_and(usable)
    }

    fn holds(&self, hash: &Hash, size: u64) -> bool {
        self.staged.contains_key(hash)
            || self.seems_to_hold(hash, size) && self.store.copy_object(hash, io::sink()).is_ok()
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> Result<Hash> {
        let hash = blake3::hash(bytes);
        if !self.holds(&hash, bytes.len() as u64) {
            self.add_stream(bytes)?;
        }
        Ok(hash)
    }

    pub fn add_file(&mut self, mut file: File, path: &Path) -> Result<(Hash, u64)> {
        let (hash, size) = hash_of(&file, self.deadline).at(path)?;
        if self.holds(&hash, size) {
            return Ok((hash, size));
        }
        file.rewind().at(path)?;
        // Hashed again on the way, since the file may have changed in between.
        self.add_stream(file)
    }

    pub fn add_stream(&mut self, reader: impl Read) -> Result<(Hash, u64)> {
        let folder = self.store.path("staging");
        let mode = if self.durable { SYNCED } else { UNSYNCED };
        let create =
            |path: &Path| File::options().write(true).create_new(true).mode(mode).open(path);
        let file = in_folder(&folder, || tempfile::Builder::new().make_in(&folder, create))?;
        let mut sink = Hashing::new(file.as_file(), self.deadline);
        let size =
            io::copy(&mut BufReader::with_capacity(BUFFER, reader), &mut sink).at(&folder)?;
        let hash = sink.hasher.finalize();
        self.staged.insert(hash, file.into_temp_path());
        self.added_bytes += size;
        Ok((hash, size))
    }

    pub fn discard(&mut self, hash: &Hash) {
        self.staged.remove(hash);
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.staged.is_empty() {
            return Ok(());
        }
        let folder = self.store.path("objects");
        if self.durable {
            self.sync_staged().at(self.store.path("staging"))?;
        }
        for (hash, mut staged) in self.staged.drain() {
            in_folder(&folder, || fs::rename(&staged, self.store.object_path(&hash)))?;
            staged.disable_cleanup(true);
        }
        if self.durable {
            File::open(&folder).and_then(|folder| folder.sync_all()).at(&folder)?;
        }
        Ok(())
    }

    fn sync_staged(&self) -> io::Result<()> {
        // Each sync of a file waits for the disk, so many files are synced in one go.
        #[cfg(target_os = "linux")]
        if self.staged.len() > 64 {
            return Ok(rustix::fs::syncfs(File::open(self.store.path("staging"))?)?);
        }
        self.staged.values().try_for_each(|path| Ok(rustix::fs::fsync(File::open(path)?)?))
    }
}

struct Hashing<W> {
    hasher: Hasher,
    inner: W,
    deadline: Option<Instant>,
}

impl<W> Hashing<W> {
    fn new(inner: W, deadline: Option<Instant>) -> Self {
        Self { hasher: Hasher::new(), inner, deadline }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "the snapshot took too long"));
        }
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
