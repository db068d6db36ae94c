//! Skill gates on the real hosts, wired by `hayward init`.

use hayward_testkit::{Sandbox, rig, sandbox};
use serde_json::{Value, json};

on_each_host!(
    no_call_of_the_turn_runs_and_the_retry_does,
    a_subagent_is_gated_itself,
    a_skill_that_counts_as_read_arrives_whole,
    a_long_skill_arrives_in_parts_that_the_host_does_not_cut
);

const REQUIRED: &str = "HAYWARD_SKILL_REQUIRED";

/// A project in which `touch` and edits under `gated/` need a skill of 12,000 characters.
fn gated(host: &str) -> (Sandbox, String) {
    let mut sandbox = sandbox!();
    let body: String = (0..500).map(|n| format!("Step {n:03} of the method.\n")).collect();
    let text = format!("---\nname: method\ndescription: Zzz.\n---\n{body}");
    sandbox.write(".agents/skills/method/SKILL.md", &text);
    sandbox.commit();
    rig::install(&mut sandbox);
    sandbox.sh(&format!("hayward init --host {host}"));
    sandbox.sh("hayward skill-gates set files method --command-prefix touch --path 'gated/**'");
    (sandbox, text)
}

fn touch(file: &str) -> Value {
    json!({"calls": [{"shell": format!("touch {file}")}]})
}

fn made(sandbox: &Sandbox) -> String {
    sandbox.sh("find . -name '*.made' | sort | tr -d '\\n'").replace(".made", "").replace("./", " ")
}

fn no_call_of_the_turn_runs_and_the_retry_does(host: &str) {
    let (sandbox, skill) = gated(host);
    let calls = json!([
        {"shell": "touch one.made"},
        {"shell": "sleep 2"},
        {"shell": "touch two.made"},
        {"write": "gated/three.made", "content": "x\n"},
    ]);
    let turns = json!([{"calls": calls}, touch("retry.made"), {"text": "Done."}]);
    let sent = rig::host(&sandbox, host, turns).run().expect_exit(0).sent_for(1);
    assert_eq!(made(&sandbox), " retry");
    assert_eq!([sent.matches(REQUIRED).count(), sent.matches(&skill).count()], [3, 1]);
}

fn a_long_skill_arrives_in_parts_that_the_host_does_not_cut(host: &str) {
    let (sandbox, short) = gated(host);
    let steps: Vec<_> = (0..4200).map(|n| format!("Longer step {n:04}, 第{n}步.")).collect();
    sandbox.write(".agents/skills/method/SKILL.md", short + &steps.join("\n"));
    let run = rig::host(&sandbox, host, json!(vec![touch("retry.made"); 6])).run().expect_exit(0);
    assert_eq!(made(&sandbox), " retry");
    let sent: Vec<_> = run.requests.iter().map(rig::Request::text).collect();
    let lines: std::collections::HashSet<_> = sent.iter().flat_map(|text| text.lines()).collect();
    assert_eq!(steps.iter().find(|step| !lines.contains(step.as_str())), None);
}

#[test]
fn code_mode_gets_the_skill_even_if_the_script_swallows_the_refusal() {
    let (sandbox, skill) = gated("codex");
    let script = |input: &str| json!({"calls": [{"name": "exec", "input": input}]});
    let turns = json!([
        script(
            "for (const cmd of ['touch one.made', 'sleep 2', 'touch two.made', 'touch three.made']) \
             { try { await tools.exec_command({cmd}) } catch {} }"
        ),
        script("text(await tools.exec_command({cmd: 'touch retry.made'}))"),
        {"text": "Done."},
    ]);
    let run = rig::host(&sandbox, "codex", turns).args(["-m", "gpt-6.2-sol"]).run().expect_exit(0);
    assert_eq!(made(&sandbox), " retry");
    assert!(run.sent_for(1).contains(&skill));
}

fn a_subagent_is_gated_itself(host: &str) {
    let (sandbox, skill) = gated(host);
    let task = "SUBTASK run it";
    let spawn = match host {
        "claude" => json!([{"name": "Agent", "input": {
            "description": "sub", "prompt": task, "subagent_type": "general-purpose",
            "run_in_background": false,
        }}]),
        "codex" => json!([
            {"name": "spawn_agent", "namespace": "collaboration",
                "input": {"task_name": "sub", "message": task, "fork_turns": "none"}},
            {"name": "wait_agent", "namespace": "collaboration", "input": {"timeout_ms": 120_000}},
        ]),
        "gemini" => {
            json!([{"name": "invoke_agent", "input": {"agent_name": "generalist", "prompt": task}}])
        }
        _ => {
            json!([{"name": "task", "input": {"description": "sub", "prompt": task, "subagent_type": "general"}}])
        }
    };
    let finish = match host {
        "gemini" => {
            json!({"calls": [{"name": "complete_task", "input": {"result": {"response": "ok"}}}]})
        }
        _ => json!({"text": "Sub done."}),
    };
    let parent = [touch("refused.made"), json!({"calls": spawn}), touch("parent.made")];
    let child = [touch("refused-in-child.made"), touch("child.made"), finish];
    let routed = |key: &'static str| {
        move |mut turn: Value| {
            turn[key] = "PARENT-PROMPT".into();
            turn
        }
    };
    let turns = json!([parent.map(routed("when")), child.map(routed("unless"))].concat());
    let model = if host == "codex" { &["-m", "gpt-6.2-sol"][..] } else { &[] };
    let run =
        rig::host(&sandbox, host, turns).prompt("PARENT-PROMPT").args(model).run().expect_exit(0);
    assert_eq!(made(&sandbox), " child parent");
    assert!(run.sent_for(4).contains(&skill));
}

