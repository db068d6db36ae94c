//! The git commands that drop stashes, or leave commits on no branch.

use std::path::Path;

use hayward_shell::is_known;

use super::commands::Git;
use crate::Lost;
use crate::judge::Judge;

impl Judge<'_> {
    pub fn git_refs(&mut self, git: &Git, root: &Path, folder: &Path) {
        let (args, operands) = (&git.args, &git.args.operands[..]);
        let forced = args.has("f force");
        let branch = |name: &str| format!("refs/heads/{name}");
        let mut switches = false;
        match (git.subcommand, operands) {
            ("stash", ["clear"]) => self.drop_stashes(git, root, None),
            ("stash", ["drop"]) => self.drop_stashes(git, root, Some(0)),
            ("stash", ["drop", name]) | ("reflog", ["delete", name])
                if git.subcommand == "stash" || name.starts_with("stash") =>
            {
                let position =
                    name.trim_start_matches("stash@{").trim_end_matches('}').parse().ok();
                self.drop_stashes(git, root, position);
            }
            ("update-ref", ["refs/stash", ..]) => self.drop_stashes(git, root, None),
            ("reflog", ["expire", refs @ ..]) if !args.has("n") => {
                // The list of stashes is a reflog.
                let takes_stashes = args.has("expire")
                    && (args.has("all") || refs.iter().any(|name| name.ends_with("stash")));
                if takes_stashes {
                    self.drop_stashes(git, root, None);
                }
                if takes_stashes
                    || matches!(args.value("expire expire-unreachable"), Some("now" | "all"))
                {
                    let what = "the reflog, which is the way back to earlier commits";
                    self.lose_outside(&git.command, what, "copy the .git folder");
                }
            }
            ("filter-branch" | "filter-repo", _) if !args.has("analyze") => {
                self.lose(&git.command, Lost::GitDir { path: root.join(".git") })
            }
            ("branch", _) if args.has("r remotes") => {}
            ("branch", names) if args.has("D") || (args.has("d delete") && forced) => {
                self.orphan(
                    git,
                    root,
                    &names.iter().map(|name| branch(name)).collect::<Vec<_>>(),
                    None,
                );
            }
            ("branch", [old @ .., new])
                if args.has("M C") || (args.has("m move c copy") && forced) =>
            {
                self.orphan(git, root, &[branch(new)], Some(old.first().unwrap_or(&"HEAD")));
            }
            ("branch", [name, start @ ..]) if forced => {
                self.orphan(git, root, &[branch(name)], Some(start.first().unwrap_or(&"HEAD")))
            }
            ("checkout" | "switch", start) => {
                if let Some(name) = args.value("B C force-create") {
                    self.orphan(git, root, &[branch(name)], Some(start.first().unwrap_or(&"HEAD")));
                }
                switches = self.revisions(git, root, folder, start) == start.len();
                if let [new] = start
                    && switches
                    && self.current_branch(root).is_none()
                {
                    self.orphan(git, root, &["HEAD".to_owned()], Some(new));
                }
            }
            ("worktree", ["add", _, start @ ..]) => {
                if let Some(name) = args.value("B") {
                    self.orphan(git, root, &[branch(name)], Some(start.first().unwrap_or(&"HEAD")));
                }
            }
            ("fetch", [remote, refspecs @ ..]) => {
                for (from, to) in refspecs.iter().filter_map(|refspec| refspec.split_once(':')) {
                    if forced || from.starts_with('+') {
                        let new = format!("{remote}/{}", from.trim_start_matches('+'));
                        let name = branch(to.trim_start_matches("refs/heads/"));
                        self.orphan(git, root, &[name], Some(&new));
                    }
                }
            }
            ("tag", names) if args.has("d delete") => {
                self.orphan(
                    git,
                    root,
                    &names.iter().map(|name| format!("refs/tags/{name}")).collect::<Vec<_>>(),
                    None,
                );
            }
            ("update-ref", [name, new @ ..]) if *name != "HEAD" => self.orphan(
                git,
                root,
                &[(*name).to_owned()],
                new.first().copied().filter(|_| !args.has("d")),
            ),
            ("reset", [target]) if args.has("hard keep merge") && *target != "HEAD" => {
                let current = self.current_branch(root).unwrap_or_else(|| "HEAD".to_owned());
                self.orphan(git, root, &[current], Some(target));
                self.discard_commits(&git.command, root);
            }
            _ => {}
        }
        if git.command.certain {
            self.keep_commits(git, root);
        }
        if switches && git.command.certain {
            self.switch(git, root);
        }
    }

    /// A ref that the line makes, here or on the remote, keeps its commits whatever goes later.
    fn keep_commits(&mut self, git: &Git, root: &Path) {
        let (args, operands) = (&git.args, &git.args.operands[..]);
        let has_flags = git.words.iter().any(|word| word.starts_with('-'));
        let start = match git.subcommand {
            "branch" | "tag" if !has_flags && !operands.is_empty() => operands.get(1),
            "checkout" | "switch" if args.has("b c") => operands.first(),
            "merge" if !args.has("squash abort no-commit") => operands.first(),
            "push" if !args.has("d delete tags") => operands.get(1),
            _ => return,
        };
        let start = start.and_then(|refspec| refspec.split(':').next()).unwrap_or("HEAD");
        let has_own = !self.head(root).commits.is_empty() && git.subcommand != "merge";
        let is_current = || self.current_branch(root) == Some(format!("refs/heads/{start}"));
        if has_own && (start == "HEAD" || is_current()) {
            self.head(root).commits.clear();
        }
        self.saving.kept_commits.push(self.revision(root, start));
    }

    /// Drops one stash, or all. The line's own stashes are the newest.
    fn drop_stashes(&mut self, git: &Git, root: &Path, position: Option<usize>) {
        self.carry_out_saves();
        let own = &mut self.saving.stashes;
        let earlier = position.map(|position| position.checked_sub(own.len()));
        let dropped = match position {
            None => std::mem::take(own),
            Some(position) => {
                own.len().checked_sub(position + 1).map(|at| own.remove(at)).into_iter().collect()
            }
        };
        dropped.iter().for_each(|store| self.drop_store(&git.command, store));
        let listed = self
            .git_in(root)
            .ask(&["stash", "list", "--no-show-signature", "--format=%H %gs"])
            .unwrap_or_default();
        for (at, (commit, message)) in
            listed.lines().filter_map(|line| line.split_once(' ')).enumerate()
        {
            if earlier.is_none_or(|wanted| wanted == Some(at)) {
                let (name, commit, message) =
                    (format!("stash@{{{at}}}"), commit.to_owned(), message.to_owned());
                self.lose(
                    &git.command,
                    Lost::Stash { repo: root.to_owned(), name, commit, message },
                );
            }
        }
    }

    /// These refs are deleted, or moved to `new`. Each is lost if no other ref reaches its tip.
    fn orphan(&mut self, git: &Git, root: &Path, names: &[String], new: Option<&str>) {
        if !names.iter().all(|name| is_known(name)) {
            return self.lose_unknown(&git.command, "the branch is only known once it runs");
        }
        self.saving.gone_refs.extend_from_slice(names);
        let resolve = |name: &str| {
            let commit = format!("{name}^{{commit}}");
            self.git_in(root).ask(&["rev-parse", "-q", "--verify", "--end-of-options", &commit])
        };
        let new = new.map(|new| self.revision(root, new));
        let holders: Vec<_> = new
            .as_deref()
            .into_iter()
            .chain(self.saving.kept_commits.iter().map(String::as_str))
            .filter_map(resolve)
            .collect();
        for name in names.iter().filter(|name| name.starts_with("refs/") || *name == "HEAD") {
            let mut query =
                vec!["rev-list".to_owned(), "-1".to_owned(), name.clone(), "--not".to_owned()];
            query.extend(holders.iter().map(|commit| commit.trim().to_owned()));
            query.extend(self.saving.gone_refs.iter().map(|gone| format!("--exclude={gone}")));
            query.extend(["--exclude=refs/stash", "--glob=refs/*", "--"].map(str::to_owned));
            if let Some(commit) = self.git_in(root).ask(&query).filter(|commit| !commit.is_empty())
            {
                self.lose(
                    &git.command,
                    Lost::Ref {
                        repo: root.to_owned(),
                        name: name.clone(),
                        commit: commit.trim().to_owned(),
                    },
                );
            }
        }
    }
}
