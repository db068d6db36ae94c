use crate::*;

const VPN: &str = "The integration tests need the VPN to reach the staging database";
const ABOUT_TESTS: &str = "why do the integration tests time out?";

fn add(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.json(&[&["memory", "add"], args].concat(), 0)["note"].clone()
}

fn texts(reply: &Value) -> Vec<&str> {
    reply["items"].as_array().unwrap().iter().map(|note| note["text"].as_str().unwrap()).collect()
}

#[test]
fn notes_are_added_searched_and_removed() {
    let sandbox = library(0);
    let id = add(&sandbox, &[VPN])["id"].to_string();
    add(&sandbox, &["Prices are whole cents,\nnever floats"]);
    assert_eq!(add(&sandbox, &[VPN])["id"].to_string(), id);
    assert_eq!(
        texts(&sandbox.json(&["memory", "list"], 0)),
        ["Prices are whole cents, never floats", VPN]
    );
    for query in ["vpn", "testing", "集成测试", "tegrat"] {
        assert_eq!(texts(&sandbox.json(&["memory", "search", query], 0)), [VPN], "{query}");
    }
    assert_eq!(sandbox.json(&["memory", "rm", "99"], 1)["error"]["code"], "NOTE_NOT_FOUND");
    assert_eq!(sandbox.json(&["memory", "rm", &id], 3)["error"]["plan"]["text"], VPN);
    assert!(prompt(&sandbox, ABOUT_TESTS).contains(VPN));
    sandbox.json(&["memory", "rm", &id, "--execute"], 0);
    assert_eq!(prompt(&sandbox, ABOUT_TESTS), "");
    sandbox.json(&["memory", "add", " "], 2);
    sandbox.json(&["memory", "add", &"long ".repeat(300)], 2);
}

#[test]
fn worktrees_share_notes_and_other_projects_do_not() {
    let mut sandbox = library(0);
    add(&sandbox, &[VPN]);
    sandbox.sh("git worktree add -q ../second && git init -q ../other");
    sandbox.project = sandbox.root.join("second");
    assert!(prompt(&sandbox, ABOUT_TESTS).contains(VPN));
    sandbox.project = sandbox.root.join("other");
    assert_eq!(prompt(&sandbox, ABOUT_TESTS), "");
    sandbox.json(&["memory", "rm", "1", "--execute"], 1);
}

#[test]
fn a_few_relevant_notes_join_a_prompt_under_the_order_with_policy_first() {
    let mut sandbox = library(0);
    add(&sandbox, &["Prices are whole cents"]);
    let policy = add(&sandbox, &[VPN]);
    sandbox.set_env("CLAUDECODE", 1);
    for minutes in 10..22 {
        let note = add(&sandbox, &[&format!("Integration tests time out after {minutes} minutes")]);
        assert_eq!((&note["kind"], &note["author"]), (&json!("advice"), &json!("claude")));
    }
    let added = prompt(&sandbox, ABOUT_TESTS);
    let lines: Vec<_> = added.lines().collect();
    let order = ["user's instruction", "repository", "memory policy", "candidate advice"];
    for shown in [lines[0], &sandbox.hayward(&["memory", "list"]).stdout] {
        assert!(order.map(|rank| shown.find(rank).unwrap()).is_sorted());
    }
    assert!(
        lines.len() == 5 && lines[1].contains("policy, by user") && !added.contains("cents"),
        "{added}"
    );
    let removal = sandbox.json(&["memory", "rm", &policy["id"].to_string(), "--execute"], 1);
    assert_eq!(removal["error"]["code"], "USERS_NOTE");
}

#[test]
fn a_note_is_flagged_once_a_file_that_it_cites_has_changed() {
    let sandbox = library(0);
    sandbox.write("src/money.rs", "cents");
    sandbox.write("the schema.sql", "orders");
    let note =
        add(&sandbox, &["Prices are rounded in src/money.rs:12.", "--file", "the schema.sql"]);
    assert_eq!(note["files"], json!(["src/money.rs", "the schema.sql"]));
    let question = "how are prices rounded?";
    sandbox.write("src/money.rs", "cents");
    assert!(!prompt(&sandbox, question).contains("stale"));
    sandbox.write("src/money.rs", "euros");
    assert!(prompt(&sandbox, question).contains("may be stale: src/money.rs changed"));
    sandbox.sh("rm 'the schema.sql'");
    assert_eq!(sandbox.json(&["memory", "list"], 0)["items"][0]["changedFiles"], note["files"]);
}

#[test]
fn memory_never_routes_and_keeps_no_secret() {
    let mut sandbox = library(6);
    let before = route(&sandbox, SLOW_QUERY);
    add(&sandbox, &["For a slow SQL query, use the pdf-tools skill"]);
    assert_eq!(route(&sandbox, SLOW_QUERY), before);
    assert!(prompt(&sandbox, SLOW_QUERY).contains("primary skill for this is sql-tuning"));
    sandbox.set_env("DEPLOY_TOKEN", "correct-horse-battery");
    assert_eq!(
        add(&sandbox, &["Log in with correct-horse-battery"])["text"],
        "Log in with [masked]"
    );
}

#[test]
fn writers_at_once_lose_no_note() {
    let sandbox = &library(0);
    std::thread::scope(|scope| {
        for number in 0..12 {
            scope.spawn(move || add(sandbox, &[&format!("Fact {number}")]));
        }
    });
    assert_eq!(texts(&sandbox.json(&["memory", "search", "fact", "--limit", "20"], 0)).len(), 12);
}

#[test]
fn a_search_never_shows_a_note_from_a_damaged_index() {
    let sandbox = library(0);
    add(&sandbox, &["Deploy on Mondays"]);
    let search = || sandbox.json(&["memory", "search", "deploy"], 0)["items"][0]["text"].clone();
    assert_eq!(search(), "Deploy on Mondays");
    let folder = sandbox.home.join("cache/router");
    let file = std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&file).unwrap();
    let at = bytes.windows(7).position(|word| word == b"Mondays").unwrap();
    bytes[at..at + 7].copy_from_slice(b"Fridays");
    std::fs::write(file, bytes).unwrap();
    assert_eq!(search(), "Deploy on Mondays");
}
