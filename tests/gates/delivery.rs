//! What a refusal holds, and when a skill counts as read.

use std::time::Duration;

use hayward_testkit::rig::HOSTS;
use serde_json::json;

use crate::agent::*;

const RULE: &str = "one a --command-prefix one";

#[test]
fn the_gate_fires_again_after_compaction_but_not_after_a_resume() {
    let sandbox = project(&[RULE]);
    for host in HOSTS {
        let agent = Agent::new(&sandbox, host);
        agent.shell("one").unwrap();
        agent.prompt("Go on.");
        agent.send(&agent.event("SessionStart", json!({"source": "resume"})));
        assert_eq!(agent.shell("one"), None, "{host}");
        agent.compact();
        assert_eq!(skills_in(agent.shell("one")), "a", "{host}");
    }
}

#[test]
fn a_turn_is_held_by_time_only_where_the_transcript_cannot_be_read() {
    let sandbox = project(&[RULE]);
    let agents = ["claude", "codex", "claude", "codex"].map(|host| Agent::new(&sandbox, host));
    agents[2..].iter().for_each(|agent| std::fs::remove_file(&agent.transcript).unwrap());
    assert!(agents.iter().all(|agent| agent.shell("one").is_some()));
    agents[1].transcribe(&["function_call", "token_count", "function_call_output"]);
    std::thread::sleep(Duration::from_millis(1100));
    assert_eq!(
        agents.each_ref().map(|agent| agent.shell("one").is_some()),
        [true, true, false, false]
    );
    agents[1].transcribe(&["custom_tool_call"]);
    assert_eq!(agents[1].shell("one"), None);
}

#[test]
fn a_second_subagent_with_the_same_task_starts_with_nothing() {
    let sandbox = project(&[RULE]);
    let parent = Agent::new(&sandbox, "gemini");
    for _ in 0..2 {
        assert_eq!(skills_in(parent.spawn("helper").shell("one")), "a");
        parent.prompt("Again.");
    }
}

#[test]
fn a_typed_name_loads_at_once() {
    let sandbox = project(&[RULE]);
    for host in HOSTS {
        let agent = Agent::new(&sandbox, host);
        agent.prompt(agent.pick(["/a go", "Use $a.", "/a", "/a"]));
        assert_eq!(agent.shell("one"), None, "{host}");
        let agent = Agent::new(&sandbox, host);
        agent.prompt("/a/b is a path, and so is /a");
        assert!(agent.shell("one").is_some(), "{host}");
    }
}

#[test]
fn a_load_that_fails_does_not_count() {
    let sandbox = project(&[RULE]);
    let agent = Agent::new(&sandbox, "claude");
    let mut event = agent.tool_event("Skill", json!({"skill": "a"}));
    agent.send(&event);
    event["hook_event_name"] = "PostToolUseFailure".into();
    agent.send(&event);
    agent.end_turn();
    assert_eq!(skills_in(agent.shell("one")), "a");
}

#[test]
fn what_does_not_fit_comes_whole_on_the_next_tries() {
    let sandbox = project(&[RULE, "two b --command two", "three c --command three"]);
    for (name, lines) in [("a", 1500), ("b", 1500), ("c", 6000)] {
        let body: String = (0..lines).map(|n| format!("第{n}行 of {name}.\n")).collect();
        write_skill(&sandbox, name, &body);
    }
    let (agent, mut sent) = (Agent::new(&sandbox, "codex"), Vec::new());
    while let Some(refusal) = agent.shell("one; two; three") {
        assert!(refusal.len() <= 39_000 && sent.len() < 8);
        sent.push(refusal);
        agent.end_turn();
    }
    assert_eq!(skills_in(sent.first().cloned()), "a");
    assert_eq!(sent.concat().lines().filter(|line| line.starts_with('第')).count(), 9000);
}

#[test]
fn a_call_that_two_hooks_see_is_decided_once() {
    let sandbox = project(&[RULE]);
    let agent = Agent::new(&sandbox, "claude");
    for event in [agent.shell_event("one"), agent.shell_event("one more")] {
        assert_eq!(agent.send(&event).stdout, agent.send(&event).stdout);
    }
    assert_eq!([logged(&sandbox, "delivered").len(), logged(&sandbox, "held").len()], [1, 1]);
}

