//! A Makefile that the line writes and then runs. One that was on disk before is not read.

use hayward_shell::{Args, Command, World, join_path};

use crate::judge::Judge;

pub fn run(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "C f directory file");
    let cwd = join_path(&command.cwd, args.value("C directory").unwrap_or("."));
    let file = join_path(&cwd, args.value("f file").unwrap_or("Makefile"));
    if args.has("n dry-run") {
        return;
    }
    let Some(text) = judge.read(&file, true) else { return };
    let parent = Command { cwd, certain: false, ..command.with_words(Vec::new()) };
    for recipe in recipes(&text, &args.operands) {
        let line = recipe.trim_start_matches(['@', '-', '+']).replace("$(RM)", "rm -f");
        // Make's own variables become the output of a program that nobody knows.
        let line = line.replace("$$", "\0").replace("$(", "$(make-variable ").replace('\0', "$");
        judge.follow(&line, &parent);
    }
}

/// The lines under the targets that are named, or else under the first.
fn recipes<'a>(makefile: &'a str, targets: &[&str]) -> Vec<&'a str> {
    let (mut found, mut is_wanted, mut is_first) = (Vec::new(), false, true);
    for line in makefile.lines() {
        if let Some(recipe) = line.strip_prefix('\t') {
            found.extend(is_wanted.then_some(recipe));
        } else if let Some((names, _)) = line.split_once(':')
            && !line.contains('=')
            && !line.starts_with(['.', '#'])
        {
            is_wanted = names.split(' ').any(|name| targets.contains(&name))
                || is_first && targets.is_empty();
            is_first = false;
        }
    }
    found
}
