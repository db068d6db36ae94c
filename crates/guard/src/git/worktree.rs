//! The git commands that discard, or save, what is in the working tree.

use std::path::{Path, PathBuf};

use hayward_shell::{Args, Command, Source, is_known, pattern};

use super::commands::Git;
use super::{Entry, ask};
use crate::FileState;
use crate::disk::{Change, rebase};
use crate::judge::Judge;

/// What the line has stashed and committed so far. Each is a copy in a folder that cannot exist.
#[derive(Default)]
pub struct Saving {
    /// Saves are worked out only if something is destroyed after them, since that takes git.
    pending: Vec<(Save, Selection)>,
    added: Vec<Selection>,
    /// The line's own stashes, newest last.
    pub stashes: Vec<PathBuf>,
    /// Revisions that the line has given a new ref, and refs that it has deleted or moved.
    pub kept_commits: Vec<String>,
    pub gone_refs: Vec<String>,
    count: usize,
}

enum Save {
    Stash(PathBuf),
    Commit,
}

/// Some of the entries in a repository's status.
#[derive(Clone)]
pub struct Selection {
    root: PathBuf,
    /// Patterns relative to the root, where an empty one stands for everything.
    paths: Vec<String>,
    excluded: Vec<String>,
    staged: bool,
    unstaged: bool,
    untracked: bool,
    ignored: bool,
}

