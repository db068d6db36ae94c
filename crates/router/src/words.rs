//! Turns English, Portuguese or Chinese text into English terms.

use rust_stemmers::{Algorithm, Stemmer};

use crate::lexicon::{self, Entry, Table, Word};
use crate::table::{hash, mix};

/// Longer runs of letters are hashes or encoded data.
const LONGEST_WORD: usize = 48;
const LONGEST_CHINESE_WORD: usize = 5;
/// A gloss counts for less than an English term that the writer chose.
const CHINESE_GLOSS: f32 = 0.8;

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub term: u64,
    /// Absent for a word that the lexicon lacks, which matches only itself.
    pub word: Option<Word>,
    pub weight: f32,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// A word of the text, or its best translation.
    Main,
    /// A further translation.
    Alternative,
    /// A foreign word as written, which only a text in that language can match.
    Original,
}

/// The term for two neighbouring words, in either order.
pub fn pair(a: u64, b: u64) -> u64 {
    mix(a.wrapping_add(b))
}

/// The terms for each two words as they are written, stop words included: a person's turns of phrase.
pub fn phrases(text: &str) -> impl Iterator<Item = u64> {
    let mut last = None;
    runs(text).filter_map(move |word| {
        let word = hash(b'w', word.to_lowercase());
        Some(mix(mix(last.replace(word)?) ^ word))
    })
}

pub fn tokens(text: &str) -> Vec<Token> {
    Reader::read(text, true)
}

/// As [`tokens`], without the slow search for words that are run together: for long texts.
pub fn plain_tokens(text: &str) -> Vec<Token> {
    Reader::read(text, false)
}

/// Chinese and Japanese are written without spaces.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

struct Reader {
    tokens: Vec<Token>,
    portuguese: bool,
    compounds: bool,
}

impl Reader {
    fn read(text: &str, compounds: bool) -> Vec<Token> {
        let tokens = Vec::with_capacity(text.len() / 6);
        let mut reader = Self { tokens, portuguese: is_portuguese(text), compounds };
        let mut lower = String::new();
        for run in runs(text) {
            if run.starts_with(is_unspaced) {
                reader.chinese(run);
            } else if run.len() <= LONGEST_WORD {
                reader.spaced(run, &mut lower);
            }
        }
        reader.tokens
    }

    fn spaced(&mut self, written: &str, lower: &mut String) {
        lower.clear();
        if written.is_ascii() {
            lower.push_str(written);
            lower.make_ascii_lowercase();
        } else {
            lower.extend(written.chars().flat_map(char::to_lowercase).map(half_width));
        }
        let lower = match lower.as_str() {
            ".net" => "dotnet",
            "c#" => "csharp",
            "c++" => "cpp",
            "db" => "database",
            "ppt" => "powerpoint",
            "k8s" => "kubernetes",
            "i18n" | "l10n" => "localization",
            "a11y" => "accessibility",
            other => other,
        };
        if lower.len() == 1 && !lower.starts_with(|c: char| c.is_ascii_digit()) {
            return;
        }
        if let Some(entry) = self.look_up(lower) {
            return self.push(entry, 1.0);
        }
        let stem = Stemmer::create(Algorithm::English).stem(lower);
        // The stemmer keeps the `s` of a word with no vowel, such as `PDFs`.
        let singular = || lexicon::find(Table::English, lower.strip_suffix('s')?);
        if let Some(entry) = lexicon::find(Table::EnglishStem, &stem).or_else(singular) {
            return self.push(entry, 1.0);
        }
        let parts = humps(written);
        if let Some(entry) = portuguese(lower).filter(|_| parts.len() == 1 && lower.len() > 4) {
            return self.push(entry, 1.0);
        }
        let term = hash(b'u', &*stem);
        self.tokens.push(Token { term, word: None, weight: 1.0, role: Role::Main });
        if parts.len() > 1 {
            parts.into_iter().for_each(|part| self.spaced(part, &mut String::new()));
        } else if self.compounds {
            compound(lower).into_iter().for_each(|word| self.push(Entry::English(word), 0.8));
        }
    }

