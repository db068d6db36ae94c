//! Turns what an agent left in a worktree, committed or not, into commits.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_guard::regenerable::is_regenerable;
use hayward_store::Result;

use super::{Change, Git, Worktree, remove_folder};
use crate::model::{Scope, Work};

/// Ignored files are saved up to this size in all; past it they are surely output, not work.
const IGNORED_LIMIT: u64 = 256 << 20;

/// What running a project leaves behind, whether or not the project thought to ignore it.
const LITTER: [&str; 6] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules", ".DS_Store"];

/// The manifests that a lockfile of this name belongs to.
pub fn lockfile_manifests(path: &Path) -> &'static [&'static str] {
    match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        "Cargo.lock" => &["Cargo.toml"],
        "package-lock.json"
        | "npm-shrinkwrap.json"
        | "yarn.lock"
        | "pnpm-lock.yaml"
        | "bun.lock"
        | "bun.lockb" => &["package.json"],
        "uv.lock" | "poetry.lock" | "pdm.lock" => &["pyproject.toml"],
        "Pipfile.lock" => &["Pipfile"],
        "go.sum" => &["go.mod"],
        "Gemfile.lock" => &["Gemfile"],
        "composer.lock" => &["composer.json"],
        "mix.lock" => &["mix.exs"],
        "deno.lock" => &["deno.json", "package.json"],
        _ => &[],
    }
}

impl Scope {
    /// As [`Scope::contains`], with a lockfile in scope when its manifest is. A workspace's lockfile
    /// also goes with a manifest below it that `changes` has in scope.
    pub fn allows(&self, path: &Path, changes: &[Change]) -> bool {
        let with_manifest = |name: &&str| {
            let below = |other: &Path| {
                other.ends_with(name) && path.parent().is_some_and(|top| other.starts_with(top))
            };
            self.contains(path.with_file_name(name))
                || changes.iter().any(|change| below(&change.path) && self.contains(&change.path))
        };
        self.contains(path) || lockfile_manifests(path).iter().any(with_manifest)
    }
}

impl Worktree {
    /// The tree that git would commit here, less litter, and how it differs from `base`.
    pub fn stage(&self, repo: &Git, base: &str, scope: &Scope) -> Result<(String, Vec<Change>)> {
        self.clear_leftovers();
        let git = self.git(repo);
        let kept: Vec<_> = self.kept.iter().cloned().chain(self.build_output()).collect();
        let mut add = ["add", "-A", "--ignore-errors", "--", "."].map(String::from).to_vec();
        add.push(":(exclude,glob)**/node_modules/**".to_owned());
        add.extend(kept.iter().map(|path| format!(":(exclude,literal){}", path.display())));
        // Exit 1 says that some paths were left out, such as a nested repository with no commit.
        let left_some_out = !git.output(&add, b"", 1)?.status.success();
        let tree = git.text(&["write-tree"])?;
        let changes = git.changes(base, &tree)?;
        if (left_some_out || changes.iter().any(is_new_link))
            && self.dissolve_nested_repositories(&git, &changes, &kept)?
        {
            return self.stage(repo, base, scope);
        }
        let is_litter = |change: &Change| {
            let path = &change.path;
            change.old.is_none()
                && (path.iter().any(|name| LITTER.iter().any(|litter| name == *litter))
                    || kept.iter().any(|kept| path.starts_with(kept))
                    || !lockfile_manifests(path).is_empty() && !scope.allows(path, &changes))
        };
        let (litter, work): (Vec<_>, Vec<_>) = changes.iter().cloned().partition(is_litter);
        if litter.is_empty() {
            return Ok((tree, work));
        }
        git.output(
            &["update-index", "-z", "--force-remove", "--stdin"],
            &joined(litter.iter().map(|c| &c.path)),
            0,
        )?;
        Ok((git.text(&["write-tree"])?, work))
    }

