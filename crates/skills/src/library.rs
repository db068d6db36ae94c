//! Every skill that the hosts can see from one project.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_store::{Env, Home, Project};
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::walk::{self, Located, Reach};
use crate::{Problem, Scope, Skill};

/// Where Hayward installs. Every host but Claude Code reads it.
pub(crate) const INSTALLED: &str = ".agents/skills";

/// A folder in which a host looks for skills.
#[derive(Debug, Clone)]
pub struct Root {
    pub path: PathBuf,
    pub scope: Scope,
}

#[derive(Debug, Clone)]
pub struct Library {
    pub(crate) project: Project,
    pub(crate) env: Env,
    pub(crate) home: Home,
    roots: Vec<Root>,
}

#[derive(Debug, Default)]
pub struct Listing {
    /// One for each name, in order of precedence.
    pub skills: Vec<Skill>,
    /// Those that lose their name to one of `skills`.
    pub shadowed: Vec<Skill>,
    pub problems: Vec<Problem>,
}

impl Library {
    /// Touches no file.
    pub fn new(project: &Project, env: &Env, home: &Home) -> Self {
        let mut library = Self {
            project: project.clone(),
            env: env.clone(),
            home: home.clone(),
            roots: Vec::new(),
        };
        for scope in [Scope::Project, Scope::User] {
            let paths = library.host_folders(scope).unwrap_or_default();
            library.roots.extend(paths.into_iter().map(|path| Root { path, scope }));
        }
        library
    }

    /// Adds the skills folders between the project's top and `cwd`, which a host started there sees.
    pub fn seen_from(mut self, cwd: &Path) -> Self {
        let top = &self.project.root;
        let between = cwd.ancestors().take_while(|folder| folder.starts_with(top) && folder != top);
        let paths = between.flat_map(|folder| {
            [INSTALLED, ".claude/skills", ".opencode/skills"].map(|name| folder.join(name))
        });
        let at = self.roots.partition_point(|root| root.scope == Scope::Project);
        self.roots.splice(at..at, paths.map(|path| Root { path, scope: Scope::Project }));
        self
    }

    /// The first is where Hayward installs, and the second is Claude Code's.
    pub(crate) fn host_folders(&self, scope: Scope) -> Option<Vec<PathBuf>> {
        let base = self.base(scope)?;
        let movable = |variable, usual| {
            let moved = self.env.path(variable).filter(|_| scope == Scope::User);
            moved.unwrap_or_else(|| base.join(usual))
        };
        let mut folders = vec![
            base.join(INSTALLED),
            movable("CLAUDE_CONFIG_DIR", ".claude").join("skills"),
            movable("CODEX_HOME", ".codex").join("skills"),
            base.join(".gemini/skills"),
            base.join(".opencode/skills"),
        ];
        if scope == Scope::User {
            folders.push(movable("XDG_CONFIG_HOME", ".config").join("opencode/skills"));
        }
        Some(folders)
    }

    /// The project's top folder, or the user's home.
    pub fn base(&self, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Builtin => None,
            Scope::Project => Some(self.project.root.clone()),
            Scope::User => self.env.path("HOME"),
        }
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    pub fn lock_path(&self, scope: Scope) -> Option<PathBuf> {
        let name = if scope == Scope::User { ".agents/hayward.lock" } else { "hayward.lock" };
        Some(self.base(scope)?.join(name))
    }

    pub fn locate(&self) -> Located {
        walk::locate(&self.roots, Reach::Hosts)
    }

    /// Reads every skill but the built-in and the disabled ones.
    pub fn list(&self) -> Listing {
        let mut listing = read_all(self.locate(), |skill| skill);
        // A teammate may have disabled a skill whose files `sync` has not yet moved.
        if let Ok(states) = self.states() {
            listing.skills.retain(|skill| !states.of(skill.scope, &skill.key).disabled);
        }
        listing
    }

    /// A file in the home that caches something about `subject`.
    pub(crate) fn cache_path(&self, kind: &str, subject: &Path) -> PathBuf {
        self.home.root().join(format!("cache/skills/{kind}-{}", path_id(subject)))
    }

    /// A cache only saves time, so a home that cannot be written is no error.
    pub(crate) fn write_cache(&self, path: &Path, value: &impl Serialize) {
        if self.home.ensure("cache/skills").is_ok() {
            let _ = crate::vault::write_record(path, value);
        }
    }
}

pub(crate) fn read_cache<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// Sixteen hex digits that stand for a path in a file name.
pub(crate) fn path_id(path: &Path) -> String {
    blake3::hash(path.as_os_str().as_bytes()).to_hex()[..16].to_owned()
}

pub(crate) fn read_all(located: Located, keep: fn(Skill) -> Skill) -> Listing {
    let read = |place: &walk::Place| place.read().map(keep);
    let places = &located.places;
    // Starting threads costs more than reading a few files.
    let results: Vec<_> = match places.len() {
        ..64 => places.iter().map(read).collect(),
        _ => places.par_iter().map(read).collect(),
    };
    let mut listing = Listing { problems: located.problems, ..Listing::default() };
    let mut winners: HashMap<String, usize> = HashMap::new();
    for (place, result) in places.iter().zip(results) {
        match result.map(|skill| (winners.get(&skill.key).copied(), skill)) {
            Err(error) => listing.problems.push(Problem::new(&place.file, error)),
            Ok((None, skill)) => {
                winners.insert(skill.key.clone(), listing.skills.len());
                listing.skills.push(skill);
            }
            // Installing both a skill and the one that holds it leaves this second copy.
            Ok((Some(winner), skill))
                if place.nested && listing.skills[winner].text == skill.text => {}
            Ok((Some(_), skill)) => listing.shadowed.push(skill),
        }
    }
    listing
}
