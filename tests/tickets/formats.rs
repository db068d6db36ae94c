//! Each of the six formats reads as its sample expects.

use hayward_testkit::sandbox;
use serde_json::{Value, json};

use crate::{column, samples};

#[test]
fn every_sample_reads_as_expected() {
    let sandbox = sandbox!();
    let samples = samples();
    let samples: Vec<_> = samples.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(samples.len(), 8);
    for sample in samples {
        let expected = std::fs::read(sample.join("expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let found = sandbox.json(&["tickets", sample.to_str().unwrap()], 0);
        let summary = |item: &Value| {
            json!({
                "id": item["id"], "title": item["title"], "ready": item["ready"],
                "blocked_by": item["blockedBy"], "criteria": item["criteria"].as_array().unwrap().len(),
            })
        };
        let items: Value = found["items"].as_array().unwrap().iter().map(summary).collect();
        assert_eq!(items, expected, "{}", sample.display());
        assert_eq!(found["problems"], json!([]), "{}", sample.display());
    }
}

#[test]
fn github_specs_native_links_and_other_repositories() {
    let sandbox = sandbox!();
    let issue = |number: u32, body: &str| {
        json!({"number": number, "title": "T", "body": body, "labels": ["ready-for-agent"], "state": "OPEN",
               "url": format!("https://github.com/a/b/issues/{number}")})
    };
    let mut issues = [
        issue(1, "## Problem Statement\nx\n## User Stories\n1. y"),
        issue(2, "## Parent\n#1\n\nRoute: A\nScope: a.py\n- [ ] x\n  Check: `t`"),
        issue(3, "## Blocked by\n- https://github.com/c/d/issues/2"),
        issue(4, ""),
        issue(5, ""),
    ];
    issues[3]["blockedBy"] =
        json!({"nodes": [{"number": 2, "state": "OPEN"}, {"number": 90, "state": "CLOSED"}]});
    issues[4]["labels"] = json!(["ready-for-agent", "blocked"]);
    sandbox.write("issues.json", json!(issues).to_string());
    let reply = sandbox.json(&["tickets", "."], 0);
    assert_eq!(column(&reply, "id"), json!(["2", "3", "4", "5"]));
    assert_eq!(column(&reply, "blockedBy"), json!([[], [], ["2", "90"], []]));
    assert_eq!(column(&reply, "needsPlanner"), json!([false, true, true, true]));
    let troubled = reply["problems"].as_array().unwrap().iter().map(|problem| &problem["ticket"]);
    assert_eq!(troubled.collect::<Vec<_>>(), ["3", "5"]);
}

#[test]
fn a_beads_backup_with_a_torn_line_keeps_the_rest() {
    let sandbox = sandbox!();
    let bead = |id, kind| json!({"id": id, "title": "T", "status": "open", "issue_type": kind});
    let lines = format!(
        "{}\n{{\"id\": \"x\n{}\n{}\n",
        bead("A-b-1", "task"),
        bead("A-b-2", "bug"),
        bead("A-b-3", "agent")
    );
    sandbox.write(".beads/issues.jsonl", lines);
    sandbox.write(
        ".beads/dependencies.jsonl",
        r#"{"issue_id":"A-b-2","depends_on_id":"A-b-1","type":"blocks"}"#,
    );
    let reply = sandbox.json(&["tickets", "."], 0);
    assert_eq!(column(&reply, "blockedBy"), json!([[], ["A-b-1"], []]));
    assert_eq!(column(&reply, "ready"), json!([true, true, false]));
    assert!(reply["problems"][0]["reason"].as_str().unwrap().starts_with("line 2"));
}

#[test]
fn ralph_stories_without_edges_run_in_order_of_priority() {
    let sandbox = sandbox!();
    let stories = json!([{"id": "A", "priority": 10}, {"id": "B", "priority": 2}, {"id": "C", "priority": 3, "blocked": true}]);
    sandbox.write("scripts/ralph/prd.json", json!({"userStories": stories}).to_string());
    let reply = sandbox.json(&["tickets", "."], 0);
    assert_eq!(column(&reply, "id"), json!(["B", "C", "A"]));
    assert_eq!(column(&reply, "after"), json!([[], [], ["B"]]));
}

#[test]
fn spec_kit_tasks_form_stories_and_examples_are_no_tasks() {
    let sandbox = sandbox!();
    let tasks = "# Tasks\n## Format\n- [ ] T000 [P] Example\n## Phase 1: Setup\n- [ ] T001 [P] [SEC] Set up\n  the crate\n\
        ## Phase 2: Story\n### Tests\n- [ ] T002 [US1] A\n### Code\n- [ ] T003 B\n## Phase 3: Polish\n- [ ] T004 [US1] C\n\
        ## Parallel Example\n- [ ] T002 A";
    sandbox.write("tasks.md", tasks);
    let reply = sandbox.json(&["tickets", "tasks.md"], 0);
    assert_eq!(column(&reply, "title"), json!(["Set up the crate", "A", "B", "C"]));
    assert_eq!(column(&reply, "story"), json!(["phase-1", "US1", "US1", "US1-phase-3"]));
    assert_eq!(column(&reply, "blockedBy"), json!([[], ["T001"], ["T001"], ["T002", "T003"]]));
}

#[test]
fn backlog_reads_folded_titles_its_own_statuses_and_completed_tasks() {
    let sandbox = sandbox!();
    sandbox.write("backlog/config.yml", "statuses: [Next, Doing, Live]");
    sandbox.write("backlog/completed/b-1 - Old.md", "---\nid: B-1\n---");
    let task = "---\nid: B-2.1\ntitle: >-\n  Long: a\n  title\nstatus: Next\ndependencies:\n  - task-1\n---\n\
        ## Definition of Done\n- [ ] #1 Lint";
    sandbox.write("backlog/tasks/b-2.1 - Long.md", task);
    let reply = sandbox.json(&["tickets", ".", "--fields", "id,title,ready,blockedBy,criteria"], 0);
    let expected = json!({"id": "B-2.1", "title": "Long: a title", "ready": true, "blockedBy": ["B-1"], "criteria": []});
    assert_eq!((&reply["items"][0], &reply["problems"]), (&expected, &json!([])));
}
