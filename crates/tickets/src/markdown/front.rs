//! YAML front matter, one entry at a time, so that a slip in one entry spoils no other.

use serde_json::Value;

use super::span;

pub struct Entry<'a> {
    pub name: &'a str,
    /// The YAML after the colon, over all its lines.
    pub value: &'a str,
}

/// The entries and the body after them. Text between two rules is not front matter.
pub fn split(text: &str) -> (Vec<Entry<'_>>, &str) {
    let mut lines = text.trim_start().lines();
    let mut entries: Vec<Entry> = Vec::new();
    if lines.next().map(str::trim_end) == Some("---") {
        for line in lines {
            if matches!(line.trim_end(), "---" | "...") {
                return (entries, &text[span(text, line).end..]);
            }
            let named =
                line.split_once([':', '：']).filter(|_| line.starts_with(char::is_alphabetic));
            match (named, entries.last_mut()) {
                (Some((name, value)), _) => entries.push(Entry { name: name.trim(), value }),
                _ if line.trim().is_empty() || line.starts_with('#') => {}
                (None, Some(entry)) if line.starts_with([' ', '\t', '-', ']']) => {
                    entry.value = &text[span(text, entry.value).start..span(text, line).end];
                }
                _ => break,
            }
        }
    }
    (Vec::new(), text)
}

impl Entry<'_> {
    pub fn text(&self) -> String {
        let value = self.value.trim();
        // Plain text is kept as typed: YAML would read `01` as 1 and refuse `Use when: x`.
        if value.starts_with(['"', '\'', '>', '|']) {
            let parsed = serde_saphyr::from_str::<Value>(&format!("v: {value}\n"));
            if let Some(text) = parsed.as_ref().ok().and_then(|map| map["v"].as_str()) {
                return text.trim().to_owned();
            }
        }
        value.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// The lines of a list in either YAML style, or the one bare value. Commas are left to the caller.
pub fn list(value: &str) -> impl Iterator<Item = &str> {
    let lines = value.lines().map(|line| {
        let line = line.split(" # ").next().unwrap_or_default().trim();
        let line = line.strip_prefix("- ").unwrap_or(line);
        let line = if line.contains("](") { line } else { line.trim_matches(['[', ']']) };
        line.trim()
    });
    lines.filter(|line| !line.is_empty())
}
