//! Merges a delivered run into the user's branch, once the result has passed the gates.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use hayward_store::{AtPath, Error, Result};

use crate::journal::Journal;
use crate::place::Layout;
use crate::repo::{Commit, Git};
use crate::state::State;
use crate::verify::{intact_manifest, with_prover};

pub struct Landed {
    pub branch: String,
    pub commit: String,
    /// The user's branch held the run already.
    pub was_there: bool,
    /// Ticket files that were marked done.
    pub marked: Vec<PathBuf>,
}

pub fn land(layout: &Layout, stop: &AtomicBool) -> Result<Landed> {
    let (journal, git) = (Journal::hold_unchanged(layout)?, layout.place.git()?);
    let state = &journal.state;
    let manifest = intact_manifest(layout, state, &git)?;
    let branch = git.text(&["branch", "--show-current"])?;
    if branch.is_empty() || branch == state.branch() {
        return Err(Error::new("NO_BRANCH", "HEAD is not on a branch of your own")
            .hint("`git switch` to the branch that should get the run"));
    }
    let head = git.text(&["rev-parse", "HEAD"])?;
    let was_there = git.is_ancestor(&state.head, &head)?;
    let mut commit = head.clone();
    if !was_there {
        let result = merged(&git, state, &head, &branch)?;
        // The final proof was of the run's own tree, so only another tree needs gating.
        if manifest.final_evidence.iter().any(|evidence| evidence.tree != result.tree) {
            let rows: Vec<_> =
                manifest.slices.iter().flat_map(|slice| slice.contract.clone()).collect();
            let gated = with_prover(
                layout,
                git.clone(),
                state.settings.clone(),
                stop,
                "GATE_FAILS",
                |shop, prover| {
                    prover.confirmed =
                        manifest.slices.iter().flat_map(|slice| slice.confirmed.clone()).collect();
                    prover.require(&result, &rows, &shop.settings.gates)
                },
            );
            gated.map_err(|error| {
                error.hint(format!(
                    "nothing was changed; `git merge {}` lets you mend it by hand",
                    state.branch()
                ))
            })?;
        }
        let merge = git
            .as_user()
            .args([
                "merge",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                "-q",
                &result.id,
            ])
            .output()
            .at("git")?;
        if !merge.status.success() {
            return Err(Error::new(
                "CHECKOUT_IN_THE_WAY",
                format!(
                    "git cannot update your checkout: {}",
                    String::from_utf8_lossy(&merge.stderr).trim()
                ),
            )
            .hint(format!(
                "commit or move those changes, then run `hayward land {}` again",
                layout.name
            )));
        }
        commit = result.id;
    }
    Ok(Landed { branch, commit, was_there, marked: mark_tickets(layout, state)? })
}

fn merged(git: &Git, state: &State, head: &str, branch: &str) -> Result<Commit> {
    if git.is_ancestor(head, &state.head)? {
        return git.commit(&state.head);
    }
    let merged = git.merge(head, &state.head)?;
    if !merged.conflicts.is_empty() {
        return Err(Error::new(
            "MERGE_CONFLICT",
            format!("the run conflicts with {branch} in {}", merged.conflicts.join(", ")),
        )
        .hint(format!(
            "nothing was changed; resolve it with `git merge {}`, then run `hayward land` again",
            state.branch()
        )));
    }
    let message = format!("Merge branch '{}'", state.branch());
    let mut args = vec!["commit-tree", &merged.tree, "-p", head, "-p", &state.head, "-m", &message];
    // Unlike `git merge`, `commit-tree` does not read this setting.
    if git.output(&["config", "--type=bool", "commit.gpgSign"], b"", 1)?.stdout.starts_with(b"true")
    {
        args.push("-S");
    }
    let made = git.as_user().args(args).output().at("git")?;
    if !made.status.success() {
        return Err(Error::new(
            "GIT_FAILED",
            format!("git cannot make the merge: {}", String::from_utf8_lossy(&made.stderr).trim()),
        ));
    }
    Ok(Commit { id: String::from_utf8_lossy(&made.stdout).trim().to_owned(), tree: merged.tree })
}

/// A ticket whose requirements have changed since its work was accepted is not done.
fn mark_tickets(layout: &Layout, state: &State) -> Result<Vec<PathBuf>> {
    let place = &layout.place;
    let path = place.folder.join(&state.path);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let set = hayward_tickets::read(&path, &place.folder, &place.env)?;
    let delivered = state
        .tickets
        .values()
        .filter(|ticket| state.has_delivered(&ticket.id) && !state.outgrown.contains(&ticket.id));
    let is_as_pinned = |(id, fingerprint): &&(String, String)| {
        set.get(id).is_some_and(|now| {
            now.fingerprint == *fingerprint && now.state != hayward_tickets::State::Finished
        })
    };
    let ids: Vec<_> = delivered
        .flat_map(|ticket| &ticket.members)
        .filter(is_as_pinned)
        .map(|(id, _)| id)
        .collect();
    hayward_tickets::mark_done(&set, &ids)
}
