//! A shell line becomes simple commands, with wrappers opened and unread parts marked.
//!
//! This crate knows no files, rules or hosts. What only the outside can tell (a glob's matches, a
//! program's output) it asks of a [`World`]; what nobody can tell becomes a [`HOLE`].

mod args;
mod braces;
mod builtins;
mod command;
mod expand;
mod launch;
mod parse;
pub mod pattern;
mod rough;
mod scope;
mod syntax;
mod walk;
mod world;
mod wrappers;

use std::cell::OnceCell;

pub use args::Args;
pub use command::{Command, Mount, Place, Source, Stream, Write, join_path};
pub use world::{World, unescape};

/// Stands for text that cannot be known without running the line. It is also what bad UTF-8
/// decodes to, so such text is unknown too.
pub const HOLE: char = char::REPLACEMENT_CHARACTER;

/// The longest line that is read.
pub const SIZE_LIMIT: usize = 16 << 20;

/// A command with this many [`Command::found`] words may have more that are not listed.
pub const FOUND_LIMIT: usize = 1_000;

pub fn is_known(text: &str) -> bool {
    !text.contains(HOLE)
}

/// The word as a shell must be given it.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\\''"))
}

/// Why a part of a line was not followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unread {
    /// Its commands come from a rough reading, and none of them is certain.
    Syntax,
    TooLarge,
    TooDeep,
    /// Loops, calls or expansions went on past the step limit.
    TooLong,
}

pub struct Line {
    text: String,
    /// The first piece. What is after it is read again each time that the line is followed.
    script: syntax::Script,
    script_end: usize,
    blind: OnceCell<world::Blind>,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        let mut rest = text;
        let script = parse::piece(&mut rest).unwrap_or_default();
        let script_end = text.len() - rest.len();
        Self { text: text.to_owned(), script, script_end, blind: OnceCell::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Every simple command that may run, as far as the text alone tells. A wrapper is followed by
    /// the command inside it. Of tens of thousands some are left out, and [`Self::unread`] says so.
    pub fn commands(&self) -> &[Command] {
        &self.blind().commands
    }

    pub fn unread(&self) -> &[Unread] {
        &self.blind().unread
    }

    /// Follows the line as a shell in `cwd` would, showing each command to `world`.
    pub fn follow(&self, cwd: &str, world: &mut dyn World) {
        self.walk(walk::Walk::new(world, cwd));
    }

    /// Follows the line as if the program in `parent` had handed it to a shell.
    pub fn follow_from(&self, parent: &Command, world: &mut dyn World) {
        self.walk(walk::Walk::below(world, parent));
    }

    fn walk(&self, mut walk: walk::Walk) {
        walk.script(&self.script);
        walk.pieces(&self.text[self.script_end..]);
    }

    fn blind(&self) -> &world::Blind {
        self.blind.get_or_init(|| {
            let mut blind = world::Blind::default();
            self.follow(".", &mut blind);
            blind
        })
    }
}
