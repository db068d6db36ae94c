//! The front matter of a `SKILL.md`, read one key at a time. A key that is not valid YAML then
//! costs only itself, and the usual one-line values need no YAML parser at all.

use std::ops::Range;

use serde_json::Value;

/// Far above any real front matter; it bounds the YAML parser's work.
const LIMIT: usize = 256 << 10;

/// Where the YAML lies, and where the body starts.
pub fn split(text: &str) -> Result<(Range<usize>, usize), &'static str> {
    let mut end = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        end += line.len();
        (end - line.len()..end, line.trim_end())
    });
    let Some((opening, "---")) = lines.find(|(_, line)| !line.is_empty()) else {
        return Err("no frontmatter: the file must start with a `---` line");
    };
    match lines.find(|(_, line)| *line == "---") {
        Some((closing, _)) if closing.start > LIMIT => Err("frontmatter over the limit of 256 KB"),
        Some((closing, _)) => Ok((opening.end..closing.start, closing.end)),
        None => Err("unclosed frontmatter: a second `---` line must end it"),
    }
}

/// The value of a top-level key.
pub fn value(yaml: &str, key: &str) -> Option<Value> {
    if !yaml.contains(key) {
        return None;
    }
    let from_whole = || parse(yaml)?.get_mut(key).map(Value::take);
    let Some(raw) = raw_value(yaml, key) else {
        // Quoted keys, or a document that is indented or in braces.
        let unusual = yaml.starts_with([' ', '\t', '{']) || yaml.contains(['"', '\'']);
        return unusual.then(from_whole).flatten();
    };
    if let Some(text) = one_line_text(raw) {
        return Some(text.into());
    }
    let alone = parse(&format!("value: {}", raw.replace("\n\t", "\n  ")));
    let parsed = alone.and_then(|mut found| found.get_mut("value").map(Value::take));
    parsed.or_else(from_whole).or_else(|| Some(line_wise(raw)))
}

/// The value of a top-level key as text, whatever YAML would make of it.
pub fn text(yaml: &str, key: &str) -> Option<String> {
    let text = match value(yaml, key)? {
        Value::String(text) => text,
        Value::Null => return None,
        // Such as `description: [beta]`, or a next line that holds a colon.
        other => raw_value(yaml, key).map_or_else(|| other.to_string(), joined),
    };
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn parse(yaml: &str) -> Option<Value> {
    serde_saphyr::from_str(yaml).ok()
}

/// What follows `key:`, up to the next top-level key.
fn raw_value<'a>(yaml: &'a str, key: &str) -> Option<&'a str> {
    let (mut start, mut end) = (None, 0);
    for line in yaml.split_inclusive('\n') {
        match (start, key_of(line)) {
            (Some(_), Some(_)) => break,
            (None, Some((found, length))) if found == key => start = Some(end + length),
            _ => {}
        }
        end += line.len();
    }
    Some(&yaml[start?..end])
}

/// The key that starts a line, and its length with the colon.
fn key_of(line: &str) -> Option<(&str, usize)> {
    let (written, rest) = line.split_once(':')?;
    let key = written.trim_end();
    let is_word = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (is_word && !rest.starts_with("//")).then_some((key, written.len() + 1))
}

fn one_line_text(raw: &str) -> Option<&str> {
    let line = raw.trim_matches([' ', '\t']).trim_end();
    if line.contains('\n') || matches!(line, "null" | "~") {
        return None;
    }
    let first = line.chars().next()?;
    if first == '"' || first == '\'' {
        return line[1..].strip_suffix(first).filter(|inner| !inner.contains([first, '\\']));
    }
    (first.is_alphanumeric() && !line.contains(" #")).then_some(line)
}

/// For what is not YAML: `key: value` lines below a bare key are a map, anything else is text.
fn line_wise(raw: &str) -> Value {
    let pair = |line: &str| {
        let (key, length) = key_of(line)?;
        Some((key.to_owned(), Value::from(joined(&line[length..]))))
    };
    let pairs: serde_json::Map<_, _> = raw.lines().map(str::trim).filter_map(pair).collect();
    if raw.lines().next().is_some_and(|first| first.trim().is_empty()) && !pairs.is_empty() {
        return pairs.into();
    }
    joined(raw).into()
}

fn joined(raw: &str) -> String {
    let is_text = |line: &&str| !matches!(*line, "" | "|" | "|-" | ">" | ">-");
    let lines = raw.lines().filter(|line| !line.starts_with('#')).map(str::trim).filter(is_text);
    let text = lines.collect::<Vec<_>>().join(" ");
    let unquoted = ['"', '\''].iter().find_map(|q| text.strip_prefix(*q)?.strip_suffix(*q));
    unquoted.unwrap_or(&text).to_owned()
}

#[test]
fn descriptions_are_read_as_their_authors_meant() {
    for (yaml, expected) in [
        ("description: Use when: x # or y\n", "Use when: x # or y"),
        ("description: Plain # a comment\nname: x\n", "Plain"),
        ("description: \"Say \"hi\" twice\"\n", "Say \"hi\" twice"),
        ("description: 'It's here'\n", "It's here"),
        ("description: [beta] Formats notes\n", "[beta] Formats notes"),
        ("description: `gh` helper\n", "`gh` helper"),
        ("description: First\n  then: second\n# note\nname: x\n", "First then: second"),
        ("description:\n  Use when: a tag is cut\n", "Use when: a tag is cut"),
        ("description: First\nsecond line\nname: x\n", "First second line"),
        ("description:Tight\n", "Tight"),
        ("description : Loose\n", "Loose"),
        ("  name: x\n  description: Indented\n", "Indented"),
        ("{\"name\": \"x\", \"description\": \"JSON\"}\n", "JSON"),
        ("summary: &s Shared\ndescription: *s\n", "Shared"),
        ("description: |\n\tTabbed\n\tblock\n", "Tabbed\nblock"),
        ("description: 1.10\n", "1.10"),
    ] {
        assert_eq!(text(yaml, "description").as_deref(), Some(expected), "{yaml}");
    }
    for yaml in ["description:\n", "description: \"\"\n", "metadata:\n  description: inner\n"] {
        assert_eq!(text(yaml, "description"), None, "{yaml}");
    }
}
