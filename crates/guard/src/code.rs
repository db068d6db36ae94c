//! Code in other languages that a line runs: inline, on standard input, or written just before.

mod calls;
mod reader;
mod tokens;

use hayward_shell::{Args, Command, Place, World, join_path};

use crate::judge::{Handler, Judge};
use crate::rules::Program;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    /// JavaScript in a MongoDB shell.
    Mongo,
    Ruby,
    Perl,
    Php,
}

fn language(program: &str) -> Option<Language> {
    Some(match program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
        "python" | "pypy" | "ipython" => Language::Python,
        "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "zx" => Language::JavaScript,
        "ruby" => Language::Ruby,
        "perl" => Language::Perl,
        "php" => Language::Php,
        _ => return None,
    })
}

pub fn handler(program: &str) -> Option<Handler> {
    language(program).map(|_| interpret as Handler)
}

fn interpret(judge: &mut Judge, command: &Command) {
    let Some(language) = language(command.program()) else { return };
    let (inline, others) = match language {
        Language::Python => ("c", "m W X"),
        Language::JavaScript | Language::Mongo => ("e p pe eval print", "r require import loader"),
        Language::Ruby | Language::Perl => ("e E", "r I M"),
        Language::Php => ("r", "d c"),
    };
    let (flags, rest) = Args::leading(command.args(), &format!("{inline} {others}"));
    let rest = if rest.first().is_some_and(|word| word == "run") {
        Args::leading(&rest[1..], "").1
    } else {
        rest
    };
    if flags.has("i") && matches!(language, Language::Perl | Language::Ruby) {
        rest.iter().for_each(|word| judge.edit_existing(command, word));
    }
    let (text, arguments) = match rest {
        _ if flags.has("m check") => return,
        _ if flags.has(inline) => (flags.values(inline).collect::<Vec<_>>().join("\n"), rest),
        [] => (judge.stdin(command), rest),
        [dash, arguments @ ..] if dash == "-" => (judge.stdin(command), arguments),
        [eval, text, arguments @ ..] if eval == "eval" => (text.clone(), arguments),
        [script, arguments @ ..] => {
            // A framework's own script, such as `manage.py` or `artisan`.
            let inner = command.with_words(rest.to_vec());
            if let Some(rules) = Program::named(inner.program()) {
                return judge.apply_rules(&rules, &inner);
            }
            let may_be_written = command.place == Place::Here && judge.disk.is_changed();
            let Some(text) = may_be_written
                .then(|| judge.read(&join_path(&command.cwd, script), true))
                .flatten()
            else {
                return;
            };
            (text, arguments)
        }
    };
    judge.read_code(command, language, &text, arguments);
}

impl Judge<'_> {
    pub fn read_code(
        &mut self,
        command: &Command,
        language: Language,
        text: &str,
        arguments: &[String],
    ) {
        self.deeper(command, |judge| {
            reader::Reader::new(judge, command, language, text, arguments).read();
        });
    }
}
