//! Finds secrets in text, and masks them before the text is stored.

mod labels;
mod names;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use self::names::Secrecy;
use crate::Env;

const MASK: &str = "[masked]";
/// Shorter values, such as `true` or `1`, would mask ordinary words.
const SHORTEST_SECRET: usize = 6;

/// Knows the shapes of secrets, and the values of those in the environment and in copied files.
#[derive(Debug, Clone, Default)]
pub struct Masker {
    values: Vec<String>,
    /// Masked too, but no ground for refusing anything.
    guesses: Vec<String>,
}

impl Masker {
    pub fn new(env: &Env) -> Self {
        let mut masker = Self::default();
        for (name, value) in env.iter() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str()) {
                masker.add_setting(name, value);
            }
        }
        masker
    }

    /// Learns the values in a settings file that is kept out of git, such as `.env`.
    pub fn add_file(&mut self, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            let (name, value) = line.split_once(['=', ':']).unwrap_or(("", line));
            let value = unquoted(value.trim());
            self.add_setting(name, value);
            // An address or a path is long and mixed as a whole, but in none of its parts.
            if value.split(['/', ':', '.', '@', '_']).any(is_opaque) {
                self.add_value(value);
            } else if is_opaque(value) {
                self.guesses.push(value.to_owned());
            }
        }
        for list in [&mut self.values, &mut self.guesses] {
            list.sort_unstable();
            list.dedup();
        }
    }

    fn add_setting(&mut self, name: &str, value: &str) {
        let whole = (!is_path(value) && names::secrecy(name).is_some()).then_some(value);
        for secret in whole.into_iter().chain(shapes::in_urls(value).map(|at| &value[at])) {
            if !names::is_stand_in(secret, name) {
                self.add_value(secret);
            }
        }
    }

    fn add_value(&mut self, value: &str) {
        // Output is masked line by line, so each line of a value must be known alone.
        for line in value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_SECRET) {
            self.values.push(line.to_owned());
            // As it stands in a host's stream of JSON.
            if line.contains(['"', '\\']) {
                self.values.push(line.replace('\\', r"\\").replace('"', r#"\""#));
            }
        }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut secrets: Vec<Range<usize>> = Vec::new();
        for value in self.values.iter().chain(&self.guesses).filter(|it| text.contains(*it)) {
            secrets.extend(text.match_indices(value).map(|(at, _)| at..at + value.len()));
        }
        secrets.extend(shapes::tokens(text));
        secrets.extend(shapes::web_tokens(text));
        secrets.extend(shapes::private_keys(text));
        secrets.extend(shapes::in_urls(text));
        secrets.extend(labels::values(text));
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        secrets.sort_unstable_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in secrets {
            if range.start >= done {
                masked.push_str(&text[done..range.start]);
                masked.push_str(MASK);
            }
            done = done.max(range.end);
        }
        Cow::Owned(masked + &text[done..])
    }

    /// Masks every string inside a JSON value.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    let is_secret = |text| labels::is_quoted_secret(name, Secrecy::Sure, text);
                    if names::secrecy(name) == Some(Secrecy::Sure)
                        && field.as_str().is_some_and(is_secret)
                    {
                        *field = MASK.into();
                    }
                    self.mask_json(field);
                }
            }
            _ => {}
        }
    }

    /// What kind of secret the text holds for certain. Stricter than masking, which may guess.
    pub fn certain_secret(&self, text: &str) -> Option<&'static str> {
        if shapes::tokens(text).any(|range| !text[range].contains("EXAMPLE")) {
            Some("an access token")
        } else if shapes::private_keys(text).next().is_some() {
            Some("a private key")
        } else if self.values.iter().any(|value| is_opaque(value) && text.contains(value.as_str()))
        {
            Some("a secret from the environment or a copied file")
        } else {
            None
        }
    }
}

/// A setting's value without its quotes, or the comment after it.
fn unquoted(value: &str) -> &str {
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        let rest = value.strip_prefix(quote)?;
        let is_closing = |at: &usize| !rest[..*at].ends_with('\\');
        let end = rest.match_indices(quote).map(|(at, _)| at).find(is_closing);
        Some(&rest[..end.unwrap_or(rest.len())])
    });
    quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or(value).trim_end_matches([' ', ',']))
}

fn has(value: &str, class: fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(class)
}

fn is_mixed(value: &str) -> bool {
    has(value, u8::is_ascii_alphabetic) && has(value, u8::is_ascii_digit)
}

/// Long, and not made of plain words: unlikely to stand anywhere by chance.
fn is_opaque(value: &str) -> bool {
    !value.contains(' ') && (is_mixed(value) && value.len() >= 12 || value.len() >= 20)
}

/// One key in 64 of those in base64 starts with a `/` too.
fn is_path(value: &str) -> bool {
    let is_base64 = || {
        value.len() >= 32
            && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
            && value.split('/').any(|part| is_opaque(part) && has(part, u8::is_ascii_uppercase))
    };
    value.trim_start_matches(['.', '~']).starts_with('/') && !is_base64()
}

/// Where each word of the text lies. An escape in front, such as `\n`, `%20` or the end of a
/// terminal's colour, is no part of the word.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(is_word)?;
        end = start + bytes[start..].iter().take_while(|byte| is_word(byte)).count();
        let digits = bytes[start..end].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let escape = match (bytes[..start].last(), &bytes[start..end]) {
            (Some(b'\\'), [b'n' | b'r' | b't', ..]) => 1,
            (Some(b'%'), [b'0'..=b'3', _, ..]) => 2,
            (Some(b'[' | b';'), word) if digits > 0 && word.get(digits) == Some(&b'm') => {
                digits + 1
            }
            _ => 0,
        };
        Some(start + escape..end)
    })
}
