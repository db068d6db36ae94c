//! Puts branches, tags, `HEAD` and stashes back.

use std::collections::{HashMap, HashSet};

use hayward_store::Result;

use super::{Git, State};

const REFLOG_MESSAGE: &str = "hayward undo";

/// Which refs that have moved are moved back. One that is gone always comes back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rewind {
    None,
    /// Those whose last move was a reset and not new work.
    Resets,
    /// Those too that no longer reach their saved tip. Commits on top of it stay.
    Rewritten,
    All,
}

#[derive(Default)]
pub struct RefChanges {
    /// Name and saved tip.
    refs: Vec<(String, String)>,
    head: bool,
    /// The stashes to put on top of the list, oldest first, if the list is not as it should be.
    stashes: Option<Vec<(String, String)>>,
    /// The commit that is checked out afterwards.
    pub head_commit: Option<String>,
    pub restored: Vec<String>,
    pub differ: Vec<String>,
    pub lost: Vec<String>,
}

impl RefChanges {
    pub fn plan(
        git: &Git,
        saved: &State,
        now: &State,
        rewind: Rewind,
        may_switch: bool,
        missing: &[String],
    ) -> Self {
        let mut changes = Self::default();
        let mut tips: HashMap<_, _> = now.refs.iter().map(|(name, tip)| (name, tip)).collect();
        for (name, tip) in &saved.refs {
            let shown = describe(name);
            match tips.get(name) {
                Some(current) if *current == tip => {}
                _ if missing.contains(tip) => changes.lost.push(shown),
                Some(current) if !rewind.applies(git, name, tip, current) => {
                    changes.differ.extend(is_rewritten(git, tip, current).then_some(shown));
                }
                _ => {
                    tips.insert(name, tip);
                    changes.refs.push((name.clone(), tip.clone()));
                    changes.restored.push(shown);
                }
            }
        }
        if let Some(tip) = saved.head_commit.as_ref().filter(|tip| !missing.contains(tip))
            && (saved.branch != now.branch
                || saved.branch.is_none() && saved.head_commit != now.head_commit)
        {
            let current = now.head_commit.as_ref().unwrap_or(tip);
            changes.head = may_switch
                && (rewind == Rewind::Rewritten || rewind.applies(git, "HEAD", tip, current));
            let list = if changes.head { &mut changes.restored } else { &mut changes.differ };
            list.push("HEAD".into());
        }
        let head = if changes.head { saved } else { now };
        changes.head_commit = match &head.branch {
            Some(branch) => tips.get(branch).map(|tip| (*tip).clone()),
            None => head.head_commit.clone(),
        };
        changes.plan_stashes(saved, now, missing);
        changes
    }

    /// Stashes made since stay on top, and the saved ones come back in their order.
    fn plan_stashes(&mut self, saved: &State, now: &State, missing: &[String]) {
        let has = |state: &State, commit| state.stashes.iter().any(|(other, _)| other == commit);
        let mut wanted: Vec<_> =
            now.stashes.iter().filter(|(commit, _)| !has(saved, commit)).cloned().collect();
        for stash @ (commit, message) in &saved.stashes {
            if missing.contains(commit) {
                self.lost.push(format!("stash \"{message}\""));
                continue;
            }
            wanted.push(stash.clone());
            if !has(now, commit) {
                self.restored.push(format!("stash \"{message}\""));
            }
        }
        let mut seen = HashSet::new();
        wanted.retain(|(commit, _)| seen.insert(commit.clone()));
        if wanted.iter().map(|(commit, _)| commit).ne(now.stashes.iter().map(|(commit, _)| commit))
        {
            let mut present = now.stashes.iter().rev();
            let in_place = |(commit, _): &(_, _)| present.any(|(other, _)| other == commit);
            self.stashes = Some(wanted.into_iter().rev().skip_while(in_place).collect());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.restored.is_empty() && self.stashes.is_none()
    }

    pub fn apply(&self, git: &Git, saved: &State) -> Result<()> {
        if !self.refs.is_empty() {
            let updates = self.refs.iter().map(|(name, tip)| format!("update {name} {tip}\n"));
            let updates: String = updates.collect();
            git.run(&["update-ref", "-m", REFLOG_MESSAGE, "--stdin"], updates.as_bytes())?;
        }
        match (&saved.branch, &saved.head_commit) {
            (Some(branch), _) if self.head => {
                git.text(&["symbolic-ref", "-m", REFLOG_MESSAGE, "HEAD", branch])?;
            }
            (None, Some(commit)) if self.head => {
                git.text(&["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "HEAD", commit])?;
            }
            _ => {}
        }
        let Some(stashes) = &self.stashes else { return Ok(()) };
        // An expired log leaves the ref behind, and git logs no update to the same commit.
        if git.reflog("refs/stash", "-g").is_ok_and(|listed| listed.is_empty()) {
            git.text(&["update-ref", "-d", "refs/stash"])?;
        }
        // A stash is put in its new place before it leaves the old, so a crash loses none.
        for (commit, message) in stashes {
            git.text(&["update-ref", "--create-reflog", "-m", message, "refs/stash", commit])?;
        }
        let (listed, mut seen) = (git.reflog("refs/stash", "-g")?, HashSet::new());
        let twice = listed.iter().enumerate().filter(|(_, (commit, _))| !seen.insert(commit));
        for at in twice.map(|(at, _)| at).collect::<Vec<_>>().into_iter().rev() {
            git.text(&["reflog", "delete", "--rewrite", &format!("refs/stash@{{{at}}}")])?;
        }
        Ok(())
    }
}

impl Rewind {
    fn applies(self, git: &Git, name: &str, saved: &str, current: &str) -> bool {
        let was_reset = || {
            let log = git.reflog(name, "-1").unwrap_or_default();
            let moves = ["reset:", "branch:", "checkout:", REFLOG_MESSAGE];
            log.first().is_none_or(|(_, message)| {
                message.is_empty() || moves.iter().any(|start| message.starts_with(start))
            })
        };

        match self {
            Rewind::None => false,
            Rewind::Resets => was_reset(),
            Rewind::Rewritten => is_rewritten(git, saved, current) || was_reset(),
            Rewind::All => true,
        }
    }
}

fn is_rewritten(git: &Git, saved: &str, current: &str) -> bool {
    git.text(&["merge-base", "--is-ancestor", saved, current]).is_err()
}

fn describe(name: &str) -> String {
    name.replacen("refs/heads/", "branch ", 1).replacen("refs/tags/", "tag ", 1)
}
