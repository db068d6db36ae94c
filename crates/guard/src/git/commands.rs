//! Sorts git's subcommands by what they can lose.

use std::path::{Path, PathBuf};

use hayward_shell::{Args, Command, is_known, join_path};
use hayward_store::Project;

use super::{Repository, git_folder};
use crate::disk::{Change, resolve};
use crate::effects::Spot;
use crate::files::Transfer;
use crate::judge::{Judge, shown};

pub const GLOBAL_VALUES: &str = "C c git-dir work-tree namespace exec-path config-env";
const VALUES: &str =
    "m F e s o message file exclude source push-option depth origin reference branch";

/// A git command, taken apart.
pub struct Git<'a> {
    /// The command, with `-C` applied to its folder.
    pub command: Command,
    pub subcommand: &'a str,
    pub words: &'a [String],
    pub args: Args<'a>,
}

impl<'a> Git<'a> {
    pub fn of(command: &'a Command) -> Option<Self> {
        let (global, rest) = Args::leading(command.args(), GLOBAL_VALUES);
        let (subcommand, words) = rest.split_first()?;
        let cwd = global
            .values("C work-tree")
            .fold(command.cwd.clone(), |cwd, path| join_path(&cwd, path));
        let valued = match subcommand.as_str() {
            "branch" => "u set-upstream-to format sort",
            "checkout" | "switch" => "b B c C orphan create force-create",
            "clone" => "b o c branch origin depth reference config filter",
            "worktree" => "b B reason",
            "commit" => "m F C c message file author",
            "ls-files" | "status" | "rebase" | "merge" | "cherry-pick" | "diff" => "x",
            _ => VALUES,
        };
        Some(Self {
            command: Command { cwd, ..command.clone() },
            subcommand,
            words,
            args: Args::parse(words, valued),
        })
    }

    fn changes_worktree(&self) -> bool {
        const SUBCOMMANDS: &str = "add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore revert rm switch";
        SUBCOMMANDS.split(' ').any(|name| name == self.subcommand)
    }

    /// Whether it changes the stash, or a ref other than the current branch.
    fn changes_shared_refs(&self) -> bool {
        let (args, first) = (&self.args, self.args.operands.first().copied());
        match self.subcommand {
            "stash" => !matches!(first, Some("list" | "show" | "create")),
            "branch" | "tag" => {
                let lists =
                    args.has("l list contains no-contains merged no-merged points-at v verify");
                args.has("d D delete m M move") || (first.is_some() && !lists)
            }
            "checkout" => args.has("b B orphan"),
            "switch" => !args.has("d detach"),
            "fetch" => args.operands.iter().skip(1).any(|refspec| refspec.contains(':')),
            "update-ref" => first != Some("HEAD"),
            "reflog" => matches!(first, Some("expire" | "delete")),
            "worktree" => first != Some("list"),
            "remote" => matches!(first, Some("remove" | "rm" | "rename" | "prune" | "set-url")),
            "rebase" | "pull" | "merge" => args.has("autostash update-refs"),
            "gc" | "prune" | "filter-branch" | "filter-repo" | "replace" => true,
            _ => false,
        }
    }
}

pub fn only_reads(command: &Command) -> bool {
    Args::leading(command.args(), GLOBAL_VALUES).1.first().is_none_or(|subcommand| {
        matches!(
            subcommand.as_str(),
            "status"
                | "diff"
                | "log"
                | "show"
                | "grep"
                | "blame"
                | "ls-files"
                | "ls-tree"
                | "rev-parse"
                | "cat-file"
                | "describe"
        )
    })
}

