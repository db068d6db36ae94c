//! What the three JSON formats share: lenient reading of values, and edits that keep the layout.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::blockers::Draft;
use crate::edit::Edit;
use crate::markdown::{Document, span};

/// A string or a number as text; anything else is empty.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().replace("\r\n", "\n"),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        _ => String::new(),
    }
}

/// The members of a list or of a GraphQL connection. A lone value is a list of one.
pub fn list(value: &Value) -> &[Value] {
    match value.get("nodes").unwrap_or(value) {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// A ticket whose Markdown is its title, its body and the named sections that are not empty.
pub fn draft(id: String, title: String, body: &str, sections: &[(&str, String)]) -> Draft {
    let mut text = format!("# {}\n\n{body}\n", title.replace('\n', " "));
    for (heading, section) in sections.iter().filter(|(_, section)| !section.is_empty()) {
        text += &format!("\n## {heading}\n\n{section}\n");
    }
    let mut draft = Draft::from_document(Document::parse(&text), &text);
    let title = if title.is_empty() { id.clone() } else { title };
    (draft.ticket.id, draft.ticket.title) = (id, title);
    draft
}

/// A JSON object whose members still know where they lie in the file.
pub struct Object<'a>(pub HashMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok().map(Self)
    }

    pub fn id(&self) -> Option<String> {
        serde_json::from_str(self.0.get("id")?.get()).ok().as_ref().map(text)
    }

    /// Replaces the member's value, or adds the member after `id`, laid out as that is.
    pub fn set(&self, file: &str, name: &str, json: &str) -> Option<Edit> {
        if let Some(old) = self.0.get(name) {
            return Some(Edit { range: span(file, old.get()), text: json.to_owned() });
        }
        let id = span(file, self.0.get("id")?.get());
        let (before, colon) = file[..id.start].rsplit_once("\"id\"")?;
        let margin = &before[before.trim_end().len()..];
        Some(Edit { range: id.end..id.end, text: format!(",{margin}\"{name}\"{colon}{json}") })
    }
}
