//! Values that their place gives away: `API_KEY=x`, `"password": "x"`, `--token x`, `Bearer x`.
//!
//! Code has the same forms, as in `token = next_token()`, so the looser the form, the more the value
//! itself must look like a secret. No value takes in a quote or an escape, so JSON stays JSON.

use std::ops::Range;

use super::names::{self, Secrecy};
use super::{SHORTEST_SECRET, has, is_mixed, is_opaque, is_path, words};

/// A value is judged by its start, so that the cost stays linear.
const JUDGED: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `NAME=x`, `--name=x` or `?name=x`: never code.
    Setting,
    /// `name=x`.
    Argument,
    /// `name = x` or `name: x`.
    Loose,
    /// `--name x` or `Bearer x`, which may be prose.
    Spaced,
}

pub fn values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut done, mut program) = (0, "");
    words(text).filter_map(move |at| {
        let word = &text[at.clone()];
        if matches!(word, "curl" | "mysql" | "mysqldump" | "mariadb" | "sshpass") {
            program = word;
        }
        if at.start < done {
            return None;
        }
        let value = login(program, word, text, at.end).or_else(|| labelled(text, at))?;
        done = value.end;
        Some(value)
    })
}

/// The short flags by which well-known programs take a password.
fn login(program: &str, word: &str, text: &str, end: usize) -> Option<Range<usize>> {
    let next = || text[end..].starts_with(' ').then(|| Value::at(text, end + 1));
    let range = match (program, word) {
        ("curl", "-u" | "--user") => {
            let value = next()?;
            let colon = value.judged().find(':')?;
            value.start + colon + 1..value.range().end
        }
        ("sshpass", "-p") => next()?.range(),
        ("mysql" | "mysqldump" | "mariadb", _) => {
            Value::at(text, end - word.strip_prefix("-p")?.len()).range()
        }
        _ => return None,
    };
    is_literal(&text[range.clone()]).then_some(range)
}

fn labelled(text: &str, at: Range<usize>) -> Option<Range<usize>> {
    let (name, after) = (&text[at.clone()], &text[at.end..]);
    let in_query = text[..at.start].ends_with(['?', '&']);
    let (form, rest) = split_sign(name, after, in_query)?;
    let secrecy = if name == "Bearer" { Secrecy::Sure } else { names::secrecy(name)? };
    let mut value = Value::at(text, text.len() - rest.len());
    let scheme = ["Bearer ", "Basic ", "Token ", "token "].into_iter().find(|scheme| {
        text[value.start..].starts_with(scheme) && name.to_lowercase().ends_with("authorization")
    });
    value.start += scheme.map_or(0, str::len);
    let judged = value.judged();
    let is_secret = match form {
        _ if !is_literal(judged) || names::is_stand_in(judged, name) => false,
        Form::Setting => true,
        _ if scheme.is_some() || name == "Bearer" => !is_prose(judged),
        _ if value.quote.is_some() => is_quoted_secret(name, secrecy, judged),
        _ if is_code(judged, name) => false,
        _ if secrecy == Secrecy::Likely => is_mixed(judged) && is_opaque(judged),
        Form::Argument => true,
        Form::Spaced => is_mixed(judged) || is_opaque(judged),
        // A type or a variable has nothing but letters, digits and `_`.
        Form::Loose if judged.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') => {
            let next = &text[value.start + judged.len()..];
            let ends_line =
                next.is_empty() || next.starts_with(['\n', '\r']) || next.starts_with("\\n");
            let is_yaml =
                after.starts_with(": ") && ends_line && !judged.starts_with(char::is_uppercase);
            is_mixed(judged) && judged.len() >= 7
                || is_yaml && name.to_lowercase().ends_with("password")
        }
        Form::Loose => is_mixed(judged) || is_opaque(judged),
    };
    is_secret.then(|| value.range())
}

/// How a value is joined to its name, and the text from that value on.
fn split_sign<'a>(name: &str, after: &'a str, in_query: bool) -> Option<(Form, &'a str)> {
    let bare = after.trim_start_matches(['\\', '"', '\'']).trim_start_matches(' ');
    let Some(rest) = bare.strip_prefix(['=', ':']) else {
        let is_label = name.starts_with("--") || name == "Bearer";
        return after.strip_prefix(' ').filter(|_| is_label).map(|rest| (Form::Spaced, rest));
    };
    let form = match after.strip_prefix('=').filter(|rest| !rest.starts_with(['>', ' '])) {
        _ if rest.starts_with(':') || bare.starts_with("==") => return None,
        Some(_) if in_query || name.starts_with('-') => Form::Setting,
        Some(_) if !has(name, u8::is_ascii_lowercase) => Form::Setting,
        Some(_) => Form::Argument,
        None => Form::Loose,
    };
    Some((form, rest.trim_start_matches(['=', '>', ' '])))
}

struct Value<'a> {
    text: &'a str,
    start: usize,
    quote: Option<char>,
}

impl<'a> Value<'a> {
    fn at(text: &'a str, at: usize) -> Self {
        let bare = text[at..].trim_start_matches('\\');
        let quote = bare.chars().next().filter(|first| matches!(first, '"' | '\''));
        Self { text, start: quote.map_or(at, |_| text.len() - bare.len() + 1), quote }
    }

    fn up_to(&self, limit: usize) -> &'a str {
        let ends = |letter: char| match self.quote {
            _ if matches!(letter, '"' | '\\' | '\n') => true,
            Some(quote) => letter == quote,
            None => !letter.is_ascii_graphic() || "'`&;,)".contains(letter),
        };
        let rest = &self.text[self.start..];
        rest[..rest.floor_char_boundary(limit)].split(ends).next().unwrap_or_default()
    }

    fn judged(&self) -> &'a str {
        self.up_to(JUDGED)
    }

    fn range(&self) -> Range<usize> {
        self.start..self.start + self.up_to(usize::MAX).len()
    }
}

pub fn is_quoted_secret(name: &str, secrecy: Secrecy, value: &str) -> bool {
    let is_random = is_mixed(value) && is_opaque(value);
    is_literal(value)
        && !names::is_stand_in(value, name)
        && (is_random || secrecy == Secrecy::Sure && !value.contains(' '))
}

/// Not a variable, a template, a flag, a path or something that is masked already.
fn is_literal(value: &str) -> bool {
    value.len() >= SHORTEST_SECRET
        && !value.starts_with(['$', '{', '<', '[', ' '])
        && !value.starts_with("--")
        && !is_path(value)
}

/// As in "Bearer tokens."
fn is_prose(value: &str) -> bool {
    let word = value.split(' ').next().unwrap_or(value).trim_end_matches(['.', ':']);
    word.len() < 16 && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// As in `token=read(x)`, `token=self.token` and `token=token`.
fn is_code(value: &str, name: &str) -> bool {
    let rest = value.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.:*".contains(c));
    rest.starts_with(['(', '[', '<'])
        || value == name
        || rest.is_empty() && value.contains(['.', ':']) && !has(value, u8::is_ascii_digit)
}
