//! Git's objects and refs. Nothing here touches the user's checkout, index or stash.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use hayward_store::{AtPath, Env, Error, Result};

/// `merge-tree --write-tree` came with this version.
const OLDEST: (u32, u32) = (2, 38);
const NO_IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Hayward"),
    ("GIT_AUTHOR_EMAIL", "hayward@localhost"),
    ("GIT_COMMITTER_NAME", "Hayward"),
    ("GIT_COMMITTER_EMAIL", "hayward@localhost"),
];

const EVERYWHERE: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    // A worker's mixed line ends must not keep its files from being saved.
    "core.safecrlf=false",
    // A file whose content cannot be had stays a pointer, as it is in the user's checkout.
    "lfs.skipDownloadErrors=true",
];
const IN_WORKTREES: [&str; 3] = [
    "core.sparseCheckout=false",
    "submodule.recurse=false",
    // A large first checkout is written on every core.
    "checkout.workers=0",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Commit {
    pub id: String,
    pub tree: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// What a path is to hold in a derived commit.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Absent,
    Stored(Entry),
    Text(String),
}

impl From<Option<Entry>> for Content {
    fn from(entry: Option<Entry>) -> Self {
        entry.map_or(Self::Absent, Self::Stored)
    }
}

pub struct Merged {
    /// Holds conflict markers where `conflicts` is not empty.
    pub tree: String,
    pub conflicts: Vec<String>,
}

#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    env: Arc<Env>,
    folder: PathBuf,
    /// Named outright for a run's worktree, whose `.git` file an agent may have removed.
    git_dir: Option<PathBuf>,
    /// `Name <address>`.
    committer: String,
}

impl Git {
    pub fn new(folder: &Path, env: &Env) -> Result<Self> {
        let missing = || Error::new("NO_GIT", "`git` is not on PATH").hint("install git");
        let program = env.which("git", folder).ok_or_else(missing)?;
        let (env, folder) = (Arc::new(env.clone()), folder.to_owned());
        let mut git = Self { program, env, folder, git_dir: None, committer: String::new() };
        let mut identity = git.text(&["var", "GIT_COMMITTER_IDENT"]);
        if identity.is_err() {
            let defaults =
                NO_IDENTITY.iter().map(|(name, value)| (OsStr::new(name), OsStr::new(value)));
            git.env = Arc::new(git.env.iter().chain(defaults).collect());
            identity = git.text(&["var", "GIT_COMMITTER_IDENT"]);
        }
        git.committer = identity?.split_inclusive('>').next().unwrap_or_default().to_owned();
        Ok(git)
    }

    pub fn check_version(&self) -> Result<()> {
        let text = self.text(&["version"])?;
        let mut numbers = text.split([' ', '.']).filter_map(|part| part.parse().ok());
        if numbers.next().zip(numbers.next()) >= Some(OLDEST) {
            return Ok(());
        }
        Err(Error::new("OLD_GIT", format!("{text} is too old"))
            .hint(format!("install git {}.{} or later", OLDEST.0, OLDEST.1)))
    }

    pub fn in_worktree(&self, folder: &Path, git_dir: &Path) -> Self {
        Self { folder: folder.to_owned(), git_dir: Some(git_dir.to_owned()), ..self.clone() }
    }

