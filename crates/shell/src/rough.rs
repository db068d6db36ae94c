//! A reading of text that the parser refused. A shell still runs the lines before a mistake, so
//! every stretch between separators is taken for a command. It may find too much, never nothing.

use crate::syntax::{Node, Part, Redirect, Script, Word};

/// A line that is mostly separators would otherwise cost more than its size suggests.
const COMMAND_LIMIT: usize = 100_000;

pub fn script(text: &str) -> Script {
    let stretches = text.split([';', '&', '|', '(', ')', '`', '\n']);
    let mut script: Script = stretches.filter_map(command).take(COMMAND_LIMIT).collect();
    if script.len() == COMMAND_LIMIT {
        script.push(Node::Unread(crate::Unread::TooLong));
    }
    script
}

fn command(stretch: &str) -> Option<Node> {
    let is_keyword = |word: &&str| {
        matches!(
            *word,
            "{" | "}"
                | "!"
                | "if"
                | "then"
                | "elif"
                | "else"
                | "while"
                | "until"
                | "do"
                | "exit"
                | "return"
        ) || word.contains('=')
    };
    let spaced = stretch.replace(">>", "<").replace('>', " > ");
    let mut tokens =
        spaced.split_whitespace().skip_while(is_keyword).take_while(|word| !word.starts_with('#'));
    let (mut words, mut redirects) = (Vec::new(), Vec::new());
    while let Some(token) = tokens.next() {
        match token {
            ">" => redirects.extend(tokens.next().map(|path| Redirect::Write {
                path: word(path),
                append: false,
                is_stdout: true,
            })),
            _ => words.push(word(token)),
        }
    }
    (!words.is_empty() || !redirects.is_empty()).then_some(Node::Simple {
        assignments: Vec::new(),
        words,
        redirects,
    })
}

fn word(token: &str) -> Word {
    if token.contains('$') {
        return vec![Part::Unknown(Vec::new())];
    }
    vec![Part::Bare(token.replace(['"', '\'', '\\'], ""))]
}
