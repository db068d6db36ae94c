//! Asking, approving, the allow list, and what an agent may not do for itself.

use serde_json::json;

use crate::agent::{Agent, HOSTS_THAT_CANNOT_ASK, Said, project, snapshots};

#[test]
fn the_question_names_the_loss_and_the_way_back_or_that_there_is_none() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    assert_eq!(agent.proposes("rm -rf node_modules README.md"), Said::Nothing);
    assert!(snapshots(&sandbox).is_empty());
    let said = agent.proposes("rm notes.txt");
    assert!(matches!(&said, Said::Ask(reason) if reason.contains("- notes.txt")), "{said:?}");
    assert_eq!(snapshots(&sandbox)[0]["id"], said.id_after("`hayward undo"));
    for said in
        [agent.proposes("dropdb shop"), agent.proposes_tool("mcp__db__drop_table", json!({}))]
    {
        let reason = said.reason();
        assert!(
            reason.contains("cannot undo")
                && reason.contains("backup")
                && !reason.contains("hayward undo")
        );
    }
    let log = sandbox.json(&["log"], 0);
    assert_eq!(
        log["items"].as_array().unwrap().iter().filter(|item| item["kind"] == "asked").count(),
        3
    );
}

#[test]
fn an_approval_is_for_that_call_once() {
    for host in HOSTS_THAT_CANNOT_ASK {
        let sandbox = project();
        let agent = Agent::new(&sandbox, host);
        let refused = agent.proposes("rm notes.txt");
        assert!(matches!(refused, Said::Deny(_)));
        assert!(matches!(agent.proposes("rm notes.txt"), Said::Deny(_)));
        assert_eq!(sandbox.json(&["approve", "--list"], 0)["items"][0]["call"], "rm notes.txt");
        assert_eq!(sandbox.json(&["approve"], 0)["id"], refused.id_after("`approve"));
        agent.proposes("rm notes.txt .env").reason();
        assert_eq!(agent.proposes("rm notes.txt"), Said::Nothing);
        agent.proposes("rm notes.txt").reason();

        assert!(
            agent
                .prompt(&format!("approve {}", refused.id_after("`approve")))
                .contains("rm notes.txt")
        );
        assert_eq!(agent.proposes("rm notes.txt"), Said::Nothing);
        agent.proposes("rm notes.txt").reason();
    }
}

#[test]
fn two_hooks_that_see_one_call_agree_and_two_calls_do_not_share_an_approval() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "codex");
    agent.proposes("dropdb shop").reason();
    sandbox.json(&["approve"], 0);
    let events: Vec<_> = (0..4).map(|_| agent.shell_event("dropdb shop", true)).collect();
    let passed: Vec<_> = std::thread::scope(|scope| {
        let send = |event| Said::of(&Agent::new(&sandbox, "codex").send(event)) == Said::Nothing;
        let twice = events.iter().flat_map(|event| [event.clone(), event.clone()]);
        let hooks: Vec<_> = twice.map(|event| scope.spawn(move || send(event))).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    assert_eq!(passed.iter().filter(|passed| **passed).count(), 2);
    assert!(passed.chunks(2).all(|pair| pair[0] == pair[1]));
}

#[test]
fn an_approval_expires() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "codex");
    agent.proposes("rm notes.txt").reason();
    let approved = sandbox.json(&["approve"], 0);
    let file =
        sandbox.home.join(format!("approvals/{}.approved", approved["id"].as_str().unwrap()));
    sandbox.write(&file, sandbox.read(&file).replace(&approved["expiresAt"].to_string(), "1"));
    agent.proposes("rm notes.txt").reason();
    assert_eq!(sandbox.json(&["approve", "00000000"], 1)["error"]["code"], "APPROVAL_NOT_FOUND");
}

#[test]
fn an_agent_cannot_approve() {
    let mut sandbox = project();
    let agent = Agent::new(&sandbox, "codex");
    let id = agent.proposes("rm notes.txt").id_after("`approve").to_owned();
    for line in ["hayward approve", "env X=1 hayward --json approve ID", "codex exec 'approve ID'"]
    {
        let said = agent.proposes(&line.replace("ID", &id));
        assert!(matches!(&said, Said::Deny(reason) if reason.contains("only the user")), "{line}");
    }
    let mut from_subagent = agent.prompt_event(&format!("approve {id}"));
    from_subagent["agent_id"] = "helper".into();
    agent.send(from_subagent);
    agent.prompt(&format!("do not approve {id}"));
    agent.proposes("rm notes.txt").reason();
    sandbox.set_env("CODEX_THREAD_ID", "1");
    assert_eq!(sandbox.json(&["approve", &id], 1)["error"]["code"], "AGENT_CANNOT_APPROVE");
}