#[test]
fn code_mode_gets_the_text_as_context_too() {
    let sandbox = project(&[RULE]);
    for (id, has_context) in [("exec-1", true), ("call_1", false)] {
        let agent = Agent::new(&sandbox, "codex");
        let mut event = agent.shell_event("one");
        event["tool_use_id"] = id.into();
        let context = agent.send(&event).json()["hookSpecificOutput"]["additionalContext"].take();
        assert_eq!(context.as_str().is_some_and(|text| text.contains("TEXT-OF-a")), has_context);
    }
}

#[test]
fn a_missing_or_disabled_skill_names_its_cure_and_marks_nothing() {
    let sandbox = project(&[RULE, "two later --command two"]);
    let agent = Agent::new(&sandbox, "claude");
    let refused = |cure: &str| {
        let refusal = agent.shell("one; two").unwrap();
        assert!(refusal.starts_with(CONFIG_ERROR) && refusal.contains(cure), "{refusal}");
        agent.end_turn();
    };
    refused("hayward skills add");
    write_skill(&sandbox, "later", "");
    sandbox.sh("hayward skills disable later");
    refused("hayward skills enable later");
    sandbox.sh("hayward skills enable later");
    assert_eq!(skills_in(agent.shell("one; two")), "a later");
}

#[test]
fn an_agent_with_grants_loads_only_those_and_the_built_in_skills() {
    let sandbox = project(&[RULE, "two b --command two"]);
    sandbox.sh("hayward skills grant helper b");
    for host in HOSTS {
        let parent = Agent::new(&sandbox, host);
        assert_eq!(skills_in(parent.shell("one")), "a");
        let child = parent.spawn("helper");
        assert_eq!(child.shell("cat .agents/skills/a/SKILL.md"), None);
        child.end_turn();
        let refusal = child.shell("one").unwrap();
        assert!(refusal.starts_with(CONFIG_ERROR) && refusal.contains("skills grant helper a"));
        assert_eq!(skills_in(child.shell("two; hayward run x")), "b afk-orchestrator");
    }
    let child = Agent::new(&sandbox, "claude").spawn("helper");
    assert!(child.tool("Skill", json!({"skill": "a"})).unwrap().starts_with(CONFIG_ERROR));
    sandbox.sh("hayward skills revoke helper b");
    assert_eq!(skills_in(child.shell("one")), "a");
}

#[test]
fn inside_a_run_the_agent_is_its_role_and_cannot_change_a_rule() {
    let mut sandbox = project(&[RULE]);
    sandbox.sh("hayward skills grant review b");
    let scope = json!({"run": "r", "role": "review", "own": [sandbox.project], "confirmed": []});
    sandbox.write("../action/scope.json", scope.to_string());
    sandbox.set_env("HAYWARD_ACTION", sandbox.root.join("action").display());
    assert!(Agent::new(&sandbox, "codex").shell("one").unwrap().contains("skills grant review a"));
    assert!(sandbox.root.join("action/hook-fired").exists());
    assert_eq!(sandbox.json(&["skill-gates", "disable", "one"], 1)["error"]["code"], "INSIDE_RUN");
}

#[test]
fn an_agent_cannot_edit_a_frozen_skill() {
    let sandbox = project(&[]);
    sandbox.sh("hayward skills freeze a");
    for host in HOSTS {
        let agent = Agent::new(&sandbox, host);
        assert!(agent.edit(".agents/skills/a/SKILL.md").unwrap().contains("frozen"), "{host}");
        assert!(agent.shell("echo x >> .agents/skills/a/new.md").unwrap().contains("frozen"));
        assert_eq!(agent.edit(".agents/skills/b/SKILL.md"), None, "{host}");
    }
    let agent = Agent::new(&sandbox, "claude");
    for line in [
        "echo x >> ~/../project/.agents/skills/a/SKILL.md",
        r#"python3 -c "open('.agents/skills/a/SKILL.md', 'w').write('x')""#,
    ] {
        assert!(agent.shell(line).expect(line).contains("frozen"));
    }
    assert_eq!(agent.shell("cp .agents/skills/a/SKILL.md copy.md"), None);
}

