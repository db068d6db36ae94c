//! Receives each command of a line and hands it to whatever knows that program.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use hayward_shell::{Command, Line, Place, Unread, World, is_known};

use crate::disk::{Change, Disk, Kind, resolve};
use crate::git::Saving;
use crate::places::{Places, is_device, is_disk};
use crate::reckon::{Answer, Threat};
use crate::{Judgement, Loss, Lost, Setting, code, databases, files, git, rules, transfers};

/// The largest file that is read for its SQL or for the names in it.
const READ_LIMIT: u64 = 16 << 20;
const SHOWN_LIMIT: usize = 400;
const MOST_WRITERS: usize = 20;
const DEPTH_LIMIT: usize = 8;
/// With the waits for a checkpoint and a snapshot, this ends before a host gives up on the hook.
const TIME_LIMIT: Duration = Duration::from_secs(40);

pub type Handler = fn(&mut Judge, &Command);

pub struct Judge<'a> {
    pub setting: Setting<'a>,
    pub disk: Disk,
    pub judgement: Judgement,
    pub threats: Vec<Threat>,
    pub statuses: Vec<Answer>,
    pub saving: Saving,
    pub deadline: Instant,
    /// How deep programs have handed lines and code to each other.
    depth: usize,
    pub temporary_names: usize,
    /// The commands whose output each file of this line holds.
    pub writers: HashMap<PathBuf, Vec<Rc<Command>>>,
    places: OnceCell<Places>,
    /// An unfamiliar program has run, so a missing file may be there by now.
    may_have_more_files: bool,
    is_rough: bool,
    seen: HashSet<String>,
}

/// Whether a command, as far as its text tells, could change anything that the guard looks at.
pub fn may_matter(command: &Command) -> bool {
    let has =
        |test: fn(&str) -> bool| command.args().iter().any(|word| test(word) || !is_known(word));
    let acts = match command.program() {
        "git" => !git::only_reads(command),
        "find" | "gfind" => has(|word| word == "-delete"),
        "sed" | "gsed" => has(|word| word.starts_with('-') && word.contains('i')),
        // Only a Makefile that the line writes is read, and that write matters by itself.
        "make" | "gmake" => false,
        "eval" => has(|_| false),
        "awk" | "gawk" => has(|word| word.contains("system(") || word == "inplace"),
        "sh" | "bash" | "zsh" => !command.stdin.is_empty() || has(|_| false),
        program => {
            !is_known(program)
                || handler(program).is_some()
                || rules::Program::named(program).is_some()
        }
    };
    acts || command.writes.iter().any(|write| !is_device(&write.path) || is_disk(&write.path))
}

fn handler(program: &str) -> Option<Handler> {
    match program {
        "git" => Some(|judge, command| judge.git(command)),
        "find" | "gfind" => Some(|judge, command| judge.find_and_delete(command)),
        "patch" => Some(|judge, command| judge.reverse_patch(command)),
        "make" | "gmake" => Some(crate::make::run),
        "hayward" => Some(|judge, command| judge.hayward(command)),
        "cargo" => Some(|judge, command| judge.cargo(command)),
        _ => files::handler(program)
            .or_else(|| transfers::handler(program))
            .or_else(|| databases::handler(program))
            .or_else(|| code::handler(program)),
    }
}

/// The command for a message.
pub fn shown(command: &Command) -> String {
    let writes =
        command.writes.iter().filter(|write| !is_device(&write.path) || is_disk(&write.path));
    let writes = writes.flat_map(|write| [if write.append { ">>" } else { ">" }, &write.path]);
    let words = command.words.iter().map(String::as_str).chain(writes).flat_map(|word| [" ", word]);
    words.flat_map(str::chars).skip(1).take(SHOWN_LIMIT).collect()
}

