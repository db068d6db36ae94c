//! Git's side of a snapshot: branch tips, stashes, the index, and the objects behind them.

mod index;
mod refs;
mod state;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use hayward_guard::git::Repository;
use hayward_store::{AtPath, Env, Result};

pub use index::SavedIndex;
pub use refs::{RefChanges, Rewind};
pub use state::{State, Summary};

use crate::Store;

#[derive(Clone)]
pub struct Git<'a> {
    pub repository: Repository<'a>,
    /// Used in place of the worktree's own index.
    index: Option<PathBuf>,
}

impl Store<'_> {
    /// For a snapshot, which the hook waits for.
    pub(crate) fn git<'a>(&'a self, root: &'a Path) -> Git<'a> {
        Git {
            repository: Repository { root, env: self.env, deadline: Some(self.deadline) },
            index: None,
        }
    }
}

impl<'a> Git<'a> {
    /// For an undo, which takes as long as it needs.
    pub fn for_undo(env: &'a Env, root: &'a Path) -> Self {
        Self { repository: Repository { root, env, deadline: None }, index: None }
    }

    pub fn root(&self) -> &'a Path {
        self.repository.root
    }

    fn spawn(&self, args: &[&str], stdin: Stdio) -> Result<Child> {
        let mut command = self.repository.command()?;
        command.envs(self.index.as_ref().map(|index| ("GIT_INDEX_FILE", index)));
        command.args(args).stdin(stdin).spawn().at("git")
    }

    fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self.spawn(args, Stdio::piped())?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status says why.
                scope.spawn(move || drop(stdin.write_all(input)));
            }
            self.repository.finish(child)
        })
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args, b"")?).trim_end().to_owned())
    }
}
