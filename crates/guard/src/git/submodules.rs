//! The git commands that reach into submodules.

use std::path::{Path, PathBuf};

use hayward_shell::{Args, Command};

use super::commands::Git;
use super::selection::Selection;
use crate::disk::Change;
use crate::judge::Judge;

impl Judge<'_> {
    pub fn git_submodule(&mut self, git: &Git, root: &Path, folder: &Path) {
        let Some((action, paths)) = git.args.operands.split_first() else { return };
        let named = || Selection::edits(root).of(folder, paths);
        match *action {
            "deinit" if git.args.has("f force") => self.remove_submodules(&git.command, &named()),
            "update" if git.args.has("f force") => {
                for submodule in self.submodules(&named(), git.args.has("recursive")) {
                    self.discard(&git.command, &Selection::edits(&submodule));
                }
            }
            "foreach" => {
                let after = git.words.split(|word| word == "foreach").nth(1).unwrap_or_default();
                let (flags, words) = Args::leading(after, "");
                for submodule in self.submodules(&Selection::edits(root), flags.has("recursive")) {
                    let cwd = submodule.to_string_lossy().into_owned();
                    self.follow(&words.join(" "), &Command { cwd, ..git.command.clone() });
                }
            }
            _ => {}
        }
    }

    pub fn remove_submodules(&mut self, command: &Command, named: &Selection) {
        for submodule in self.submodules(named, false) {
            self.destroy(command, &submodule, false, Change::Gone);
        }
    }

    /// A checkout or a reset leaves submodules alone, unless a flag or a setting says otherwise.
    pub fn recurse_into_submodules(&mut self, git: &Git, discarded: &Selection) {
        if git.args.has("no-recurse-submodules") || !discarded.root.join(".gitmodules").exists() {
            return;
        }
        let setting =
            || self.git_in(&discarded.root).ask(&["config", "--bool", "submodule.recurse"]);
        if git.args.has("recurse-submodules") || setting().is_some_and(|set| set.trim() == "true") {
            for submodule in self.submodules(discarded, true) {
                self.discard(&git.command, &Selection::edits(&submodule));
            }
        }
    }

    fn submodules(&mut self, within: &Selection, recursive: bool) -> Vec<PathBuf> {
        if !within.root.join(".gitmodules").exists() {
            return Vec::new();
        }
        let all = self.status(&within.root, None).map(|answer| answer.submodules.clone());
        let named = all.into_iter().flatten().filter(|path| within.names(path));
        let mut found: Vec<_> = named.map(|path| within.root.join(path)).collect();
        for submodule in found.clone().iter().filter(|_| recursive) {
            found.extend(self.submodules(&Selection::edits(submodule), true));
        }
        found
    }
}
