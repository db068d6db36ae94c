//! Other people's text, made safe to show and fitted to the room there is.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Control characters drive a terminal, and the others here reorder the text around them.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn one_line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

/// Keeps line breaks and tabs.
pub fn many_lines(text: &str) -> String {
    let lines = text.lines().map(|line| line.replace(|c| c != '\t' && is_unsafe(c), " "));
    lines.collect::<Vec<_>>().join("\n")
}

/// What a program printed, without its colours. A broken escape hides no more than its own line.
pub fn printed(text: &str) -> String {
    let lines =
        text.lines().map(|line| many_lines(&anstream::adapter::strip_str(line).to_string()));
    lines.collect::<Vec<_>>().join("\n")
}

/// One line of at most `columns`, in which a Chinese character takes two.
pub fn clip(text: &str, columns: usize) -> String {
    let mut line = one_line(&text[..text.floor_char_boundary(columns.saturating_mul(16))]);
    if line.width() <= columns {
        return line;
    }
    let mut used = 0;
    let end = line.find(|c: char| {
        used += c.width().unwrap_or(0);
        used >= columns
    });
    line.truncate(end.unwrap_or(line.len()));
    // An emoji with a modifier can be wider than its parts.
    while line.width() >= columns && line.pop().is_some() {}
    if columns > 0 { line + "…" } else { line }
}

/// At most about `bytes` of a text.
pub fn shorten(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let options =
        textwrap::Options::new(columns.max(2)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = many_lines(text.trim()).replace('\t', " ");
    textwrap::wrap(&text, options).into_iter().map(String::from).collect()
}

pub fn short_commit(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(10)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipped_text_fits_and_holds_no_control_character() {
        let mut random = fastrand::Rng::with_seed(7);
        let parts =
            ["a", "word ", "汉字", "\x1b[2J", "\u{9b}", "\n", "e\u{301}", "❤\u{fe0f}", "\u{202e}"];
        for _ in 0..2_000 {
            let text: String =
                (0..random.usize(..20)).map(|_| parts[random.usize(..parts.len())]).collect();
            let columns = random.usize(..30);
            let clipped = clip(&text, columns);
            assert!(clipped.width() <= columns && !clipped.contains(is_unsafe), "{clipped:?}");
            assert!(!wrap(&text, columns).concat().contains(is_unsafe), "{text:?}");
        }
        assert_eq!([clip("汉字汉字", 8), clip("汉字汉字", 6)], ["汉字汉字", "汉字…"]);
    }
}
