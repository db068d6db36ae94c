//! The little of the shell's grammar that decides what runs, with what, and where.

use std::sync::Arc;

use crate::Unread;

pub type Script = Vec<Node>;

#[derive(Debug)]
pub enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
        redirects: Vec<Redirect>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
    /// `a && b || c`.
    Chain(Box<Node>, Vec<(Link, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Group(Script),
    /// Part of a long body, which is read when it is followed.
    Statements(Arc<str>),
    Subshell(Script),
    /// Conditions with their bodies, and the `else`.
    If(Vec<(Script, Script)>, Script),
    Case(Word, Vec<(Vec<Word>, Script)>),
    For {
        name: String,
        items: Vec<Word>,
        body: Script,
    },
    While {
        condition: Script,
        body: Script,
    },
    Function(String, Arc<Node>),
    /// Words that are expanded only for the commands in them, with a result that is not known.
    Opaque(Vec<Word>),
    Unread(Unread),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub append: bool,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    Scalar(Word),
    Array(Vec<Word>),
}

#[derive(Debug)]
pub enum Redirect {
    Write {
        path: Word,
        append: bool,
        is_stdout: bool,
    },
    Read(Word),
    /// A here-document or here-string.
    Text(Word),
}

pub type Word = Vec<Part>;

#[derive(Debug, Clone)]
pub enum Part {
    /// Unquoted text, in which globs, braces and `~` are live.
    Bare(String),
    Quoted(Arc<str>),
    Parameter {
        parameter: Arc<Parameter>,
        quoted: bool,
    },
    Output {
        script: Arc<Script>,
        quoted: bool,
    },
    /// `<(...)`.
    Pipe(Arc<Script>),
    /// A long here-document's body, which is read when it is expanded.
    Document {
        body: Arc<str>,
        strips_tabs: bool,
    },
    /// Text that is not known, and the words that are expanded to make it.
    Unknown(Word),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub index: Index,
    pub operation: Operation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Index {
    At(usize),
    All,
}

#[derive(Debug)]
pub enum Operation {
    None,
    /// `${a:-word}`.
    Default(Word),
    /// `${a:+word}`.
    Alternative(Word),
    /// `${a/pattern/with}`.
    Replace {
        pattern: Word,
        with: Word,
        times: usize,
    },
    Trim {
        pattern: Word,
        from_end: bool,
        longest: bool,
    },
}
