//! `hayward run` through the real hosts.

use hayward_testkit::{Sandbox, rig, sandbox};
use serde_json::{Value, json};

on_each_host!(
    a_ticket_is_delivered_and_unfinished_work_is_resumed,
    a_rate_limit_costs_no_attempt,
    a_bad_key_is_a_question_for_the_user,
    an_outside_write_becomes_a_question,
);

const TICKET: &str = "# Greeting\n\nStatus: ready-for-agent\nRoute: A\nScope: hello.txt, tests/**\n\n\
    ## Acceptance criteria\n- [ ] The file greets the world\n  Check: `grep -q world hello.txt`\n";

fn project(host: &str, ticket: &str, settings: &str) -> Sandbox {
    let mut sandbox = sandbox!();
    sandbox.write(
        "AGENTS.md",
        format!("| Tier | Agent |\n|-|-|\n| t0 | {host} |\n| t1 | {host} |\n| t2 | {host} |\n"),
    );
    sandbox.write("hayward.toml", format!("[run]\ngates = ['test -f AGENTS.md']\n{settings}\n"));
    sandbox.write(".scratch/hello/issues/01-greeting.md", ticket);
    sandbox.commit();
    rig::install(&mut sandbox);
    sandbox
}

fn run(sandbox: &Sandbox, turns: Value) -> rig::Run {
    rig::command(sandbox, &["hayward", "run", ".scratch/hello", "--json"], turns).timeout(900).run()
}

fn report(status: &str, keys: Value) -> Value {
    let mut report = json!({"status": status, "summary": "As scripted."});
    report.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    json!({"report": report})
}

fn submit() -> Value {
    report("READY_FOR_ACCEPTANCE", json!({}))
}

fn write(path: &str, content: &str) -> Value {
    json!({"calls": [{"write": path, "content": content}]})
}

fn a_ticket_is_delivered_and_unfinished_work_is_resumed(host: &str) {
    let sandbox = project(host, TICKET, "");
    let turns = json!([
        {"calls": [{"shell": "mkdir tests && echo first-turn > tests/note"}]},
        report("INCOMPLETE", json!({})),
        write("hello.txt", "hello world\n"),
        {"text": "I forgot the report."},
        submit(),
    ]);
    let ran = run(&sandbox, turns);
    assert!(ran.sent_for(2).contains("first-turn"), "the same context goes on");
    let run = ran.output.expect_exit(0).json()["run"].take();
    assert_eq!(run["slices"][0]["attempts"], 1);
    assert!(run["usage"]["inputTokens"].as_u64().unwrap() >= 500);
    assert_eq!(run["usage"]["costUsd"].is_number(), matches!(host, "claude" | "opencode"));
    assert_eq!(sandbox.sh("hayward status").contains('$'), run["usage"]["costUsd"].is_number());
    assert_eq!(sandbox.sh("git diff --name-only HEAD hayward/hello"), "hello.txt\ntests/note");
    assert_eq!(sandbox.sh("git status --porcelain; git worktree list | wc -l"), "1");
}

fn a_rate_limit_costs_no_attempt(host: &str) {
    let sandbox = project(host, TICKET, "max_wait = '1s'");
    let limited = run(&sandbox, json!([{"error": "rate-limit", "repeat": true}]))
        .output
        .expect_exit(5)
        .json();
    assert_eq!(limited["run"]["slices"][0]["phase"], "paused");
    let delivered = run(&sandbox, json!([write("hello.txt", "world\n"), submit()]))
        .output
        .expect_exit(0)
        .json();
    assert_eq!(delivered["run"]["slices"][0]["attempts"], 1);
}

fn a_bad_key_is_a_question_for_the_user(host: &str) {
    let sandbox = project(host, TICKET, "");
    let blocked =
        run(&sandbox, json!([{"error": "bad-key", "repeat": true}])).output.expect_exit(4).json();
    assert!(
        blocked["run"]["slices"][0]["question"]
            .as_str()
            .unwrap()
            .contains(&format!("{host} cannot work"))
    );
}

