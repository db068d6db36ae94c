//! The file that carries rules to a team.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hayward_store::{Error, Home, Project, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Matcher, Rule, table};

/// At the top of the project. Nothing in it acts until the user imports it.
pub const EXPORT_FILE: &str = "hayward-gates.json";

const FORMAT: u64 = 1;
const SIZE_LIMIT: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct File {
    version: u64,
    rules: Vec<Exported>,
}

#[derive(Serialize, Deserialize)]
struct Exported {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    disabled: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    exempt: bool,
    #[serde(flatten)]
    matchers: Map<String, Value>,
}

/// It holds no times and only the matchers that are set, so that it merges well.
pub fn to_json<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Value {
    let exported = |rule: &Rule| {
        let mut matchers =
            serde_json::json!(rule.matchers).as_object().cloned().unwrap_or_default();
        matchers.retain(|_, value| !value.is_null());
        let Rule { id, skill, disabled, exempt, .. } = rule.clone();
        Exported { id, skill, disabled, exempt, matchers }
    };
    serde_json::json!(File { version: FORMAT, rules: rules.into_iter().map(exported).collect() })
}

fn bad_export(path: &Path, cause: String) -> Error {
    Error::new("BAD_EXPORT", format!("{}: {cause}", path.display()))
        .hint("mend the file, or write it again with `hayward skill-gates export`")
}

/// Every rule of the file, or an error if any one is not valid.
pub fn parse(text: &str, path: &Path) -> Result<Vec<Rule>> {
    validated(parse_unchecked(text, path)?, path)
}

fn validated(rules: Vec<Rule>, path: &Path) -> Result<Vec<Rule>> {
    rules.iter().try_for_each(Rule::validate).map_err(|error| bad_export(path, error.message))?;
    Ok(rules)
}

/// Checking a rule compiles its matchers, which costs far more than reading it.
pub fn parse_unchecked(text: &str, path: &Path) -> Result<Vec<Rule>> {
    if text.len() as u64 > SIZE_LIMIT {
        return Err(Error::too_large(path, SIZE_LIMIT));
    }
    let bad = |cause| bad_export(path, cause);
    // People edit this file, so comments and trailing commas are allowed.
    let json: Value = jsonc_parser::parse_to_serde_value(text, &Default::default())
        .map_err(|cause| bad(cause.to_string()))?;
    match json["version"].as_u64() {
        Some(..=FORMAT) => {}
        Some(newer) => return Err(Error::newer_format(path, newer, FORMAT)),
        None => return Err(bad(format!("it must have \"version\": {FORMAT}"))),
    }
    let file: File = serde_json::from_value(json).map_err(|cause| bad(cause.to_string()))?;
    let mut ids = HashSet::new();
    let read = |Exported { id, skill, disabled, exempt, matchers }| {
        if !ids.insert(id.clone()) {
            return Err(bad(format!("the id {id:?} is used twice")));
        }
        let mut rule = Rule { id, skill, disabled, exempt, ..Rule::default() };
        for pair in matchers {
            let (matcher, value): (Matcher, Option<String>) =
                serde_json::from_value(serde_json::json!(pair))
                    .map_err(|cause| bad(format!("{} of {}: {cause}", pair.0, rule.id)))?;
            rule.matchers.set(matcher, value.as_deref());
        }
        Ok(rule)
    };
    file.rules.into_iter().map(read).collect()
}

/// How many rules of the project's committed export are not in force as written.
pub fn pending(home: &Home, project: &Project) -> Result<usize> {
    let path = project.root.join(EXPORT_FILE);
    let Some(text) = files::read_text_if_present(&path)? else { return Ok(0) };
    let rows = table::entries(home, Some(project))?.into_iter();
    let rows: HashMap<_, _> = rows.filter_map(|entry| Some((entry.id, entry.row?.rule))).collect();
    let mut rules = parse_unchecked(&text, &path)?;
    rules.retain(|rule| rows.get(&rule.id) != Some(rule));
    Ok(validated(rules, &path)?.len())
}
