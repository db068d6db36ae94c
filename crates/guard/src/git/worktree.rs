//! The git commands that discard what is in the working tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hayward_shell::{Args, Command, Source, is_known, pattern};

use super::commands::Git;
use super::selection::Selection;
use super::{fields, git_folder};
use crate::disk::{Change, resolve};
use crate::judge::Judge;

impl Git<'_> {
    /// For a repository that cannot be looked at.
    pub fn may_discard(&self) -> bool {
        let args = &self.args;
        match self.subcommand {
            "reset" => args.has("hard"),
            "clean" => {
                let waived = |word: &String| word.eq_ignore_ascii_case("clean.requireForce=false");
                let is_answered = args.has("i interactive") && !self.command.stdin.is_empty();
                (args.has("f force") || is_answered || self.command.words.iter().any(waived))
                    && !args.has("n")
            }
            "checkout" | "switch" => {
                args.has("f force discard-changes")
                    || args.before_dashes.is_some()
                    || args.operands.contains(&".")
            }
            "restore" => !args.has("S staged") || args.has("W worktree"),
            "stash" => matches!(args.operands.first(), Some(&"drop" | &"clear")),
            "branch" => args.has("D"),
            _ => false,
        }
    }
}

impl Judge<'_> {
    pub fn git_worktree(&mut self, git: &Git, root: &Path, folder: &Path) {
        let (args, operands, edits) = (&git.args, &git.args.operands[..], Selection::edits(root));
        let forced = args.has("f force discard-changes");
        let listed = args
            .value("pathspec-from-file")
            .map(|file| self.text_of(&git.command, file).unwrap_or_else(|| ".".to_owned()));
        let listed: Option<Vec<_>> = listed.as_ref().map(|text| {
            operands.iter().copied().chain(text.split_terminator(['\n', '\0'])).collect()
        });
        let operands = listed.as_deref().unwrap_or(operands);
        // The revision whose files are written, if it is not the index.
        let mut source = None;
        let discarded = match git.subcommand {
            "reset" | "read-tree" if args.has("hard") || args.has("reset") && args.has("u") => {
                source = operands.first().copied();
                edits
            }
            "checkout-index" if forced => Selection { staged: false, ..edits }.of(folder, operands),
            "checkout" | "restore"
                if args.has("p patch")
                    && !args.has("S staged")
                    && !git.command.stdin.is_empty() =>
            {
                Selection { staged: false, ..edits }.of(folder, operands)
            }
            "apply" if !args.has("check cached stat") => return self.reverse_patch(&git.command),
            "checkout" if args.has("p patch ours theirs m merge") => return,
            "checkout" | "switch" => {
                let (revisions, paths) =
                    operands.split_at(self.revisions(git, root, folder, operands));
                source = revisions.first().copied();
                match paths {
                    [] if forced => edits,
                    // Git refuses to overwrite an edit or an untracked file, but not an ignored one.
                    [] => return self.overwrite_unversioned(git, source, &edits, false),
                    paths => Selection { staged: source.is_some(), ..edits }.of(folder, paths),
                }
            }
            "restore"
                if git.may_discard()
                    && !operands.is_empty()
                    && !args.has("p patch ours theirs") =>
            {
                source = args.value("s source");
                Selection { staged: args.has("S staged"), ..edits }.of(folder, operands)
            }
            "rm" if !args.has("cached n") => {
                for word in operands {
                    self.note_change(&git.command, &resolve(&folder.join(word), false));
                }
                if !forced {
                    return;
                }
                let removed = edits.of(folder, operands);
                self.remove_submodules(&git.command, &removed);
                removed
            }
            "clean" if git.may_discard() || !args.has("n i") && self.cleans_unforced(root) => {
                return self.clean(git, edits, folder);
            }
            "worktree" if operands.first() == Some(&"remove") => {
                return operands[1..].iter().for_each(|word| self.remove_worktree(git, root, word));
            }
            "submodule" => return self.git_submodule(git, root, folder),
            "add" | "commit" | "stash" if git.command.certain => {
                return self.save(git, edits, folder);
            }
            _ => return,
        };
        self.discard(&git.command, &discarded);
        self.overwrite_unversioned(git, source, &discarded, true);
        self.recurse_into_submodules(git, &discarded);
    }

    /// How many of a checkout's operands are no paths.
    pub fn revisions(&self, git: &Git, root: &Path, folder: &Path, operands: &[&str]) -> usize {
        // Git prefers a branch to a folder of the same name.
        let is_branch = |word: &str| {
            let query = ["show-ref", "-q", "--verify", &format!("refs/heads/{word}")];
            !word.contains('.') && self.git_in(root).ask(&query).is_some()
        };
        let is_path = |word: &&str| {
            git.subcommand == "checkout"
                && !git.args.has("b B orphan detach t track")
                && (!is_known(word)
                    || word.contains(['*', ':'])
                    || self.disk.kind(&folder.join(word)).is_some() && !is_branch(word))
        };
        let guessed = || usize::from(!operands.first().is_some_and(is_path));
        git.args.before_dashes.unwrap_or_else(guessed).min(operands.len())
    }

    /// What `source` tracks and the index does not is written over whatever is there.
    fn overwrite_unversioned(
        &mut self,
        git: &Git,
        source: Option<&str>,
        within: &Selection,
        untracked: bool,
    ) {
        let Some(source) = source.filter(|source| *source != "HEAD") else { return };
        let source = if source == "-" { "@{-1}" } else { source };
        let differing = |filter| {
            let diff = ["diff-index", "--cached", "--name-only", "-z", filter];
            let args = [&diff[..], &["--end-of-options", source, "--"]].concat();
            let names = self.git_in(&within.root).output(&args).unwrap_or_default();
            let paths = fields(&names).map(|name| Path::new(OsStr::from_bytes(name)));
            let paths = paths.filter(|path| within.names(path) && within.root.join(path).is_file());
            paths.map(Path::to_owned).collect::<Vec<_>>()
        };
        let in_the_way = differing("--diff-filter=D").into_iter();
        // Clean files are no loss, but an undo must know of them, since `HEAD` does not move.
        if untracked && matches!(git.subcommand, "checkout" | "restore") {
            let changed = differing("--diff-filter=d");
            self.judgement.targets.extend(changed.iter().map(|path| within.root.join(path)));
        }
        let selection = Selection {
            paths: in_the_way.map(|path| pattern::escape(&path.to_string_lossy())).collect(),
            staged: false,
            unstaged: false,
            untracked,
            ignored: true,
            ..within.clone()
        };
        for entry in self.select(&git.command, &selection) {
            self.destroy(&git.command, &within.root.join(entry.path), false, Change::File(None));
        }
    }

    fn cleans_unforced(&self, root: &Path) -> bool {
        let setting = self.git_in(root).ask(&["config", "--bool", "clean.requireForce"]);
        setting.is_some_and(|setting| setting.trim() == "false")
    }

    /// Without `--force` git refuses if anything is edited or untracked, but not if it is ignored.
    fn remove_worktree(&mut self, git: &Git, root: &Path, word: &str) {
        let command = &git.command;
        let typed = self.local(command, word, true);
        // Git also takes the end of a worktree's path for its name.
        let by_name = || {
            let listed = self.git_in(root).ask(&["worktree", "list", "--porcelain"])?;
            let mut paths = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
            paths.find(|path| Path::new(path).ends_with(word)).map(Into::into)
        };
        let worktree = typed.filter(|path| path.join(".git").is_file()).or_else(by_name);
        let Some(worktree) = worktree.filter(|path| !self.places().is_scratch(path)) else {
            return self.remove(command, word, git.args.has("f force"));
        };
        if git.args.has("f force") {
            self.destroy(command, &worktree, true, Change::Gone);
        } else {
            let edits = Selection::edits(&worktree);
            let ignored = Selection { staged: false, unstaged: false, ignored: true, ..edits };
            for entry in self.select(command, &ignored) {
                self.destroy(command, &worktree.join(entry.path), false, Change::Gone);
            }
            self.judgement.targets.push(worktree.clone());
        }
        // Its `HEAD` and index go too, and undo must bring those back.
        self.judgement.targets.push(resolve(&git_folder(&worktree), true));
    }

    pub fn discard(&mut self, command: &Command, discarded: &Selection) {
        for entry in self.select(command, &Selection { assumed: true, ..discarded.clone() }) {
            // Only a name that somebody typed counts as naming the file.
            let named = command.found.is_empty()
                && discarded.paths.iter().any(|path| entry.path == Path::new(path));
            self.destroy(command, &discarded.root.join(entry.path), named, Change::File(None));
        }
    }

    /// `git diff | patch -R`.
    pub fn reverse_patch(&mut self, command: &Command) {
        let args = Args::parse(command.args(), "p");
        if args.has("R reverse") && !args.has("dry-run") {
            self.overwrite_from_git(command, "diff", ".");
        }
    }

    /// `command` writes what git pipes to it over the files in `into`, and so undoes their edits.
    pub fn overwrite_from_git(&mut self, command: &Command, subcommand: &str, into: &str) {
        let [Source::Output(source)] = &command.stdin[..] else { return };
        let Some(git) = Git::of(source).filter(|git| git.subcommand == subcommand) else { return };
        let folder = self.local(&git.command, ".", true);
        let Some(folder) =
            folder.filter(|from| self.local(command, into, true).as_ref() == Some(from))
        else {
            return;
        };
        let Some(root) = self.repository(&folder).filter(|_| !git.args.has("prefix")) else {
            return;
        };
        let (paths, revisions): (Vec<&str>, Vec<_>) =
            git.args.operands.iter().partition(|word| folder.join(word).exists());
        // A difference between commits holds nothing that is not saved.
        if subcommand != "diff" || revisions.iter().all(|revision| *revision == "HEAD") {
            self.discard(command, &Selection::edits(&root).of(&folder, &paths));
        }
    }

    fn clean(&mut self, git: &Git, edits: Selection, folder: &Path) {
        let (args, root) = (&git.args, edits.root.clone());
        let pathspecs = if args.operands.is_empty() { &["."][..] } else { &args.operands };
        let selection = Selection {
            staged: false,
            unstaged: false,
            untracked: !args.has("X"),
            ignored: args.has("x X"),
            ..edits
        }
        .of(folder, pathspecs);
        let mut pending = self.select(&git.command, &selection);
        while let Some(entry) = pending.pop() {
            let (path, text) = (root.join(&entry.path), entry.path.to_string_lossy());
            let globs = || {
                args.values("e exclude").map(|glob| glob.trim_start_matches('!').trim_matches('/'))
            };
            let is_excluded = globs().any(|glob| {
                pattern::matches(glob, &text)
                    || pattern::matches(glob, text.rsplit('/').next().unwrap_or_default())
            });
            let is_spared = entry.is_dir
                && ((!args.has("d") && args.operands.is_empty())
                    || (args.count("f force") < 2 && path.join(".git").exists()));
            if is_excluded || is_spared {
                continue;
            }
            if entry.is_dir && globs().next().is_some() && !entry.is_regenerable() {
                pending.extend(self.entries_in(&root, &entry));
            } else {
                self.destroy(&git.command, &path, false, Change::Gone);
            }
        }
    }
}
