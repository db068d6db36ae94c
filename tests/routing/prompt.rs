use crate::*;

#[test]
fn names_the_primary_in_a_line_or_two_or_stays_silent() {
    let sandbox = library(10);
    let added = prompt(&sandbox, SLOW_QUERY);
    assert!(added.contains("sql-tuning") && added.lines().count() <= 2, "{added}");
    assert!(!added.contains("MARK-"));
    assert_eq!(prompt(&sandbox, "thanks, that works"), "");
    let log = sandbox.json(&["log"], 0)["items"].clone();
    assert_eq!((&log[0]["kind"], &log[0]["skill"]), (&json!("routed"), &json!("sql-tuning")));
    assert!(log[0]["hash"].as_str().unwrap().starts_with("blake3:"));
}

#[test]
fn loads_a_promoted_skill_once_and_never_for_a_destructive_prompt() {
    let sandbox = library(10);
    promote(&sandbox, "sql-tuning");
    let destructive =
        prompt(&sandbox, "Drop the orders table, its SQL queries and indexes are slow");
    for word in ["sql-tuning", "confirmation", "snapshot", "rollback"] {
        assert!(destructive.contains(word), "{destructive}");
    }
    assert!(!destructive.contains("MARK-"));
    assert!(prompt(&sandbox, SLOW_QUERY).contains("MARK-sql-tuning"));
    assert!(!prompt(&sandbox, SLOW_QUERY).contains("MARK-"));
    assert!(prompt_in(&sandbox, "another", SLOW_QUERY).contains("MARK-sql-tuning"));
}

#[test]
fn never_loads_a_destructive_skill_unasked() {
    let sandbox = library(3);
    let keys = format!("{CONTRACT}destructive: true\nrollback: Restore the dump\n");
    add_skill(&sandbox, "sql-tuning", "Speed up slow SQL queries with an index.", &keys);
    promote(&sandbox, "sql-tuning");
    let added = prompt(&sandbox, SLOW_QUERY);
    assert!(added.contains("sql-tuning") && !added.contains("MARK-"), "{added}");
}

#[test]
fn a_promoted_skill_that_is_too_long_is_not_cut() {
    let sandbox = library(3);
    let text = skill_text("sql-tuning", "Speed up slow SQL queries with an index.", CONTRACT);
    sandbox.write(".agents/skills/sql-tuning/SKILL.md", text + &"Read the plan.\n".repeat(1000));
    promote(&sandbox, "sql-tuning");
    let added = prompt(&sandbox, SLOW_QUERY);
    assert!(added.contains("load it before you start") && !added.contains("MARK-"), "{added}");
}

#[test]
fn offers_a_run_for_parallel_work() {
    let added = prompt(&library(0), "Build the API, the web client and the docs in parallel");
    assert!(added.contains("`hayward run`"), "{added}");
}

#[test]
fn sees_a_new_skill_at_once_and_an_edit_by_the_next_session() {
    let sandbox = library(6);
    let (bees, bread) = ("my bees are leaving the hive", "how long do I bake sourdough bread?");
    settle();
    assert_eq!(prompt(&sandbox, bees), "");
    add_skill(&sandbox, "hobby", "Keep bees and look after the hive.", "");
    settle();
    assert!(prompt(&sandbox, bees).contains("hobby"));
    add_skill(&sandbox, "hobby", "Bake sourdough bread in your oven.", "");
    send(
        &sandbox,
        json!({"hook_event_name": "SessionStart", "session_id": "t", "source": "startup"}),
    );
    assert!(prompt_in(&sandbox, "t", bread).contains("hobby"));
    settle();
    route(&sandbox, bread);
    sandbox.sh("rm .agents/skills/hobby/SKILL.md");
    assert_eq!(prompt_in(&sandbox, "t", bread), "");
}

#[test]
fn a_subfolder_adds_its_own_skills() {
    let mut sandbox = library(3);
    sandbox.project.push("backend");
    add_skill(&sandbox, "sql-tuning", "Speed up slow SQL queries with an index.", "");
    assert!(prompt(&sandbox, SLOW_QUERY).contains("sql-tuning"));
    assert_eq!(route(&sandbox, SLOW_QUERY)["primary"], "sql-tuning");
    sandbox.project.pop();
    assert!(!prompt(&sandbox, SLOW_QUERY).contains("sql-tuning"));
}

#[test]
fn answers_each_host_in_its_form() {
    let sandbox = library(6);
    let named = |event| json!({"hook_event_name": event, "session_id": "s", "prompt": SLOW_QUERY, "cwd": sandbox.project});
    let parts =
        json!({"message": {"role": "user"}, "parts": [{"type": "text", "text": SLOW_QUERY}]});
    let opencode = json!({"hook": "chat.message", "input": {"sessionID": "s"}, "output": parts, "directory": sandbox.project});
    let usual = "/hookSpecificOutput/additionalContext";
    for (host, event, place) in [
        ("codex", named("UserPromptSubmit"), usual),
        ("gemini", named("BeforeAgent"), usual),
        ("opencode", opencode, "/context"),
    ] {
        let reply = sandbox.hayward_with_stdin(&["hook", host], event.to_string()).json();
        assert!(reply.pointer(place).unwrap().as_str().unwrap().contains("sql-tuning"), "{host}");
    }
}

#[test]
fn follows_each_grant_and_revocation_at_once() {
    let sandbox = library(6);
    for (verb, agent, skill, is_routed) in [
        ("grant", "codex", "pdf-tools", true),
        ("grant", "claude", "pdf-tools", false),
        ("grant", "claude", "sql-tuning", true),
        ("revoke", "claude", "sql-tuning", false),
        ("revoke", "claude", "pdf-tools", true),
    ] {
        sandbox.json(&["skills", verb, agent, skill], 0);
        // The first prompt reads the database, and the second its cache.
        for _ in 0..2 {
            let added = prompt(&sandbox, SLOW_QUERY);
            assert_eq!(added.contains("sql-tuning"), is_routed, "{verb} {agent} {skill}");
        }
    }
}

#[test]
fn names_no_specialist_that_the_agent_may_not_load() {
    let sandbox = library(0);
    for name in ["db1", "db2", "db3"] {
        add_skill(&sandbox, name, "Speed up slow SQL queries with an index.", "");
    }
    assert!(prompt(&sandbox, SLOW_QUERY).contains("db2, db3"));
    for skill in ["db1", "db3"] {
        sandbox.json(&["skills", "grant", "claude", skill], 0);
    }
    let added = prompt(&sandbox, SLOW_QUERY);
    assert!(added.contains("db3") && !added.contains("db2"), "{added}");
}

#[test]
fn the_index_sees_a_skill_that_was_added_inside_another() {
    let sandbox = library(3);
    sandbox.write(".agents/skills/pdf-tools/more/notes.txt", "");
    settle();
    route(&sandbox, SLOW_QUERY);
    let text = skill_text("hobby", "Keep bees and look after the hive.", "");
    sandbox.write(".agents/skills/pdf-tools/more/hobby/SKILL.md", text);
    assert_eq!(route(&sandbox, "my bees are leaving the hive")["primary"], "hobby");
}
