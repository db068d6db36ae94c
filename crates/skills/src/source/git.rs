//! Reads files straight from a repository's objects. Nothing is checked out, so no hook, filter or
//! attribute of the source can run or change a byte.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use hayward_store::mask::Masker;
use hayward_store::{AtPath, Env, Error, Result};
use tempfile::TempDir;

use crate::tree::{Item, Kind, check_size, is_litter};

/// What would point git at the caller's own repository.
const LOCAL_VARIABLES: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_NAMESPACE \
    GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_SHALLOW_FILE";

pub struct Repository {
    git_dir: PathBuf,
    env: Env,
    _fetched: Option<TempDir>,
}

pub struct Blob {
    pub path: PathBuf,
    pub kind: Kind,
    id: String,
}

impl Repository {
    /// A repository on this machine needs no copy.
    pub fn in_place(folder: &Path, env: &Env) -> Option<Self> {
        let is_bare = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        let git_dir = if is_bare { folder.to_owned() } else { folder.join(".git") };
        git_dir.exists().then(|| Self { git_dir, env: env.clone(), _fetched: None })
    }

    /// Fetches a revision into a scratch repository, and gives its commit.
    ///
    /// A forge also serves commits from forks and pull requests under a repository's address. With
    /// `own_only`, the commit must be in one of the repository's branches or tags.
    pub fn fetch(
        url: &str,
        revision: &str,
        own_only: bool,
        scratch: &Path,
        env: &Env,
    ) -> Result<(Self, String)> {
        let folder = tempfile::Builder::new().prefix("fetch-").tempdir_in(scratch).at(scratch)?;
        let repository =
            Self { git_dir: folder.path().to_owned(), env: env.clone(), _fetched: Some(folder) };
        repository.run(&["init", "--quiet", "--bare", "--template="])?;
        let fetch = |more: &[&str]| {
            repository.run(&[&["fetch", "--quiet", "--no-tags", "--no-auto-gc"], more].concat())
        };
        let is_hash = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !own_only || !(is_hash || revision.contains('/')) {
            match fetch(&["--depth=1", "--", url, revision]) {
                Ok(_) => return repository.commit("FETCH_HEAD").map(|commit| (repository, commit)),
                // A server may refuse a commit by its hash, or a shallow fetch.
                Err(error) if is_hash || error.message.contains("shallow") => {}
                Err(error) => return Err(error),
            }
        }
        fetch(&[
            "--",
            url,
            "+refs/heads/*:refs/heads/*",
            "+refs/tags/*:refs/tags/*",
            "+HEAD:refs/tip",
        ])?;
        let commit = repository.commit(if revision == "HEAD" { "refs/tip" } else { revision })?;
        Ok((repository, commit))
    }

    pub fn commit(&self, revision: &str) -> Result<String> {
        let found =
            self.run(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")]);
        let missing = |error: Error| match error.code {
            "GIT_FAILED" => Error::new("REF_NOT_FOUND", format!("there is no commit {revision}")),
            _ => error,
        };
        Ok(String::from_utf8_lossy(&found.map_err(missing)?).trim().to_owned())
    }

    /// Every file of a commit, sorted by path, and its submodules.
    pub fn blobs(&self, commit: &str) -> Result<(Vec<Blob>, Vec<PathBuf>)> {
        let listed = self.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let blob = |line: &[u8]| {
            let (about, path) = line.split_at(memchr::memchr(b'\t', line)?);
            let (mode, id) = std::str::from_utf8(about).ok()?.split_once(" blob ")?;
            let kind = match mode {
                "120000" => Kind::Link,
                "100755" => Kind::Executable,
                _ => Kind::Plain,
            };
            Some(Blob { path: OsStr::from_bytes(&path[1..]).into(), kind, id: id.to_owned() })
        };
        let mut blobs: Vec<_> = listed.split(|byte| *byte == 0).filter_map(blob).collect();
        blobs.retain(|blob| !is_litter(&blob.path));
        blobs.sort_by(|a, b| a.path.cmp(&b.path));
        let submodule = |line: &[u8]| {
            let rest = line.strip_prefix(b"160000 ")?;
            Some(OsStr::from_bytes(&rest[memchr::memchr(b'\t', rest)? + 1..]).into())
        };
        Ok((blobs, listed.split(|byte| *byte == 0).filter_map(submodule).collect()))
    }

    pub fn open(&self) -> Result<Objects> {
        let mut command = self.command(&["cat-file", "--batch"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(not_started)?;
        let output = child.stdout.take().map(|pipe| BufReader::with_capacity(1 << 16, pipe));
        Ok(Objects { output: output.expect("stdout is piped"), child })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        let is_local = |name: &OsStr| LOCAL_VARIABLES.split_whitespace().any(|local| name == local);
        command.env_clear().envs(self.env.iter().filter(|(name, _)| !is_local(name)));
        // No `ext::` helper. And only a fetch may connect: in a partial clone a read could
        // otherwise start a program that the source's own settings name.
        let protocols = if args[0] == "fetch" { "file:git:http:https:ssh" } else { "none" };
        command.env("GIT_ALLOW_PROTOCOL", protocols).env("GIT_NO_LAZY_FETCH", "1");
        // A mistyped `owner/repo` would otherwise wait for a password.
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_NO_REPLACE_OBJECTS", "1");
        command.arg("--git-dir").arg(&self.git_dir).args(args).stdin(Stdio::null());
        command
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        let output = self.command(args).output().map_err(not_started)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let cause =
            said.lines().find_map(|line| line.strip_prefix("fatal: ")).unwrap_or(said.trim());
        Err(Error::new("GIT_FAILED", Masker::new(&self.env).mask(cause)))
    }
}

fn not_started(cause: std::io::Error) -> Error {
    Error::new("GIT_MISSING", format!("cannot start git: {cause}")).hint("install git")
}

/// A running `git cat-file`. After an error it is out of step and must be dropped.
pub struct Objects {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Objects {
    /// The files, with paths from `folder`.
    pub fn read(&mut self, blobs: &[Blob], folder: &Path) -> Result<Vec<Item>> {
        let (mut items, mut total) = (Vec::new(), 0);
        // Few enough to fit in the pipe, so that asking never waits on an unread answer.
        for batch in blobs.chunks(60) {
            let ids: String = batch.iter().flat_map(|blob| [&blob.id, "\n"]).collect();
            self.child
                .stdin
                .as_mut()
                .expect("stdin is piped")
                .write_all(ids.as_bytes())
                .at(folder)?;
            for blob in batch {
                let mut header = String::new();
                self.output.read_line(&mut header).at(&blob.path)?;
                let size =
                    header.split_once(" blob ").and_then(|(_, size)| size.trim().parse().ok());
                let size: usize = size.ok_or_else(|| {
                    Error::new(
                        "GIT_FAILED",
                        format!("the repository lacks {}", blob.path.display()),
                    )
                })?;
                total += size as u64;
                check_size(folder, blobs.len(), total)?;
                let mut bytes = vec![0; size + 1];
                self.output.read_exact(&mut bytes).at(&blob.path)?;
                bytes.pop();
                let path = blob.path.strip_prefix(folder).unwrap_or(&blob.path).to_owned();
                items.push(Item { path, kind: blob.kind, bytes });
            }
        }
        Ok(items)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
