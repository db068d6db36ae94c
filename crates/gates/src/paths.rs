//! The `--path` matcher, which reads a glob as `.gitignore` does.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::literals::AnyOf;

pub struct Glob {
    matcher: GlobMatcher,
    /// With no wildcard in its last part, it may name a folder, and then covers all that is in it.
    may_be_folder: bool,
}

impl Glob {
    pub fn new(glob: &str) -> Result<Self, globset::Error> {
        let bare = glob.trim_end_matches('/');
        let anchored = match bare.strip_prefix("./") {
            Some(rest) => rest.to_owned(),
            None if bare.contains('/') => bare.to_owned(),
            None => format!("**/{bare}"),
        };
        let matcher =
            GlobBuilder::new(&anchored).literal_separator(true).build()?.compile_matcher();
        let last = bare.rsplit('/').next().unwrap_or(bare);
        Ok(Self { matcher, may_be_folder: glob.ends_with('/') || !last.contains(['*', '?']) })
    }

    /// `path` is absolute. A glob with a `/` in front may start at the root or at the project.
    pub fn matches(&self, path: &Path, project_root: &Path) -> bool {
        let spellings = match path.strip_prefix(project_root) {
            Ok(inside) if self.matcher.glob().glob().starts_with('/') => {
                vec![path.to_owned(), Path::new("/").join(inside)]
            }
            Ok(inside) => vec![inside.to_owned()],
            Err(_) => vec![path.to_owned()],
        };
        let depth = if self.may_be_folder { usize::MAX } else { 1 };
        let mut parts = spellings.iter().flat_map(|path| path.ancestors().take(depth));
        parts.any(|part| self.matcher.is_match(part))
    }
}

/// The plain runs of a glob outside its brackets, all of which a matching path holds.
pub fn literals(glob: &str) -> Vec<AnyOf> {
    let before = &glob[..glob.find(['[', '{', '\\']).unwrap_or(glob.len())];
    let after = &glob[glob.rfind([']', '}', '\\']).map_or(glob.len(), |at| at + 1)..];
    let runs = [before.trim_start_matches("./"), after].map(|part| part.split(['*', '?']));
    let runs = runs.into_iter().flatten().map(|run| run.trim_matches('/'));
    runs.filter(|run| !run.is_empty()).map(|run| vec![run.to_ascii_lowercase()]).collect()
}

/// An absolute path without `.` and `..`, as written and, if that differs, with links resolved.
pub fn spellings(path: &Path) -> Vec<PathBuf> {
    let mut written = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(written.pop()),
            part => written.push(part),
        }
    }
    let through = |part: &Path| {
        let real = part.canonicalize().ok()?;
        Some(real.components().chain(written.strip_prefix(part).ok()?.components()).collect())
    };
    let real = written.ancestors().find_map(through).filter(|real| *real != written);
    std::iter::once(written).chain(real).collect()
}
