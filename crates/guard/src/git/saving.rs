//! What the line has stashed and committed so far. Each is a copy in a folder that cannot exist.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hayward_shell::Command;

use super::commands::Git;
use super::head::Head;
use super::selection::Selection;
use crate::FileState;
use crate::disk::{Change, rebase};
use crate::judge::Judge;
use crate::reckon::Doubt;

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
    /// The aliases that the line has configured.
    pub aliases: HashMap<String, String>,
    /// By the top of the worktree.
    pub heads: HashMap<PathBuf, Head>,
    count: usize,
}

#[derive(Clone)]
enum Save {
    Stash(PathBuf),
    Commit(PathBuf),
}

impl Judge<'_> {
    pub fn save(&mut self, git: &Git, edits: Selection, folder: &Path) {
        let (args, operands, saving) = (&git.args, &git.args.operands[..], &mut self.saving);
        match (git.subcommand, operands) {
            ("add", _) if !args.has("n N p") && (args.has("A all u") || !operands.is_empty()) => {
                saving.added.push(
                    Selection { untracked: !args.has("u update"), ..edits }.of(folder, operands),
                );
            }
            ("commit", _) => {
                let store = saving.new_store();
                saving.heads.entry(edits.root.clone()).or_default().commits.push(store.clone());
                let save = Save::Commit(store);
                saving.added.extend(
                    (args.has("a all") || !operands.is_empty()).then(|| edits.of(folder, operands)),
                );
                saving.pending.extend(saving.added.drain(..).map(|added| (save.clone(), added)));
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

    pub fn drop_store(&mut self, command: &Command, store: &Path) {
        self.threaten(command, store, false, Doubt::None);
        self.disk.set(store, Change::Gone);
    }

    pub fn carry_out_saves(&mut self) {
        for (save, selection) in std::mem::take(&mut self.saving.pending) {
            let (Save::Stash(store) | Save::Commit(store)) = &save;
            for entry in self.select(&Command::default(), &selection) {
                let path = selection.root.join(&entry.path);
                self.disk.copy(&path, &rebase(&path, Path::new("/"), store), true);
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
}

impl Saving {
    fn new_store(&mut self) -> PathBuf {
        self.count += 1;
        format!("/\0saved/{}", self.count).into()
    }
}
