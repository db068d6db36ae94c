//! Reads code from top to bottom, keeping track of which texts each name may hold. It is no
//! interpreter: every branch and function body counts as running once.

use std::collections::{HashMap, HashSet};

use hayward_shell::{Command, HOLE, unescape};

use super::Language;
use super::tokens::{LOOKAHEAD, Mark, Token, Tokens};
use crate::judge::Judge;

const NESTING_LIMIT: usize = 100;
const CHOICE_LIMIT: usize = 10_000;
/// Any more are not remembered, and so are unknown.
const NAME_LIMIT: usize = 100_000;
const TEXT_LIMIT: usize = 64 << 10;
/// For all the texts of one value.
const VALUE_LIMIT: usize = 1 << 20;

#[derive(Debug, Clone)]
pub struct Value {
    /// The texts that it may be, or the items of a list.
    pub texts: Vec<String>,
    pub is_list: bool,
    /// The names and calls that led to it, such as `os.path`.
    pub origin: String,
}

impl Value {
    pub fn unknown(origin: impl Into<String>) -> Self {
        Self { texts: vec![HOLE.into()], is_list: false, origin: origin.into() }
    }

    pub fn of(texts: Vec<String>) -> Self {
        Self { texts, is_list: false, origin: String::new() }
    }

    /// A list of these items, with a hole for all that are past the limit.
    fn list(items: impl Iterator<Item = String>) -> Self {
        let mut texts: Vec<_> = items.take(CHOICE_LIMIT + 1).collect();
        texts.iter_mut().skip(CHOICE_LIMIT).for_each(|last| *last = HOLE.into());
        Self { is_list: true, ..Self::of(texts) }
    }

    /// Every way to put one of these before one of those.
    pub fn combine(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        let size = |value: &Self| value.texts.iter().map(String::len).max().unwrap_or(0);
        let (count, size) = (self.texts.len() * other.texts.len(), size(self) + size(other));
        if count > CHOICE_LIMIT || size > TEXT_LIMIT || count * size > VALUE_LIMIT {
            return Self::unknown("");
        }
        Self::of(
            self.texts
                .iter()
                .flat_map(|left| {
                    other.texts.iter().map(|right| join(left, right)).collect::<Vec<_>>()
                })
                .collect(),
        )
    }
}

#[derive(Default)]
pub struct Arguments<'a> {
    pub values: Vec<Value>,
    pub named: Vec<(&'a str, Value)>,
}

pub struct Reader<'a, 'j> {
    pub judge: &'a mut Judge<'j>,
    /// The command that runs the code, in the folder that the code has moved to.
    pub command: Command,
    pub language: Language,
    code: &'a str,
    pub arguments: &'a [String],
    /// The files that have been read: writing one of them back is an edit.
    pub read_files: HashSet<String>,
    /// The SQLite file that was opened last.
    pub database: Option<Value>,
    /// Which words the code has anywhere, as far as that has been asked.
    mentions: HashMap<&'static str, bool>,
    names: HashMap<&'a str, Value>,
    tokens: Tokens<'a>,
    depth: usize,
}

impl<'a, 'j> Reader<'a, 'j> {
    pub fn new(
        judge: &'a mut Judge<'j>,
        command: &Command,
        language: Language,
        code: &'a str,
        arguments: &'a [String],
    ) -> Self {
        let (command, tokens) = (command.clone(), Tokens::new(code, language));
        Self {
            judge,
            command,
            language,
            code,
            arguments,
            read_files: HashSet::new(),
            database: None,
            mentions: HashMap::new(),
            names: HashMap::new(),
            tokens,
            depth: 0,
        }
    }

    pub fn read(&mut self) {
        while !self.ahead().is_empty() && !self.judge.is_late() {
            self.step();
        }
    }

    pub fn mentions(&mut self, word: &'static str) -> bool {
        *self.mentions.entry(word).or_insert_with(|| self.code.contains(word))
    }

    fn ahead(&self) -> &[Token<'a>] {
        self.tokens.ahead()
    }

    fn take(&mut self, sign: char) -> bool {
        let found = self.ahead().first() == Some(&Token::Sign(sign));
        self.tokens.skip(usize::from(found));
        found
    }

