//! What all actions of one `hayward run` share: git, the worktrees, and what has been run already.

mod command;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use hayward_store::mask::Masker;
use hayward_store::{AtPath, Error, Result, files};

use self::command::Detours;
use crate::config::AgentConfig;
use crate::model::{Evidence, Failure, Outcome, Scope, Settings};
use crate::place::Layout;
use crate::proof::{DEFAULT_TESTS, Scripts, Turns};
use crate::repo::{Commit, Git, Pool, Worktree, lockfile_manifests};
use crate::{locked, sha256};

/// Why an action ends before its last step.
pub enum Halt {
    With(Box<Outcome>),
    /// Hayward itself cannot go on, as on a full disk.
    Broken(Error),
}

pub type Attempt<T> = Result<T, Halt>;

/// A command's result on one tree, once it has been run.
pub type Known = Arc<Mutex<Option<Evidence>>>;

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

impl From<Outcome> for Halt {
    fn from(outcome: Outcome) -> Self {
        Self::With(Box::new(outcome))
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Outcome::Failed { failure }.into()
    }
}

pub struct Workshop<'a> {
    pub layout: Layout,
    pub git: Git,
    pub settings: Settings,
    pub agents: BTreeMap<String, AgentConfig>,
    /// This program, for agents' hooks.
    pub hayward: PathBuf,
    pub masker: Masker,
    /// The user's texts that the journal holds masked, by their masked form.
    pub unmasked: HashMap<String, String>,
    pub pool: Pool,
    pub tests: Scope,
    /// Where commands' output is kept, by its hash.
    pub outputs: PathBuf,
    /// By tree and command.
    pub proved: Mutex<HashMap<(String, String), Known>>,
    pub turns: Turns,
    /// Whether the last check that ran without its change failed for lack of that code.
    pub checks_lack_code: AtomicBool,
    /// How long the gates took at the start.
    pub gate_millis: u64,
    /// Whether the parts of one proof run side by side. Each then has a worktree to check out and
    /// build, which only pays in a project where that is quick.
    pub spreads_proofs: bool,
    pub stop: &'a AtomicBool,
    /// The files that `copy` names, from the repository's top.
    pub copies: Vec<PathBuf>,
    detours: OnceLock<Detours>,
    trees: Mutex<HashMap<String, String>>,
    lockfiles: OnceLock<Vec<PathBuf>>,
}

impl<'a> Workshop<'a> {
    pub fn new(
        layout: &Layout,
        git: Git,
        settings: Settings,
        stop: &'a AtomicBool,
    ) -> Result<Self> {
        let place = &layout.place;
        let bad_glob = |cause| {
            Error::new("BAD_CONFIG", format!("hayward.toml, `tests`: {cause}"))
                .hint("mend the glob")
        };
        let tests = match &settings.tests {
            // As in .gitignore, a bare name counts at any depth.
            Some(globs) => {
                let anywhere = globs
                    .iter()
                    .filter(|glob| !glob.contains('/'))
                    .map(|glob| format!("**/{glob}"));
                Scope::new(
                    &place.prefix,
                    &globs.iter().cloned().chain(anywhere).collect::<Vec<_>>(),
                )
            }
            None => Ok(Scope::default_tests(&place.prefix, DEFAULT_TESTS)),
        };
        let copies = copies(layout, &git, &settings.copy)?;
        let mut masker = Masker::new(&place.env);
        // A copied file that is not text has no values that could show in output.
        for text in
            copies.iter().filter_map(|path| files::read_text(&place.project.root.join(path)).ok())
        {
            masker.add_file(&text);
        }
        let home = place.home.ensure(layout.workshop())?;
        Ok(Self {
            pool: Pool::new(home.canonicalize().at(&home)?.join("trees"), &place.prefix),
            outputs: layout.evidence().join("output"),
            tests: tests.map_err(bad_glob)?,
            layout: layout.clone(),
            agents: BTreeMap::new(),
            hayward: PathBuf::new(),
            unmasked: HashMap::new(),
            proved: Mutex::default(),
            turns: Turns::default(),
            checks_lack_code: AtomicBool::new(false),
            gate_millis: 0,
            spreads_proofs: false,
            detours: OnceLock::new(),
            trees: Mutex::default(),
            lockfiles: OnceLock::new(),
            git,
            settings,
            masker,
            stop,
            copies,
        })
    }