impl Selection {
    fn edits(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            paths: vec![String::new()],
            excluded: Vec::new(),
            staged: true,
            unstaged: true,
            untracked: false,
            ignored: false,
        }
    }

    /// Narrows it to git's pathspecs, as typed in `folder`.
    fn of(mut self, folder: &Path, pathspecs: &[&str]) -> Self {
        let relative = |pathspec: &str| {
            let path = pathspec
                .strip_prefix(":/")
                .map_or_else(|| folder.join(pathspec), |top| self.root.join(top));
            Some(
                crate::disk::resolve(&path, false)
                    .strip_prefix(&self.root)
                    .ok()?
                    .to_string_lossy()
                    .replace(hayward_shell::HOLE, "*"),
            )
        };
        let exclusion = |pathspec: &&str| {
            [":!", ":^", ":(exclude)"]
                .iter()
                .find_map(|mark| pathspec.strip_prefix(mark))
                .map(str::to_owned)
        };
        let excluded = pathspecs
            .iter()
            .filter_map(exclusion)
            .filter_map(|pathspec| relative(&pathspec))
            .collect();
        let included: Vec<_> =
            pathspecs.iter().filter(|pathspec| exclusion(pathspec).is_none()).collect();
        if !included.is_empty() {
            self.paths = included.iter().filter_map(|pathspec| relative(pathspec)).collect();
        }
        Self { excluded, ..self }
    }

    fn takes(&self, entry: &Entry) -> bool {
        let name = entry.path.to_string_lossy();
        let matches = |pathspec: &String| {
            entry.path.starts_with(pathspec) || pattern::matches(pathspec, &name)
        };
        let is_wanted = match entry.state {
            FileState::Modified => self.staged || (self.unstaged && entry.unstaged),
            FileState::Ignored => self.ignored,
            FileState::Untracked | FileState::Unversioned => self.untracked,
        };
        is_wanted && self.paths.iter().any(matches) && !self.excluded.iter().any(matches)
    }
}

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
        let discarded = match git.subcommand {
            "reset" if args.has("hard") => edits,
            "read-tree" if args.has("reset") && args.has("u") => edits,
            "checkout-index" if forced => Selection { staged: false, ..edits }.of(folder, operands),
            "switch" if forced => edits,
            "checkout" | "restore"
                if args.has("p patch")
                    && !args.has("S staged")
                    && !git.command.stdin.is_empty() =>
            {
                Selection { staged: false, ..edits }.of(folder, operands)
            }
            "apply" if !args.has("check cached stat") => return self.reverse_patch(&git.command),
            "checkout" if args.has("p patch ours theirs m merge") => return,
            "checkout" => {
                let is_path = |word: &&str| {
                    !is_known(word)
                        || word.contains(['*', ':'])
                        || self.disk.kind(&folder.join(word)).is_some()
                };
                let revisions = args
                    .before_dashes
                    .unwrap_or(usize::from(!operands.first().is_some_and(is_path)))
                    .min(operands.len());
                match &operands[revisions..] {
                    [] if forced => edits,
                    [] => return,
                    paths => Selection { staged: revisions > 0, ..edits }.of(folder, paths),
                }
            }
            "restore"
                if git.may_discard()
                    && !operands.is_empty()
                    && !args.has("p patch ours theirs") =>
            {
                Selection { staged: args.has("S staged"), ..edits }.of(folder, operands)
            }
            "rm" if !args.has("cached n") => {
                for word in operands {
                    self.note_change(
                        &git.command,
                        &crate::disk::resolve(&folder.join(word), false),
                    );
                }
                if !forced {
                    return;
                }
                edits.of(folder, operands)
            }
            "clean" if git.may_discard() => return self.clean(git, edits, folder),
            "worktree" if operands.first() == Some(&"remove") && forced => {
                return operands[1..].iter().for_each(|word| self.remove(&git.command, word, true));
            }
            "submodule" if operands.first() == Some(&"deinit") && forced => {
                edits.of(folder, &operands[1..])
            }
            "add" | "commit" | "stash" if git.command.certain => {
                return self.save(git, edits, folder);
            }
            _ => return,
        };
        self.discard(&git.command, &discarded);
    }

    fn discard(&mut self, command: &Command, discarded: &Selection) {
        for entry in self.select(command, discarded) {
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

    fn entries_in(&self, root: &Path, folder: &Entry) -> Vec<Entry> {
        let inner = |(name, kind)| Entry {
            path: folder.path.join(name),
            is_dir: kind == crate::disk::Kind::Folder,
            ..folder.clone()
        };
        self.disk.list(&root.join(&folder.path)).into_iter().map(inner).collect()
    }

    pub fn select(&mut self, command: &Command, selection: &Selection) -> Vec<Entry> {
        if selection.paths.is_empty() {
            return Vec::new();
        }
        let literal: Option<Vec<_>> =
            selection.paths.iter().map(|path| pattern::literal(path).map(PathBuf::from)).collect();
        let is_whole = literal
            .as_ref()
            .is_none_or(|paths| paths.iter().any(|path| path.as_os_str().is_empty()));
        let paths = match literal.clone().filter(|_| !is_whole) {
            None if !selection.untracked && !selection.ignored => None,
            paths => paths.or_else(|| Some(vec![PathBuf::new()])),
        };
        let mut pending: Vec<_> = match self.status(&selection.root, paths) {
            Ok(entries) => entries.values().rev().cloned().collect(),
            Err(error) => {
                self.lose_unknown(command, &format!("git cannot say what is saved: {error}"));
                Vec::new()
            }
        };
        let mut taken = Vec::new();
        while let Some(entry) = pending.pop() {
            let may_hold_match = || {
                literal.as_ref().map_or(!entry.is_regenerable(), |paths| {
                    paths.iter().any(|path| path.starts_with(&entry.path))
                })
            };
            if selection.takes(&entry) {
                taken.push(entry);
            } else if entry.is_dir && selection.untracked && may_hold_match() {
                pending.extend(self.entries_in(&selection.root, &entry));
            }
        }
        taken
    }

    fn save(&mut self, git: &Git, edits: Selection, folder: &Path) {
        let (args, operands, saving) = (&git.args, &git.args.operands[..], &mut self.saving);
        match (git.subcommand, operands) {
            ("add", _) if !args.has("n N p") && (args.has("A all u") || !operands.is_empty()) => {
                saving.added.push(
                    Selection { untracked: !args.has("u update"), ..edits }.of(folder, operands),
                );
            }
            ("commit", _) => {
                saving.added.extend(
                    (args.has("a all") || !operands.is_empty()).then(|| edits.of(folder, operands)),
                );
                saving.pending.extend(saving.added.drain(..).map(|added| (Save::Commit, added)));
            }
            ("stash", [] | ["push" | "save", ..]) if !args.has("p patch S staged") => {
                let paths = if let ["push", paths @ ..] = operands { paths } else { &[] };
                let stashed = Selection {
                    untracked: args.has("u include-untracked a all"),
                    ignored: args.has("a all"),
                    ..edits
                };
                let store = saving.new_store();
                saving.stashes.push(store.clone());
                saving.pending.push((Save::Stash(store), stashed.of(folder, paths)));
            }
            ("stash", [action @ ("pop" | "apply")]) => {
                let Some(store) = saving.stashes.last().cloned() else { return };
                if *action == "pop" {
                    saving.stashes.pop();
                    saving.pending.retain(
                        |(save, _)| !matches!(save, Save::Stash(pending) if *pending == store),
                    );
                } else {
                    self.carry_out_saves();
                }
                for (path, change) in self.disk.tree(&store).into_iter().skip(1) {
                    self.disk.set(&rebase(&path, &store, Path::new("/")), change);
                }
                if *action == "pop" {
                    self.disk.set(&store, Change::Gone);
                }
            }
            _ => {}
        }
    }

    pub fn carry_out_saves(&mut self) {
        for (save, selection) in std::mem::take(&mut self.saving.pending) {
            let store = match &save {
                Save::Stash(store) => store.clone(),
                Save::Commit => self.saving.new_store(),
            };
            for entry in self.select(&Command::default(), &selection) {
                let path = selection.root.join(&entry.path);
                self.disk.copy(&path, &rebase(&path, Path::new("/"), &store), true);
                if matches!(save, Save::Stash(_)) {
                    self.disk.set(
                        &path,
                        if entry.state == FileState::Modified {
                            Change::File(None)
                        } else {
                            Change::Gone
                        },
                    );
                }
            }
        }
    }

    /// The tracked files with edits, as `git diff --name-only` lists them.
    pub fn edited_names(&mut self, git: &Git, root: &Path, folder: &Path) -> Option<String> {
        let (args, operands) = (&git.args, &git.args.operands[..]);
        let paths = operands.strip_prefix(&["HEAD"]).unwrap_or(operands);
        if args.has("diff-filter")
            || !paths.iter().all(|path| path.contains('*') || folder.join(path).exists())
        {
            // A comparison with another commit may name any tracked file.
            return ask(root, self.setting.env, &["ls-files"]);
        }
        let staged = paths.len() < operands.len() || args.has("cached staged");
        let entries = self.select(
            &git.command,
            &Selection { staged, ..Selection::edits(root) }.of(folder, paths),
        );
        Some(entries.iter().map(|entry| format!("{}\n", entry.path.display())).collect())
    }
}

impl Saving {
    fn new_store(&mut self) -> PathBuf {
        self.count += 1;
        format!("/\0saved/{}", self.count).into()
    }
}
