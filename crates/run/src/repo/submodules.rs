//! Submodules in a run's worktrees: filled from the user's copies, and never part of a candidate.

use std::path::Path;

use hayward_guard::regenerable::is_regenerable;
use hayward_store::Result;

use super::Git;

/// Checks out the submodules that the user has in `theirs`, so no network is needed.
pub fn fill(git: &Git, theirs: &Path) -> Result<()> {
    for (key, path) in shared_with_user(git, theirs)? {
        let (name, source) = (key.trim_end_matches(".path"), theirs.join(&path));
        let (url, active) =
            (format!("{name}.url={}", source.display()), format!("{name}.active=true"));
        let config = ["-c", "protocol.file.allow=always", "-c", &url, "-c", &active];
        let update = ["submodule", "update", "-q", "--force", "--checkout", "--", &path];
        git.bytes(&[&config[..], &update].concat())?;
        fill(&git.in_repository(&git.folder().join(&path)), &source)?;
    }
    Ok(())
}

/// Hands `keep` a patch of what a worker left in each submodule, and returns those that it edited.
/// Their pointers go back to `base`, unless they name a commit that the user has.
pub fn keep_work(
    git: &Git,
    theirs: &Path,
    base: &str,
    keep: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<Vec<String>> {
    let mut edited = Vec::new();
    for (_, path) in shared_with_user(git, theirs)? {
        let (folder, source) = (git.folder().join(&path), theirs.join(&path));
        let pinned = git.resolve(&format!("{base}:{path}"))?;
        let Some(pinned) = pinned.filter(|_| folder.join(".git").exists()) else { continue };
        let inner = git.in_repository(&folder);
        let deeper = keep_work(&inner, &source, &pinned, keep)?;
        edited.extend(deeper.iter().map(|below| format!("{path}/{below}")));

        let head = inner.text(&["rev-parse", "HEAD"])? + "^{commit}";
        let is_edited = git.in_repository(&source).resolve(&head)?.is_none()
            || !inner.bytes(&["diff", "--name-only", "--ignore-submodules", "HEAD"])?.is_empty();
        let new = inner.paths(&["ls-files", "-z", "-o", "--exclude-standard", "--directory"])?;
        if !is_edited && new.iter().all(|path| is_regenerable(path, folder.join(path).is_dir())) {
            continue;
        }
        inner.output(&["add", "-A", "--ignore-errors"], b"", 1)?;
        keep(&inner.bytes(&["diff-index", "--cached", "--binary", &pinned])?)?;
        if is_edited {
            inner.bytes(&["checkout", "-q", "-f", "--detach", &pinned])?;
            edited.push(path);
        } else {
            // New files alone may be the set-up's or a build's.
            inner.bytes(&["reset", "-q"])?;
        }
    }
    Ok(edited)
}

/// Each one's key in `.gitmodules`, and its path.
fn shared_with_user(git: &Git, theirs: &Path) -> Result<Vec<(String, String)>> {
    if !git.folder().join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let args = ["config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    // A file that a worker has garbled lists none.
    let listed = git.output(&args, b"", 128)?.stdout;
    let listed = String::from_utf8_lossy(&listed);
    let entries = listed.split('\0').filter_map(|entry| entry.split_once('\n'));
    Ok(entries
        .filter(|(_, path)| {
            theirs.join(path).join(".git").exists() && git.folder().join(path).is_dir()
        })
        .map(|(key, path)| (key.to_owned(), path.to_owned()))
        .collect())
}
