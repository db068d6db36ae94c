//! The names that a git command would list. Git is asked only with flags that are known to read.

use hayward_shell::{Command, is_known};

use super::ask;
use super::commands::Git;
use crate::judge::Judge;

impl Judge<'_> {
    pub fn git_output(&mut self, command: &Command) -> Option<String> {
        let git = Git::of(command).filter(|git| git.words.iter().all(|word| is_known(word)))?;
        let folder = self.local(&git.command, ".", true)?;
        let root = self.repository(&folder)?;
        let (args, operands) = (&git.args, &git.args.operands[..]);
        let reading_flags = match git.subcommand {
            "diff" if args.has("name-only") => return self.edited_names(&git, &root, &folder),
            "ls-files" => {
                "-o -m -i -c -d -z --others --modified --ignored --cached --deleted --exclude-standard --directory --full-name --"
            }
            "status" => "-s -z --short --porcelain",
            "rev-parse" => "--show-toplevel --git-dir --abbrev-ref --short",
            "for-each-ref" => "--format --merged --no-merged",
            "branch" if operands.is_empty() || args.has("l list merged no-merged") => {
                "-a -r -l --list --merged --no-merged --format --show-current"
            }
            "tag" if operands.is_empty() || args.has("l list") => "-l --list",
            _ => return None,
        };
        let reads = |word: &String| {
            !word.starts_with('-')
                || reading_flags.split(' ').any(|flag| word.split('=').next() == Some(flag))
        };
        let query: Vec<_> =
            [git.subcommand].into_iter().chain(git.words.iter().map(String::as_str)).collect();
        git.words.iter().all(reads).then(|| ask(&folder, self.setting.env, &query))?
    }
}
