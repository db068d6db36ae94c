//! Finds the `SKILL.md` files below some folders, without reading them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Error, Result};

use crate::cache::stamp_of;
use crate::{Problem, Root, Scope, Skill, parallel};

#[derive(Debug, Clone)]
pub struct Place {
    pub file: PathBuf,
    pub scope: Scope,
    /// It lies inside another skill's folder.
    pub nested: bool,
    root: usize,
    depth: usize,
}

/// Of skills that share a name, the one of least rank wins, and then the one that was found first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    scope: Scope,
    is_elsewhere: bool,
}

impl Place {
    pub fn read(&self) -> Result<Skill> {
        Skill::read(&self.file, self.scope)
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// A skill at `ROOT/KEY` comes first, so that it can be found without reading the others.
    pub fn rank(&self, key: &str) -> Rank {
        Rank { scope: self.scope, is_elsewhere: self.depth != 1 || !self.folder().ends_with(key) }
    }
}

#[derive(Debug, Default)]
pub struct Located {
    /// Root by root, shallow before deep, and nested skills last.
    pub places: Vec<Place>,
    /// The roots, and the folders that only group skills, each with its stamp before it was read.
    pub groups: Vec<(PathBuf, u64)>,
    /// Likewise the skills' own folders, and those inside them.
    pub inner: Vec<(PathBuf, u64)>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// As far as the hosts look: through links, six folders deep, and not into `node_modules`.
    Hosts,
    /// Any depth, and through a link only if it names a skill's own folder.
    Source,
}

pub fn is_skill_file(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case("SKILL.md")
}

/// The skill file of a folder, in either of its usual spellings.
pub fn skill_file(folder: &Path) -> Option<PathBuf> {
    ["SKILL.md", "skill.md"].iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

pub fn locate(roots: &[Root], reach: Reach) -> Located {
    let mut walk = Walk { roots, reach, found: Located::default(), seen: HashSet::new() };
    let start = |(root, Root { path, .. }): (usize, &Root)| Step {
        folder: path.clone(),
        root,
        depth: 0,
        nested: false,
        linked: false,
    };
    let (mut level, mut links): (Vec<_>, _) =
        (roots.iter().enumerate().map(start).collect(), Vec::new());
    while !level.is_empty() {
        level.sort_by(|a, b| (a.root, a.folder.as_os_str()).cmp(&(b.root, b.folder.as_os_str())));
        level = walk.visit(level);
        // Every real folder is met before any link to it, so that it names the skill.
        links.extend(level.extract_if(.., |step| step.linked));
        if level.is_empty() {
            level = std::mem::take(&mut links);
        }
    }
    walk.found.places.sort_by_key(|place| (place.nested, place.root, place.depth));
    walk.found
}

struct Walk<'a> {
    roots: &'a [Root],
    reach: Reach,
    found: Located,
    seen: HashSet<(u64, u64)>,
}

struct Step {
    folder: PathBuf,
    root: usize,
    depth: usize,
    nested: bool,
    linked: bool,
}

struct Contents {
    skill_files: Vec<PathBuf>,
    steps: Vec<Step>,
}

impl Walk<'_> {
    /// Notes the skills of some folders, and returns the folders inside them.
    fn visit(&mut self, level: Vec<Step>) -> Vec<Step> {
        let about = parallel::map(&level, |step| {
            let meta = step.folder.metadata()?;
            Ok((stamp_of(&meta), meta.is_dir().then(|| (meta.dev(), meta.ino()))))
        });
        let mut unmet = Vec::with_capacity(level.len());
        for (step, about) in level.into_iter().zip(about) {
            match about {
                Ok((stamp, Some(id))) if step.nested || self.seen.insert(id) => {
                    unmet.push((step, stamp))
                }
                // A root that is a link to another one may become a folder of its own.
                Ok((stamp, _)) if step.depth == 0 => self.found.groups.push((step.folder, stamp)),
                Ok(_) => {}
                Err(cause) => self.fail(step, 0, cause),
            }
        }
        let listed = parallel::map(&unmet, |(step, _)| self.list(step));
        let mut next = Vec::new();
        for ((step, stamp), listed) in unmet.into_iter().zip(listed) {
            match listed {
                Ok(contents) => {
                    self.note(step, stamp, contents.skill_files);
                    next.extend(contents.steps);
                }
                Err(cause) => self.fail(step, stamp, cause),
            }
        }
        next
    }

    fn fail(&mut self, step: Step, stamp: u64, cause: io::Error) {
        match (cause.kind(), step.linked) {
            (ErrorKind::NotFound, true) => {
                self.found.problems.push(Problem::new(&step.folder, "a link to nothing"));
            }
            (ErrorKind::NotFound | ErrorKind::NotADirectory, _) => {}
            _ => self.found.problems.push(Problem::new(&step.folder, cause)),
        }
        self.found.groups.push((step.folder, stamp));
    }

    fn note(&mut self, step: Step, stamp: u64, mut files: Vec<PathBuf>) {
        let Step { folder, root, depth, nested, .. } = step;
        let scope = self.roots[root].scope;
        if self.is_hosts_root(depth) {
            let loose =
                files.drain(..).map(|file| Problem::new(file, "a skill needs a folder of its own"));
            self.found.problems.extend(loose);
        }
        let Located { places, groups, inner, .. } = &mut self.found;
        let folders = if nested || !files.is_empty() { inner } else { groups };
        folders.push((folder, stamp));
        places.extend(files.into_iter().min().map(|file| Place {
            file,
            scope,
            nested,
            root,
            depth,
        }));
    }

    fn list(&self, step: &Step) -> io::Result<Contents> {
        let (mut skill_files, mut inner) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&step.folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if is_skill_file(&name) && !kind.is_dir() {
                // Reading a pipe or a device would never end.
                if kind.is_file() || entry.path().metadata().map_or(true, |meta| meta.is_file()) {
                    skill_files.push(entry.path());
                }
            } else if (kind.is_dir() || kind.is_symlink()) && !self.skips(&name) {
                inner.push((entry.path(), kind.is_symlink()));
            }
        }
        let Step { root, depth, .. } = *step;
        let nested = step.nested || !skill_files.is_empty() && !self.is_hosts_root(depth);
        let follows = |link: &Path| self.reach == Reach::Hosts || skill_file(link).is_some();
        inner.retain(|(path, linked)| !linked || (!nested && follows(path)));
        if self.reach == Reach::Hosts && depth == 6 {
            inner.clear();
        }
        let step = |(folder, linked)| Step { folder, root, depth: depth + 1, nested, linked };
        Ok(Contents { skill_files, steps: inner.into_iter().map(step).collect() })
    }

    fn is_hosts_root(&self, depth: usize) -> bool {
        self.reach == Reach::Hosts && depth == 0
    }

    fn skips(&self, name: &OsStr) -> bool {
        name == ".git" || (self.reach == Reach::Hosts && name == "node_modules")
    }
}

/// The folder that a path means, which may be given by its `SKILL.md`.
pub fn folder_of(path: &Path) -> Result<PathBuf> {
    let names_file = path.file_name().is_some_and(is_skill_file) && path.is_file();
    let folder = path.parent().filter(|_| names_file).unwrap_or(path).canonicalize().at(path)?;
    if !folder.is_dir() {
        return Err(Error::new("NOT_A_FOLDER", format!("{} is not a folder", path.display()))
            .hint("give a skill's folder or a folder of skills; unpack an archive first"));
    }
    Ok(folder)
}