impl Judge<'_> {
    pub fn git(&mut self, command: &Command) {
        let Some(git) =
            Git::of(command).filter(|git| !only_reads(command) && !git.args.has("h dry-run"))
        else {
            return;
        };
        let (unmoved, command, args) = (command, &git.command, &git.args);
        if is_known(git.subcommand) && self.git_alias(&git) {
            return;
        }
        match (git.subcommand, &args.operands[..]) {
            ("push", _) if args.has("n") => return,
            ("push", _) => self.push(&git),
            ("send-email" | "svn" | "p4", _) => return self.write_outside(command),
            ("clone", [_, folder, ..])
            | ("init", [folder, ..])
            | ("worktree", ["add", folder, ..]) => self.make_folder(command, folder),
            ("clone", [url]) => self.make_folder(
                command,
                url.trim_end_matches('/')
                    .trim_end_matches(".git")
                    .rsplit(['/', ':'])
                    .next()
                    .unwrap_or(url),
            ),
            ("mv", [sources @ .., target]) if !args.has("n") => {
                let how = Transfer { clobber: args.has("f force"), ..Transfer::MOVE };
                sources.iter().for_each(|source| self.transfer(command, source, target, how));
            }
            (subcommand, _) if !is_known(subcommand) => {
                return self.lose_unknown(command, "the git command is only known once it runs");
            }
            _ => {}
        }
        let folder = match self.locate(command, ".", true) {
            Spot::Local(folder) => folder,
            Spot::Elsewhere { host, .. } if git.may_discard() => {
                return self.lose_outside(
                    command,
                    format!("uncommitted work on {host}"),
                    "commit or stash it there",
                );
            }
            Spot::Vague(_) if git.may_discard() => {
                return self.lose_unknown(command, "the repository is only known once it runs");
            }
            _ => return,
        };
        let root = self.repository(&folder);
        let is_found = |git_dir| {
            let given = self.local(unmoved, git_dir, true);
            root.as_ref().is_some_and(|root| given == Some(resolve(&git_folder(root), true)))
        };
        let git_dir = Args::leading(unmoved.args(), GLOBAL_VALUES).0.value("git-dir");
        if git.may_discard() && !git_dir.is_none_or(is_found) && !self.places().is_scratch(&folder)
        {
            return self.lose_unknown(command, "its repository is kept apart from its files");
        }
        let Some(root) = root else { return };
        let is_branch = |word: &str| {
            !word.contains('*')
                && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
                && self.disk.kind(&folder.join(word)).is_none()
        };
        // On another branch, the next commit would move it.
        let switches = git.subcommand == "checkout"
            && !args.has("detach")
            && args.before_dashes.is_none()
            && matches!(args.operands[..], [word] if is_branch(word) && !word.starts_with("HEAD") && !word.contains('.'));
        if switches || git.changes_shared_refs() {
            self.judgement.shared_refs.push((folder.clone(), shown(command)));
        }
        if git.changes_worktree() && root != self.places().project.root {
            self.judgement.changes.push(root.clone());
        }
        self.git_worktree(&git, &root, &folder);
        self.git_refs(&git, &root, &folder);
    }

    pub fn git_in<'r>(&'r self, root: &'r Path) -> Repository<'r> {
        Repository { root, env: self.setting.env, deadline: Some(self.deadline) }
    }

    /// The repository that git would find, unless the line made it or it is only scratch.
    pub fn repository(&self, folder: &Path) -> Option<PathBuf> {
        let is_made = matches!(self.disk.at(folder), Change::Gone | Change::Folder);
        let project = (!is_made && folder.is_dir() && !self.places().is_scratch(folder))
            .then(|| Project::discover(folder))?;
        project.git_common_dir.map(|_| project.root)
    }

    fn push(&mut self, git: &Git) {
        let args = &git.args;
        self.write_outside(&git.command);
        let refspecs = args.operands.get(1..).unwrap_or_default();
        let what = if args.has("d delete prune")
            || refspecs.iter().any(|refspec| refspec.len() > 1 && refspec.starts_with(':'))
        {
            "branches or tags on the remote"
        } else if args.has("f force force-with-lease mirror")
            || refspecs.iter().any(|refspec| refspec.starts_with('+'))
        {
            "commits on the remote that the push overwrites"
        } else {
            return;
        };
        self.lose_outside(
            &git.command,
            what,
            "`git fetch`, then `git branch backup REMOTE/BRANCH`",
        );
    }
}
