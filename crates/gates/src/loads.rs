//! Which skills a shell line or a prompt puts before the model without any gate.

use std::path::{Path, PathBuf};

use hayward_shell::{Args, Command, Line};
use hayward_skills::{Found, Library, Scope, Skill};

use crate::line;

#[derive(Debug, Clone, PartialEq)]
pub enum Loading {
    Named(String),
    /// `lines` is how many are read from the top of the file; `None` is all.
    File {
        path: PathBuf,
        lines: Option<usize>,
    },
}

impl Loading {
    /// `None` unless it is a skill's own file.
    pub fn file(path: PathBuf, lines: Option<usize>) -> Option<Self> {
        let is_skill = path.file_name()?.eq_ignore_ascii_case("SKILL.md");
        is_skill.then_some(Self::File { path, lines })
    }

    /// The skill, if there is one and the model gets all of it.
    pub fn skill(&self, library: &Library) -> Option<Skill> {
        match self {
            Self::Named(name) => match library.find(name).ok()? {
                Found::Skill(skill) => Some(skill),
                Found::Disabled | Found::Missing => None,
            },
            Self::File { path, lines } => {
                let skill = Skill::read(path, Scope::Project).ok()?;
                lines.is_none_or(|lines| lines >= skill.text.lines().count()).then_some(skill)
            }
        }
    }
}

/// `user_home` stands for `~` and `$HOME`, which the text of a line cannot tell.
pub fn of_line(line: &Line, start: &Path, user_home: Option<&Path>) -> Vec<Loading> {
    let shown = line.commands().iter().filter(|command| command.output_shown && command.certain);
    let of_command = |command: &Command| -> Vec<Loading> {
        if let Some(words) = line::own_words(command) {
            return match words.collect::<Vec<_>>()[..] {
                ["skills", "show", name] if !command.asks_for_help() => {
                    vec![Loading::Named(name.into())]
                }
                _ => Vec::new(),
            };
        }
        let (files, lines) = printed(command).unwrap_or_default();
        let path = |word: &str| match word.strip_prefix(['~', hayward_shell::HOLE]) {
            Some(rest) => Some(user_home?.join(rest.strip_prefix('/')?)),
            None => line::path(command, word, start),
        };
        files.into_iter().filter_map(|word| Loading::file(path(word)?, lines)).collect()
    };
    shown.flat_map(of_command).collect()
}

/// The files that a command prints from their top, and how many lines of each.
fn printed(command: &Command) -> Option<(Vec<&str>, Option<usize>)> {
    match command.program() {
        "cat" | "nl" | "bat" => {
            let args = Args::parse(command.args(), "r line-range");
            (!args.has("r line-range")).then_some((args.operands, None))
        }
        "head" => {
            let args = Args::parse(command.args(), "n lines c bytes");
            let short = command.args().iter().find_map(|word| word.strip_prefix('-')?.parse().ok());
            let lines = args.value("n lines").map_or(short.or(Some(10)), |n| n.parse().ok())?;
            (!args.has("c bytes")).then_some((args.operands, Some(lines)))
        }
        "sed" => {
            let args = Args::parse(command.args(), "");
            let [script, file] = args.operands[..] else { return None };
            let lines = match script.strip_prefix("1,")?.strip_suffix('p')? {
                "$" => None,
                last => Some(last.parse().ok()?),
            };
            (!args.has("i in-place")).then(|| (vec![file], lines))
        }
        _ => None,
    }
}
