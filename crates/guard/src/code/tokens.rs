//! Splits code into names, strings and signs, so that comments and strings are never taken for calls.

use super::Language;

/// How far ahead the reader may look, as for the `for` of a comprehension.
pub const LOOKAHEAD: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// As written between its quotes, and the mark that starts a value inside it, if any does.
    Text(&'a str, Option<Mark>),
    /// A shell line in backticks.
    Shell(&'a str),
    /// `\n` stands for the end of a line outside brackets.
    Sign(char),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Brace,
    Dollar,
    Hash,
}

impl Mark {
    pub fn text(self) -> &'static str {
        match self {
            Self::Brace => "{",
            Self::Dollar => "${",
            Self::Hash => "#{",
        }
    }
}

/// A place in the code, and the tokens near it. All of them would be many times the code's size.
pub struct Tokens<'a> {
    language: Language,
    near: Vec<Token<'a>>,
    /// How many came before `near`.
    forgotten: usize,
    at: usize,
    /// The reader will come back, so nothing is forgotten.
    pub is_peeking: bool,
    rest: &'a str,
    open_brackets: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(code: &'a str, language: Language) -> Self {
        let (near, rest) = (Vec::new(), code);
        let mut tokens =
            Self { language, near, forgotten: 0, at: 0, is_peeking: false, rest, open_brackets: 0 };
        tokens.skip(0);
        tokens
    }

    /// At least [`LOOKAHEAD`] tokens, if the code has them.
    pub fn ahead(&self) -> &[Token<'a>] {
        self.near.get(self.at - self.forgotten..).unwrap_or_default()
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn return_to(&mut self, position: usize) {
        self.at = position;
    }

    pub fn skip(&mut self, count: usize) {
        self.at += count;
        if self.ahead().len() <= LOOKAHEAD && !self.rest.is_empty() {
            if !self.is_peeking {
                self.near.drain(..self.at - self.forgotten);
                self.forgotten = self.at;
            }
            self.split(self.near.len() + 1_000);
        }
    }

    fn split(&mut self, wanted: usize) {
        let (language, tokens) = (self.language, &mut self.near);
        let is_script = matches!(language, Language::JavaScript | Language::Mongo);
        let is_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
        let (mut rest, mut open) = (self.rest, self.open_brackets);
        while let Some(letter) = rest.chars().next().filter(|_| tokens.len() < wanted) {
            let line_end = || rest.find('\n').unwrap_or(rest.len());
            let starts_value = || match tokens.last() {
                Some(Token::Name(name)) => {
                    matches!(*name, "if" | "unless" | "return" | "and" | "or" | "split" | "grep")
                }
                Some(Token::Sign(sign)) => !matches!(sign, ')' | ']'),
                last => last.is_none(),
            };
            let length = match letter {
                '#' if !is_script => line_end(),
                '/' if rest.starts_with("//") && (is_script || language == Language::Php) => {
                    line_end()
                }
                '/' if rest.starts_with("/*") && (is_script || language == Language::Php) => {
                    rest.find("*/").map_or(rest.len(), |end| end + 2)
                }
                '/' if language != Language::Python && starts_value() => {
                    tokens.push(Token::Name("regex"));
                    quoted(rest, "/", false).1
                }
                '\'' | '"' | '`' => {
                    let triple = rest.get(..3).filter(|three| {
                        language == Language::Python && three.chars().all(|other| other == letter)
                    });
                    let (text, length) = quoted(
                        rest,
                        triple.unwrap_or(&rest[..1]),
                        triple.is_some()
                            || letter == '`'
                            || !(is_script || language == Language::Python),
                    );
                    let is_prefix = |token: &mut Token| match token {
                        Token::Name(name) if language == Language::Python && name.len() <= 2 => {
                            name.chars().all(|letter| "rbfuRBF".contains(letter))
                        }
                        _ => false,
                    };
                    let prefix = tokens.pop_if(is_prefix);
                    tokens.push(match (language, letter) {
                        (Language::Python, _) => Token::Text(
                            text,
                            matches!(prefix, Some(Token::Name(name)) if name.contains(['f', 'F']))
                                .then_some(Mark::Brace),
                        ),
                        (_, '`') if is_script => Token::Text(text, Some(Mark::Dollar)),
                        (_, '`') => Token::Shell(text),
                        (Language::Ruby, '"') => Token::Text(text, Some(Mark::Hash)),
                        _ => Token::Text(text, None),
                    });
                    length
                }
                _ if is_name(letter) => {
                    let length = rest.find(|letter| !is_name(letter)).unwrap_or(rest.len());
                    tokens.push(Token::Name(&rest[..length]));
                    length
                }
                // `a::b`, `a->b` and `a?.b` are all `a.b` to us.
                ':' | '-' | '?' if ["::", "->", "?."].iter().any(|sign| rest.starts_with(sign)) => {
                    tokens.push(Token::Sign('.'));
                    2
                }
                '\n' if open == 0
                    && !rest.trim_start_matches(['\n', ' ', '\t']).starts_with('.') =>
                {
                    tokens.push(Token::Sign('\n'));
                    rest.len() - rest.trim_start().len()
                }
                _ if letter.is_whitespace() => {
                    rest.len()
                        - rest.trim_start().len().max(if letter == '\n' {
                            0
                        } else {
                            rest.len() - letter.len_utf8()
                        })
                }
                _ => {
                    open = match letter {
                        '(' | '[' => open + 1,
                        ')' | ']' => open.saturating_sub(1),
                        _ => open,
                    };
                    tokens.push(Token::Sign(letter));
                    letter.len_utf8()
                }
            };
            rest = &rest[length..];
        }
        (self.rest, self.open_brackets) = (rest, open);
    }
}

/// The text inside the quotes that `code` starts with, and the length of it all.
fn quoted<'a>(code: &'a str, quote: &str, spans_lines: bool) -> (&'a str, usize) {
    let body = &code[quote.len()..];
    let mut letters = body.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => drop(letters.next()),
            '\n' if !spans_lines => return (&body[..at], quote.len() + at),
            _ if body[at..].starts_with(quote) => return (&body[..at], at + 2 * quote.len()),
            _ => {}
        }
    }
    (body, code.len())
}