    fn look_up(&self, lower: &str) -> Option<Entry> {
        let english = || lexicon::find(Table::English, lower);
        if !self.portuguese && lower.is_ascii() {
            return english();
        }
        portuguese(lower).or_else(english).or_else(|| {
            let stem = Stemmer::create(Algorithm::Portuguese).stem(lower);
            lexicon::find(Table::PortugueseStem, &unaccented(&stem))
        })
    }

    /// Cuts a run of Chinese into the fewest known words, with the fewest lone characters.
    fn chinese(&mut self, run: &str) {
        let edges: Vec<_> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
        let count = edges.len() - 1;
        // For each place: the cost of the rest of the run, where its first word ends, and that word.
        let mut best = vec![(0, count, None); count + 1];
        for start in (0..count).rev() {
            let cuts = (start + 1..=count.min(start + LONGEST_CHINESE_WORD)).filter_map(|end| {
                let entry = lexicon::find(Table::Chinese, &run[edges[start]..edges[end]]);
                let cost = match (end - start, entry) {
                    (_, Some(Entry::Stop)) => 9,
                    (1, _) => 13,
                    (_, Some(_)) => 10,
                    (_, None) => return None,
                };
                Some((cost + best[end].0, end, entry))
            });
            best[start] = cuts.min_by_key(|cut| cut.0).unwrap_or((0, start + 1, None));
        }
        let (mut start, mut lone_before) = (0, false);
        while start < count {
            let (_, end, entry) = best[start];
            let is_stop = matches!(entry, Some(Entry::Stop));
            let lone = end == start + 1 && !is_stop;
            // Two lone characters in a row are likely a word that the lexicon lacks.
            if !is_stop && (!lone || lone_before) {
                let term = hash(b'u', &run[edges[start - usize::from(lone)]..edges[end]]);
                self.tokens.push(Token { term, word: None, weight: 0.6, role: Role::Original });
            }
            if let Some(entry) = entry {
                self.push(entry, CHINESE_GLOSS);
            }
            (start, lone_before) = (end, lone);
        }
    }

    fn push(&mut self, entry: Entry, weight: f32) {
        let mut add = |word: Word, weight, role| {
            self.tokens.push(Token { term: word.term(), word: Some(word), weight, role });
        };
        match entry {
            Entry::Stop => {}
            Entry::English(word) => add(word, weight, Role::Main),
            Entry::Foreign(links) => {
                let mut best = 0.0;
                for (word, share) in links.words() {
                    add(
                        word,
                        weight * share,
                        if share >= best { Role::Main } else { Role::Alternative },
                    );
                    best = share.max(best);
                }
            }
        }
    }
}

/// The words of a text, and its runs of Chinese. `.NET`, `C#`, `C++` and `A/B` stay whole.
pub fn runs(text: &str) -> impl Iterator<Item = &str> {
    let is_letter = |c: char| c.is_alphanumeric() || is_accent(c);
    let mut done = 0;
    std::iter::from_fn(move || {
        let mut start = done + text[done..].find(is_letter)?;
        let rest = &text[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let length =
            rest.find(|c| !is_letter(c) || is_unspaced(c) != unspaced).unwrap_or(rest.len());
        done = start + length;
        match rest.as_bytes() {
            [b'C' | b'c', b'#', ..] => done += 1,
            [b'C' | b'c', b'+', b'+', ..] => done += 2,
            [b'A' | b'a', b'/', b'B' | b'b', ..]
                if !rest[3..].starts_with(|c: char| c.is_ascii_alphanumeric()) =>
            {
                done += 2;
                return Some("ab");
            }
            _ if rest[..length].eq_ignore_ascii_case("net") && text[..start].ends_with('.') => {
                let in_domain = text[..start - 1].ends_with(|c: char| c.is_ascii_lowercase());
                start -= usize::from(!in_domain);
            }
            _ => {}
        }
        Some(&text[start..done])
    })
}

/// Whether the text opens with more Portuguese function words than English ones.
fn is_portuguese(text: &str) -> bool {
    let vote = |word: &str| match word {
        "the" | "and" | "of" | "to" | "is" | "with" | "this" | "my" | "in" | "I" | "how" => -1,
        "de" | "da" | "das" | "dos" | "em" | "na" | "um" | "uma" | "para" | "pra" | "que"
        | "com" | "por" | "meu" | "minha" | "este" | "esta" | "esse" | "essa" | "o" | "e" | "é"
        | "não" | "está" | "Como" | "como" | "nosso" | "nossa" | "os" | "deste" | "desta"
        | "ao" => 1,
        _ => i32::from(word.contains(['ã', 'õ', 'ç'])),
    };
    text.split_ascii_whitespace().take(80).map(vote).sum::<i32>() > 0
}

fn portuguese(lower: &str) -> Option<Entry> {
    lexicon::find(Table::Portuguese, &unaccented(lower))
}

fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}')
}

