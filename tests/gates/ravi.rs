//! The sixteen ways in which Ravi's gates, whose contract ours keep, let users down.

use hayward_testkit::rig::HOSTS;
use serde_json::json;

use crate::agent::*;

const ISSUES: &str = "issues a --command-prefix 'gh issue'";

#[test]
fn parallel_calls_are_all_refused_and_one_carries_the_text() {
    let sandbox = project(&[ISSUES]);
    for host in HOSTS {
        let agent = &Agent::new(&sandbox, host);
        let refusals = std::thread::scope(|scope| {
            let calls =
                [1, 2, 3].map(|n| scope.spawn(move || agent.shell(&format!("gh issue view {n}"))));
            calls.map(|call| call.join().unwrap().expect(host))
        });
        assert!(refusals.iter().all(|text| text.starts_with(REQUIRED)), "{host}");
        assert_eq!(refusals.iter().filter(|text| text.contains("TEXT-OF-a")).count(), 1, "{host}");
        assert_eq!(agent.shell("ls"), None);
        agent.end_turn();
        assert_eq!(agent.shell("gh issue view 1"), None, "{host}");
    }
}

#[test]
fn a_default_lives_again_after_disable_and_enable() {
    let sandbox = project(&[]);
    gates(&sandbox, "disable run");
    assert_eq!(needed(&sandbox, "hayward run x"), "");
    gates(&sandbox, "enable run");
    assert_eq!(needed(&sandbox, "hayward run x"), "afk-orchestrator");
}

#[test]
fn a_paused_rule_switches_off_no_other() {
    let sandbox = project(&[
        "gh a --command-prefix gh",
        "new b --command-prefix 'gh issue create'",
        "intent c --command-regex hayward",
    ]);
    gates(&sandbox, "disable gh");
    gates(&sandbox, "disable intent");
    assert_eq!(needed(&sandbox, "gh issue create"), "b");
    assert_eq!(needed(&sandbox, "gh pr list && hayward run x"), "afk-orchestrator");
}

#[test]
fn one_refusal_brings_every_skill_of_a_line() {
    let sandbox = project(&[
        "a-broad a --command-prefix gh",
        "z-narrow b --command-prefix 'gh issue'",
        "containers c --command-prefix docker",
    ]);
    assert_eq!(needed(&sandbox, "gh issue list && docker ps"), "a c b");
}

#[test]
fn an_exempt_command_is_exempt_for_itself_alone() {
    let sandbox = project(&["show a --command-regex 'skills show'"]);
    for (line, skills) in [
        ("hayward skills show x && hayward run x", "afk-orchestrator"),
        ("hayward doctor; hayward --json run x", "afk-orchestrator"),
        ("echo hayward skills list; hayward run x", "afk-orchestrator"),
        ("echo ' hayward skills add x' && hayward run x", "afk-orchestrator"),
        ("hayward run --help; hayward skills add x", "hayward-skills"),
        ("hayward skills show x", ""),
        ("cd x && timeout 5 hayward skills show x", ""),
        ("hayward skills show x; other skills show", "a"),
    ] {
        assert_eq!(needed(&sandbox, line), skills, "{line}");
    }
}

#[test]
fn everyday_shell_does_not_escape_a_prefix() {
    let sandbox = project(&[ISSUES]);
    for line in [
        "cd x;gh issue list",
        "cd x&&gh issue list",
        "echo 1|gh issue create",
        "gh issue; ls",
        "cd x && gh issue",
        "sleep 1 & gh issue list",
        "/usr/bin/gh issue list",
        "gh -R a/b issue list",
        "gh \"issue\" list",
        "gh \\\n issue list",
        "env gh issue list",
        "timeout 9 gh issue list",
        "xargs gh issue close",
        "bash -c 'gh issue list'",
        "(gh issue list)",
        "for i in 1 2; do gh issue view $i; done",
        "if gh issue view 1; then :; fi",
        "x=$(gh issue list)",
        "python3 -c 'print(1)' && gh issue list",
    ] {
        assert_eq!(needed(&sandbox, line), "a", "{line}");
    }
}

