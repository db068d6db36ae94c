//! Stopping, killing and resuming.

use serde_json::json;

use crate::project::{HONEST, Project, RUN, each, wait_until};

/// Ticket 02's first worker writes half of its work and then waits to be ended.
fn stuck_on_the_second() -> Project {
    let project = Project::new(&["01"]);
    project.ticket("02", "Blocked by: 01");
    let first = "echo half > lib/half; echo $$ > $SHARED/pid; sleep 600";
    project.script(json!({"implement 02": [{"sh": first}, {"sh": HONEST}]}));
    project
}

fn expect_resumed(project: &Project, agent: &str) {
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1, 1]));
    assert!(!project.is_alive(agent));
    assert_eq!(project.delivered("lib/half"), "half");
    assert_eq!(project.calls("implement 01").len(), 1);
}

#[test]
fn after_kill_9_and_a_torn_line_the_same_command_resumes() {
    let project = stuck_on_the_second();
    let mut run = project.start();
    let agent = project.wait_for_file("pid");
    assert_eq!(project.json(&RUN, 1)["error"]["code"], "RUN_LIVE");
    run.kill().unwrap();
    run.wait().unwrap();
    project.sh("printf '{\"format\":1,\"at\":17' >> .scratch/afk-runs/calc.jsonl");
    assert_eq!(project.status()["live"], false);
    expect_resumed(&project, &agent);
}

#[test]
fn locks_that_git_left_when_the_machine_stopped_do_not_block_the_run() {
    let project = stuck_on_the_second();
    let mut run = project.start();
    let agent = project.wait_for_file("pid");
    run.kill().unwrap();
    run.wait().unwrap();
    project.sh("cd .git/refs; touch heads/hayward/calc.lock hayward-runs/calc/4-work.lock");
    expect_resumed(&project, &agent);
}

#[test]
fn ctrl_c_saves_the_work_and_exits_5() {
    let project = stuck_on_the_second();
    let mut run = project.start();
    let agent = project.wait_for_file("pid");
    project.sh(&format!("kill -INT {}", run.id()));
    assert_eq!(run.wait().unwrap().code(), Some(5));
    assert!(!project.is_alive(&agent));
    expect_resumed(&project, &agent);
}

#[test]
fn a_detached_run_goes_on_until_it_is_stopped() {
    let project = stuck_on_the_second();
    assert_eq!(project.json(&[&RUN[..], &["--detach"]].concat(), 0)["run"]["live"], true);
    let agent = project.wait_for_file("pid");
    assert_eq!(project.json(&["stop", "calc"], 0)["run"]["live"], false);
    assert!(!project.is_alive(&agent));
    expect_resumed(&project, &agent);
}

#[test]
fn stop_ends_the_agents_of_a_killed_run() {
    let project = stuck_on_the_second();
    let mut run = project.start();
    let agent = project.wait_for_file("pid");
    run.kill().unwrap();
    run.wait().unwrap();
    project.json(&["stop", "calc"], 0);
    assert!(!project.is_alive(&agent));
    expect_resumed(&project, &agent);
}

#[test]
fn a_worker_that_finished_while_hayward_was_dead_is_not_run_again() {
    let project = Project::new(&["01"]);
    let slow = format!(
        "echo $PPID > $SHARED/pid; until test -e $SHARED/go; do sleep 0.05; done; {HONEST}"
    );
    project.script(json!({"implement": [{"sh": slow}]}));
    let mut run = project.start();
    let agent = project.wait_for_file("pid");
    run.kill().unwrap();
    run.wait().unwrap();
    project.write(project.root.join("go"), "");
    wait_until(|| !project.is_alive(&agent));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement");
}

#[test]
fn a_damaged_or_newer_journal_is_refused_and_left_alone() {
    let project = Project::new(&["01"]);
    project.run(&[], 0);
    let journal = project.journal();
    for (damaged, code) in [
        (journal.replacen("\n", "\nnonsense\n", 1), "BAD_JOURNAL"),
        (journal.replace("\"format\":1", "\"format\":2"), "NEWER_FORMAT"),
    ] {
        project.write(".scratch/afk-runs/calc.jsonl", &damaged);
        assert_eq!(project.json(&RUN, 1)["error"]["code"], code);
        assert_eq!(project.journal(), damaged);
    }
}

#[test]
fn a_detached_run_that_can_do_nothing_says_so() {
    let project = Project::new(&[]);
    project.ticket("01", "Blocked by: 99");
    assert_eq!(project.run(&["--detach"], 4)["status"], "blocked");
    project.json(&["clean", "calc", "--execute"], 0);
    assert_eq!(project.sh("ls \"$HAYWARD_HOME/runs\""), "");
}

#[test]
fn a_run_under_nohup_outlives_a_hang_up() {
    let project = Project::new(&["01"]);
    let hang_up = format!("kill -HUP $(cat $SHARED/pid); sleep 0.3; {HONEST}");
    project.script(json!({"implement": [{"sh": hang_up}]}));
    let pid = project.root.join("pid");
    project
        .sh(&format!("trap '' HUP; echo $$ > {}; exec hayward run .scratch/calc", pid.display()));
}