    /// Reads one binding or expression, and always moves on.
    fn step(&mut self) -> Option<Value> {
        use Token::{Name, Sign};
        let (name, length, is_loop) = match *self.ahead() {
            [Name("def" | "function" | "sub" | "class"), Name(_), ..] => {
                self.tokens.skip(2);
                return None;
            }
            [Name("from"), Name(module), Name("import"), ..] => {
                self.import(module, 3);
                return None;
            }
            [Name("import"), Name(_), Name("as"), ..] => {
                self.import("", 1);
                return None;
            }
            [Name("for"), Name(name), Name("in"), ..] => (name, 3, true),
            [Name("for"), Name(name), Sign(','), _, Sign(','), _, Name("in"), Name("os"), ..] => {
                (name, 7, true)
            }
            [Name("for"), Sign('('), Name(_), Name(name), Name("of"), ..] => (name, 5, true),
            [Name(name), Sign('='), next, ..] if !matches!(next, Sign('=' | '>' | '~')) => {
                (name, 2, false)
            }
            [Name(_) | Token::Text(..) | Token::Shell(_) | Sign('(' | '['), ..] => {
                let value = self.expression();
                if let [Name("as"), Name(name), ..] = *self.ahead() {
                    self.names.insert(name, value.clone());
                }
                return Some(value);
            }
            _ => {
                self.tokens.skip(1);
                return None;
            }
        };
        self.tokens.skip(length);
        let value = self.expression();
        if self.names.len() < NAME_LIMIT || self.names.contains_key(name) {
            self.names.insert(name, Value { is_list: value.is_list && !is_loop, ..value });
        }
        None
    }

    /// `from os import remove as rm` makes `rm` stand for `os.remove`.
    fn import(&mut self, module: &str, skipped: usize) {
        self.tokens.skip(skipped);
        while let [Token::Name(name), ..] = *self.ahead() {
            let (alias, length) =
                if let [_, Token::Name("as"), Token::Name(alias), ..] = *self.ahead() {
                    (alias, 3)
                } else {
                    (name, 1)
                };
            self.names
                .insert(alias, Value::unknown(format!("{module}.{name}").trim_start_matches('.')));
            self.tokens.skip(length);
            if !self.take(',') {
                break;
            }
        }
    }

    fn expression(&mut self) -> Value {
        if self.depth == NESTING_LIMIT {
            self.tokens.skip(1);
            self.judge.lose_unknown(&self.command, "its code is nested too deeply to follow");
            return Value::unknown("");
        }
        self.depth += 1;
        let mut value = self.chain();
        while let [Token::Sign(sign @ ('+' | '/' | '%')), ..] = *self.ahead() {
            self.tokens.skip(1);
            let right = self.chain();
            value = match sign {
                '+' if value.is_list => Value::list(value.texts.into_iter().chain(right.texts)),
                '+' => value.combine(&right, |left, right| format!("{left}{right}")),
                '/' => value.combine(&right, hayward_shell::join_path),
                _ => value.combine(&right, |left, right| {
                    left.replacen("%s", right, 1).replace('%', &HOLE.to_string())
                }),
            };
        }
        self.depth -= 1;
        value
    }

    /// A value and the members, calls and indexes after it.
    fn chain(&mut self) -> Value {
        while matches!(self.ahead(), [Token::Name("await" | "new" | "return"), ..]) {
            self.tokens.skip(1);
        }
        let mut value = self.primary();
        loop {
            value = match *self.ahead() {
                [Token::Sign('.'), Token::Name(name), ..] => {
                    self.tokens.skip(2);
                    self.member(value, name)
                }
                [Token::Sign('('), ..] => {
                    let (owner, name) =
                        value.origin.rsplit_once('.').unwrap_or(("", &value.origin));
                    let arguments = self.arguments_up_to(')');
                    self.call(&Value::unknown(owner), name, &arguments)
                }
                // The shell of Bun and of zx.
                [Token::Text(line, Some(mark @ Mark::Dollar)), ..]
                    if value.origin.ends_with('$') =>
                {
                    self.tokens.skip(1);
                    let lines = self.interpolate(line, Some(mark.text())).texts;
                    lines.iter().for_each(|line| self.shell(line, None));
                    Value::unknown("")
                }
                [Token::Sign('['), ..] => {
                    let key = self.arguments_up_to(']').values.pop();
                    self.index(&value, key)
                }
                _ => return value,
            };
        }
    }

    fn member(&mut self, owner: Value, name: &'a str) -> Value {
        use Token::{Name, Sign};
        let each = match *self.ahead() {
            [Sign('('), Name(item), Sign('='), Sign('>'), ..]
            | [Sign('('), Sign('('), Name(item), ..]
            | [Sign('{') | Name("do"), Sign('|'), Name(item), ..] => Some(item),
            _ => None,
        };
        if let Some(item) = each.filter(|_| matches!(name, "forEach" | "map" | "each" | "filter")) {
            self.names.insert(item, Value::of(owner.texts.clone()));
        }
        match self.ahead() {
            [Sign('('), ..] => {
                let arguments = self.arguments_up_to(')');
                self.call(&owner, name, &arguments)
            }
            _ if self.language == Language::Ruby => self.bare_call(&owner, name),
            _ => self.attribute(owner, name),
        }
    }