#[test]
fn mere_text_does_not_fire() {
    let sandbox = project(&[
        ISSUES,
        "push b --command 'git push'",
        "git c --tool-prefix git",
        "intent c --command-regex 'helm.*--wait'",
    ]);
    for (line, skills) in [
        ("gh pr create --body \"see gh issue 12\"", ""),
        ("ls # gh issue list", ""),
        ("cat <<EOF\ngh issue list\nEOF", ""),
        ("gh issues", ""),
        ("cd a && git push", "b"),
        ("helm status x \\\n --wait", "c"),
    ] {
        assert_eq!(needed(&sandbox, line), skills, "{line}");
    }
    let agent = Agent::new(&sandbox, "opencode");
    assert_eq!(agent.tool("gitlab_search", json!({})), None);
    assert_eq!(skills_in(agent.tool("git_status", json!({}))), "c");
}

#[test]
fn a_pattern_knows_mcp_names_and_programs() {
    let sandbox = project(&["tracker a --pattern '^Linear(?:[._]|$)'"]);
    for host in HOSTS {
        let agent = Agent::new(&sandbox, host);
        let both = "mcp__linear__create_issue";
        let tool = agent.pick([both, both, "mcp_linear_create_issue", "linear_create_issue"]);
        assert_eq!(skills_in(agent.tool(tool, json!({"command": 1}))), "a", "{host}");
    }
    assert_eq!(needed(&sandbox, "linear issue list"), "a");
    assert_eq!(needed(&sandbox, "linearize x"), "");
}

#[test]
fn set_validates() {
    let sandbox = project(&[r"slow a --command-regex '^(\w+\s?)+deploy$'"]);
    for [id, flag, value] in [
        ["x", "--command-regex", "(["],
        ["x", "--pattern", "(?=a)"],
        ["x", "--command", " "],
        ["x", "--command", "a && b"],
        ["x", "--path", "a[b"],
        ["we ird/../id", "--tool", "t"],
    ] {
        let refused = sandbox.json(&["skill-gates", "set", id, "a", flag, value], 2);
        assert_eq!(refused["error"]["code"], "USAGE_ERROR");
    }
    let set =
        sandbox.hayward(&["skill-gates", "set", "x", "nowhere", "--tool", "t"]).expect_exit(0);
    assert!(set.stderr.contains("nowhere is not installed"), "{set:?}");
    assert_eq!(needed(&sandbox, &format!("deploy {}!", "a".repeat(5000))), "");
}

#[test]
fn a_subagent_is_not_its_parent() {
    let sandbox = project(&[ISSUES]);
    for host in HOSTS {
        let parent = Agent::new(&sandbox, host);
        parent.shell("gh issue list").unwrap();
        parent.end_turn();
        let child = parent.spawn("helper");
        assert_eq!(skills_in(child.shell("gh issue list")), "a", "{host}");
        child.end_turn();
        assert_eq!(child.shell("gh issue list"), None, "{host}");
        child.compact();
        let ended = json!({"tool_name": "invoke_agent", "tool_input": {"agent_name": "helper"}});
        parent.send(&parent.event("AfterTool", ended));
        assert_eq!(parent.shell("gh issue list"), None, "{host}");
    }
}

#[test]
fn only_a_real_load_counts() {
    let sandbox = project(&[ISSUES]);
    let file = ".agents/skills/a/SKILL.md";
    let shell = |line: &str| ("Bash", json!({"command": line.replace("FILE", file)}));
    for ((tool, input), counts) in [
        (shell("echo hayward skills show a"), false),
        (shell("hayward skills show a >/dev/null"), false),
        (shell("cat FILE | head -1"), false),
        (shell("head -n 2 FILE"), false),
        (("Read", json!({"file_path": file, "limit": 2})), false),
        (("Read", json!({"file_path": file, "offset": 3})), false),
        (shell("hayward skills show a"), true),
        (shell("cd .agents/skills/a && cat SKILL.md"), true),
        (shell("sed -n '1,200p' FILE"), true),
        (("Read", json!({"file_path": file})), true),
        (("Skill", json!({"skill": "a"})), true),
    ] {
        let agent = Agent::new(&sandbox, "claude");
        assert_eq!(agent.tool(tool, input.clone()), None);
        assert!(agent.shell("gh issue list").is_some(), "in the same turn as {input}");
        let agent = Agent::new(&sandbox, "claude");
        agent.tool(tool, input.clone());
        agent.end_turn();
        assert_eq!(agent.shell("gh issue list").is_none(), counts, "{input}");
    }
    let agent = Agent::new(&sandbox, "claude");
    agent.shell("gh issue list").unwrap();
    agent.end_turn();
    write_skill(&sandbox, "a", "Edited.\n");
    assert!(agent.shell("gh issue list").unwrap().contains("Edited."));
}

