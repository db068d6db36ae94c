//! Git's aliases, from the line itself or from the user's settings.

use hayward_shell::{Args, Command, quote};

use super::commands::{GLOBAL_VALUES, Git};
use crate::judge::Judge;

/// No alias can hide a command of git's own, so these need no look at the settings.
const OWN_COMMANDS: &str = "add am apply archive bisect branch bundle check-ignore checkout \
    checkout-index cherry cherry-pick clean clone commit config fetch filter-branch for-each-ref \
    format-patch fsck gc hash-object help init ls-remote merge merge-base mv notes prune pull push \
    read-tree rebase reflog remote reset restore rev-list revert rm shortlog show-ref \
    sparse-checkout stash submodule switch symbolic-ref tag update-index update-ref version worktree";

impl Judge<'_> {
    /// Follows what the subcommand stands for, and returns whether it is an alias.
    pub fn git_alias(&mut self, git: &Git) -> bool {
        if let ("config", [.., key, text]) = (git.subcommand, &git.args.operands[..])
            && let Some(name) = key.strip_prefix("alias.")
        {
            self.saving.aliases.insert(name.to_owned(), (*text).to_owned());
        }
        if OWN_COMMANDS.split(' ').any(|name| name == git.subcommand) {
            return false;
        }
        let key = format!("alias.{}", git.subcommand);
        let global = Args::leading(git.command.args(), GLOBAL_VALUES).0;
        let passed = global.values("c").filter_map(|set| set.strip_prefix(&key)?.strip_prefix('='));
        let folder = self.local(&git.command, ".", true);
        let root = folder.as_ref().and_then(|folder| self.repository(folder));
        let text = (passed.last().map(str::to_owned))
            .or_else(|| self.saving.aliases.get(git.subcommand).cloned())
            .or_else(|| self.git_in(root.as_ref().or(folder.as_ref())?).ask(&["config", &key]));
        let Some(text) = text else { return false };
        let (line, cwd) = match (text.trim().strip_prefix('!'), root) {
            (Some(line), Some(root)) => (line.to_owned(), root.to_string_lossy().into_owned()),
            (Some(line), None) => (line.to_owned(), git.command.cwd.clone()),
            (None, _) => (format!("git {}", text.trim()), git.command.cwd.clone()),
        };
        let words: Vec<_> = git.words.iter().map(|word| quote(word)).collect();
        let line = format!("set -- {}; {line} \"$@\"", words.join(" "));
        self.follow(&line, &Command { cwd, ..git.command.with_words(Vec::new()) });
        true
    }
}
