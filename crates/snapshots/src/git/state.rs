//! Reads and stores the state of a repository.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hayward_guard::git::git_folder;
use hayward_store::{AtPath, Project, Result};
use serde::{Deserialize, Serialize};

use super::Git;
use crate::draft::Draft;
use crate::objects::{Batch, damaged};
use crate::record::{Hex, any_path};
use crate::{Snapshot, Store};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    #[serde(with = "any_path")]
    pub root: PathBuf,
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head_commit: Option<String>,
    /// The full names of branches and tags, with their tips.
    pub refs: Vec<(String, String)>,
    /// Commits and messages, newest first.
    pub stashes: Vec<(String, String)>,
    pub index: Option<Hex>,
    /// The blobs that are staged and not committed. Once unstaged, git may drop them.
    pub staged: Vec<String>,
    /// Whether the index tells git to overlook edits to some files.
    pub overlooks: bool,
    /// A git pack of objects that exist nowhere else.
    pub pack: Option<Hex>,
    /// The listing of a copy of the whole `.git`.
    pub folder: Option<Hex>,
    /// Whether undo puts refs back; a call that only removes files cannot have moved any.
    pub restores_refs: bool,
    /// Whether the index stands in for the tracked files that had no uncommitted edit.
    pub has_clean_files: bool,
}

/// What a snapshot holds of git, for people.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub head: Option<String>,
    pub branches: Vec<String>,
    pub stashes: Vec<String>,
    pub whole_history: bool,
}

impl State {
    pub fn read(git: &Git, batch: &mut Batch) -> Result<Self> {
        let mut state = Self::read_refs(git)?;
        let path = git_folder(git.root()).join("index");
        state.index = match File::open(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            opened => Some(Hex(batch.add_file(opened.at(&path)?, &path)?.0)),
        };
        Ok(state)
    }

    pub fn read_refs(git: &Git) -> Result<Self> {
        let mut state = Self { root: git.root().to_owned(), ..Self::default() };
        let format = "--format=%(objectname) %(refname) %(HEAD)";
        let refs = git.text(&["for-each-ref", format, "refs/heads", "refs/tags", "refs/stash"])?;
        for line in refs.lines() {
            let mut words = line.split(' ').map(str::to_owned);
            let (Some(tip), Some(name)) = (words.next(), words.next()) else { continue };
            if words.next().is_some_and(|mark| mark == "*") {
                (state.branch, state.head_commit) = (Some(name.clone()), Some(tip.clone()));
            }
            if name == "refs/stash" {
                state.stashes = git.reflog("refs/stash", "-g")?;
            } else {
                state.refs.push((name, tip));
            }
        }
        if state.branch.is_none() {
            state.branch = git.text(&["symbolic-ref", "-q", "HEAD"]).ok();
            state.head_commit = git.text(&["rev-parse", "-q", "--verify", "HEAD"]).ok();
        }
        Ok(state)
    }

    /// The objects from which all that is saved can be reached.
    pub fn tips(&self) -> Vec<String> {
        let refs = self.refs.iter().map(|(_, tip)| tip);
        let stashes = self.stashes.iter().map(|(commit, _)| commit);
        refs.chain(stashes).chain(&self.head_commit).chain(&self.staged).cloned().collect()
    }
}

impl Git<'_> {
    /// Commits and messages from a ref's log, newest first. `count` is `-g` for all of them.
    pub(super) fn reflog(&self, name: &str, count: &str) -> Result<Vec<(String, String)>> {
        let format = "--format=%H %gs";
        let log = self.text(&["log", "-g", count, "--no-show-signature", format, name, "--"])?;
        let entries = log.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        Ok(entries.map(|(commit, message)| (commit.to_owned(), message.to_owned())).collect())
    }

    pub fn remote_tips(&self) -> Result<Vec<String>> {
        let tips = self.text(&["for-each-ref", "--format=%(objectname)", "refs/remotes"])?;
        Ok(tips.lines().map(str::to_owned).collect())
    }

    /// Stores the objects that `tips` reach and `kept` do not, if they fit in `most` bytes.
    pub fn pack(
        &self,
        tips: &[String],
        kept: &[String],
        draft: &mut Draft,
        most: u64,
    ) -> Result<Option<Hex>> {
        let wanted = tips.iter().filter(|tip| !kept.contains(tip));
        let mut revisions: String = wanted.map(|tip| format!("{tip}\n")).collect();
        if revisions.is_empty() {
            return Ok(None);
        }
        revisions.extend(kept.iter().map(|tip| format!("^{tip}\n")));
        let args = ["pack-objects", "-q", "--revs", "--stdout", "--window=0", "--threads=1"];
        let mut child = self.spawn(&args, Stdio::piped())?;
        let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
            return Ok(None);
        };
        // Git reads every revision before it writes anything.
        stdin.write_all(revisions.as_bytes()).at("git")?;
        drop(stdin);
        let added = draft.batch.add_stream(stdout.take(most));
        let finished = self.repository.finish(child);
        let (hash, size) = added?;
        if size == most {
            draft.batch.discard(&hash);
            draft.skip(self.root().join(".git"), "its unpushed commits are past the size cap");
            return Ok(None);
        }
        finished.map(|_| Some(Hex(hash)))
    }

    /// Puts a stored pack's objects back into the repository.
    pub fn unpack(&self, store: &Store, pack: &Hex) -> Result<()> {
        let path = store.object_path(&pack.0);
        let child = self.spawn(&["index-pack", "--stdin"], File::open(&path).at(&path)?.into())?;
        self.repository.finish(child).map(drop)
    }

    /// Those of the objects that the repository does not have.
    pub fn missing(&self, objects: &[String]) -> Result<Vec<String>> {
        let found = self.run(&["cat-file", "--batch-check"], objects.join("\n").as_bytes())?;
        let found = String::from_utf8_lossy(&found);
        let missing = found.lines().filter_map(|line| line.strip_suffix(" missing"));
        Ok(missing.map(str::to_owned).collect())
    }
}

impl Store<'_> {
    pub(crate) fn git_state(&self, snapshot: &Snapshot) -> Result<Option<State>> {
        let Some(Hex(hash)) = snapshot.git else { return Ok(None) };
        serde_json::from_slice(&self.read_object(&hash)?)
            .map_err(|_| damaged(&self.object_path(&hash)))
    }

    pub fn git_summary(&self, snapshot: &Snapshot) -> Result<Option<Summary>> {
        let branch = |name: &String| name.strip_prefix("refs/heads/").map(str::to_owned);
        Ok(self.git_state(snapshot)?.map(|state| Summary {
            head: state.head_commit,
            branches: state.refs.iter().filter_map(|(name, _)| branch(name)).collect(),
            stashes: state.stashes.into_iter().map(|(_, message)| message).collect(),
            whole_history: state.folder.is_some(),
        }))
    }

    /// The hash of a file's content in `HEAD`, to compare with what a session's edit replaced.
    pub fn committed_hash(&self, path: &Path) -> Option<blake3::Hash> {
        let root = Project::discover(path.parent()?).root;
        let name = format!("HEAD:{}", path.strip_prefix(&root).ok()?.to_str()?);
        // As a checkout would write it, with its line ends and filters.
        let args = ["cat-file", "--filters", &name];
        let content = self.git(&root).run(&args, b"").ok()?;
        Some(blake3::hash(&content))
    }
}
