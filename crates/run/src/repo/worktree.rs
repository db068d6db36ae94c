//! One reusable worktree, and how it is brought to exactly a given commit.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use hayward_guard::regenerable::is_regenerable;
use hayward_store::{AtPath, Result, files};
use serde::{Deserialize, Serialize};

use super::{Git, Kind, remove_folder};
use crate::locked;

/// Git reads the other worktrees' files while it adds one, so two must not be added at once.
static ADDING: Mutex<()> = Mutex::new(());

/// What a git command that was ended half way leaves in a worktree's git folder.
const LEFTOVERS: [&str; 5] =
    ["index.lock", "HEAD.lock", "rebase-merge", "rebase-apply", "sequencer"];

/// In files and folders.
const SMALL_FOLDER: usize = 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Worktree {
    pub kind: Kind,
    pub slot: u32,
    pub root: PathBuf,
    /// The project's folder in it, where agents and commands start.
    pub folder: PathBuf,
    pub tmp: PathBuf,
    pub git_dir: Option<PathBuf>,
    /// Untracked paths that outlive a checkout and enter no commit: what set-up made or was copied.
    pub kept: Vec<PathBuf>,
    /// Folders that set-up made, which are made again after each checkout.
    #[serde(default)]
    made: Vec<PathBuf>,
    /// Identifies the lockfiles for which set-up last ran.
    pub set_up_for: Option<String>,
}

impl Worktree {
    pub(super) fn new(pool: &Path, prefix: &str, kind: Kind, slot: u32) -> Self {
        let root = pool.join(format!("{kind:?}-{slot}").to_lowercase());
        let (folder, tmp) =
            (root.join(prefix).components().collect(), pool.join(format!("tmp-{slot}")));
        Self {
            kind,
            slot,
            root,
            folder,
            tmp,
            git_dir: None,
            kept: Vec::new(),
            made: Vec::new(),
            set_up_for: None,
        }
    }

    pub fn git(&self, repo: &Git) -> Git {
        repo.in_worktree(&self.root, self.git_dir.as_deref().unwrap_or(&self.root.join(".git")))
    }

    /// Leaves the commit's files, the kept paths, and nothing else.
    pub fn check_out(&mut self, repo: &Git, commit: &str) -> Result<()> {
        let is_new = !self.is_intact();
        if is_new {
            self.create(repo, commit)?;
        }
        self.clear_leftovers();
        let git = self.git(repo);
        git.bytes(&["checkout", "-q", "-f", "--detach", commit])?;
        if !is_new {
            let mut clean: Vec<OsString> = vec!["clean".into(), "-ffdxq".into()];
            for path in self.kept.iter().cloned().chain(self.build_output()) {
                let escaped = path
                    .to_string_lossy()
                    .replace('\\', "\\\\")
                    .replace('[', "\\[")
                    .replace('*', "\\*");
                clean.push(format!("--exclude=/{escaped}").into());
            }
            if git.bytes(&clean).is_err() {
                // Something that cannot be removed in place, such as a read-only folder.
                self.git_dir = None;
                return self.check_out(repo, commit);
            }
        }
        // The commit may have a file in a folder's place, and then its commands will tell.
        self.made.iter().for_each(|folder| drop(fs::create_dir_all(self.root.join(folder))));
        remove_folder(&self.tmp)?;
        fs::create_dir_all(&self.tmp).at(&self.tmp)?;
        fs::create_dir_all(&self.folder).at(&self.folder)
    }

    /// Lets the next checkout remove what was kept. Returns whether there is any.
    pub fn forget_set_up(&mut self) -> bool {
        let has_any = !self.kept.is_empty() || !self.made.is_empty();
        (self.kept, self.made, self.set_up_for) = Default::default();
        has_any
    }

    /// A large folder, such as one of packages, is kept whole. Of a small one only the files are,
    /// so that what a worker adds to it is work, and what a proof adds does not reach the next.
    pub fn keep_what_set_up_made(&mut self, repo: &Git) -> Result<()> {
        let git = self.git(repo);
        self.forget_set_up();
        let mut made = git.paths(&["ls-files", "-z", "--others", "--directory"])?;
        // Stale bytecode could stand in for a source file that has changed.
        made.retain(|path| !path.ends_with("__pycache__"));
        for path in made {
            let walk = walkdir::WalkDir::new(self.root.join(&path)).follow_root_links(false);
            let inside: Vec<_> = walk.into_iter().flatten().take(SMALL_FOLDER + 1).collect();
            if inside.len() > SMALL_FOLDER || is_regenerable(&path, true) {
                self.kept.push(path);
                continue;
            }
            for entry in inside {
                let list = if entry.file_type().is_dir() { &mut self.made } else { &mut self.kept };
                list.extend(entry.path().strip_prefix(&self.root).map(Path::to_owned));
            }
        }
        git.bytes(&["checkout", "-q", "-f"]).map(drop)
    }

    /// Folders whose tools tell for themselves what is stale, so that keeping them changes no verdict.
    pub(super) fn build_output(&self) -> impl Iterator<Item = PathBuf> {
        let tools = [("Cargo.toml", "target"), ("uv.lock", ".venv")].into_iter();
        let made = tools.filter(|(manifest, _)| self.folder.join(manifest).exists());
        made.filter_map(|(_, output)| {
            Some(self.folder.join(output).strip_prefix(&self.root).ok()?.to_owned())
        })
    }

    fn is_intact(&self) -> bool {
        self.git_dir.as_ref().is_some_and(|git_dir| git_dir.is_dir())
            && self.root.join(".git").is_file()
    }

    pub(super) fn clear_leftovers(&self) {
        for path in self.git_dir.iter().flat_map(|git_dir| LEFTOVERS.map(|name| git_dir.join(name)))
        {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }

    fn create(&mut self, repo: &Git, commit: &str) -> Result<()> {
        remove_folder(&self.root)?;
        let _one_at_a_time = locked(&ADDING);
        let args = ["worktree", "add", "-q", "-ff", "--no-checkout", "--detach"].map(OsStr::new);
        repo.bytes(&[&args[..], &[self.root.as_os_str(), commit.as_ref()]].concat())?;
        let pointer = files::read_text(&self.root.join(".git"))?;
        self.git_dir = Some(self.root.join(pointer.trim_start_matches("gitdir:").trim()));
        self.forget_set_up();
        Ok(())
    }
}