    /// Git in another repository, such as a submodule.
    pub fn in_repository(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), git_dir: None, ..self.clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Git as the user would run it, with their hooks.
    pub fn as_user(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().envs(self.env.iter()).current_dir(&self.folder);
        command
    }

    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.as_user();
        // In a group of its own, Ctrl-C cannot end it half way.
        command.process_group(0).env("GIT_TERMINAL_PROMPT", "0");
        command.args(EVERYWHERE.iter().flat_map(|setting| ["-c", setting]));
        if let Some(git_dir) = &self.git_dir {
            command.arg("--git-dir").arg(git_dir).arg("--work-tree").arg(&self.folder);
            command.args(IN_WORKTREES.iter().flat_map(|setting| ["-c", setting]));
        }
        command.args(args).stdin(Stdio::null());
        command
    }

    /// Runs git, for which exit codes up to `allowed` are answers rather than errors.
    pub fn output(&self, args: &[impl AsRef<OsStr>], input: &[u8], allowed: i32) -> Result<Output> {
        let mut command = self.command(args);
        if !input.is_empty() {
            // A file, unlike a pipe, needs no thread to keep both ends moving.
            let mut file = tempfile::tempfile_in(self.scratch()).at(self.scratch())?;
            file.write_all(input)
                .and_then(|()| std::io::Seek::rewind(&mut file))
                .at(self.scratch())?;
            command.stdin(file);
        }
        let output = command.output().at(&self.program)?;
        if output.status.code().is_some_and(|code| code <= allowed) {
            return Ok(output);
        }
        let name = args.first().map(|name| name.as_ref().to_string_lossy()).unwrap_or_default();
        let cause = String::from_utf8_lossy(&output.stderr);
        Err(Error::new("GIT_FAILED", format!("git {name} failed: {}", cause.trim())).retryable())
    }

    fn scratch(&self) -> PathBuf {
        self.env.path("TMPDIR").unwrap_or_else(|| "/tmp".into())
    }

    pub fn bytes(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        Ok(self.output(args, b"", 0)?.stdout)
    }

    pub fn text(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end().to_owned())
    }

    /// The output of a command that was given `-z`.
    pub fn paths(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.bytes(args)?).map(|path| OsStr::from_bytes(path).into()).collect())
    }

    /// The object that a name stands for, if any.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        let output = self.output(&["rev-parse", "-q", "--verify", name], b"", 1)?;
        Ok(output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }

    pub fn commit(&self, id: &str) -> Result<Commit> {
        Ok(Commit {
            id: id.to_owned(),
            tree: self.text(&["rev-parse", &format!("{id}^{{tree}}")])?,
        })
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.output(&["merge-base", "--is-ancestor", older, newer], b"", 1)?.status.success())
    }

    /// The text of a blob, named by its id or as `commit:path`.
    pub fn blob(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(&["cat-file", "blob", name])?).into_owned())
    }

    pub fn set_ref(&self, name: &str, id: &str) -> Result<()> {
        self.bytes(&["update-ref", "--no-deref", name, id]).map(drop)
    }

    /// Stores the bytes as a blob, and keeps it by the ref `name`.
    pub fn keep_blob(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let id = self.output(&["hash-object", "-w", "--stdin"], bytes, 0)?.stdout;
        self.set_ref(name, String::from_utf8_lossy(&id).trim())
    }

    pub fn commit_tree(&self, tree: &str, parents: &[&str], message: &str) -> Result<Commit> {
        let mut args = vec!["commit-tree", tree, "-m", message];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        Ok(Commit { id: self.text(&args)?, tree: tree.to_owned() })
    }

    pub fn merge(&self, ours: &str, theirs: &str) -> Result<Merged> {
        let args =
            ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
        let output = self.output(&args, b"", 1)?;
        let mut fields =
            fields(&output.stdout).map(|field| String::from_utf8_lossy(field).into_owned());
        let failed = || {
            Error::new(
                "GIT_FAILED",
                format!("git merge-tree failed: {}", String::from_utf8_lossy(&output.stderr)),
            )
        };
        let mut merged =
            Merged { tree: fields.next().ok_or_else(failed)?, conflicts: fields.collect() };
        // Some conflicts, such as those of renamed folders, name no file.
        if !output.status.success() && merged.conflicts.is_empty() {
            merged.conflicts.push("(a renamed folder)".to_owned());
        }
        Ok(merged)
    }

    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let output = self.bytes(&[
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            from,
            to,
        ])?;
        let fields: Vec<_> = fields(&output).collect();
        let change = |pair: &[&[u8]]| {
            let line = String::from_utf8_lossy(pair[0]);
            let words: Vec<_> = line.trim_start_matches(':').split(' ').collect();
            let entry = |side: usize| {
                let (mode, id) = (*words.get(side)?, *words.get(side + 2)?);
                (mode != "000000").then(|| Entry { mode: mode.to_owned(), id: id.to_owned() })
            };
            Change { path: OsStr::from_bytes(pair[1]).into(), old: entry(0), new: entry(1) }
        };
        Ok(fields.chunks_exact(2).map(change).collect())
    }

    /// Commits `parent` with some paths replaced, and keeps it as `name`. Unlike a way through an
    /// index, this costs nothing for the files that stay.
    pub fn derive(
        &self,
        parent: &str,
        edits: &[(PathBuf, Content)],
        message: &str,
        name: &str,
    ) -> Result<Commit> {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let mut script = format!(
            "commit {name}\nmark :1\ncommitter {} now\n{}from {parent}\n",
            self.committer,
            data(message)
        );
        // Removals go first, since a file may give way to a folder of its name.
        let (removed, written): (Vec<_>, Vec<_>) =
            edits.iter().partition(|(_, content)| *content == Content::Absent);
        for (path, content) in removed.into_iter().chain(written) {
            let path: String =
                path.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
            script += &match content {
                Content::Absent => format!("D \"{path}\"\n"),
                Content::Stored(Entry { mode, id }) => format!("M {mode} {id} \"{path}\"\n"),
                Content::Text(text) => format!("M 100644 inline \"{path}\"\n{}", data(text)),
            };
        }
        script += "\nget-mark :1\nls :1 \"\"\n";
        let args =
            ["-c", "core.fsync=none", "fast-import", "--quiet", "--force", "--date-format=now"];
        let output =
            String::from_utf8_lossy(&self.output(&args, script.as_bytes(), 0)?.stdout).into_owned();
        // The commit's id, then `040000 tree ID`.
        let word = |at| output.split_whitespace().nth(at).unwrap_or_default().to_owned();
        Ok(Commit { id: word(0), tree: word(3) })
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}