impl<'a> Judge<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        Self {
            setting,
            disk: Disk::default(),
            judgement: Judgement::default(),
            threats: Vec::new(),
            statuses: Vec::new(),
            saving: Saving::default(),
            deadline: Instant::now() + TIME_LIMIT,
            depth: 0,
            temporary_names: 0,
            writers: HashMap::new(),
            places: OnceCell::new(),
            may_have_more_files: false,
            is_rough: false,
            seen: HashSet::new(),
        }
    }

    pub fn places(&self) -> &Places {
        self.places.get_or_init(|| Places::of(&self.setting))
    }

    pub fn finish(mut self) -> Judgement {
        self.reckon();
        if self.is_late() {
            self.lose_unknown(&Command::default(), "the line takes too long to follow");
        }
        let Judgement { targets, creates, edits, changes, .. } = &mut self.judgement;
        for paths in [targets, creates, edits, changes] {
            paths.sort();
            paths.dedup();
        }
        self.judgement
    }

    pub fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// Follows what `parent` hands to another program.
    pub fn deeper(&mut self, parent: &Command, follow: impl FnOnce(&mut Self)) {
        if self.depth == DEPTH_LIMIT {
            return self.lose_unknown(parent, "programs start each other too deeply to follow");
        }
        self.depth += 1;
        follow(self);
        self.depth -= 1;
    }

    /// Follows a line that `parent` hands to a shell.
    pub fn follow(&mut self, line: &str, parent: &Command) {
        self.deeper(parent, |judge| Line::parse(line).follow_from(parent, judge));
    }

    pub fn lose(&mut self, command: &Command, what: Lost) {
        self.record(shown(command), what);
    }

    pub fn record(&mut self, command: String, what: Lost) {
        if self.seen.insert(format!("{command}\0{what}")) {
            self.judgement.losses.push(Loss { command, what });
        }
    }

    pub fn lose_outside(&mut self, command: &Command, what: impl Into<String>, backup: &str) {
        let backup = (!backup.is_empty()).then(|| backup.to_owned());
        self.lose(command, Lost::Outside { what: what.into(), backup });
    }

    pub fn lose_unknown(&mut self, command: &Command, why: &str) {
        self.lose(command, Lost::Unknown { why: why.to_owned(), within: None });
    }

    pub fn write_outside(&mut self, command: &Command) {
        self.judgement.outside_writes.push(shown(command));
    }

    pub fn stdin(&mut self, command: &Command) -> String {
        (self as &mut dyn World).text(&command.stdin)
    }

    /// The text of a file that a command names.
    pub fn text_of(&mut self, command: &Command, word: &str) -> Option<String> {
        match word {
            "-" | "/dev/stdin" => Some(self.stdin(command)),
            _ if command.place == Place::Here => {
                self.read(&hayward_shell::join_path(&command.cwd, word), false)
            }
            _ => None,
        }
    }

    /// Judges the program and its arguments, but not its redirections.
    pub fn dispatch(&mut self, command: &Command) {
        let (handler, rules) =
            (handler(command.program()), rules::Program::named(command.program()));
        self.may_have_more_files |= !matches!(
            command.program(),
            "" | "cd" | "echo" | "test" | "[" | "set" | "ls" | "rm" | "mkdir" | "touch"
        );
        if command.asks_for_help() {
            return;
        }
        if let Some(handler) = handler {
            handler(self, command);
        }
        if let Some(rules) = rules {
            self.apply_rules(&rules, command);
        }
    }

    /// `test` on one file or one string.
    fn test(&self, command: &Command, args: &[String]) -> Option<bool> {
        let words: Vec<_> = args.iter().map(String::as_str).filter(|word| *word != "]").collect();
        match words[..] {
            _ if !words.iter().all(|word| is_known(word)) => None,
            ["!", ..] => self.test(command, &args[1..]).map(|holds| !holds),
            ["-z", text] => Some(text.is_empty()),
            ["-n", text] => Some(!text.is_empty()),
            [left, "=" | "==", right] => Some(left == right),
            [left, "!=", right] => Some(left != right),
            ["-s", word] => {
                let real = self.disk.real(&self.local(command, word, true)?)?;
                real.metadata().ok().map(|meta| meta.len() > 0)
            }
            [flag @ ("-e" | "-r" | "-f" | "-d"), word] => {
                let path = self.local(command, word, true)?;
                match self.disk.kind(&path) {
                    None => Some(false).filter(|_| !self.may_have_more_files),
                    Some(kind) => Some(
                        matches!(flag, "-e" | "-r") || (flag == "-d") == (kind == Kind::Folder),
                    ),
                }
            }
            _ => None,
        }
    }
}

impl World for Judge<'_> {
    fn run(&mut self, command: &Command) -> Option<bool> {
        // A glob can give one command thousands of writes, so they share what they can.
        let (mut shared, mut printed) = (None, None);
        for write in &command.writes {
            if self.is_late() {
                return None;
            }
            // Only what needs no outside is worked out: the text may be a script that is run later.
            let is_plain =
                write.is_stdout && matches!(command.program(), "" | "echo" | "printf" | "cat");
            let print = || (self as &mut dyn World).printed(command);
            let text = is_plain.then(|| printed.get_or_insert_with(print).clone()).flatten();
            let path = self.local(command, &write.path, true).filter(|_| write.is_stdout);
            let is_edit = path.as_ref().is_some_and(|path| self.copies_back(command, path));
            self.write(command, &write.path, write.append || is_edit, text);
            if let Some(path) = path {
                let writers = self.writers.entry(path).or_default();
                writers.truncate(if write.append { MOST_WRITERS } else { 0 });
                writers.push(Rc::clone(shared.get_or_insert_with(|| Rc::new(command.clone()))));
            }
        }
        if self.is_late() {
            return None;
        }
        self.dispatch(command);
        match command.program() {
            _ if self.is_rough => None,
            "true" | ":" => Some(true),
            "false" => Some(false),
            "test" | "[" if command.args().len() <= 5 => self.test(command, command.args()),
            _ => None,
        }
    }

    fn unread(&mut self, why: Unread) {
        let why = match why {
            Unread::Syntax => return self.is_rough = true,
            Unread::TooLarge => "the line is over 16 MB",
            Unread::TooDeep => "the line is nested too deeply to follow",
            Unread::TooLong => "the line takes too many steps to follow",
        };
        self.lose_unknown(&Command::default(), why);
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        self.setting.env.get(name).or((name == "TMPDIR").then_some("/tmp")).map(str::to_owned)
    }

    fn glob(&mut self, cwd: &str, pattern: &str) -> Option<Vec<String>> {
        let too_many = || vec![hayward_shell::HOLE.into()];
        ((is_known(cwd) || pattern.starts_with('/')) && !self.is_late())
            .then(|| self.disk.glob(Path::new(cwd), pattern).unwrap_or_else(too_many))
    }

    fn is_folder(&mut self, path: &str) -> Option<bool> {
        Some(self.disk.is_folder(&resolve(Path::new(path), true)))
    }

    /// A script that was on disk before the line is an unfamiliar program, and is not read.
    fn read(&mut self, path: &str, script: bool) -> Option<String> {
        let path: PathBuf =
            (is_known(path) && path.len() < 4_096).then(|| resolve(Path::new(path), true))?;
        match self.disk.at(&path) {
            Change::File(text) => text.as_deref().cloned(),
            Change::From { real, .. } if !script => {
                real.metadata().ok().filter(|meta| meta.is_file() && meta.len() <= READ_LIMIT)?;
                std::fs::read(real).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            }
            _ => None,
        }
    }

    fn output(&mut self, command: &Command) -> Option<String> {
        (command.place == Place::Here && !self.is_late()).then(|| self.output_of(command))?
    }
}