/// Gemini CLI's events name no subagent. The second one starts its work after the first has read
/// the skill, and the parent makes a call of its own beside them.
#[test]
fn parallel_subagents_on_gemini_are_each_gated() {
    let (sandbox, skill) = gated("gemini");
    let spawn = |task| json!({"name": "invoke_agent", "input": {"agent_name": "generalist", "prompt": task}});
    let wait =
        |file| json!({"calls": [{"shell": format!("until test -e {file}; do sleep 0.1; done")}]});
    let finish =
        || json!({"calls": [{"name": "complete_task", "input": {"result": {"response": "ok"}}}]});
    let of = |agent: &str, turns: Vec<Value>| -> Vec<Value> {
        let routed = |mut turn: Value| {
            turn["when"] = agent.into();
            turn["unless"] =
                if agent == "PARENT-PROMPT" { "NO-SUCH-TEXT" } else { "PARENT-PROMPT" }.into();
            turn
        };
        turns.into_iter().map(routed).collect()
    };
    let calls =
        json!([spawn("FIRST-TASK"), spawn("SECOND-TASK"), {"shell": "touch refused-0.made"}]);
    let turns = [
        of("PARENT-PROMPT", vec![json!({"calls": calls}), touch("parent.made")]),
        of(
            "FIRST-TASK",
            vec![touch("refused-1.made"), touch("first.made"), wait("second.made"), finish()],
        ),
        of(
            "SECOND-TASK",
            vec![wait("first.made"), touch("refused-2.made"), touch("second.made"), finish()],
        ),
    ];
    let run = rig::host(&sandbox, "gemini", turns.concat().into()).prompt("PARENT-PROMPT").run();
    assert_eq!(made(&sandbox), " first parent second");
    for turn in [1, 3, 8] {
        assert!(run.sent_for(turn).contains(&skill), "{turn}");
    }
}

/// Hayward counts such a read as a load, so the host must not cut it.
fn a_skill_that_counts_as_read_arrives_whole(host: &str) {
    let (sandbox, short) = gated(host);
    let size = match host {
        "claude" => 29_000,
        "opencode" => 49_000,
        _ => 39_000,
    };
    let lines = (0..(size - short.len()) / 50).map(|n| format!("{n:-<49}\n"));
    let skill = short + &lines.collect::<String>();
    sandbox.write(".agents/skills/method/SKILL.md", &skill);
    let read = json!({"calls": [{"shell": "cat .agents/skills/method/SKILL.md"}]});
    let run = rig::host(&sandbox, host, json!([read, touch("first.made")])).run().expect_exit(0);
    assert_eq!(made(&sandbox), " first");
    assert!(run.sent_for(1).contains(skill.trim_end()));
}

mod the_gate_fires_again_after_compaction {
    use super::*;

    fn check(host: &str, tokens: u32) {
        let (sandbox, skill) = gated(host);
        let mut full = touch("before.made");
        full["input_tokens"] = tokens.into();
        let summary = "<summary>SUMMARY-OF-THE-WORK</summary>";
        let after = |file| json!({"when": "SUMMARY-OF-THE-WORK", "calls": touch(file)["calls"]});
        let turns = json!([
            touch("refused.made"),
            full,
            after("refused-again.made"),
            after("after.made"),
            {"text": summary, "unless": "SUMMARY-OF-THE-WORK"},
            {"text": summary, "side": true, "when": "before.made"},
        ]);
        let run = rig::host(&sandbox, host, turns).run().expect_exit(0);
        assert_eq!(made(&sandbox), " after before");
        assert!(run.sent_for(3).contains(&skill));
    }

    #[test]
    fn claude() {
        check("claude", 990_000);
    }

    #[test]
    fn codex() {
        check("codex", 990_000);
    }

    #[test]
    fn opencode() {
        check("opencode", 199_000);
    }

    /// It compacts only what came before the last prompt.
    #[test]
    fn gemini() {
        let (sandbox, skill) = gated("gemini");
        let turns = json!([touch("refused.made"), touch("before.made")]);
        let first = rig::host(&sandbox, "gemini", turns).run().expect_exit(0);
        let turns = json!([
            {"calls": [{"shell": "touch resumed.made"}], "input_tokens": 900_000},
            touch("refused-again.made"),
            touch("after.made"),
            {"text": "<state_snapshot>Work.</state_snapshot>", "side": true, "repeat": true},
        ]);
        let resumed = rig::host(&sandbox, "gemini", turns).args(["--resume", &first.session()]);
        let run = resumed.run().expect_exit(0);
        assert_eq!(made(&sandbox), " after before resumed");
        assert!(!run.sent_for(1).contains(&skill) && run.sent_for(2).contains(&skill));
    }
}

/// The skill lies outside the project, where a headless host may not read.
fn a_read_that_the_host_refuses_is_no_load(host: &str) {
    let (sandbox, _) = gated(host);
    sandbox.sh("mkdir -p ~/.agents/skills && mv .agents/skills/method ~/.agents/skills");
    sandbox.write("opencode.json", json!({"permission": {"read": {"*.md": "deny"}}}).to_string());
    let read =
        json!({"calls": [{"read": sandbox.user_home.join(".agents/skills/method/SKILL.md")}]});
    let turns = json!([read, touch("refused.made"), touch("retry.made")]);
    let run = rig::host(&sandbox, host, turns).run().expect_exit(0);
    assert!(!run.sent_for(1).contains("Step 499"));
    assert_eq!(made(&sandbox), " retry");
}

#[test]
fn a_read_that_claude_refuses_is_no_load() {
    a_read_that_the_host_refuses_is_no_load("claude");
}

#[test]
fn a_read_that_opencode_refuses_is_no_load() {
    a_read_that_the_host_refuses_is_no_load("opencode");
}
