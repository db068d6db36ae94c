//! What gates need to know about the commands of a shell line.

use std::path::{Path, PathBuf};

use hayward_shell::{Args, Command, Place};

/// `hayward --json skills add x` has the words `skills`, `add` and `x`. `None` for other programs.
pub fn own_words(command: &Command) -> Option<impl Iterator<Item = &str>> {
    let words = command.args().iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    (command.program() == "hayward").then_some(words)
}

/// `skills.add` and `skills` for Hayward's own commands, else nothing.
pub fn own_groups(command: &Command) -> Vec<String> {
    let words: Vec<_> = own_words(command).into_iter().flatten().take(2).collect();
    (1..=words.len()).rev().map(|count| words[..count].join(".")).collect()
}

/// Whether `outer` is a wrapper whose whole job is to run `inner`.
pub fn wraps(outer: &Command, inner: &Command) -> bool {
    outer.words.len() > inner.words.len() && !inner.words.is_empty() && {
        outer.words.ends_with(&inner.words) || outer.words.last() == Some(&inner.words.join(" "))
    }
}

/// A word of the command as a path on this machine. A part that cannot be known stays a hole.
pub fn path(command: &Command, word: &str, start: &Path) -> Option<PathBuf> {
    let path = hayward_shell::join_path(&command.cwd, word);
    (command.place == Place::Here).then(|| start.join(path))
}

/// The files that a command plainly writes, edits or removes.
pub fn written(command: &Command, start: &Path) -> Vec<PathBuf> {
    let mut words: Vec<String> = command.writes.iter().map(|write| write.path.clone()).collect();
    let parse = |valued| Args::parse(command.args(), valued);
    let mut add = |operands: &[&str]| words.extend(operands.iter().map(|word| word.to_string()));
    match command.program() {
        "tee" | "rm" | "unlink" => add(&parse("").operands),
        "touch" | "truncate" => add(&parse("d date t r reference s size").operands),
        "sed" | "perl" => {
            let args = parse("e expression f file");
            let script = usize::from(!args.has("e expression f file"));
            if args.has("i in-place") {
                // The empty word is the backup suffix that BSD's `sed -i` needs.
                let operands = args.operands.strip_prefix(&[""]).unwrap_or(&args.operands);
                add(operands.get(script..).unwrap_or_default());
            }
        }
        program @ ("cp" | "mv" | "install" | "ln") => {
            let mut args = parse("t target-directory m mode S suffix");
            let Some(target) = args.value("t target-directory").or_else(|| args.operands.pop())
            else {
                return Vec::new();
            };
            if program == "mv" {
                add(&args.operands);
            }
            let is_folder = target.ends_with('/')
                || path(command, target, start).is_some_and(|path| path.is_dir());
            for source in args.operands {
                let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or(source);
                words.push(if is_folder { format!("{target}/{name}") } else { target.to_owned() });
            }
        }
        _ => {}
    }
    let files = words.iter().filter(|word| !word.starts_with("/dev/"));
    files.filter_map(|word| path(command, word, start)).collect()
}
