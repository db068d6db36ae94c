//! A simple command, with its words expanded and its surroundings worked out.

use std::rc::Rc;

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// Empty for a bare redirection such as `> file`.
    pub words: Vec<String>,
    /// Relative to where the line starts, unless that or a `cd` made it absolute.
    pub cwd: String,
    pub place: Place,
    pub stdin: Stream,
    pub writes: Vec<Write>,
    /// Its standard output is not piped, captured or redirected.
    pub output_shown: bool,
    /// It runs unless something before it fails: it is in no branch that could not be decided.
    pub certain: bool,
    /// The words that a glob, a pipe or another command's output gave, which nobody typed.
    pub found: Vec<String>,
}

/// Where a command runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Here,
    /// Another machine, or a container that is already running.
    Remote(String),
    /// A new container, whose files are its own but for its mounts.
    Container(Vec<Mount>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mount {
    /// A path on this machine if it holds a slash, else a volume's name.
    pub source: String,
    pub target: String,
}

#[derive(Debug, Clone)]
pub struct Write {
    pub path: String,
    pub append: bool,
    pub is_stdout: bool,
}

/// Text that is worked out only if somebody reads it.
pub type Stream = Rc<Vec<Source>>;

#[derive(Debug, Clone)]
pub enum Source {
    Text(String),
    File(String),
    Output(Command),
}

impl Command {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| base_name(word))
    }

    pub fn args(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Whether these words begin the command. Flags, and their values, may stand between them.
    pub fn starts_with(&self, prefix: &[impl AsRef<str>]) -> bool {
        let Some((program, wanted)) = prefix.split_first() else { return false };
        let mut wanted = wanted.iter().map(AsRef::as_ref).peekable();
        if base_name(program.as_ref()) != self.program() {
            return false;
        }
        let mut may_be_value = false;
        for word in self.args() {
            let Some(next) = wanted.peek() else { break };
            let is_flag = word.starts_with('-');
            if word == next
                || (is_flag && word.split_once('=').is_some_and(|(flag, _)| flag == *next))
            {
                wanted.next();
            } else if !is_flag && !may_be_value && !next.starts_with('-') {
                return false;
            }
            may_be_value = is_flag && !word.contains('=');
        }
        wanted.peek().is_none()
    }

    pub fn asks_for_help(&self) -> bool {
        self.args().iter().take_while(|word| *word != "--").any(|word| word == "--help")
    }

    /// Another command in the same surroundings.
    pub fn with_words(&self, words: Vec<String>) -> Self {
        Self {
            words,
            cwd: self.cwd.clone(),
            place: self.place.clone(),
            stdin: self.stdin.clone(),
            writes: Vec::new(),
            output_shown: self.output_shown,
            certain: self.certain,
            found: self.found.clone(),
        }
    }
}

fn base_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// `path` as seen from `cwd`. Nothing is resolved, since `..` after a link needs the files.
pub fn join_path(cwd: &str, path: &str) -> String {
    if path.starts_with(['/', crate::HOLE]) {
        path.to_owned()
    } else {
        format!("{}/{path}", cwd.trim_end_matches('/'))
    }
}
