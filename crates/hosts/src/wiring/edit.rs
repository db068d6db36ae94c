//! Adds to files that the user owns, in a way that can be taken back.
//!
//! Before each change a receipt in Hayward's home notes what the file held. A file that is still as
//! Hayward left it gets those very bytes back. From any other, only the addition is cut out.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Error, Home, Result, files};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "wiring";
const FORMAT: u64 = 1;
const SIZE_LIMIT: u64 = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verb {
    Created,
    Updated,
    Removed,
}

impl Verb {
    pub fn word(self) -> &'static str {
        match self {
            Verb::Created => "created",
            Verb::Updated => "updated",
            Verb::Removed => "removed",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub verb: Verb,
    pub path: PathBuf,
    /// What was added to the file or taken from it.
    pub what: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Receipt {
    version: u64,
    /// `None` if there was no file.
    before: Option<Vec<u8>>,
    /// The hash of what Hayward wrote.
    after: String,
}

pub struct Editor {
    receipts: PathBuf,
    pub changes: Vec<Change>,
    _lock: File,
}

impl Editor {
    /// Waits for any other `init` or `uninit`, since they share files.
    pub fn open(home: &Home) -> Result<Self> {
        let receipts = home.ensure(FOLDER)?;
        Ok(Self { _lock: files::lock(&receipts.join("lock"))?, receipts, changes: Vec::new() })
    }

    /// Rewrites the file as `with` says. `without` gives the same text with no such addition.
    pub fn add(
        &mut self,
        path: &Path,
        what: &str,
        with: impl FnOnce(&str) -> Result<String>,
        without: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        files::remove_draft(path)?;
        let (bytes, old) = (bytes_of(path)?, read(path)?);
        let new = with(&old)?;
        if new == old {
            return Ok(());
        }
        let before = match (self.receipt(path, what)?, without(&old)?) {
            (Some(earlier), _) if earlier.describes(&bytes) => earlier.before,
            (_, bare) if bare == old => bytes.clone(),
            (_, bare) => Some(bare.into_bytes()).filter(|bare| !bare.is_empty()),
        };
        let receipt = Receipt { version: FORMAT, before, after: hash(new.as_bytes()) };
        let kept = self.receipt_path(path, what);
        files::write_durably(&kept, serde_json::to_vec(&receipt).at(&kept)?)?;
        self.make_folders(path)?;
        files::write_durably(path, new)?;
        self.note(if bytes.is_some() { Verb::Updated } else { Verb::Created }, path, what);
        Ok(())
    }

    /// Writes a whole file, unless there is one that Hayward did not write or that was edited since.
    pub fn create(&mut self, path: &Path, what: &str, text: &str) -> Result<()> {
        if path.symlink_metadata().is_ok() && !self.is_untouched(path, what)? {
            return Ok(());
        }
        self.add(path, what, |_| Ok(text.to_owned()), |_| Ok(String::new()))
    }

    /// Takes an addition back. A file that held nothing else is deleted.
    pub fn remove(
        &mut self,
        path: &Path,
        what: &str,
        without: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let bytes = bytes_of(path)?;
        let restored = match self.receipt(path, what)? {
            Some(receipt) if receipt.describes(&bytes) => receipt.before,
            receipt => {
                let old = read(path)?;
                let bare = without(&old)?;
                let existed = receipt.is_some_and(|receipt| receipt.before.is_some());
                let is_void =
                    matches!(bare.split_whitespace().collect::<String>().as_str(), "" | "{}");
                if bare == old {
                    bytes.clone()
                } else {
                    (existed || !is_void || path.is_symlink()).then(|| bare.into_bytes())
                }
            }
        };
        match restored {
            same if same == bytes => {}
            Some(restored) => {
                files::write_durably(path, restored)?;
                self.note(Verb::Updated, path, what);
            }
            None => {
                fs::remove_file(path).at(path)?;
                self.note(Verb::Removed, path, what);
            }
        }
        files::remove_draft(path)?;
        // A receipt that stays behind describes no file, and so does no harm.
        let _ = fs::remove_file(self.receipt_path(path, what));
        self.remove_folders(path);
        Ok(())
    }

    /// Whether the file is exactly as this addition left it.
    pub fn is_untouched(&self, path: &Path, what: &str) -> Result<bool> {
        let bytes = bytes_of(path)?;
        Ok(self.receipt(path, what)?.is_some_and(|receipt| receipt.describes(&bytes)))
    }

    /// Makes the folders above a path, and marks them as Hayward's to remove once they are empty.
    pub(crate) fn make_folders(&self, path: &Path) -> Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|up| !up.exists()).collect();
        for folder in missing.into_iter().rev() {
            let mark = self.receipt_path(folder, "folder");
            fs::write(&mark, "").at(mark)?;
            fs::create_dir(folder).at(folder)?;
        }
        Ok(())
    }

    pub(crate) fn remove_folders(&self, path: &Path) {
        for folder in path.ancestors().skip(1) {
            let mark = self.receipt_path(folder, "folder");
            if folder.exists() && (!mark.exists() || fs::remove_dir(folder).is_err()) {
                break;
            }
            let _ = fs::remove_file(mark);
        }
    }

    fn note(&mut self, verb: Verb, path: &Path, what: &str) {
        self.changes.push(Change { verb, path: path.to_owned(), what: what.to_owned() });
    }

    fn receipt_path(&self, path: &Path, what: &str) -> PathBuf {
        self.receipts.join(hash(&[path.as_os_str().as_bytes(), what.as_bytes()].join(&0)))
    }

    /// A damaged receipt counts as none: the addition can still be cut out.
    fn receipt(&self, path: &Path, what: &str) -> Result<Option<Receipt>> {
        let kept = self.receipt_path(path, what);
        let receipt = match fs::read(&kept) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            read => serde_json::from_slice(&read.at(&kept)?).ok(),
        };
        match receipt {
            Some(Receipt { version, .. }) if version > FORMAT => {
                Err(Error::newer_format(&kept, version, FORMAT))
            }
            receipt => Ok(receipt),
        }
    }
}

impl Receipt {
    fn describes(&self, bytes: &Option<Vec<u8>>) -> bool {
        bytes.as_ref().is_some_and(|bytes| hash(bytes) == self.after)
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

fn bytes_of(path: &Path) -> Result<Option<Vec<u8>>> {
    let refuse = |why: &str| Error::new("IO_ERROR", format!("{} {why}", path.display()));
    match path.metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound && path.is_symlink() => {
            Err(refuse("is a link to a file that does not exist").hint("mend or remove the link"))
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Ok(meta) if !meta.is_file() => Err(refuse("is not a file").hint("move it away")),
        Ok(meta) if meta.len() > SIZE_LIMIT => Err(Error::too_large(path, SIZE_LIMIT)),
        _ => fs::read(path).map(Some).at(path),
    }
}

/// The file's text with its own line ends, or nothing if there is none. A byte order mark is left
/// out, and so not written back: the hosts cannot read a file that has one.
pub(super) fn read(path: &Path) -> Result<String> {
    match String::from_utf8(bytes_of(path)?.unwrap_or_default()) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(_) => files::read_text(path),
    }
}
