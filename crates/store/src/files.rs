//! Reading files that people write, and writing files so that a crash leaves the old or the new.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{AtPath, Error, Result};

/// The largest ticket, skill or settings file that is read.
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
    let name = name.display();
    if bytes.len() as u64 > TEXT_LIMIT {
        return Err(Error::new(
            "TOO_LARGE",
            format!("{name} is over the limit of {} MB", TEXT_LIMIT >> 20),
        ));
    }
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
    let path = &path.canonicalize().or_else(|_| std::path::absolute(path)).at(path)?;
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).at(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".hayward-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .at(path)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions()).at(path)?;
    }
    file.write_all(bytes).at(path)?;
    if sync {
        file.as_file().sync_all().at(path)?;
    }
    file.persist(path).at(path)?;
    if sync {
        File::open(folder).and_then(|folder| folder.sync_all()).at(folder)?;
    }
    Ok(())
}

/// Waits for the exclusive lock on `path`; dropping the file releases it.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::options().create(true).append(true).open(path).at(path)?;
    file.lock().at(path)?;
    Ok(file)
}
