//! A source at one moment: which skills it has, and their files.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use hayward_store::{Env, Error, Result};

use super::git::{Blob, Objects, Repository};
use super::{Location, Source};
use crate::tree::{Kind, Tree};
use crate::walk::{self, Reach, is_skill_file};
use crate::{Problem, Root, Scope, Skill};

pub struct Opened {
    pub commit: Option<String>,
    /// Names a skill that is the whole source and has no name of its own.
    name: PathBuf,
    reader: Reader,
}

enum Reader {
    Folder(PathBuf),
    Git(Commit),
}

/// The files of a commit. Each thread that reads gets a git process of its own.
struct Commit {
    idle: Mutex<Vec<Objects>>,
    repository: Repository,
    blobs: Vec<Blob>,
    submodules: Vec<PathBuf>,
}

impl Source {
    /// At `commit`, else at its ref, else as it is now. See [`Repository::fetch`] for `own_only`.
    pub(crate) fn open(
        &self,
        env: &Env,
        scratch: &Path,
        commit: Option<&str>,
        own_only: bool,
    ) -> Result<Opened> {
        let revision = commit.or(self.reference.as_deref());
        self.open_at(env, scratch, revision, own_only).map_err(|error| {
            let hint = error.hint.unwrap_or_else(|| {
                "check the address and the ref, and that git can reach it".into()
            });
            Error::new("SOURCE_UNREADABLE", format!("cannot read {self}: {}", error.message))
                .hint(hint)
        })
    }

    fn open_at(
        &self,
        env: &Env,
        scratch: &Path,
        revision: Option<&str>,
        own_only: bool,
    ) -> Result<Opened> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_./@+".contains(c);
        if let Some(odd) = revision
            .filter(|it| it.is_empty() || it.starts_with(['-', '+']) || !it.chars().all(is_plain))
        {
            return Err(Error::usage(format!("{odd:?} is not a branch, tag or commit")));
        }
        let identity = PathBuf::from(self.identity());
        let name = PathBuf::from(identity.file_name().unwrap_or_default());
        let here = match &self.location {
            Location::Url(url) if !url.starts_with("file:///") => None,
            _ => Repository::in_place(&identity, env),
        };
        let (repository, commit) = match (&self.location, here) {
            (Location::Folder(folder), here)
                if revision.is_none() && (here.is_none() || folder.join(".git").exists()) =>
            {
                let folder = walk::folder_of(folder)?;
                let commit = here.and_then(|repository| repository.commit("HEAD").ok());
                return Ok(Opened { commit, name, reader: Reader::Folder(folder) });
            }
            (_, Some(repository)) => {
                let commit = repository.commit(revision.unwrap_or("HEAD"))?;
                (repository, commit)
            }
            (Location::Folder(_), None) => {
                return Err(Error::usage("it is not a git repository, so it has no refs"));
            }
            (Location::Url(url), None) => {
                Repository::fetch(url, revision.unwrap_or("HEAD"), own_only, scratch, env)?
            }
        };
        let (blobs, submodules) = repository.blobs(&commit)?;
        Ok(Opened {
            commit: Some(commit),
            name,
            reader: Reader::Git(Commit { idle: Mutex::default(), repository, blobs, submodules }),
        })
    }
}

impl Opened {
    /// The folder of each skill at or below `subfolder`: visible before hidden, then shallow first.
    pub fn skill_folders(&self, subfolder: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
        let (mut folders, problems): (Vec<PathBuf>, _) = match &self.reader {
            Reader::Git(commit) => {
                let files = commit.below(subfolder).iter().map(|blob| &blob.path);
                let files = files.filter(|path| path.file_name().is_some_and(is_skill_file));
                let folders: Vec<_> =
                    files.filter_map(|file| Some(file.parent()?.to_owned())).collect();
                // One inside a skill is reported with that skill.
                let may_hold_skills = |path: &&PathBuf| {
                    (path.starts_with(subfolder) || subfolder.starts_with(path))
                        && !folders.iter().any(|folder| path.starts_with(folder))
                };
                let reason = "it is a submodule; add its own repository as a source";
                let unread = commit.submodules.iter().filter(may_hold_skills);
                let problems = unread.map(|path| Problem::new(path, reason)).collect();
                (folders, problems)
            }
            Reader::Folder(root) => {
                let found = walk::locate(
                    &[Root { path: root.join(subfolder), scope: Scope::Project }],
                    Reach::Source,
                );
                let inner =
                    found.places.iter().filter_map(|place| place.folder().strip_prefix(root).ok());
                (inner.map(|path| path.components().collect()).collect(), found.problems)
            }
        };
        let is_hidden =
            |path: &Path| path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        folders.sort_by_cached_key(|path| (is_hidden(path), path.iter().count(), path.clone()));
        folders.dedup();
        (folders, problems)
    }

    /// How a skill's folder is named in messages.
    pub fn shown(&self, folder: &Path) -> PathBuf {
        if folder.as_os_str().is_empty() { self.name.clone() } else { folder.to_owned() }
    }

    /// Reads no more of the skill than its name needs.
    pub fn key(&self, folder: &Path) -> Result<String> {
        let file = folder.join("SKILL.md");
        let alone = match &self.reader {
            Reader::Git(commit) => match commit.below(&file) {
                one @ [Blob { kind: Kind::Plain, .. }] => Some(commit.read(one, folder)?),
                _ => None,
            },
            Reader::Folder(root)
                if root.join(&file).symlink_metadata().is_ok_and(|meta| meta.is_file()) =>
            {
                let text = hayward_store::files::read_text(&root.join(&file));
                text.ok().map(|text| Tree::of_text(&text))
            }
            Reader::Folder(_) => None,
        };
        let tree = alone.map_or_else(|| self.tree(folder), Ok)?;
        tree.skill(&self.shown(folder)).map(|skill: Skill| skill.key)
    }

    pub fn tree(&self, folder: &Path) -> Result<Tree> {
        let gone = || {
            Error::new(
                "SKILL_NOT_FOUND",
                format!("the source has no {}", self.shown(folder).display()),
            )
        };
        match &self.reader {
            Reader::Git(commit) => match commit.below(folder) {
                [] => Err(gone()),
                blobs => commit.read(blobs, folder),
            },
            Reader::Folder(root) => match root.join(folder).canonicalize() {
                Ok(real) if real.starts_with(root) => Tree::read(&real),
                Ok(_) => Err(Error::new("UNSAFE_PATH", "it is a link out of the source")),
                Err(_) => Err(gone()),
            },
        }
    }
}

impl Commit {
    fn read(&self, wanted: &[Blob], folder: &Path) -> Result<Tree> {
        let idle = || self.idle.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let spare = idle().pop();
        let mut objects = spare.map_or_else(|| self.repository.open(), Ok)?;
        let items = objects.read(wanted, folder)?;
        idle().push(objects);
        let inside = self.submodules.iter().filter_map(|path| path.strip_prefix(folder).ok());
        Ok(Tree::new(items).with_submodules(inside.map(Path::to_owned).collect()))
    }

    fn below(&self, folder: &Path) -> &[Blob] {
        let rest = &self.blobs[self.blobs.partition_point(|blob| blob.path.as_path() < folder)..];
        &rest[..rest.partition_point(|blob| blob.path.starts_with(folder))]
    }
}
