//! Every skill that the hosts can see from one project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hayward_store::{Env, Home, Project};

use crate::walk::{self, Located, Place, Reach};
use crate::{Problem, Scope, Skill, parallel};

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
    /// Each has its reason in `problems`.
    pub unreadable: Vec<Place>,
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

    /// Every skill but the built-in and the disabled ones, without its body.
    pub fn list(&self) -> Listing {
        let mut listing = read_all(self.locate());
        // A teammate may have disabled a skill whose files `sync` has not yet moved.
        let states = self.last_states();
        listing.skills.retain(|skill| !states.of(skill.scope, &skill.key).disabled);
        listing
    }
}

pub(crate) fn read_all(located: Located) -> Listing {
    let mut listing = Listing { problems: located.problems, ..Listing::default() };
    let results = parallel::map(&located.places, |place| place.read().map(Skill::without_body));
    let mut read = Vec::with_capacity(results.len());
    for (place, result) in located.places.iter().zip(results) {
        match result {
            Ok(skill) => read.push((place.rank(&skill.key), place.nested, skill)),
            Err(error) => {
                listing.problems.push(Problem::new(&place.file, error));
                listing.unreadable.push(place.clone());
            }
        }
    }
    read.sort_by_key(|(rank, ..)| *rank);
    let mut winners: HashMap<String, usize> = HashMap::with_capacity(read.len());
    for (_, nested, skill) in read {
        match winners.get(&skill.key) {
            None => {
                winners.insert(skill.key.clone(), listing.skills.len());
                listing.skills.push(skill);
            }
            // Installing both a skill and the one that holds it leaves this second copy.
            Some(winner) if nested && listing.skills[*winner].text == skill.text => {}
            Some(_) => listing.shadowed.push(skill),
        }
    }
    listing
}
