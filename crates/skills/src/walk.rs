//! Finds the `SKILL.md` files below some folders, without reading them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hayward_store::Result;

use crate::{Problem, Root, Scope, Skill};

#[derive(Debug, Clone)]
pub struct Place {
    pub file: PathBuf,
    pub scope: Scope,
    /// It lies inside another skill's folder.
    pub nested: bool,
    /// Its root's index, and its depth.
    rank: (usize, usize),
}

impl Place {
    pub fn read(&self) -> Result<Skill> {
        Skill::read(&self.file, self.scope)
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }
}

#[derive(Debug, Default)]
pub struct Located {
    /// In order of precedence: root by root, shallow before deep, and nested skills last.
    pub places: Vec<Place>,
    /// The roots, and the folders that only group skills. A new skill changes one of them.
    pub watched: Vec<PathBuf>,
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
        level = level.into_iter().flat_map(|step| walk.visit(step)).collect();
        // Every real folder is met before any link to it, so that it names the skill.
        links.extend(level.extract_if(.., |step| step.linked));
        if level.is_empty() {
            level = std::mem::take(&mut links);
        }
    }
    walk.found.places.sort_by_key(|place| (place.nested, place.rank));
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

impl Walk<'_> {
    fn visit(&mut self, step: Step) -> Vec<Step> {
        self.enter(&step).unwrap_or_else(|cause| {
            match (cause.kind(), step.linked) {
                (ErrorKind::NotFound, true) => {
                    self.found.problems.push(Problem::new(&step.folder, "a link to nothing"));
                }
                (ErrorKind::NotFound | ErrorKind::NotADirectory, _) => {}
                _ => self.found.problems.push(Problem::new(&step.folder, cause)),
            }
            self.found.watched.push(step.folder);
            Vec::new()
        })
    }

    /// Notes the folder's skill, if it has one, and returns the folders inside it.
    fn enter(&mut self, step: &Step) -> std::io::Result<Vec<Step>> {
        if !step.nested {
            let meta = step.folder.metadata()?;
            if !meta.is_dir() || !self.seen.insert((meta.dev(), meta.ino())) {
                return Ok(Vec::new());
            }
        }
        let (mut files, mut inner) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&step.folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if is_skill_file(&name) && !kind.is_dir() {
                // Reading a pipe or a device would never end.
                if kind.is_file() || entry.path().metadata().map_or(true, |meta| meta.is_file()) {
                    files.push(entry.path());
                }
            } else if (kind.is_dir() || kind.is_symlink()) && !self.skips(&name) {
                inner.push((entry.path(), kind.is_symlink()));
            }
        }
        let Step { root, depth, .. } = *step;
        if self.reach == Reach::Hosts && depth == 0 {
            let loose =
                files.drain(..).map(|file| Problem::new(file, "a skill needs a folder of its own"));
            self.found.problems.extend(loose);
        }
        let (scope, rank) = (self.roots[root].scope, (root, depth));
        let nested = step.nested || !files.is_empty();
        match files.into_iter().min() {
            Some(file) => self.found.places.push(Place { file, scope, nested: step.nested, rank }),
            None if !nested => self.found.watched.push(step.folder.clone()),
            None => {}
        }
        let follows = |link: &Path| self.reach == Reach::Hosts || skill_file(link).is_some();
        inner.retain(|(path, linked)| !linked || (!nested && follows(path)));
        if self.reach == Reach::Hosts && depth == 6 {
            inner.clear();
        }
        let step = |(folder, linked)| Step { folder, root, depth: depth + 1, nested, linked };
        Ok(inner.into_iter().map(step).collect())
    }

    fn skips(&self, name: &OsStr) -> bool {
        name == ".git" || (self.reach == Reach::Hosts && name == "node_modules")
    }
}
