//! The `--command` and `--command-prefix` matchers.

use hayward_shell::Command;

/// The matcher's words, with the program by its base name. `None` if it is not one simple command.
pub fn of_matcher(text: &str) -> Option<Vec<String>> {
    // A rule copied from a web page may have no-break spaces.
    let mut words = shlex::split(&text.replace(char::is_whitespace, " "))?;
    let program = words.first_mut()?;
    *program = program.rsplit('/').next().filter(|name| !name.is_empty())?.to_owned();
    let is_operator = |word: &String| matches!(word.as_str(), "&&" | "||" | "|" | ";" | "&");
    (!words.iter().any(is_operator)).then_some(words)
}

/// The argument that a matcher is filed under. A flag will not do: it may be joined to its value.
pub fn filed_word(args: &[String]) -> &str {
    args.iter().rfind(|word| !word.starts_with('-')).map_or("", String::as_str)
}

/// Any flag might have a value, which is skipped with it. These plainly have none, so
/// `git --no-pager stash push` is no `git push`.
fn is_switch(word: &str) -> bool {
    word.starts_with("--no-") || matches!(word, "--verbose" | "--debug" | "--quiet" | "-q" | "--")
}

pub fn starts_with(command: &Command, words: &[String]) -> bool {
    let kept = command.words.iter().filter(|word| !is_switch(word) || words.contains(word));
    command.starts_with(words) && command.with_words(kept.cloned().collect()).starts_with(words)
}

/// The same words and no others, but for global flags in front of them.
pub fn is_exactly(command: &Command, words: &[String]) -> bool {
    let wanted = words.get(1..).unwrap_or_default();
    let before = command.args().strip_suffix(wanted);
    starts_with(command, words)
        && before.is_some_and(|before| match wanted.first() {
            Some(first) if !first.starts_with('-') => !before.contains(first),
            _ => before.is_empty(),
        })
}
