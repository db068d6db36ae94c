//! What the walk asks of the outside, and the output of the few commands that need no outside.

use std::collections::BTreeMap;

use crate::{Command, HOLE, Source, Stream, Unread};

/// Every answer may be `None`: not known.
pub trait World {
    /// A command would run. Returns whether it would succeed.
    fn run(&mut self, command: &Command) -> Option<bool>;

    fn unread(&mut self, why: Unread);

    /// The value of a variable that the line did not set; empty if it is known to be unset.
    fn variable(&mut self, _name: &str) -> Option<String> {
        None
    }

    /// The paths that match, spelt as the pattern spells them.
    fn glob(&mut self, _cwd: &str, _pattern: &str) -> Option<Vec<String>> {
        None
    }

    fn is_folder(&mut self, _path: &str) -> Option<bool> {
        None
    }

    /// A file's text. A `script` is about to be run as one.
    fn read(&mut self, _path: &str, _script: bool) -> Option<String> {
        None
    }

    /// What a command would print.
    fn output(&mut self, _command: &Command) -> Option<String> {
        None
    }
}

impl dyn World + '_ {
    /// The stream's text, with a [`HOLE`] for each part that is not known.
    pub fn text(&mut self, stream: &Stream) -> String {
        let part = |source: &Source| match source {
            Source::Text(text) => text.clone(),
            Source::File(path) => self.read(path, false).unwrap_or_else(|| HOLE.into()),
            Source::Output(command) => self.printed(command).unwrap_or_else(|| HOLE.into()),
        };
        stream.iter().map(part).collect()
    }

    /// What a command would print.
    pub fn printed(&mut self, command: &Command) -> Option<String> {
        match (command.program(), command.args()) {
            ("echo", args) => Some(echo(args)),
            ("printf", [dashes, format, args @ ..]) if dashes == "--" => Some(printf(format, args)),
            ("printf", [format, args @ ..]) => Some(printf(format, args)),
            ("cat", []) | ("tee", _) => Some(self.text(&command.stdin)),
            ("pwd", _) => Some(format!("{}\n", command.cwd)),
            ("which" | "command" | "type", [.., name]) => {
                self.output(command).or_else(|| Some(format!("{name}\n")))
            }
            ("" | ":" | "true" | "false" | "test" | "[" | "mkdir" | "touch" | "sleep", _) => {
                Some(String::new())
            }
            _ => self.output(command),
        }
    }
}

fn echo(args: &[String]) -> String {
    let is_flag = |word: &&String| {
        word.strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.bytes().all(|letter| b"neE".contains(&letter))
        })
    };
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.contains(letter));
    let text = if has('e') { unescape(&words.join(" ")) } else { words.join(" ") };
    if has('n') { text } else { text + "\n" }
}

fn printf(format: &str, mut args: &[String]) -> String {
    let (format, mut text) = (unescape(format), String::new());
    loop {
        let (left, mut rest) = (args.len(), format.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            let mut after = after
                .trim_start_matches(|letter: char| {
                    letter.is_ascii_digit() || "-+.".contains(letter)
                })
                .chars();
            match after.next() {
                Some('%') => text.push('%'),
                Some('b') => text.extend(args.split_off_first().map(|arg| unescape(arg))),
                _ => text.extend(args.split_off_first().map(String::as_str)),
            }
            rest = after.as_str();
        }
        text += rest;
        if args.is_empty() || args.len() == left || text.len() > crate::SIZE_LIMIT {
            return text;
        }
    }
}

/// Turns `\n`, `\t`, `\0` and `\\` into what they stand for.
pub fn unescape(text: &str) -> String {
    let (mut plain, mut letters) = (String::with_capacity(text.len()), text.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some('0') => plain.push('\0'),
            Some('\\') => plain.push('\\'),
            Some(other) => plain.extend(['\\', other]),
            None => plain.push(letter),
        }
    }
    plain
}

/// Past this many commands only a few more of each program are listed, and past twice as many none.
const ALL_LISTED: usize = 20_000;
const MORE_OF_EACH: usize = 100;

/// A world that knows nothing, and lists what it is shown.
#[derive(Default)]
pub struct Blind {
    pub commands: Vec<Command>,
    pub unread: Vec<Unread>,
    more: BTreeMap<String, usize>,
}

impl World for Blind {
    fn run(&mut self, command: &Command) -> Option<bool> {
        let is_listed = self.commands.len() < ALL_LISTED
            || self.commands.len() < 2 * ALL_LISTED && {
                let count = self.more.entry(command.program().to_owned()).or_default();
                *count += 1;
                *count <= MORE_OF_EACH
            };
        if is_listed {
            self.commands.push(command.clone());
        } else {
            self.unread(Unread::TooLong);
        }
        None
    }

    fn unread(&mut self, why: Unread) {
        if !self.unread.contains(&why) {
            self.unread.push(why);
        }
    }
}