    /// Git takes no file from a repository inside another, such as a scaffolding tool makes, so
    /// each new one that is no submodule becomes a plain folder. Returns whether there was any.
    fn dissolve_nested_repositories(
        &self,
        git: &Git,
        changes: &[Change],
        kept: &[PathBuf],
    ) -> Result<bool> {
        let mut nested =
            git.paths(&["ls-files", "-z", "-o", "--exclude-standard", "--exclude=node_modules"])?;
        nested.extend(
            changes.iter().filter(|change| is_new_link(change)).map(|change| change.path.clone()),
        );
        nested.retain(|path| {
            self.root.join(path).join(".git").is_dir()
                && !kept.iter().any(|kept| path.starts_with(kept))
        });
        for path in &nested {
            remove_folder(&self.root.join(path).join(".git"))?;
            git.output(
                &["update-index", "-z", "--force-remove", "--stdin"],
                &joined([path].into_iter()),
                0,
            )?;
        }
        Ok(!nested.is_empty())
    }

    /// Commits the worktree on `base` and keeps it by the ref `name`, ignored files included.
    pub fn save(
        &self,
        repo: &Git,
        base: &str,
        scope: &Scope,
        message: &str,
        name: &str,
    ) -> Result<(Work, Vec<Change>)> {
        let git = self.git(repo);
        self.clear_leftovers();
        unhide_files(&git)?;
        let (tree, changes) = self.stage(repo, base, scope)?;
        let commit = git.commit_tree(&tree, &[base], message)?.id;
        let ignored = self.ignored_work(&git)?;
        let mut whole = None;
        if !ignored.is_empty() {
            let add = [
                "--literal-pathspecs",
                "add",
                "-f",
                "--ignore-errors",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            git.output(&add, &joined(ignored.iter()), 1)?;
            whole = Some(
                git.commit_tree(
                    &git.text(&["write-tree"])?,
                    &[&commit],
                    "Keep the worker's ignored files",
                )?
                .id,
            );
        }
        git.set_ref(name, whole.as_ref().unwrap_or(&commit))?;
        Ok((Work { base: base.to_owned(), commit, tree, whole }, changes))
    }

    fn ignored_work(&self, git: &Git) -> Result<Vec<PathBuf>> {
        let mut room = IGNORED_LIMIT;
        let mut ignored =
            git.paths(&["ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"])?;
        ignored.retain(|path| {
            let full = self.root.join(path);
            if is_regenerable(path, full.is_dir())
                || self.kept.iter().any(|kept| kept.starts_with(path) || path.starts_with(kept))
            {
                return false;
            }
            let files = walkdir::WalkDir::new(full)
                .into_iter()
                .flatten()
                .filter_map(|entry| entry.metadata().ok());
            let left = files.map(|file| file.len()).try_fold(room, u64::checked_sub);
            room = left.unwrap_or(room);
            left.is_some()
        });
        Ok(ignored)
    }
}

/// Edits to a file that is marked `skip-worktree` or `assume-unchanged` would be lost, this
/// worker's and those of all who get the worktree later.
fn unhide_files(git: &Git) -> Result<()> {
    let listed = git.bytes(&["ls-files", "-z", "-v"])?;
    let entries = listed.split_inclusive(|byte| *byte == 0);
    let hidden = entries.filter(|entry| matches!(entry[0], b'S' | b's' | b'h'));
    let paths: Vec<_> = hidden.flat_map(|entry| entry.iter().skip(2)).copied().collect();
    if !paths.is_empty() {
        for flag in ["--no-skip-worktree", "--no-assume-unchanged"] {
            git.output(&["update-index", flag, "-z", "--stdin"], &paths, 0)?;
        }
    }
    Ok(())
}

fn is_new_link(change: &Change) -> bool {
    change.old.is_none() && change.new.as_ref().is_some_and(|new| new.mode == "160000")
}

fn joined<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths.flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0])).collect()
}
