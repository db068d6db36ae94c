//! Where `HEAD` stands part of the way through a line.

use std::path::{Path, PathBuf};

use hayward_shell::{Command, is_known};

use super::commands::Git;
use super::git_folder;
use crate::disk::{Change, rebase};
use crate::judge::Judge;

#[derive(Default)]
pub struct Head {
    /// The branch that the line has switched to, and a revision for its tip.
    switched: Option<(String, String)>,
    /// The copies that stand for the line's own commits, while no other ref holds those.
    pub commits: Vec<PathBuf>,
}

impl Judge<'_> {
    pub fn head(&mut self, root: &Path) -> &mut Head {
        self.saving.heads.entry(root.to_owned()).or_default()
    }

    fn switched(&self, root: &Path) -> Option<&(String, String)> {
        let switched @ (_, tip) = self.saving.heads.get(root)?.switched.as_ref()?;
        // The name may be a deleted file's, or nobody's, and then `HEAD` has stayed.
        let finds =
            |query: &[&str]| self.git_in(root).ask(query).is_some_and(|found| !found.is_empty());
        let exists = finds(&["rev-parse", "-q", "--verify", "--end-of-options", tip])
            || finds(&["for-each-ref", &format!("refs/remotes/*/{tip}")]);
        exists.then_some(switched)
    }

    /// The current branch's ref, or `None` for a detached `HEAD`.
    pub fn current_branch(&self, root: &Path) -> Option<String> {
        if let Some((branch, _)) = self.switched(root) {
            return Some(format!("refs/heads/{branch}"));
        }
        let head = std::fs::read_to_string(git_folder(root).join("HEAD")).unwrap_or_default();
        // With refs in a table, the file is only a stand-in.
        let name = head.strip_prefix("ref: ").filter(|name| !name.contains(".invalid"));
        let asked = || self.git_in(root).ask(&["symbolic-ref", "-q", "HEAD"]);
        name.map(str::to_owned).or_else(asked).map(|name| name.trim().to_owned())
    }

    /// What git must be asked today for what `word` means by now.
    pub fn revision(&self, root: &Path, word: &str) -> String {
        let steps = word.strip_prefix("HEAD").or(word.strip_prefix('@'));
        match (self.switched(root), steps) {
            (Some((_, tip)), Some(steps)) if steps.starts_with('{') => format!("{tip}@{steps}"),
            (Some((_, tip)), Some(steps)) => format!("{tip}{steps}"),
            _ => word.to_owned(),
        }
    }

    /// A checkout or a switch whose operands are no paths.
    pub fn switch(&mut self, git: &Git, root: &Path) {
        let start = git.args.operands.first().copied();
        let Some(branch) = git.args.value("b B c C orphan create force-create").or(start) else {
            return;
        };
        let tip = self.revision(root, start.unwrap_or("HEAD"));
        // `-` most often takes the line back to where it began.
        let switched = (branch != "-" && is_known(branch)).then(|| (branch.to_owned(), tip));
        *self.head(root) = Head { switched, commits: Vec::new() };
    }

    /// The current branch is moved off the line's own commits, and its files go with it.
    pub fn discard_commits(&mut self, command: &Command, root: &Path) {
        for store in std::mem::take(&mut self.head(root).commits) {
            self.carry_out_saves();
            let saved = self.disk.tree(&store);
            self.drop_store(command, &store);
            for (path, _) in saved.into_iter().skip(1) {
                let path = rebase(&path, &store, Path::new("/"));
                self.destroy(command, &path, false, Change::File(None));
            }
        }
    }
}
