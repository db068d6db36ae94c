//! Git's side of a snapshot: branch tips, stashes, the index, and the objects behind them.

mod index;
mod refs;
mod state;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hayward_store::{AtPath, Env, Error, Result};

pub use index::SavedIndex;
pub use refs::{RefChanges, Rewind};
pub use state::{State, Summary};

#[derive(Clone)]
pub struct Git<'a> {
    env: &'a Env,
    pub root: &'a Path,
    /// Used in place of the worktree's own index.
    index: Option<PathBuf>,
}

impl<'a> Git<'a> {
    pub fn new(env: &'a Env, root: &'a Path) -> Self {
        Self { env, root, index: None }
    }

    fn spawn(&self, args: &[&str], stdin: Stdio) -> Result<Child> {
        let program = self.env.which("git", Path::new("/")).ok_or_else(|| {
            Error::new("GIT_FAILED", "git is not on the PATH").hint("install git")
        })?;
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter());
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        command.envs(self.index.as_ref().map(|index| ("GIT_INDEX_FILE", index)));
        // A damaged `.git` must not make git act on a repository further up.
        command.envs(self.root.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        command.env("GIT_NO_LAZY_FETCH", "1").current_dir(self.root);
        command.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]).args(args);
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().at("git")
    }

    fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self.spawn(args, Stdio::piped())?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status says why.
                scope.spawn(move || drop(stdin.write_all(input)));
            }
            self.finish(args[0], child)
        })
    }

    fn finish(&self, name: &str, child: Child) -> Result<Vec<u8>> {
        let output = child.wait_with_output().at("git")?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let cause = String::from_utf8_lossy(&output.stderr);
        let message = format!("`git {name}` failed in {}: {}", self.root.display(), cause.trim());
        Err(Error::new("GIT_FAILED", message))
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args, b"")?).trim_end().to_owned())
    }
}

/// The fields of git's `-z` output.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}
