//! Finds secrets in text, and masks them before the text is stored.

use std::borrow::Cow;
use std::ops::Range;

use crate::Env;

const MASK: &str = "[masked]";
/// Shorter values, such as `true` or `1`, would mask ordinary words.
const SHORTEST_SECRET: usize = 6;

/// Vendors' token prefixes, with the least length of a whole token.
const TOKENS: &[(&str, usize)] = &[
    ("AKIA", 20),
    ("ASIA", 20),
    ("AIza", 39),
    ("ghp_", 36),
    ("gho_", 36),
    ("ghu_", 36),
    ("ghs_", 36),
    ("ghr_", 36),
    ("github_pat_", 40),
    ("glpat-", 26),
    ("hf_", 34),
    ("npm_", 36),
    ("pypi-", 60),
    ("sk-", 32),
    ("sk_live_", 24),
    ("rk_live_", 24),
    ("xoxb-", 24),
    ("xoxp-", 24),
];

const SECRET_NAMES: &[&str] = &[
    "SECRET",
    "TOKEN",
    "PASSWORD",
    "PASSWD",
    "PASS",
    "PASSPHRASE",
    "KEY",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "AUTH",
    "AUTHORIZATION",
    "PAT",
    "DSN",
    "COOKIE",
];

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
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && is_secret_name(name)
                && !value.starts_with('/')
            {
                masker.add_value(value);
            }
        }
        masker
    }

    /// Learns the values in a settings file that is kept out of git, such as `.env`.
    pub fn add_file(&mut self, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            let (name, value) = line.split_once(['=', ':']).unwrap_or(("", line));
            let value = value.trim_matches([' ', '"', '\'', ',']);
            // An address or a path is long and mixed as a whole, but in none of its parts.
            if is_secret_name(name) || value.split(['/', ':', '.', '@', '_']).any(is_opaque) {
                self.add_value(value);
            } else if is_opaque(value) {
                self.guesses.push(value.to_owned());
            }
        }
    }

    fn add_value(&mut self, value: &str) {
        // Output is masked line by line, so each line of a value must be known alone.
        let lines = value.lines().filter(|line| line.len() >= SHORTEST_SECRET);
        self.values.extend(lines.map(str::to_owned));
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let known = self
            .values
            .iter()
            .chain(&self.guesses)
            .flat_map(|value| text.match_indices(value.as_str()));
        let mut secrets: Vec<_> = known.map(|(at, value)| at..at + value.len()).collect();
        secrets.extend(tokens(text).chain(private_keys(text)).chain(labelled_values(text)));
        if secrets.is_empty() {
            return Cow::Borrowed(text);
        }
        secrets.sort_by_key(|range| range.start);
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
    pub fn mask_json(&self, value: &mut serde_json::Value) {
        use serde_json::Value;
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            _ => {}
        }
    }

    /// What kind of secret the text holds for certain. Stricter than masking, which may guess.
    pub fn certain_secret(&self, text: &str) -> Option<&'static str> {
        if tokens(text).any(|range| !text[range].contains("EXAMPLE")) {
            Some("an access token")
        } else if private_keys(text).next().is_some() {
            Some("a private key")
        } else if self.values.iter().any(|value| is_opaque(value) && text.contains(value.as_str()))
        {
            Some("a secret from the environment or a copied file")
        } else {
            None
        }
    }
}

fn is_secret_name(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| SECRET_NAMES.iter().any(|secret| word.eq_ignore_ascii_case(secret)))
}

/// Long, and not made of plain words: unlikely to stand anywhere by chance.
fn is_opaque(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let mixed = has(u8::is_ascii_alphabetic) && has(u8::is_ascii_digit);
    !value.contains(' ') && (mixed && value.len() >= 12 || value.len() >= 20)
}

/// As in "Bearer tokens."
fn is_prose(value: &str) -> bool {
    value.len() < 16
        && value.trim_end_matches(['.', ':', ')']).bytes().all(|byte| byte.is_ascii_lowercase())
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_token = |word: &&str| {
        word.len() >= 20
            && TOKENS.iter().any(|(prefix, least)| word.len() >= *least && word.starts_with(prefix))
            && word.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
    };
    text.split(|c| !is_word(c)).filter(is_token).map(|word| range_in(text, word))
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("-----BEGIN ").filter_map(|(start, opening)| {
        let rest = &text[start + opening.len()..];
        let label = &rest[..rest.find("-----")?];
        let body = rest.find("-----END ").unwrap_or(rest.len());
        label.contains("PRIVATE KEY").then_some(start..start + opening.len() + body)
    })
}

/// Values that their place gives away: `API_KEY=x`, `Bearer x`, and a password in a URL.
fn labelled_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let value_at = |start: usize| {
        let rest = text[start..].trim_start_matches(['"', '\'']);
        let end = rest.find(|c: char| c.is_whitespace() || "\"'&;,=".contains(c));
        Some(&rest[..end.unwrap_or(rest.len())])
            .filter(|value| value.len() >= SHORTEST_SECRET && !value.starts_with(['$', '/', '[']))
    };
    let assigned = text.match_indices('=').filter_map(move |(at, _)| {
        let name = &text[text[..at].trim_end_matches(is_word).len()..at];
        // A lower-case `key=` is far more often code than a secret.
        (name != "key" && is_secret_name(name)).then(|| value_at(at + 1))?
    });
    let bearers = text
        .match_indices("Bearer ")
        .filter_map(move |(at, word)| value_at(at + word.len()))
        .filter(|value| !is_prose(value));
    let passwords = text.match_indices("://").filter_map(|(at, _)| {
        let authority = text[at + 3..].split(|c: char| c == '/' || c.is_whitespace()).next()?;
        Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
    });
    assigned.chain(bearers).chain(passwords).map(|value| range_in(text, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_each_kind_of_secret_and_nothing_else() {
        let mut masker = Masker::new(
            &[("MY_TOKEN", "hunter2hunter2"), ("LANG", "C.UTF-8")].into_iter().collect(),
        );
        masker.add_file("# note\nDB_PASSWORD='s3cr3t-value'\nMODE=testing\n");
        let token = format!("ghp_{}", "a1".repeat(18));
        for (text, masked) in [
            ("got hunter2hunter2.", "got [masked]."),
            ("s3cr3t-value in testing, C.UTF-8", "[masked] in testing, C.UTF-8"),
            (&format!("é {token} é"), "é [masked] é"),
            ("API_KEY=abcdefgh make", "API_KEY=[masked] make"),
            ("-H 'Authorization: Bearer abc.def.ghi'", "-H 'Authorization: Bearer [masked]'"),
            ("Send Bearer tokens.", "Send Bearer tokens."),
            ("postgres://app:pw@db/x", "postgres://app:[masked]@db/x"),
            ("sorted(x, key=lambda y: y) TOKEN=$TOKEN", "sorted(x, key=lambda y: y) TOKEN=$TOKEN"),
        ] {
            assert_eq!(masker.mask(text), masked);
        }
        assert_eq!(masker.certain_secret(&token), Some("an access token"));
        assert_eq!(masker.certain_secret("API_KEY=abcdefgh"), None);
    }
}