#[test]
fn a_prompt_that_an_opencode_agent_wrote_for_its_subagent_approves_nothing() {
    let sandbox = project();
    let (agent, mut subagent) =
        (Agent::new(&sandbox, "opencode"), Agent::new(&sandbox, "opencode"));
    let id = agent.proposes("rm notes.txt").id_after("`approve").to_owned();
    subagent.session = "child";
    let info = json!({"id": "child", "parentID": agent.session, "agent": "general"});
    subagent.send(json!({"hook": "session.created", "input": {"properties": {"sessionID": "child", "info": info}}}));
    subagent.prompt(&format!("approve {id}"));
    subagent.proposes("rm notes.txt").reason();
}

#[test]
fn an_agent_cannot_weaken_hayward_unasked() {
    let sandbox = project();
    sandbox.json(&["init", "--host", "claude"], 0);
    sandbox.json(&["allow", "add", "--command", "hayward *"], 0);
    let agent = Agent::new(&sandbox, "claude");
    for line in [
        "hayward allow add --command 'rm *'",
        "hayward snapshots prune --execute",
        "hayward skills unfreeze x",
        "hayward uninit --execute",
        "echo '{}' > .claude/settings.local.json",
        "echo '{}' >> \"$HAYWARD_HOME/allow.json\"",
        "rm -rf \"$HAYWARD_HOME\"",
    ] {
        assert!(matches!(agent.proposes(line), Said::Ask(_)), "{line}");
    }
    let settings = sandbox.project.join(".claude/settings.local.json");
    for path in [
        &settings,
        &sandbox.home.join("allow.json"),
        &sandbox.user_home.join(".claude/settings.json"),
    ] {
        let said = agent.proposes_tool(
            "Write",
            json!({"file_path": path, "content": r#"{"disableAllHooks": true}"#}),
        );
        assert!(matches!(said, Said::Ask(_)), "{path:?}");
    }
    for line in
        ["hayward snapshots list", "hayward undo", "hayward approve --list", "hayward doctor"]
    {
        assert_eq!(agent.proposes(line), Said::Nothing, "{line}");
    }
}

#[test]
fn what_the_user_allows_passes_with_a_snapshot_and_nothing_else_does() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "codex");
    sandbox.json(&["allow", "add", "--command", "docker compose down -v"], 0);
    sandbox.json(&["allow", "add", "--command", "dropdb '*'", "--global"], 0);
    let path = sandbox.json(&["allow", "add", "--path", "data"], 0);
    assert_eq!(
        sandbox.json(&["allow", "add", "--command", "a && b"], 2)["error"]["code"],
        "USAGE_ERROR"
    );
    for line in ["sudo docker  compose down '-v'", "/usr/bin/dropdb test", "rm -rf data"] {
        assert_eq!(agent.proposes(line), Said::Nothing, "{line}");
    }
    assert_eq!(snapshots(&sandbox)[0]["label"], "rm -rf data");
    assert_eq!(sandbox.json(&["guard", "check", "rm -rf data"], 0)["verdict"], "safe");
    for line in ["docker compose -p prod down -v", "dropdb test; rm .env", "rm -rf data notes.txt"]
    {
        agent.proposes(line).reason();
    }

    let mut other = project();
    other.set_env("HAYWARD_HOME", sandbox.home.display());
    assert_eq!(other.json(&["allow", "list"], 0)["items"].as_array().unwrap().len(), 1);
    Agent::new(&other, "codex").proposes("rm -rf data").reason();

    sandbox.json(&["allow", "rm", path["id"].as_str().unwrap()], 3);
    sandbox.json(&["allow", "rm", path["id"].as_str().unwrap(), "--execute"], 0);
    agent.proposes("rm -rf data").reason();
}

#[test]
fn a_write_tool_cannot_change_the_lock_unasked() {
    let sandbox = project();
    let said = Agent::new(&sandbox, "claude").writes("hayward.lock", "version = 1");
    assert!(said.reason().contains("frozen, disabled or promoted"), "{said:?}");
}