    /// Ruby and Perl need no brackets around arguments.
    fn bare_call(&mut self, owner: &Value, name: &str) -> Value {
        let mut arguments = Arguments::default();
        while matches!(self.ahead(), [Token::Text(..), ..])
            || matches!(self.ahead(), [Token::Name(name), ..] if name.starts_with('$') || *name == "glob" || self.names.contains_key(name))
        {
            arguments.values.push(self.expression());
            self.take(',');
        }
        self.call(owner, name, &arguments)
    }

    fn primary(&mut self) -> Value {
        let Some(&token) = self.ahead().first() else { return Value::unknown("") };
        match token {
            Token::Sign(open @ ('(' | '[')) => {
                let mut values = self.arguments_up_to(if open == '(' { ')' } else { ']' }).values;
                if open == '(' && values.len() == 1 {
                    return values.remove(0);
                }
                Value::list(values.into_iter().flat_map(|value| value.texts))
            }
            Token::Sign(_) => Value::unknown(""),
            Token::Text(text, mark) => {
                self.tokens.skip(1);
                self.interpolate(text, mark.map(Mark::text))
            }
            Token::Shell(line) => {
                self.tokens.skip(1);
                self.shell(line, None);
                Value::unknown("")
            }
            Token::Name(name) => {
                self.tokens.skip(1);
                match self.names.get(name) {
                    Some(value) => value.clone(),
                    None if name.starts_with(|letter: char| letter.is_ascii_digit()) => {
                        Value::of(vec![name.to_owned()])
                    }
                    None if matches!(name, "unlink" | "rmtree" | "system" | "glob")
                        && matches!(self.language, Language::Perl | Language::Ruby)
                        && !matches!(self.ahead(), [Token::Sign('('), ..]) =>
                    {
                        self.bare_call(&Value::unknown(""), name)
                    }
                    None => Value::unknown(name),
                }
            }
        }
    }

    fn interpolate(&self, text: &str, mark: Option<&str>) -> Value {
        let plain =
            |text: &str| Value::of(vec![unescape(text).replace("\\'", "'").replace("\\\"", "\"")]);
        let append = |left: &str, right: &str| format!("{left}{right}");
        let Some(mark) = mark else { return plain(text) };
        let mut pieces = text.split(mark);
        let mut value = plain(pieces.next().unwrap_or_default());
        for (name, after) in pieces.map(|piece| piece.split_once('}').unwrap_or((piece, ""))) {
            let inner = self.names.get(name).cloned().unwrap_or_else(|| Value::unknown(""));
            value = value.combine(&inner, append).combine(&plain(after), append);
        }
        value
    }

    /// Reads from an opening bracket to the one that closes it.
    fn arguments_up_to(&mut self, close: char) -> Arguments<'a> {
        self.tokens.skip(1);
        self.bind_comprehension();
        let (mut arguments, mut is_first, mut braces) = (Arguments::default(), true, 0_usize);
        while !self.ahead().is_empty() && !self.take(close) {
            match *self.ahead() {
                [Token::Sign(sign @ (',' | '{' | '}')), ..] => {
                    self.tokens.skip(1);
                    braces = (braces + usize::from(sign == '{'))
                        .saturating_sub(usize::from(sign == '}'));
                    is_first = sign != '}';
                }
                [Token::Name(name), Token::Sign(sign @ ('=' | ':')), next, ..]
                    if is_first
                        && (sign == ':' || braces == 0)
                        && !matches!(next, Token::Sign('=' | '>')) =>
                {
                    self.tokens.skip(2);
                    let value = self.expression();
                    arguments.named.extend((arguments.named.len() < 100).then_some((name, value)));
                    is_first = false;
                }
                _ => {
                    let (value, has_room) = (self.step(), arguments.values.len() <= CHOICE_LIMIT);
                    arguments.values.extend(value.filter(|_| is_first && braces == 0 && has_room));
                    is_first = false;
                }
            }
        }
        arguments
    }

    /// In `[remove(p) for p in paths]` the name is used before it is bound.
    fn bind_comprehension(&mut self) {
        let mut open = 0;
        let mut inside = self.ahead().iter().take(LOOKAHEAD).take_while(|token| {
            open += i32::from(matches!(token, Token::Sign('(' | '[')))
                - i32::from(matches!(token, Token::Sign(')' | ']')));
            open >= 0
        });
        let Some(offset) = inside
            .position(|token| *token == Token::Name("for"))
            .filter(|_| self.language == Language::Python)
        else {
            return;
        };
        if open == 0 && self.depth < 8 {
            let start = self.tokens.position();
            let was_peeking = std::mem::replace(&mut self.tokens.is_peeking, true);
            self.tokens.skip(offset);
            self.step();
            self.tokens.return_to(start);
            self.tokens.is_peeking = was_peeking;
        }
    }
}
