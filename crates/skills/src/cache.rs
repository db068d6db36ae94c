//! Small files in the home that save the hook some work, and the stamps that show them to be current.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use hayward_store::{Home, Result, files};
use serde::Serialize;
use serde::de::DeserializeOwned;

const FOLDER: &str = "cache/skills";

/// Changes whenever the file or folder does; zero if it is absent.
pub fn stamp(path: &Path) -> u64 {
    path.metadata().map_or(0, |meta| stamp_of(&meta))
}

pub(crate) fn stamp_of(meta: &Metadata) -> u64 {
    // A second change within one tick of the file system's clock would leave the same time.
    let tick_ms = if meta.ctime_nsec() == 0 { 2_000 } else { 12 };
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    let changed_ms = meta.ctime() * 1000 + meta.ctime_nsec() / 1_000_000;
    let unsettled = (changed_ms.abs_diff(now.as_millis() as i64) < tick_ms).then_some(now);
    digest((meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec(), unsettled))
}

/// Good only for comparing with a cache that this build wrote.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), value).hash(&mut hasher);
    hasher.finish()
}

/// Sixteen hex digits that stand for a path in a file name.
pub(crate) fn path_id(path: &Path) -> String {
    blake3::hash(path.as_os_str().as_bytes()).to_hex()[..16].to_owned()
}

/// One kind of fact about one path.
pub(crate) struct Cache<'a> {
    home: &'a Home,
    file: PathBuf,
}

impl<'a> Cache<'a> {
    pub fn new(home: &'a Home, kind: &str, subject: &Path) -> Self {
        Self { home, file: home.root().join(format!("{FOLDER}/{kind}-{}", path_id(subject))) }
    }

    /// The value and its stamp, however old.
    pub fn read<T: DeserializeOwned>(&self) -> Option<(u64, T)> {
        serde_json::from_slice(&fs::read(&self.file).ok()?).ok()
    }

    /// A cache only saves time, so a home that cannot be written is no error.
    pub fn write(&self, stamp: u64, value: &impl Serialize) {
        if let (Ok(_), Ok(bytes)) = (self.home.ensure(FOLDER), serde_json::to_vec(&(stamp, value)))
        {
            let _ = files::write_atomically(&self.file, bytes);
        }
    }

    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        stamp: u64,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.read() {
            Some((was, value)) if was == stamp => Ok(value),
            _ => make().inspect(|value| self.write(stamp, value)),
        }
    }
}
