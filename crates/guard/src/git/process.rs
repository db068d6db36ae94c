//! Starts git in one repository, so that nothing in it or in the environment can redirect git.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

use hayward_store::{AtPath, Env, Error, Result};

const POINT_ELSEWHERE: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
const SETTINGS: [&str; 4] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotepath=false",
    "safe.bareRepository=explicit",
];

#[derive(Clone, Copy)]
pub struct Repository<'a> {
    /// The top of its worktree.
    pub root: &'a Path,
    pub env: &'a Env,
    /// A host that tires of waiting for the hook lets the call run, so git is not waited for longer.
    pub deadline: Option<Instant>,
}

impl Repository<'_> {
    pub fn command(&self) -> Result<Command> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(self.failure("it takes too long"));
        }
        // From `/`, so that `.` on the PATH cannot pick a program that the project brought.
        let program = self.env.which("git", Path::new("/"));
        let missing = || Error::new("GIT_FAILED", "git is not on the PATH").hint("install git");
        let mut git = Command::new(program.ok_or_else(missing)?);
        let is_kept = |name: &OsStr| POINT_ELSEWHERE.iter().all(|other| name != *other);
        git.env_clear().envs(self.env.iter().filter(|(name, _)| is_kept(name)));
        // A damaged `.git` must not make git act on a repository further up.
        git.envs(self.root.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        git.envs([("LC_ALL", "C"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")]);
        git.arg("-C").arg(self.root).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(git)
    }

    /// What a git that has been started prints, if it succeeds in time.
    pub fn finish(&self, child: Child) -> Result<Vec<u8>> {
        let output = match self.deadline {
            None => child.wait_with_output(),
            Some(deadline) => {
                let (sender, receiver) = mpsc::channel();
                let wait = move || sender.send(child.wait_with_output());
                std::thread::Builder::new().spawn(wait).at("git")?;
                let left = deadline.saturating_duration_since(Instant::now());
                receiver.recv_timeout(left).map_err(|_| self.failure("it takes too long"))?
            }
        };
        let output = output.at("git")?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(self.failure(said.lines().find(|line| !line.starts_with("warning")).unwrap_or("")))
    }

    pub fn output(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.finish(self.command()?.args(args).spawn().at("git")?)
    }

    /// What a command that only reads prints, or `None` if it fails.
    pub(crate) fn ask(&self, args: &[impl AsRef<OsStr>]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.output(args).ok()?).into_owned())
    }

    fn failure(&self, cause: &str) -> Error {
        Error::new("GIT_FAILED", format!("git failed in {}: {cause}", self.root.display()))
    }
}

/// The git folder of the worktree at `root`. A linked worktree or a submodule only points to it.
pub fn git_folder(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    let pointer = std::fs::read_to_string(&dot_git).unwrap_or_default();
    pointer.strip_prefix("gitdir:").map_or(dot_git, |folder| root.join(folder.trim()))
}

/// The fields of git's `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_git_that_does_not_end_is_given_up_on() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let _held_open = child.stdin.take();
        let (env, deadline) = (&Env::default(), Some(Instant::now()));
        let failure = Repository { root: Path::new("/"), env, deadline }.finish(child).unwrap_err();
        assert!(failure.message.contains("too long"));
    }
}
