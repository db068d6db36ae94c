//! Many hooks at once, and a hook whose surroundings are broken.

use std::fs;

use hayward_testkit::Sandbox;
use hayward_testkit::rig::HOSTS;

use crate::agent::*;

const RULE: &str = "one a --command-prefix one";

#[test]
fn thirty_two_hooks_lose_no_record_and_see_each_change_at_once() {
    let sandbox = &project(&[]);
    std::thread::scope(|scope| {
        for n in 0..32 {
            scope.spawn(move || {
                let line = format!("tool{n}");
                for skill in ["a", "b"] {
                    gates(sandbox, &format!("set rule{n} {skill} --command {line}"));
                    assert_eq!(needed(sandbox, &line), skill);
                }
                gates(sandbox, &format!("disable rule{n}"));
                assert_eq!(needed(sandbox, &line), "");
            });
        }
    });
    let counts = ["delivered", "passed", "error"].map(|kind| logged(sandbox, kind).len());
    assert_eq!(counts, [64, 32, 0]);
}

#[test]
fn a_row_that_another_program_changes_applies_at_once() {
    let sandbox = project(&[RULE]);
    let db = rusqlite::Connection::open(sandbox.home.join("hayward.db")).unwrap();
    for (mode, skill) in [("DELETE", "b"), ("DELETE", "a"), ("WAL", "b"), ("WAL", "c")] {
        db.pragma_update(None, "journal_mode", mode).unwrap();
        db.execute("UPDATE skill_gate_rules SET skill = ?", [skill]).unwrap();
        assert_eq!(needed(&sandbox, "one"), skill);
    }
}

#[test]
fn a_damaged_cache_is_noticed_wherever_the_damage_is() {
    check_damage(&project(&[RULE]));
    let (large, long) = (project(&[RULE]), "x".repeat(4_000));
    (0..10).for_each(|n| gates(&large, &format!("set long{n} a --command {long}")));
    check_damage(&large);
}

fn check_damage(sandbox: &Sandbox) {
    needed(sandbox, "ls");
    let cache =
        fs::read_dir(sandbox.home.join("cache/gates")).unwrap().next().unwrap().unwrap().path();
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let mut bytes = fs::read(&cache).unwrap();
        let at = bytes.len() - 1 - rng.usize(..if round < 6 { 100 } else { bytes.len() });
        if round % 2 == 0 {
            bytes[at] ^= 1
        } else {
            bytes.truncate(at)
        }
        fs::write(&cache, bytes).unwrap();
        assert_eq!(needed(sandbox, "one"), "a");
    }
    assert!(!logged(sandbox, "error").is_empty());
}

/// An ordinary call goes on with a word to the user, and a destructive one stops.
fn assert_not_locked_out(sandbox: &Sandbox) {
    sandbox.write("notes/only-copy.txt", "Untracked.");
    for host in HOSTS {
        let agent = Agent::new(sandbox, host);
        let output = agent.send(&agent.shell_event("one"));
        assert_eq!(refusal(&output), None, "{host}");
        assert!(output.stdout.contains("hayward doctor"), "{host}: {output:?}");
        assert!(agent.shell("rm -rf notes").is_some(), "{host}");
    }
}

#[test]
fn a_damaged_database_locks_nobody_out() {
    let sandbox = project(&[RULE]);
    fs::write(sandbox.home.join("hayward.db"), "not a database ".repeat(500)).unwrap();
    assert_not_locked_out(&sandbox);
    assert!(!logged(&sandbox, "error").is_empty());
}

#[test]
fn a_home_that_cannot_be_written_locks_nobody_out() {
    let sandbox = project(&[RULE]);
    // Files in the place of folders stop even root, whom modes do not.
    for folder in ["cache", "gates", "ledger", "fired"] {
        fs::remove_dir_all(sandbox.home.join(folder)).ok();
        fs::write(sandbox.home.join(folder), "").unwrap();
    }
    assert_not_locked_out(&sandbox);
}

#[test]
fn having_no_home_locks_nobody_out() {
    let mut sandbox = project(&[]);
    sandbox.env.retain(|(name, _)| !name.ends_with("HOME"));
    assert_not_locked_out(&sandbox);
}

#[test]
fn damaged_session_state_costs_one_more_delivery() {
    let sandbox = project(&[RULE]);
    let agent = Agent::new(&sandbox, "claude");
    agent.shell("one").unwrap();
    for file in fs::read_dir(sandbox.home.join("gates")).unwrap() {
        fs::write(file.unwrap().path(), "{\"loads\": [".repeat(500)).unwrap();
    }
    assert_eq!(skills_in(agent.shell("one")), "a");
    agent.end_turn();
    assert_eq!(agent.shell("one"), None);
}

#[test]
fn an_unreadable_event_is_stopped_only_if_it_looks_destructive() {
    let sandbox = project(&[]);
    for host in HOSTS {
        let answer =
            |payload: &[u8]| refusal(&sandbox.hayward_with_stdin(&["hook", host], payload));
        for payload in [&b""[..], b"[]", b"\xff\xfe", b"{}", br#"{"tool_input":{"command":"ls -l"#]
        {
            assert_eq!(answer(payload), None, "{host}");
        }
        assert!(answer(br#"{"tool_input":{"command":"rm -rf notes"#).is_some(), "{host}");
    }
    let agent = Agent::new(&sandbox, "claude");
    let large = agent.tool_event("mcp__a__b", serde_json::json!({"text": "x".repeat(5 << 20)}));
    let output = agent.send(&large);
    assert!(refusal(&output).is_none() && output.stdout.contains("limit of 4 MB"), "{output:?}");
}
