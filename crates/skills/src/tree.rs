//! A skill's files in memory. What is hashed and scanned is then exactly what is written.

use std::fs::{self, File, Metadata};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use hayward_store::{AtPath, Error, Result};

use crate::Skill;
use crate::cache::{digest, stamp_of};
use crate::paths::{exists, stays_inside};
use crate::walk::is_skill_file;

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
    fn is_lfs_pointer(&self) -> bool {
        self.bytes.len() < 1024
            && self.bytes.starts_with(b"version https://git-lfs.github.com/spec/")
    }

    pub fn target(&self) -> &Path {
        Path::new(std::ffi::OsStr::from_bytes(&self.bytes))
    }

    /// What a link names, from the skill's folder, if it is certain to be inside that folder. A `..`
    /// after a name is not, since the name may itself be a link.
    pub fn linked_path(&self) -> Option<PathBuf> {
        let (mut path, mut descended) = (self.path.parent()?.to_owned(), false);
        for part in self.target().components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if !descended && path.pop() => {}
                Component::Normal(name) => {
                    descended = true;
                    path.push(name);
                }
                _ => return None,
            }
        }
        Some(path)
    }
}

#[derive(Debug, Clone)]
pub struct Tree {
    /// Sorted by the bytes of the path.
    items: Vec<Item>,
    /// Their files are in other repositories.
    submodules: Vec<PathBuf>,
}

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

pub fn check_size(folder: &Path, files: usize, bytes: u64) -> Result<()> {
    if files <= MAX_FILES && bytes <= MAX_BYTES {
        return Ok(());
    }
    let limit = format!("{MAX_FILES} files or {} MB", MAX_BYTES >> 20);
    Err(Error::new("TOO_LARGE", format!("{}: over a skill's limit of {limit}", folder.display())))
}

/// The files of a folder, listed but not yet read. Links are taken as links, never followed.
pub struct Files<'a> {
    folder: &'a Path,
    listed: Vec<(PathBuf, Metadata)>,
    pub bytes: u64,
}

impl<'a> Files<'a> {
    pub fn of(folder: &'a Path) -> Result<Self> {
        let (mut listed, mut bytes) = (Vec::new(), 0);
        let inner = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_litter(&inner(entry.path()))) {
            let entry = entry.at(folder)?;
            if entry.file_type().is_file() || entry.file_type().is_symlink() {
                let meta = entry.metadata().at(entry.path())?;
                bytes += meta.len();
                listed.push((inner(entry.path()), meta));
                check_size(folder, listed.len(), bytes)?;
            }
        }
        Ok(Self { folder, listed, bytes })
    }

    /// Changes whenever the content does.
    pub fn stamp(&self) -> u64 {
        digest(Vec::from_iter(self.listed.iter().map(|(path, meta)| (path, stamp_of(meta)))))
    }

    pub fn read(&self) -> Result<Tree> {
        let item = |(path, meta): &(PathBuf, Metadata)| {
            let whole = self.folder.join(path);
            let (kind, bytes) = if meta.is_symlink() {
                (Kind::Link, fs::read_link(&whole).map(|to| to.into_os_string().into_vec()))
            } else {
                let runs = meta.permissions().mode() & 0o100 != 0;
                (if runs { Kind::Executable } else { Kind::Plain }, fs::read(&whole))
            };
            Ok(Item { path: path.clone(), kind, bytes: bytes.at(&whole)? })
        };
        self.listed.iter().map(item).collect::<Result<_>>().map(Tree::new)
    }
}

impl Tree {
    pub fn new(mut items: Vec<Item>) -> Self {
        items.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Self { items, submodules: Vec::new() }
    }

    pub fn with_submodules(self, submodules: Vec<PathBuf>) -> Self {
        Self { submodules, ..self }
    }

    /// The paths whose content the source only points to: submodules, and files in Git LFS.
    pub fn absent(&self) -> Vec<String> {
        let pointers =
            self.items.iter().filter(|item| item.is_lfs_pointer()).map(|item| &item.path);
        self.submodules.iter().chain(pointers).map(|path| path.display().to_string()).collect()
    }

    pub fn of_text(text: &str) -> Self {
        Self::new(vec![Item { path: "SKILL.md".into(), kind: Kind::Plain, bytes: text.into() }])
    }

    pub fn read(folder: &Path) -> Result<Self> {
        Files::of(folder)?.read()
    }

    /// As [`Tree::read`], with `None` only if nothing is there.
    pub fn read_if_present(folder: &Path) -> Result<Option<Self>> {
        if !exists(folder) {
            return Ok(None);
        }
        if !folder.is_dir() {
            let message = format!("{}: this is in the way, and is not a folder", folder.display());
            return Err(Error::new("NOT_A_FOLDER", message));
        }
        Self::read(folder).map(Some)
    }

    pub fn get(&self, path: &Path) -> Option<&Item> {
        let found = self.items.binary_search_by(|item| item.path.as_os_str().cmp(path.as_os_str()));
        found.ok().map(|index| &self.items[index])
    }

    /// The skill that these files make. `folder` is where they came from.
    pub fn skill(&self, folder: &Path) -> Result<Skill> {
        let unreadable =
            |why| Error::new("SKILL_UNREADABLE", format!("{}: {why}", folder.display()));
        let entry = self.items.iter().find(|item| is_skill_file(item.path.as_os_str()));
        let entry = entry.ok_or_else(|| unreadable("it has no SKILL.md"))?;
        let text = match entry.kind {
            Kind::Link => entry.linked_path().and_then(|path| self.get(&path)),
            _ => Some(entry),
        };
        let text = text.ok_or_else(|| unreadable("its SKILL.md is a link out of the folder"))?;
        if text.is_lfs_pointer() {
            return Err(unreadable(
                "its SKILL.md is kept in Git LFS; clone the source, and add the clone",
            ));
        }
        Skill::from_bytes(&text.bytes, &folder.join(&entry.path))
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for item in &self.items {
            hasher.update(item.path.as_os_str().as_bytes()).update(&[0, item.kind as u8]);
            hasher.update(&(item.bytes.len() as u64).to_le_bytes()).update(&item.bytes);
        }
        format!("blake3:{}", hasher.finalize().to_hex())
    }

    /// Writes into a new folder. Every folder is made before any link, and nothing is overwritten,
    /// so no write can pass through a link.
    pub fn write(&self, folder: &Path) -> Result<()> {
        if let Some(item) = self.items.iter().find(|item| !stays_inside(&item.path)) {
            let path = item.path.display();
            return Err(Error::new("UNSAFE_PATH", format!("the path {path} leaves its folder")));
        }
        fs::create_dir(folder).at(folder)?;
        let mut made = Path::new("");
        for parent in self.items.iter().filter_map(|item| item.path.parent()) {
            if !made.starts_with(parent) {
                fs::create_dir_all(folder.join(parent)).at(folder.join(parent))?;
                made = parent;
            }
        }
        self.items.iter().try_for_each(|item| {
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
