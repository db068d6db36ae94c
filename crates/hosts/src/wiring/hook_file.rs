//! The JSON shape in which Claude Code, Codex and Gemini CLI all list hooks, edited in place so
//! that comments and layout stay: `{"hooks": {EVENT: [{"hooks": [HOOK]}]}}`.

use std::fmt::Display;
use std::path::Path;

use hayward_store::{Error, Result};
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::{Value, json};

use super::{Obstacle, edit};
use crate::Host;

/// One of Hayward's hooks in a file.
pub(crate) struct Found {
    pub event: String,
    pub group: usize,
    pub index: usize,
    pub hook: Value,
}

/// Settings as one object. An empty text is an empty one.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Value> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    match parse_to_serde_value(text, &options).map_err(|cause| bad(path, cause))? {
        None => Ok(json!({})),
        Some(object @ Value::Object(_)) => Ok(object),
        Some(_) => Err(bad(path, "it is not a JSON object")),
    }
}

pub(crate) fn load(path: &Path) -> Result<Value> {
    parse(path, &edit::read(path)?)
}

pub(crate) fn bad(path: &Path, cause: impl Display) -> Error {
    Error::new("BAD_SETTINGS", format!("cannot read {}: {cause}", path.display()))
        .hint("mend the file, then repeat the command")
}

/// For a host that silently skips a file with a comment or a trailing comma.
pub(crate) fn needs_plain_json(host: Host, path: &Path) -> Result<Option<Obstacle>> {
    let cause = serde_json::from_str::<Value>(&edit::read(path)?).err();
    Ok(cause.map(|cause| {
        let problem = format!("{} skips {}: {cause}", host.title(), path.display());
        Obstacle::new(problem, "remove its comments and trailing commas")
    }))
}

fn is_ours(host: Host, hook: &Value) -> bool {
    let command = hook["command"].as_str().unwrap_or_default();
    command == super::command(host) || command == format!("hayward hook {}", host.name())
}

pub(crate) fn find(host: Host, settings: &Value) -> Vec<Found> {
    fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
        list.as_array().into_iter().flatten().enumerate()
    }
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, entry) in items(groups) {
            for (index, hook) in items(&entry["hooks"]).filter(|(_, hook)| is_ours(host, hook)) {
                found.push(Found { event: event.clone(), group, index, hook: hook.clone() });
            }
        }
    }
    found
}

pub(super) fn with(host: Host, path: &Path, text: &str) -> Result<String> {
    let wanted = super::hooks(host, &super::command(host));
    let settings = parse(path, text)?;
    let found = find(host, &settings);
    let is_wired = |(event, groups): (&String, &Value)| {
        settings["hooks"][event].as_array().is_some_and(|listed| listed.contains(&groups[0]))
    };
    if found.len() == wanted.len() && wanted.iter().all(is_wired) {
        return Ok(text.to_owned());
    }
    let root = tree(path, &without(host, path, text)?)?;
    let hooks = root.object_value_or_set().object_value_or_create("hooks");
    let hooks = hooks.ok_or_else(|| bad(path, "`hooks` is not an object"))?;
    for (event, groups) in &wanted {
        let list = hooks.array_value_or_create(event);
        list.ok_or_else(|| bad(path, format!("`hooks.{event}` is not a list")))?
            .append(input(&groups[0]));
    }
    let wired = root.to_string();
    // Hosts read the last of two equal keys, and the edit went to the first.
    if find(host, &parse(path, &wired)?).len() != wanted.len() {
        return Err(bad(path, "`hooks`, or an event in it, is there twice"));
    }
    Ok(wired)
}

pub(crate) fn without(host: Host, path: &Path, text: &str) -> Result<String> {
    let found = find(host, &parse(path, text)?);
    let root = tree(path, text)?;
    if let Some(settings) = root.object_value() {
        // From the end, so that the positions of the others hold.
        for hook in found.iter().rev() {
            cut(host, &settings, hook);
        }
    }
    Ok(root.to_string())
}

/// Removes one hook, and each list or object that this leaves empty.
fn cut(host: Host, settings: &CstObject, found: &Found) -> Option<()> {
    let hooks = settings.object_value("hooks")?;
    let groups = hooks.array_value(&found.event)?;
    let group = groups.elements().get(found.group)?.as_object()?;
    let list = group.array_value("hooks")?;
    list.elements().get(found.index)?.clone().remove();
    let is_void = |list: &CstArray| list.elements().is_empty() && !has_comment(&list.children());
    // Codex trusts a hook by its position, so later groups must not move up.
    let holds_a_place = host == Host::Codex && found.group + 1 < groups.elements().len();
    if is_void(&list) && !holds_a_place && !has_comment(&group.children()) {
        group.remove();
    }
    if is_void(&groups) {
        hooks.get(&found.event)?.remove();
    }
    if hooks.properties().is_empty() && !has_comment(&hooks.children()) {
        settings.get("hooks")?.remove();
    }
    Some(())
}

fn has_comment(nodes: &[jsonc_parser::cst::CstNode]) -> bool {
    nodes.iter().any(|node| node.is_comment())
}

fn tree(path: &Path, text: &str) -> Result<CstRootNode> {
    CstRootNode::parse(text, &ParseOptions::default()).map_err(|cause| bad(path, cause))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, v)| (key.clone(), input(v))).collect())
        }
    }
}
