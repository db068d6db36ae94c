//! MCP tools, judged by the verb in their name and by any SQL in their input.

use serde_json::Value;

use crate::{Judgement, Loss, Lost, sql};

const DESTROYS: &str =
    "delete drop purge reset destroy truncate wipe erase terminate flush remove rm prune";
/// Before a destructive word, these show that it is only a noun: `get_delete_policy` reads.
const HARMLESS: &str =
    "get list read describe show view check count preview explain is can restore create add";
const WRITES: &str = "create update add set write edit push merge send post publish deploy upload insert save apply move close comment";

/// `name` may be in any host's spelling, such as `mcp__linear__delete_issue`.
pub fn judge_tool(name: &str, input: &Value) -> Judgement {
    let words = words(name.rsplit("__").next().unwrap_or(name));
    let among = |verbs: &str, word: &str| verbs.split(' ').any(|verb| verb == word);
    let verb = words.iter().find(|word| among(DESTROYS, word) || among(HARMLESS, word));
    let first_verb = words.iter().find(|word| among(WRITES, word) || among(HARMLESS, word));
    let is_joined = words.iter().any(|word| word == "and" || word == "or")
        && words.iter().any(|word| among(DESTROYS, word));
    let is_browser = words.iter().any(|word| word == "drag");
    let field = |key: &str| input.get(key).and_then(Value::as_str);
    let statements = || ["sql", "query", "statement"].into_iter().filter_map(field);
    let runs_sql = words.iter().any(|word| among("sql query execute migration statement", word));
    let is_dry = ["dry_run", "dryRun"].iter().any(|key| input.get(key) == Some(&Value::Bool(true)));
    let action = ["action", "method", "operation"]
        .into_iter()
        .filter_map(field)
        .any(|action| among(DESTROYS, &action.to_lowercase()));
    let mut judgement = Judgement::default();
    let what = match verb {
        _ if is_dry || is_browser => return judgement,
        verb if action || is_joined || verb.is_some_and(|verb| among(DESTROYS, verb)) => {
            Some(format!("what the tool {name} removes"))
        }
        _ => statements().filter(|_| runs_sql).find_map(sql::destroys),
    };
    let backup = Some("export the data from that service".to_owned());
    judgement.losses.extend(
        what.map(|what| Loss { command: name.to_owned(), what: Lost::Outside { what, backup } }),
    );
    if first_verb.is_some_and(|verb| among(WRITES, verb))
        || (runs_sql && statements().any(sql::writes))
    {
        judgement.outside_writes.push(name.to_owned());
    }
    judgement
}

/// Splits `snake_case`, `kebab-case` and `camelCase`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((after_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).map(str::to_owned).collect()
}
