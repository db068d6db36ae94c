//! The contract of `skill-gates`, `tools list` and `log`.

use hayward_testkit::Sandbox;
use serde_json::{Value, json};

use crate::agent::*;

#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str, exit: i32) -> Value {
    let words: Vec<_> = ["skill-gates"].into_iter().chain(arguments.split(' ')).collect();
    sandbox.json(&words, exit)
}

#[test]
fn list_pages_and_picks_fields() {
    let sandbox = project(&["aaa a --tool t"]);
    let page = run(&sandbox, "list --limit 1 --fields source,id,nothing", 0);
    assert_eq!(page["items"].to_string(), r#"[{"source":"custom","id":"aaa"}]"#);
    assert_eq!((&page["configuredTotal"], page.get("rules")), (&json!(1), None));
    assert_eq!(
        page["pagination"]["nextCommand"],
        "hayward skill-gates list --json --limit 1 --offset 1"
    );
    assert_eq!(run(&sandbox, "list --limit 9999", 0)["pagination"]["limit"], 500);
    assert_eq!(run(&sandbox, "list --offset 9999", 0)["items"], json!([]));
    assert_eq!(run(&sandbox, "list --tag custom", 0)["total"], 1);
    run(&sandbox, "list --limit 0", 2);
}

#[test]
fn unknown_ids_exit_1_with_suggestions_before_any_brake() {
    let sandbox = project(&["issues a --tool t"]);
    for command in ["show", "enable", "disable", "rm", "rm --execute"] {
        let error = run(&sandbox, &format!("{command} isues"), 1)["error"].take();
        assert_eq!([&error["code"], &error["suggestions"][0]], ["GATE_NOT_FOUND", "issues"]);
    }
    assert_eq!(run(&sandbox, "enable run", 1)["error"]["suggestions"], json!(["issues"]));
    assert_eq!(run(&sandbox, "reset isues", 0)["deleted"], false);
    let flags = run(&sandbox, "rm issues --force", 2)["error"]["acceptedFlags"].take();
    assert!(flags.as_array().unwrap().contains(&json!("--execute")));
}

#[test]
fn rm_and_reset_are_braked() {
    let sandbox = project(&["x a --command one"]);
    assert_eq!(run(&sandbox, "rm x", 3)["error"]["plan"]["action"], "delete-custom");
    assert_eq!(run(&sandbox, "rm run", 3)["error"]["plan"]["action"], "disable-default");
    assert_eq!(needed(&sandbox, "one; hayward run x"), "a afk-orchestrator");
    assert_eq!(run(&sandbox, "rm x --execute", 0)["action"], "deleted-custom");
    assert_eq!(run(&sandbox, "rm run --execute", 0)["action"], "disabled-default");
    assert_eq!(needed(&sandbox, "one; hayward run x"), "");
    assert_eq!(run(&sandbox, "reset run --execute", 0)["deleted"], true);
    assert_eq!(run(&sandbox, "show run", 0)["rule"]["source"], "default");
}

#[test]
fn set_keeps_its_birth_and_needs_a_matcher() {
    let sandbox = project(&[]);
    run(&sandbox, "set x a", 2);
    let first = run(&sandbox, "set x a --tool t", 0)["rule"].take();
    run(&sandbox, "set x a --unset tool", 2);
    let second = run(&sandbox, "set x a --unset tool --command c", 0)["rule"].take();
    assert_eq!((&second["createdAt"], &second["tool"]), (&first["createdAt"], &Value::Null));
}

#[test]
fn an_export_acts_only_once_imported_and_discards_nothing_unasked() {
    let author = project(&["x a --command one", "y --exempt --command two"]);
    gates(&author, "disable run");
    gates(&author, "export");
    let teammate = project(&["x b --command one"]);
    teammate.write("hayward-gates.json", author.read("hayward-gates.json"));
    assert_eq!(run(&teammate, "export", 3)["error"]["plan"]["drops"], json!(["run", "y"]));
    assert_eq!(run(&teammate, "import", 3)["error"]["plan"]["replace"], json!(["x"]));
    assert_eq!(needed(&teammate, "one; hayward run x"), "b afk-orchestrator");
    run(&teammate, "import --execute", 0);
    assert_eq!(needed(&teammate, "one; hayward run x"), "a");
    assert_eq!(run(&teammate, "import", 0)["unchanged"], 3);
    assert_eq!(
        teammate.sh("hayward skill-gates export -"),
        author.read("hayward-gates.json").trim()
    );
}

#[test]
fn an_export_may_be_edited_by_hand() {
    let sandbox = project(&[]);
    let text = "\u{feff}// Ours\r\n{\"version\": 1, \"rules\": [\r\n\
        {\"id\": \"x\", \"skill\": \"a\", \"command\": \"one\u{a0}two\"},\r\n]}";
    sandbox.write("hayward-gates.json", text);
    run(&sandbox, "import", 0);
    assert_eq!(needed(&sandbox, "one two"), "a");
}

#[test]
fn a_bad_export_imports_nothing() {
    let sandbox = project(&[]);
    let good = json!({"id": "good", "skill": "a", "tool": "t"});
    for (version, rule, message) in [
        (1, json!({"id": "x", "skill": "a", "pattern": "(["}), "bad --pattern for x"),
        (1, json!({"id": "x", "skill": "a", "comand": "c"}), "comand"),
        (1, good.clone(), "used twice"),
        (2, json!({}), "has format 2"),
    ] {
        sandbox.write(
            "hayward-gates.json",
            json!({"version": version, "rules": [good, rule]}).to_string(),
        );
        let error = run(&sandbox, "import", 1)["error"]["message"].take();
        assert!(error.as_str().unwrap().contains(message), "{error}");
    }
    assert_eq!(run(&sandbox, "list", 0)["configuredTotal"], 0);
}

#[test]
fn tools_list_shows_what_was_seen_and_what_it_needs() {
    let sandbox = project(&[]);
    Agent::new(&sandbox, "claude").tool("mcp__Demo__echo", json!({}));
    gates(&sandbox, "set demo a --pattern ^demo_");
    let tools = sandbox.json(&["tools", "list", "--fields", "group,skills"], 0)["items"].take();
    for (group, skill) in [("demo_echo", "a"), ("skill-gates.set", "skill-gates")] {
        assert!(tools.as_array().unwrap().contains(&json!({"group": group, "skills": [skill]})));
    }
}

#[test]
fn no_secret_reaches_the_home() {
    let mut sandbox = project(&["x a --command-prefix one"]);
    sandbox.set_env("MY_TOKEN", "hunter2hunter2");
    for line in ["one hunter2hunter2", "two hunter2hunter2", "API_KEY=hunter2 three"] {
        Agent::new(&sandbox, "claude").shell(line);
    }
    assert_eq!(logged(&sandbox, "delivered")[0]["call"]["line"], "one [masked]");
    assert_eq!(logged(&sandbox, "passed").len(), 2);
    sandbox.sh("! grep -r hunter2 \"$HAYWARD_HOME\"");
}