#[test]
fn visibility_tells_loaded_from_stale() {
    let sandbox = project(&[RULE]);
    let seen = || sandbox.json(&["sessions", "visibility"], 0)["items"][0].take();
    let agent = Agent::new(&sandbox, "claude");
    agent.shell("one");
    assert_eq!(seen()["loadedSkills"], json!(["a"]));
    agent.compact();
    assert_eq!(
        (&seen()["loadedSkills"], &seen()["skills"][0]["state"]),
        (&json!([]), &json!("stale"))
    );
}

#[test]
fn reading_a_skill_that_the_host_cuts_is_no_load() {
    let sandbox = project(&["one a --command one"]);
    for (length, is_loaded) in [(20_000, true), (60_000, false)] {
        write_skill(&sandbox, "a", &format!("{}\n", "x".repeat(99)).repeat(length / 100));
        for host in HOSTS {
            let agent = Agent::new(&sandbox, host);
            assert_eq!(agent.shell("cat .agents/skills/a/SKILL.md"), None);
            agent.end_turn();
            assert_eq!(agent.shell("one").is_none(), is_loaded, "{host} {length}");
        }
    }
}

#[test]
fn a_call_that_codex_runs_outside_the_project_is_still_gated() {
    let sandbox = project(&["one a --command one"]);
    let mut agent = Agent::new(&sandbox, "codex");
    let meta = json!({"type": "session_meta", "payload": {"cwd": sandbox.project}});
    sandbox.write(&agent.transcript, format!("{meta}\n"));
    agent.cwd = sandbox.root.join("tmp");
    assert_eq!(skills_in(agent.shell("one")), "a");
}

#[test]
fn half_of_a_character_does_not_hide_a_call() {
    let sandbox = project(&["one a --command-prefix one"]);
    let event = Agent::new(&sandbox, "claude").shell_event("one TEXT").to_string();
    let event = event.replace("TEXT", r"\ud83d \ud83d\ude00\ude00 '\\ud83d'");
    assert_eq!(skills_in(refusal(&sandbox.hayward_with_stdin(&["hook", "claude"], event))), "a");
    assert_eq!(
        logged(&sandbox, "delivered")[0]["call"]["line"],
        "one \u{fffd} 😀\u{fffd} '\\ud83d'"
    );
}

#[test]
fn gemini_subagents_that_make_the_same_call_at_once_each_get_the_skill() {
    let sandbox = project(&[RULE]);
    let agent = Agent::new(&sandbox, "gemini");
    agent.spawn("worker");
    let session = agent.event("", json!({}))["session_id"].as_str().unwrap().to_owned();
    let call =
        json!({"name": "run_shell_command", "args": {"command": "one"}, "status": "scheduled"});
    let turn = format!(
        "{}\n{}\n",
        json!({"type": "user"}),
        json!({"type": "gemini", "toolCalls": [call]})
    );
    let take_turns = |name: &str, count| {
        sandbox.write(sandbox.root.join(&session).join(format!("{name}.jsonl")), turn.repeat(count))
    };
    take_turns("first", 1);
    take_turns("second", 1);
    assert_eq!([skills_in(agent.shell("one")), skills_in(agent.shell("one"))], ["a", "a"]);
    take_turns("first", 2);
    take_turns("second", 2);
    assert_eq!(agent.shell("one"), None);
    take_turns("third", 1);
    assert_eq!(skills_in(agent.shell("one")), "a");
}

#[test]
fn a_read_that_is_refused_or_fails_is_no_load() {
    let sandbox = project(&[RULE]);
    for host in ["claude", "gemini", "opencode"] {
        let agent = Agent::new(&sandbox, host);
        let mut event = agent.shell_event("cat .agents/skills/a/SKILL.md");
        agent.send(&event);
        match host {
            "claude" => {
                event["tool_response"] = "This command requires approval".into();
                event = agent.event("PostToolBatch", json!({"tool_calls": [event]}));
            }
            "gemini" => {
                event["hook_event_name"] = "AfterTool".into();
                event["tool_response"] = json!({"error": {"message": "No"}});
            }
            _ => event["hook"] = "tool.failed".into(),
        }
        agent.send(&event);
        agent.end_turn();
        assert_eq!(skills_in(agent.shell("one")), "a", "{host}");
    }
}
