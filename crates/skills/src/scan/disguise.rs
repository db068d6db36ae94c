//! Text that a reviewer would not see: invisible characters, look-alike letters, base64 and hex.
//! What is uncovered is judged by the same rules as plain text.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::text::{self, excerpt, line_number};
use super::{Finding, Level, Report};

/// A shorter run of base64 cannot hold a command.
const SHORTEST: usize = 12;
const MOST_LAYERS: usize = 3;
/// Samples such as "Hello World" are shorter.
const SENTENCE_WORDS: usize = 6;

pub fn scan_file(file: &str, bytes: &[u8], report: &mut Report) {
    let is_wide = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if !is_wide && !text::is_prose(file) && bytes.iter().take(1024).filter(|b| **b == 0).count() > 4
    {
        // Not text, so odd characters mean nothing; a script could still be hiding in it.
        return text::scan(file, bytes, report);
    }
    let decoded = encoding_rs::UTF_8.decode(bytes).0;
    let plain = reveal(file, &decoded, report);
    text::scan(file, plain.as_bytes(), report);
    scan_encoded(file, plain.as_bytes(), 1, report);
}

/// The text as a model would read it, on the same lines.
fn reveal<'a>(file: &str, text: &'a str, report: &mut Report) -> Cow<'a, str> {
    let (mut plain, mut copied) = (String::new(), 0);
    let (mut run, mut flag_end, mut reported) = (0, 0, [false; 2]);
    for (at, c) in wide_characters(text) {
        if c == '🏴' {
            // The flags of England, Scotland and Wales are this and six tag characters.
            flag_end = at + 7 * 4;
        }
        let Some(meant) = meaning(c) else { continue };
        run = if meant.is_none() && at == copied { run + 1 } else { 1 };
        let overrides = matches!(c, '\u{202d}' | '\u{202e}');
        let is_tag = ('\u{e0020}'..='\u{e007e}').contains(&c) && at >= flag_end;
        if (is_tag || overrides || run == 10) && !reported[usize::from(is_tag)] {
            reported[usize::from(is_tag)] = true;
            report.add(Finding {
                rule: "invisible-text",
                kind: "hidden-instructions",
                level: if is_tag { Level::Dangerous } else { Level::Caution },
                file: file.to_owned(),
                line: line_number(text.as_bytes(), at),
                message: "holds characters that hide or reorder text",
                excerpt: format!("U+{:04X}", c as u32),
            });
        }
        plain.push_str(&text[copied..at]);
        plain.extend(meant);
        copied = at + c.len_utf8();
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}

fn wide_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let at = next + encoding_rs::Encoding::ascii_valid_up_to(&text.as_bytes()[next..]);
        let c = text[at..].chars().next()?;
        next = at + c.len_utf8();
        Some((at, c))
    })
}

/// What a disguised character stands for, which for an invisible one is nothing.
fn meaning(c: char) -> Option<Option<char>> {
    const LOOK_ALIKE: &str = "аaеeоoрpсcхxуyіiѕsјjΑAΕEΙIΟOοoАAЕEОOРPСCІI";
    match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => {
            Some(None)
        }
        '\u{feff}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => Some(None),
        '\u{e0020}'..='\u{e007e}' => Some(char::from_u32(c as u32 - 0xe0000)),
        'Ａ'..='Ｚ' | 'ａ'..='ｚ' => Some(char::from_u32(c as u32 - 0xfee0)),
        '\u{a0}' | '\u{2000}'..='\u{200a}' => Some(Some(' ')),
        '’' => Some(Some('\'')),
        'Α'..='ј' => LOOK_ALIKE.split_once(c).map(|(_, rest)| rest.chars().next()),
        _ => None,
    }
}

fn scan_encoded(file: &str, text: &[u8], layer: usize, report: &mut Report) {
    let mut looks_for_sentence = text::is_prose(file);
    for run in encoded_runs(text) {
        let Some(decoded) = decode(&text[run.clone()]) else { continue };
        let mut inner = Report::default();
        text::scan("decoded.txt", &decoded, &mut inner);
        if layer < MOST_LAYERS {
            scan_encoded(file, &decoded, layer + 1, &mut inner);
        }
        let found = |rule, level, message| Finding {
            rule,
            kind: "hidden-instructions",
            level,
            file: file.to_owned(),
            line: line_number(text, run.start),
            message,
            excerpt: excerpt(&decoded, 0),
        };
        if !inner.findings.is_empty() || inner.capabilities.contains("installer") {
            let message = "hides a hazard in encoded text";
            return report.add(found("encoded-hazard", Level::Dangerous, message));
        }
        if looks_for_sentence && is_sentence(&decoded) {
            looks_for_sentence = false;
            let message = "holds a sentence that a model can read and a reviewer cannot";
            report.add(found("encoded-sentence", Level::Caution, message));
        }
    }
}

/// Whatever it says: a page of instructions has no honest need to encode one.
fn is_sentence(text: &[u8]) -> bool {
    let is_word = |word: &&[u8]| !word.is_empty() && word.iter().all(u8::is_ascii_alphabetic);
    let words = text.split(u8::is_ascii_whitespace);
    words.clone().filter(is_word).count() >= SENTENCE_WORDS.max(words.count() / 2)
}

fn is_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'\\' | b'%')
}

/// Runs of base64 or hex digits. Looking ahead first skips most of an ordinary text.
fn encoded_runs(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(gap) = text.get(start..start + SHORTEST)?.iter().rposition(|b| !is_digit(b))
        {
            start += gap + 1;
        }
        let mut end = start;
        loop {
            let length = text[end..].iter().take_while(|byte| is_digit(byte)).count();
            end += length;
            // The usual tools wrap their output at one of these widths.
            if !matches!(length, 60 | 64 | 76) || text.get(end) != Some(&b'\n') {
                break;
            }
            end += 1;
        }
        Some(std::mem::replace(&mut start, end)..end)
    })
}

/// The text that a run encodes, if it is text with more than one word.
fn decode(run: &[u8]) -> Option<Vec<u8>> {
    let is_text = |bytes: &Vec<u8>| {
        let whole = |cause: std::str::Utf8Error| cause.error_len().is_none();
        std::str::from_utf8(bytes).err().is_none_or(whole)
            && !bytes.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
    };
    let from_base64 = |run: &[u8]| STANDARD_NO_PAD.decode(run).ok().filter(is_text);
    let digits = |skipped: &[u8]| -> Vec<u8> {
        run.iter().copied().filter(|byte| !skipped.contains(byte)).collect()
    };
    let decoded = if run.iter().all(|byte| byte.is_ascii_hexdigit() || b"\\x%\n".contains(byte)) {
        let byte = |pair| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
        digits(b"\\x%\n").chunks_exact(2).map(byte).collect::<Option<_>>().filter(is_text)
    } else {
        from_base64(&run[..SHORTEST]).and_then(|_| from_base64(&digits(b"\n\\")))
    };
    decoded.filter(|text| text.contains(&b' ') || !text.is_ascii())
}
