//! Reading files that people write, and writing files so that a crash leaves the old or the new.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::{AtPath, Error, Result};

/// The largest ticket, skill or hook event that is read.
pub const TEXT_LIMIT: u64 = 64 << 20;

/// Reads UTF-8, or UTF-16 with a byte order mark, with line ends turned into `\n`.
pub fn read_text(path: &Path) -> Result<String> {
    text_from(File::open(path).at(path)?, path)
}

/// As [`read_text`], with `None` only for a file that does not exist.
pub fn read_text_if_present(path: &Path) -> Result<Option<String>> {
    match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        opened => text_from(opened.at(path)?, path).map(Some),
    }
}

/// As [`read_text`], from any reader; `name` is for messages.
pub fn text_from(reader: impl Read, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    reader.take(TEXT_LIMIT + 1).read_to_end(&mut bytes).at(name)?;
    if bytes.len() as u64 > TEXT_LIMIT {
        return Err(Error::too_large(name, TEXT_LIMIT));
    }
    let name = name.display();
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if text.contains('\r') => {
            Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
        }
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::new("BAD_ENCODING", format!("{name} is not UTF-8 text"))
            .hint("save it as UTF-8")),
    }
}

/// Replaces the file, or what it links to, in one step and keeps its mode. On disk when it returns.
pub fn write_durably(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), true)
}

/// As [`write_durably`] without waiting for the disk: for files that can be made again.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), false)
}

fn replace(path: &Path, bytes: &[u8], sync: bool) -> Result<()> {
    let (path, draft) = &with_draft(path)?;
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).at(folder)?;
    let mut file = claim(draft).at(path)?;
    let mut write = || {
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        if sync {
            file.sync_all()?;
        }
        fs::rename(draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(draft))).at(path)?;
    drop(file);
    if sync {
        File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
    }
    Ok(())
}

/// The real path, and where its next content is written. That name is fixed, so that the next write
/// clears away what a killed one left.
fn with_draft(path: &Path) -> Result<(PathBuf, PathBuf)> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).at(path)?;
    let name = blake3::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
    let draft = path.with_file_name(format!(".hayward-{}", &name.to_hex()[..12]));
    Ok((path, draft))
}

/// A new, locked file. One that is in the way is waited for, or removed if its writer is dead.
fn claim(draft: &Path) -> io::Result<File> {
    loop {
        let made = File::create_new(draft);
        let is_new = made.is_ok();
        let open = || File::options().read(true).custom_flags(libc::O_NOFOLLOW).open(draft);
        let file = match made {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => match open() {
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                opened => opened?,
            },
            made => made?,
        };
        file.lock()?;
        match is_named(&file, draft) {
            true if is_new => return Ok(file),
            true => fs::remove_file(draft)?,
            false => {}
        }
    }
}

/// Whether the path still names this open file, which another process may have removed or replaced.
pub fn is_named(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.symlink_metadata()), (Ok(a), Ok(b)) if a.ino() == b.ino())
}

/// Clears away what a killed write of this file left beside it.
pub fn remove_draft(path: &Path) -> Result<()> {
    let (_, draft) = with_draft(path)?;
    if !draft.exists() {
        return Ok(());
    }
    let _lock = claim(&draft).at(&draft)?;
    fs::remove_file(&draft).at(&draft)
}

/// Waits for the exclusive lock on `path`; dropping the file releases it.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::options().create(true).append(true).open(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}

#[test]
fn writers_of_one_file_never_mix_and_leave_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("file");
    fs::write(with_draft(path).unwrap().1, "left by a killed writer").unwrap();
    std::thread::scope(|scope| {
        for byte in 0..8 {
            scope.spawn(move || {
                for _ in 0..50 {
                    write_atomically(path, [byte; 5_000]).unwrap();
                    let read = fs::read(path).unwrap();
                    assert_eq!(read, [read[0]; 5_000]);
                }
            });
        }
    });
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