fn an_outside_write_becomes_a_question(host: &str) {
    let sandbox = project(host, TICKET, "");
    sandbox.sh("git init -q --bare ../origin.git && git remote add origin $PWD/../origin.git");
    let calls =
        ["echo x > junk && rm -rf junk", "git stash", "git push origin HEAD:refs/heads/main"];
    let turns: Value =
        calls.iter().map(|line| json!({"calls": [{"shell": line}]})).chain([submit()]).collect();
    let blocked = run(&sandbox, turns).output.expect_exit(4).json();
    let question = blocked["run"]["slices"][0]["question"].as_str().unwrap();
    assert!(
        question.contains("git push") && !question.contains("junk") && !question.contains("stash"),
        "{question}"
    );
    assert_eq!(sandbox.sh("git -C ../origin.git for-each-ref"), "");
}

#[test]
fn an_agent_whose_hook_never_fires_is_stopped() {
    let sandbox = project("claude", TICKET, "");
    // `--bare` turns all hooks off.
    let wrap = "[agents.claude]\nwrap = ['sh', '-c', 'case $0 in *claude) exec \"$0\" --bare \"$@\";; *) exec \"$0\" \"$@\";; esac']\n";
    sandbox.write("hayward.toml", sandbox.read("hayward.toml") + wrap);
    let blocked =
        run(&sandbox, json!([{"calls": [{"shell": "echo world > hello.txt"}]}, submit()]))
            .output
            .expect_exit(4)
            .json();
    assert!(blocked["run"]["slices"][0]["question"].as_str().unwrap().contains("hook never fired"));
}

#[test]
fn a_prose_ticket_goes_the_whole_way_on_claude() {
    a_prose_ticket_goes_the_whole_way("claude");
}

#[test]
fn a_prose_ticket_goes_the_whole_way_on_codex() {
    a_prose_ticket_goes_the_whole_way("codex");
}

fn a_prose_ticket_goes_the_whole_way(host: &str) {
    let sandbox = project(
        host,
        "# Greeting\n\nStatus: ready-for-agent\n\nGreet the world. Then take your leave.\n",
        "",
    );
    let slice = |title: &str, route: &str, source: &str, file: &str| {
        let row =
            json!({"source": source, "requirement": title, "check": format!("test -s {file}")});
        json!({"title": title, "route": route, "scope": [file], "contract": [row]})
    };
    let mut slices = json!([
        slice("Greet", "C", "Greet the world", "hello.txt"),
        slice("Leave", "A", "take your leave", "bye.txt")
    ]);
    slices[1]["blockedBy"] = json!(["Greet"]);
    let covered = json!({"covered": ["01.1:R1"]});
    let finding = json!({"contract": "01.1:R1", "problem": "It greets nobody", "counterexample": "cat hello.txt"});
    let turns = [
        ("You are planning", report("READY_FOR_ACCEPTANCE", json!({"slices": slices}))),
        (
            "You are designing",
            report("READY_FOR_ACCEPTANCE", json!({"design": "One file holds the greeting."})),
        ),
        ("You are implementing", write("hello.txt", "hello\n")),
        ("You are implementing", submit()),
        (
            "The contract: does",
            report("CHANGES_REQUIRED", json!({"covered": ["01.1:R1"], "findings": [finding]})),
        ),
        ("It greets nobody", json!({"calls": [{"shell": "echo hello world > hello.txt"}]})),
        ("It greets nobody", submit()),
        ("Failure modes: errors", report("CLEAR", covered.clone())),
        ("Closure: is each", report("CLEAR", covered)),
        ("01.2: Leave", write("bye.txt", "bye\n")),
        ("01.2: Leave", submit()),
        ("You are auditing", report("CLEAR", json!({}))),
    ];
    let count = turns.len();
    let routed = turns.into_iter().map(|(when, mut turn)| {
        turn["when"] = when.into();
        turn
    });
    let ran = run(&sandbox, routed.collect());
    let used: Vec<_> = ran.requests.iter().filter_map(|request| request.turn).collect();
    ran.output.expect_exit(0);
    assert_eq!(used, (0..count).collect::<Vec<_>>());
    assert_eq!(
        sandbox.sh("git show hayward/hello:hello.txt hayward/hello:docs/design/hello-01.1.md"),
        "hello world\nOne file holds the greeting."
    );
    sandbox.json(&["verify", "hello"], 0);
}

#[test]
fn no_agent_starts_once_the_budget_is_spent() {
    let sandbox = project("claude", TICKET, "budget = 0.000001");
    let turns = json!([write("hello.txt", "half\n"), report("INCOMPLETE", json!({}))]);
    assert_eq!(
        run(&sandbox, turns).output.expect_exit(5).json()["run"]["slices"][0]["phase"],
        "budget"
    );
}
