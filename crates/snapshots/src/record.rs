//! A snapshot's record, and finding records. The file name holds the time, kind and id, so that
//! choosing among thousands reads none of them.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use blake3::Hash;
use hayward_store::{AtPath, Error, Project, Result};
use serde::{Deserialize, Serialize};

use crate::listing::Form;
use crate::objects::damaged;
use crate::{Store, entries_of, file_key};

pub const VERSION: u64 = 1;
pub const UNFINISHED: &str = "unfinished";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Taken before a destructive call.
    Call,
    /// Taken before a write, edit or patch tool.
    Edit,
    Checkpoint,
    /// What an undo replaced.
    Undo,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Call => "call",
            Kind::Edit => "edit",
            Kind::Checkpoint => "checkpoint",
            Kind::Undo => "undo",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Skipped {
    pub(crate) fn new(path: &Path, root: &Path, reason: impl ToString) -> Self {
        Self { path: shown(path, root), reason: reason.to_string() }
    }
}

/// A path for people: relative where it lies in the project.
pub fn shown(path: &Path, root: &Path) -> String {
    let inside = path.strip_prefix(root).ok().filter(|inside| !inside.as_os_str().is_empty());
    inside.unwrap_or(path).display().to_string()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub(crate) version: u64,
    pub id: String,
    pub kind: Kind,
    pub created_at: u64,
    /// The top of the worktree.
    #[serde(with = "any_path")]
    pub project: PathBuf,
    /// The call, or why it was taken.
    pub label: String,
    pub session: Option<String>,
    /// The key of the call that it was taken for.
    pub(crate) call: Option<String>,
    /// The snapshot that this undo restored.
    pub undoes: Option<String>,
    pub files: u64,
    pub bytes: u64,
    /// The first few paths that it does not hold, of `skipped_count`.
    pub skipped: Vec<Skipped>,
    pub skipped_count: u64,
    pub(crate) listing: Hex,
    pub(crate) git: Option<Hex>,
}

/// The name of a record.
#[derive(Debug, Clone)]
pub struct Handle {
    pub id: String,
    pub kind: Kind,
    pub created_at: u64,
    pub(crate) path: PathBuf,
}

impl Handle {
    fn parse(path: PathBuf) -> Option<Self> {
        let mut parts = path.file_name()?.to_str()?.strip_suffix(".json")?.split('-');
        let (created_at, kind) = (parts.next()?.parse().ok()?, parts.next()?);
        let kinds = [Kind::Call, Kind::Edit, Kind::Checkpoint, Kind::Undo];
        let kind = kinds.into_iter().find(|known| known.name() == kind)?;
        Some(Self { id: parts.next()?.to_owned(), kind, created_at, path })
    }

    pub fn read(&self) -> Result<Snapshot> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let bytes = fs::read(&self.path).at(&self.path)?;
        match serde_json::from_slice::<Snapshot>(&bytes) {
            Ok(snapshot) if snapshot.version == VERSION => Ok(snapshot),
            _ => Err(match serde_json::from_slice(&bytes) {
                Ok(Versioned { version }) if version > VERSION => {
                    Error::newer_format(&self.path, version, VERSION)
                }
                _ => damaged(&self.path),
            }),
        }
    }
}

impl Store<'_> {
    fn records_folder(&self, root: &Path) -> PathBuf {
        self.path("records").join(file_key(root.as_os_str().as_bytes()))
    }

    pub(crate) fn record_path(&self, snapshot: &Snapshot) -> PathBuf {
        let Snapshot { created_at, kind, id, project, .. } = snapshot;
        self.records_folder(project).join(format!("{created_at}-{}-{id}.json", kind.name()))
    }

    /// A file that exists from the first change of an undo of this snapshot until the last.
    pub(crate) fn unfinished_mark(&self, snapshot: &Snapshot) -> PathBuf {
        self.record_path(snapshot).with_extension(UNFINISHED)
    }

    /// The snapshots of one worktree, newest first.
    pub(crate) fn handles(&self, root: &Path) -> Result<Vec<Handle>> {
        newest_first([self.records_folder(root)])
    }

    /// The snapshots of the project, newest first. Where its `.git` is gone, that is the nearest
    /// folder upwards that has any.
    pub fn list(&self, project: &Project, cwd: &Path) -> Result<Vec<Handle>> {
        let cwd = cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned());
        let within =
            |folder: &&Path| project.git_common_dir.is_none() || folder.starts_with(&project.root);
        let mut roots = cwd.ancestors().take_while(within);
        let root = roots.find(|root| self.records_folder(root).exists());
        let below_the_top = root.filter(|root| *root != project.root);
        let mut folders = vec![self.records_folder(&project.root)];
        folders.extend(below_the_top.map(|root| self.records_folder(root)));
        newest_first(folders)
    }

    /// The snapshots of every project, newest first.
    pub fn list_all(&self) -> Result<Vec<Handle>> {
        let folders = entries_of(&self.path("records"))?.into_iter().map(|entry| entry.path());
        newest_first(folders.filter(|folder| folder.is_dir()))
    }

    /// Finds a snapshot of any project by its id, or by a start of it that only one has.
    pub fn find(&self, id: &str) -> Result<Snapshot> {
        let (all, id) = (self.list_all()?, id.trim().to_lowercase());
        let found = all.iter().filter(|handle| id.len() >= 4 && handle.id.starts_with(&id));
        match found.collect::<Vec<_>>()[..] {
            [only] => only.read(),
            _ => Err(Error::new("SNAPSHOT_NOT_FOUND", format!("no snapshot has the id `{id}`"))
                .hint("run `hayward snapshots list --all`")
                .suggest(&id, all.iter().map(|handle| handle.id.as_str()))),
        }
    }

    /// The files, links and empty folders whose content a snapshot holds, with their sizes.
    pub fn contents(&self, snapshot: &Snapshot) -> Result<Vec<(String, u64)>> {
        let entries = self.read_listing(&snapshot.listing.0, &snapshot.project)?;
        let parents: std::collections::HashSet<_> =
            entries.iter().filter_map(|entry| entry.path.parent()).collect();
        let named = entries.iter().filter_map(|entry| {
            let path = shown(&entry.path, &snapshot.project);
            match entry.form {
                Form::File | Form::Link => Some((path, entry.size)),
                Form::Folder if !parents.contains(&*entry.path) => Some((path + "/", 0)),
                _ => None,
            }
        });
        Ok(named.collect())
    }
}

fn newest_first(folders: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Handle>> {
    let mut handles = Vec::new();
    for folder in folders {
        handles.extend(entries_of(&folder)?.iter().filter_map(|file| Handle::parse(file.path())));
    }
    handles.sort_by_key(|handle| std::cmp::Reverse(handle.created_at));
    Ok(handles)
}

/// A hash, as hex digits in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hex(pub Hash);

impl TryFrom<String> for Hex {
    type Error = blake3::HexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Hash::from_hex(text).map(Self)
    }
}

impl From<Hex> for String {
    fn from(hash: Hex) -> Self {
        hash.0.to_string()
    }
}

/// A path as a JSON string or, if it is not UTF-8, as an array of its bytes.
pub mod any_path {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => to.serialize_str(text),
            None => to.serialize_bytes(path.as_os_str().as_bytes()),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Either {
            Text(PathBuf),
            Bytes(Vec<u8>),
        }
        Ok(match Either::deserialize(from)? {
            Either::Text(path) => path,
            Either::Bytes(bytes) => OsString::from_vec(bytes).into(),
        })
    }
}
