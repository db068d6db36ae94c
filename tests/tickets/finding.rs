//! From a path to the tickets that it means.

use hayward_testkit::sandbox;
use serde_json::json;

use crate::{ISSUES, column, write_ticket};

#[test]
fn any_folder_on_the_way_leads_to_the_tickets() {
    let sandbox = sandbox!();
    assert_eq!(sandbox.json(&["tickets", "."], 1)["error"]["code"], "NO_TICKETS");
    write_ticket(&sandbox, "2-a", "Status: ready-for-agent");
    write_ticket(&sandbox, "10-b", "Status: ready-for-agent\nBlocked by: 2");
    write_ticket(&sandbox, "README", "Status: ready-for-agent");
    for path in [".", ".scratch", ".scratch/shop/", ISSUES, &format!("{ISSUES}/..")] {
        let reply = sandbox.json(&["tickets", path], 0);
        assert_eq!((&reply["name"], column(&reply, "id")), (&json!("shop"), json!(["2", "10"])));
    }
    let one = sandbox.json(&["tickets", &format!("{ISSUES}/10-b.md")], 0);
    assert_eq!(column(&one, "blockedBy"), json!([["2"]]));
    assert_eq!(one["problems"][0]["ticket"], "10");

    sandbox.write("specs/001-pay/tasks.md", "- [ ] T001 Pay");
    let error = sandbox.json(&["tickets", "."], 1)["error"].take();
    assert_eq!(error["choices"], json!([".scratch/shop", "specs/001-pay/tasks.md"]));
}

#[test]
fn github_issues_come_from_stdin_or_gh() {
    let sandbox = sandbox!();
    let issues = r#"[{"number": 7, "title": "A", "labels": ["ready-for-agent"], "body": ""}]"#;
    let piped = sandbox.hayward_with_stdin(&["tickets", "-", "--json"], issues).json();
    assert_eq!(column(&piped, "ready"), json!([true]));

    assert_eq!(sandbox.json(&["tickets", "github:a/b"], 1)["error"]["code"], "GH_FAILED");
    let old_gh = format!(
        "#!/bin/sh\ncase \"$*\" in *blockedBy*) echo 'Unknown JSON field: \"blockedBy\"' >&2; exit 1;; \
         *--repo=a/b) echo '{issues}';; *) exit 1;; esac"
    );
    sandbox.write_executable(sandbox.bin.join("gh"), &old_gh);
    let fetched = sandbox.json(&["tickets", "github:a/b"], 0);
    assert_eq!((&fetched["name"], column(&fetched, "id")), (&json!("b"), json!(["7"])));
}

#[test]
fn a_file_that_holds_no_tickets_names_the_cause() {
    let sandbox = sandbox!();
    let cases = [
        ("issues.jsonl", "/Users/a/.beads/issues.jsonl", "symbolic link"),
        ("prd.json", "{\"userStories\": [\n{,", "line 2"),
        ("issues.json", "[{\"title\": \"A\"}]", "`number`"),
    ];
    for (name, text, cause) in cases {
        sandbox.write(name, text);
        let error = sandbox.json(&["tickets", name], 1)["error"].take();
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn the_table_shows_as_ready_only_what_would_run() {
    let sandbox = hayward_testkit::sandbox!();
    crate::write_ticket(&sandbox, "01-plan", "# Plan\nStatus: ready for PRD\n");
    assert!(sandbox.sh("hayward tickets").contains("01  waiting"));
}