/// People often type Portuguese without its accents.
fn unaccented(lower: &str) -> String {
    let bare = |c| match c {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        other => other,
    };
    lower.chars().filter(|c| !is_accent(*c)).map(bare).collect()
}

/// A Chinese keyboard can type Latin letters at full width.
fn half_width(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
        other => other,
    }
}

/// `parseHTTPHeader2` gives `parse`, `HTTP`, `Header` and `2`.
fn humps(word: &str) -> Vec<&str> {
    let (bytes, mut parts, mut start) = (word.as_bytes(), Vec::new(), 0);
    for at in (1..bytes.len()).filter(|_| word.is_ascii()) {
        let (before, here) = (bytes[at - 1], bytes[at]);
        let opens_word =
            bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase) && &word[at + 1..] != "s";
        if before.is_ascii_digit() != here.is_ascii_digit()
            || here.is_ascii_uppercase() && (before.is_ascii_lowercase() || opens_word)
        {
            parts.push(&word[start..at]);
            start = at;
        }
    }
    parts.push(&word[start..]);
    parts
}

/// The likeliest two or three words that spell `lower`, as in `airquality`; else none.
fn compound(lower: &str) -> Vec<Word> {
    if !(6..=30).contains(&lower.len()) || !lower.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Vec::new();
    }
    let mut best: Vec<Option<(f32, Vec<Word>)>> = vec![None; lower.len() + 1];
    best[0] = Some((0.0, Vec::new()));
    for end in 3..=lower.len() {
        let ways = (0..end - 2).filter_map(|start| {
            let (cost, words) = best[start].as_ref().filter(|(_, words)| words.len() < 3)?;
            match lexicon::find(Table::English, &lower[start..end])? {
                // Nearly any three letters are some rare word.
                Entry::English(word) if end - start > 3 || word.0 < 3000 => {
                    let cost = cost + 3.0 + (f32::from(word.0) + 100.0).ln();
                    Some((cost, [&words[..], &[word]].concat()))
                }
                _ => None,
            }
        });
        best[end] = ways.min_by(|a, b| a.0.total_cmp(&b.0));
    }
    best.pop().flatten().map(|(_, words)| words).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_spellings_and_languages_give_the_english_terms() {
        for (written, english) in [
            ("parseHTTPHeaders", "parsing http header"),
            ("PDFs in the DB", "pdf database"),
            ("airquality", "air quality"),
            ("A/B tests in C# on .NET", "ab test csharp dotnet"),
            ("帮我优化这个数据库的ＳＱＬ查询", "optimize database sql query"),
            ("Corrija a documentação de segurança", "fix documentation security"),
            ("corrija a documentacao de seguranca", "fix documentation security"),
            ("corrija a documentac\u{327}a\u{303}o de agora", "fix documentation"),
        ] {
            let found: Vec<_> = tokens(written).iter().map(|token| token.term).collect();
            assert!(tokens(english).iter().all(|token| found.contains(&token.term)), "{written}");
        }
    }

    #[test]
    fn any_text_is_read() {
        let pieces = [
            "a", "/", "B", "C", "#", "+", ".", "net", "é", "İ", "\u{301}", "数", "的", "あ", " ",
            "9", "Ｚ", "😀", "de ",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let text: String =
                (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(tokens(&text).iter().all(|token| token.weight > 0.0), "{text}");
        }
    }
}