    /// Masking guesses, and what it hides in a ticket may be the very example that is to be built.
    pub fn as_written<'t>(&'t self, text: &'t str) -> &'t str {
        self.unmasked.get(text).map_or(text, String::as_str)
    }

    pub fn scope(&self, globs: &[String]) -> Scope {
        // A plan's globs are checked before it is recorded.
        Scope::new(&self.layout.place.prefix, globs).unwrap_or_default()
    }

    pub fn commit(&self, id: &str) -> Result<Commit> {
        if let Some(tree) = locked(&self.trees).get(id) {
            return Ok(Commit { id: id.to_owned(), tree: tree.clone() });
        }
        self.git.commit(id).inspect(|commit| self.remember(commit))
    }

    pub fn remember(&self, commit: &Commit) {
        locked(&self.trees).insert(commit.id.clone(), commit.tree.clone());
    }

    /// The scripts that the gates run on `base`.
    pub fn scripts(&self, base: &str) -> Scripts {
        let read = |path: &Path| self.git.blob(&format!("{base}:{}", path.display())).ok();
        Scripts::of(&self.settings.gates, &self.layout.place.prefix, read)
    }

    pub fn output(&self, evidence: &str) -> String {
        String::from_utf8_lossy(
            &fs::read(self.outputs.join(format!("{evidence}.log"))).unwrap_or_default(),
        )
        .into_owned()
    }

    pub fn action_folder(&self, action: u32) -> PathBuf {
        self.pool.folder().with_file_name("actions").join(action.to_string())
    }

    /// Identifies the lockfiles and manifests in a worktree, for which set-up must run again.
    pub fn dependencies(&self, worktree: &Worktree) -> Result<String> {
        let is_lockfile = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            !lockfile_manifests(path).is_empty()
                || name.ends_with(".lock")
                || name.starts_with("requirements")
                || ["package.json", "pyproject.toml", "go.mod", "Gemfile"].contains(&&*name)
        };
        if self.lockfiles.get().is_none() {
            let tracked = worktree.git(&self.git).paths(&["ls-files", "-z"])?;
            let _ = self.lockfiles.set(tracked.into_iter().filter(is_lockfile).collect());
        }
        let at_top = fs::read_dir(&worktree.folder)
            .at(&worktree.folder)?
            .flatten()
            .map(|entry| entry.path());
        let known = self.lockfiles.get().into_iter().flatten().map(|path| worktree.root.join(path));
        let mut paths: std::collections::BTreeSet<_> =
            at_top.filter(is_lockfile).chain(known).collect();
        paths.retain(|path| {
            !worktree.kept.iter().any(|kept| path.starts_with(worktree.root.join(kept)))
        });
        Ok(paths.iter().filter_map(|path| fs::read(path).ok()).map(sha256).collect())
    }

    /// The mark on the processes that work in a worktree.
    pub fn owner(&self, worktree: &Worktree) -> String {
        format!("{}/{}", self.layout.id, worktree.slot)
    }
}

fn copies(layout: &Layout, git: &Git, patterns: &[String]) -> Result<Vec<PathBuf>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let specs = patterns.iter().flat_map(|pattern| {
        let path = Path::new(&layout.place.prefix).join(pattern.trim_end_matches('/'));
        [format!(":(glob){}", path.display()), format!(":(glob){}/**", path.display())]
    });
    git.paths(
        &["ls-files", "-z", "--others", "--"]
            .map(String::from)
            .into_iter()
            .chain(specs)
            .collect::<Vec<_>>(),
    )
}
