//! Compares one entry with the disk, and writes it back.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use hayward_store::{AtPath, Result};

use crate::Store;
use crate::capture::side_files;
use crate::listing::{Entry, Form};
use crate::objects::{hash_of, open_plain};

const UNFINISHED_FILE: &str = ".hayward-undo";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Now {
    Same,
    Missing,
    Different,
}

pub fn compare(entry: &Entry, taken_at: u64) -> Now {
    let Ok(meta) = entry.path.symlink_metadata() else {
        return if entry.form == Form::Absent { Now::Same } else { Now::Missing };
    };
    let now = Entry::of(entry.form, entry.path.clone(), &meta);
    let same = match entry.form {
        Form::Parent if !meta.is_dir() => entry.path.is_dir(),
        Form::Folder | Form::Parent => meta.is_dir() && now.mode == entry.mode,
        Form::Link => {
            let target = fs::read_link(&entry.path).ok();
            target.map(|target| blake3::hash(target.as_os_str().as_bytes())) == entry.hash
        }
        Form::File => {
            let content = || open_plain(&entry.path).and_then(|file| hash_of(file, None)).ok();
            meta.is_file()
                && (now.mode, now.size) == (entry.mode, entry.size)
                && (entry.vouches_for(&now, taken_at)
                    || content().map(|(hash, _)| hash) == entry.hash)
        }
        _ => false,
    };
    if same { Now::Same } else { Now::Different }
}

/// A file is replaced in one step, and only by content that matches its hash. It is dated `at`
/// and not as it was, so that build tools see the change. A folder gets its mode last, from
/// [`finish_folder`], since that may forbid writing in it.
pub fn write(store: &Store, entry: &Entry, at: u64) -> Result<()> {
    let path = &entry.path;
    let parent = path.parent().unwrap_or(path);
    let is_folder = is_real_folder(path);
    let Some(hash) = entry.hash else {
        return match entry.form {
            Form::Absent => remove(path),
            _ if is_folder => Ok(()),
            _ => remove(path)
                .and_then(|()| fs::create_dir_all(parent))
                .and_then(|()| DirBuilder::new().mode(0o700).create(path)),
        }
        .at(path);
    };
    fs::create_dir_all(parent).at(parent)?;
    // Undos take turns, so one name will do, and the next clears away what a killed one left.
    remove(&parent.join(UNFINISHED_FILE)).at(parent)?;
    let mut beside = tempfile::Builder::new();
    beside.prefix(UNFINISHED_FILE).rand_bytes(0);
    let ready = if entry.form == Form::Link {
        let target = store.read_object(&hash)?;
        let link = beside.make_in(parent, |link| symlink(OsStr::from_bytes(&target), link));
        link.at(path)?.into_temp_path()
    } else {
        let copy = beside.tempfile_in(parent).at(path)?;
        store.copy_object(&hash, copy.as_file())?;
        copy.as_file().set_permissions(Permissions::from_mode(entry.mode)).at(path)?;
        copy.as_file().set_modified(UNIX_EPOCH + Duration::from_millis(at)).at(path)?;
        copy.into_temp_path()
    };
    if is_folder {
        remove(path).at(path)?;
    }
    ready.persist(path).at(path)
}

pub fn finish_folder(entry: &Entry) -> Result<()> {
    fs::set_permissions(&entry.path, Permissions::from_mode(entry.mode)).at(&entry.path)
}

pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(cause),
    }
}

/// The journals beside a SQLite database. SQLite would replay a later one into the restored file.
pub fn journals(store: &Store, entry: &Entry) -> Vec<PathBuf> {
    let is_database = || {
        let mut start = [0; 16];
        let mut object = fs::File::open(store.object_path(&entry.hash?)).ok()?;
        object.read_exact(&mut start).ok().filter(|()| &start == b"SQLite format 3\0")
    };
    side_files(&entry.path).filter(|_| is_database().is_some()).collect()
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}