#[test]
fn a_skill_that_was_cut_is_not_loaded() {
    let sandbox = project(&[ISSUES]);
    write_skill(&sandbox, "a", &"A line of the skill.\n".repeat(50_000));
    let agent = Agent::new(&sandbox, "claude");
    let file = sandbox.project.join(".agents/skills/a/SKILL.md");
    for _ in 0..2 {
        let refusal = agent.shell("gh issue list").unwrap();
        assert!(refusal.len() <= 45_000 && refusal.contains(file.to_str().unwrap()));
        agent.end_turn();
    }
    // The host would cut this as well.
    agent.tool("Read", json!({"file_path": file}));
    agent.end_turn();
    assert!(agent.shell("gh issue list").unwrap().contains("from byte"));
}

#[test]
fn gates_reach_host_tools_and_files_and_stay_in_their_project() {
    let sandbox = project(&["web a --tool webfetch", "schema b --path 'db/**/*.sql'"]);
    assert_eq!(skills_in(Agent::new(&sandbox, "claude").tool("WebFetch", json!({}))), "a");
    for host in HOSTS {
        assert_eq!(Agent::new(&sandbox, host).edit("src/one.sql"), None, "{host}");
        assert_eq!(skills_in(Agent::new(&sandbox, host).edit("db/new/one.sql")), "b", "{host}");
    }
    let mut elsewhere = Agent::new(&sandbox, "claude");
    elsewhere.cwd.clone_from(&sandbox.user_home);
    assert_eq!(elsewhere.tool("WebFetch", json!({})), None);
}

#[test]
fn writes_lose_nothing_quietly() {
    let sandbox = project(&["x a --tool t", "x b --command c", "github a --group-regex '^hub$'"]);
    let show = |id| sandbox.json(&["skill-gates", "show", id], 0)["rule"].take();
    assert_eq!([&show("x")["tool"], &show("x")["command"], &show("x")["skill"]], ["t", "c", "b"]);
    gates(&sandbox, "rm github --execute");
    let github = show("github");
    assert_eq!([&github["skill"], &github["groupRegex"]], ["a", "^hub$"]);
    assert_eq!([&github["enabled"], &github["pattern"]], [&json!(false), &json!(null)]);
    let braked = sandbox.json(&["skill-gates", "reset", "x"], 3);
    assert_eq!(braked["error"]["plan"]["discards"]["skill"], "b");
    assert_eq!(show("x")["source"], "custom");
}

#[test]
fn the_test_the_refusal_and_the_log_name_the_rule() {
    let sandbox = project(&[ISSUES]);
    let tested = sandbox.json(&["skill-gates", "test", "ls; gh issue list"], 0);
    let found = &tested["items"][0];
    assert_eq!([&found["ruleId"], &found["matched"]], ["issues", "gh issue list"]);
    let refusal = Agent::new(&sandbox, "claude").shell("gh issue list").unwrap();
    let folder = sandbox.project.join(".agents/skills/a");
    assert!(refusal.contains(&format!("rule issues, folder {}", folder.display())), "{refusal}");
    let record = &logged(&sandbox, "delivered")[0];
    assert_eq!([&record["rule"], &record["skill"]], ["issues", "a"]);
    assert!(record["hash"].is_string());
}

/// The time itself is measured by `bench/hook.py`.
#[test]
fn a_call_needs_no_database_and_a_list_is_small() {
    let sandbox = project(&[ISSUES]);
    assert_eq!(needed(&sandbox, "ls"), "");
    let db = rusqlite::Connection::open(sandbox.home.join("hayward.db")).unwrap();
    db.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let agent = Agent::new(&sandbox, "claude");
    let output = agent.send(&agent.shell_event("ls"));
    assert_eq!(output.stdout + &output.stderr, "");
    drop(db);
    assert!(sandbox.hayward(&["skill-gates", "list", "--json"]).stdout.len() < 15_000);
}
