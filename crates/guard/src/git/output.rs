//! The names that a git command would list. Git is asked only with flags that are known to read.

use std::path::Path;

use hayward_shell::{Command, HOLE, is_known};

use super::commands::Git;
use super::selection::Selection;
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
            "rev-parse" => "--show-toplevel --git-dir --abbrev-ref --short --verify",
            "describe" => "--tags --abbrev --always --match",
            "merge-base" => "--fork-point",
            "rev-list" if args.has("1 n max-count max-parents") => {
                "-1 -n -n1 --max-count --max-parents --before --until --first-parent --tags"
            }
            "symbolic-ref" if operands.len() == 1 => "-q --quiet --short",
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
        let start = ["-C", folder.to_str()?, git.subcommand];
        let query: Vec<_> = start.into_iter().chain(git.words.iter().map(String::as_str)).collect();
        let printed = git.words.iter().all(reads).then(|| self.git_in(&root).ask(&query))??;
        // Those who read this take a line end for the end of a name.
        Some(if args.has("z") { printed.replace('\n', &HOLE.to_string()) } else { printed })
    }

    /// The tracked files with edits, as `git diff --name-only` lists them.
    fn edited_names(&mut self, git: &Git, root: &Path, folder: &Path) -> Option<String> {
        let (args, operands) = (&git.args, &git.args.operands[..]);
        let paths = operands.strip_prefix(&["HEAD"]).unwrap_or(operands);
        if args.has("diff-filter")
            || !paths.iter().all(|path| path.contains('*') || folder.join(path).exists())
        {
            // A comparison with another commit may name any tracked file.
            return self.git_in(root).ask(&["ls-files"]);
        }
        let staged = paths.len() < operands.len() || args.has("cached staged");
        let entries = self.select(
            &git.command,
            &Selection { staged, ..Selection::edits(root) }.of(folder, paths),
        );
        Some(entries.iter().map(|entry| format!("{}\n", entry.path.display())).collect())
    }
}
