//! A skill's files in memory. What is hashed and scanned is then exactly what is written.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use hayward_store::{AtPath, Error, Result};

const MAX_BYTES: u64 = 100 << 20;
const MAX_FILES: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain = b'f' as isize,
    Executable = b'x' as isize,
    /// The bytes are the link's target.
    Link = b'l' as isize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub path: PathBuf,
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

impl Item {
    pub fn target(&self) -> &Path {
        Path::new(std::ffi::OsStr::from_bytes(&self.bytes))
    }
}

/// Sorted by the bytes of the path.
#[derive(Debug, Clone, Default)]
pub struct Tree(Vec<Item>);

/// The hash by which the lock, the ledger and the evidence know a skill's content.
pub fn content_hash(folder: &Path) -> Result<String> {
    Ok(Tree::read(folder)?.hash())
}

/// What using a skill leaves behind. It is neither installed nor counted as an edit.
pub fn is_litter(path: &Path) -> bool {
    let is_bytecode = path.extension().is_some_and(|ending| ending == "pyc")
        && path.parent().is_some_and(|parent| parent.ends_with("__pycache__"));
    is_bytecode
        || path.ends_with(".DS_Store")
        || path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
}

/// Whether joining the path to a folder names something below that folder.
pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

pub fn check_size(folder: &Path, files: usize, bytes: u64) -> Result<()> {
    if files <= MAX_FILES && bytes <= MAX_BYTES {
        return Ok(());
    }
    let limit = format!("{MAX_FILES} files or {} MB", MAX_BYTES >> 20);
    Err(Error::new("TOO_LARGE", format!("{}: over a skill's limit of {limit}", folder.display())))
}

impl Tree {
    pub fn new(mut items: Vec<Item>) -> Self {
        items.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Self(items)
    }

    pub fn of_text(text: &str) -> Self {
        Self(vec![Item { path: "SKILL.md".into(), kind: Kind::Plain, bytes: text.into() }])
    }

    /// Links are read as links, never followed.
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut items, mut size) = (Vec::new(), 0);
        let inner = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_litter(&inner(entry.path()))) {
            let entry = entry.at(folder)?;
            let path = entry.path();
            let (kind, bytes) = if entry.file_type().is_symlink() {
                (Kind::Link, fs::read_link(path).at(path)?.into_os_string().into_vec())
            } else if entry.file_type().is_file() {
                let meta = entry.metadata().at(path)?;
                size += meta.len();
                check_size(folder, items.len() + 1, size)?;
                let runs = meta.permissions().mode() & 0o100 != 0;
                (if runs { Kind::Executable } else { Kind::Plain }, fs::read(path).at(path)?)
            } else {
                continue;
            };
            items.push(Item { path: inner(path), kind, bytes });
        }
        Ok(Self::new(items))
    }

    pub fn items(&self) -> &[Item] {
        &self.0
    }

    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for item in &self.0 {
            hasher.update(item.path.as_os_str().as_bytes()).update(&[0, item.kind as u8]);
            hasher.update(&(item.bytes.len() as u64).to_le_bytes()).update(&item.bytes);
        }
        format!("blake3:{}", hasher.finalize().to_hex())
    }

    /// Writes into a new folder. Every folder is made before any link, and nothing is overwritten,
    /// so no write can pass through a link.
    pub fn write(&self, folder: &Path) -> Result<()> {
        if let Some(item) = self.0.iter().find(|item| !stays_inside(&item.path)) {
            let path = item.path.display();
            return Err(Error::new("UNSAFE_PATH", format!("the path {path} leaves its folder")));
        }
        fs::create_dir(folder).at(folder)?;
        let mut made = Path::new("");
        for parent in self.0.iter().filter_map(|item| item.path.parent()) {
            if !made.starts_with(parent) {
                fs::create_dir_all(folder.join(parent)).at(folder.join(parent))?;
                made = parent;
            }
        }
        self.0.iter().try_for_each(|item| {
            let path = folder.join(&item.path);
            let mode = match item.kind {
                Kind::Link => return symlink(item.target(), &path).at(&path),
                Kind::Executable => 0o777,
                Kind::Plain => 0o666,
            };
            let file = File::options().write(true).create_new(true).mode(mode).open(&path);
            file.and_then(|mut file| file.write_all(&item.bytes)).at(&path)
        })
    }
}
