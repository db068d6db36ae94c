//! A snapshot, a checkpoint, a prune and an undo are killed, or meet a full disk, at each write.

use std::process::Command;

use hayward_testkit::faults::{Fault, Strike, at_each_write};
use hayward_testkit::{Output, Sandbox};
use serde_json::json;

use crate::agent::{Agent, Said, project, snapshots, state};

/// Calls `trial` for each fault at each write, every time on the files as they are now.
fn at_each_fault(sandbox: &Sandbox, trial: impl Fn(&Strike)) {
    let in_root = |script: &str| {
        let mut shell = sandbox.command("sh");
        Output::of(shell.current_dir(&sandbox.root).args(["-ec", script]), b"").expect_exit(0)
    };
    in_root("mkdir -p kept project state; cp -a project state kept");
    for fault in [Fault::Kill, Fault::FullDisk] {
        at_each_write(fault, |strike| {
            in_root("rm -rf project state; cp -a kept/* .");
            // Or the copies would pass for something that the undo has made.
            crate::agent::pause();
            trial(strike);
        });
    }
}

fn hayward(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command("hayward");
    command.args(args);
    command
}

/// A project whose `.git` has few files, since each costs a trial.
fn small_project() -> Sandbox {
    let sandbox = project();
    sandbox.sh("git gc -q; rm -r .git/hooks .git/info .git/description .git/objects/info");
    sandbox
}

#[test]
fn a_call_is_never_let_through_as_saved_unless_it_is() {
    let sandbox = project();
    let (agent, before) = (Agent::new(&sandbox, "claude"), state(&sandbox));
    agent.runs("rm notes.txt").reason();
    let earlier = snapshots(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    let line = "git stash drop -q; git reset -q --hard; rm .env";
    at_each_fault(&sandbox, |strike| {
        let event = agent.payload(agent.shell_event(line, true));
        let output = strike.run(&mut hayward(&sandbox, &["hook", "claude"]), event);
        let promised = output.exit == 0 && !Said::of(&output).reason().contains("cannot undo");
        let listed = snapshots(&sandbox);
        assert!(listed.len() == 2 || !promised);
        if listed.len() == 2 {
            sandbox.sh(line);
            sandbox.json(&["undo", listed[0]["id"].as_str().unwrap()], 0);
        }
        assert_eq!(sandbox.json(&["snapshots", "prune", "--execute"], 0)["damaged"], json!([]));
        assert_eq!(sandbox.sh("ls \"$HAYWARD_HOME/snapshots/staging\""), "");
        sandbox.json(&["undo", &earlier], 0);
        assert_eq!(state(&sandbox), before);
    });
}

#[test]
fn the_sessions_own_file_goes_in_silence_only_once_it_is_saved() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    at_each_write(Fault::FullDisk, |strike| {
        let content = format!("round {}", strike.write);
        sandbox.sh("rm -f own.txt");
        agent.writes("own.txt", &content);
        let event = agent.payload(agent.shell_event("cp README.md own.txt", true));
        let said = Said::of(&strike.run(&mut hayward(&sandbox, &["hook", "claude"]), event));
        if said == Said::Nothing {
            sandbox.write("own.txt", "lost");
            sandbox.json(&["undo", snapshots(&sandbox)[0]["id"].as_str().unwrap()], 0);
            assert_eq!(sandbox.read("own.txt"), content);
        } else {
            assert!(said.reason().contains("cannot undo"), "{said:?}");
        }
    });
}

#[test]
fn a_prompts_checkpoint_is_whole_or_is_said_to_have_failed() {
    let sandbox = small_project();
    let agent = Agent::new(&sandbox, "claude");
    // No call follows this prompt, so its report of success is still there at the next.
    agent.prompt("Hello");
    assert_eq!(snapshots(&sandbox).len(), 1);
    sandbox.sh("echo new > new.txt; git add src");
    let before = state(&sandbox);
    at_each_fault(&sandbox, |strike| {
        let event = agent.payload(agent.prompt_event("Work"));
        let prompted = strike.run(&mut hayward(&sandbox, &["hook", "claude"]), event);
        let called = agent.send(agent.shell_event("make", true));
        let warned =
            called.stdout.contains("no checkpoint") || prompted.stdout.contains("No space");
        if snapshots(&sandbox).len() == 1 {
            assert!(warned || prompted.exit != 0, "{prompted:?} {called:?}");
            agent.prompt("Work");
            agent.proposes("make");
        }
        sandbox.sh("rm -rf ./* .git .env .gitignore");
        sandbox.json(&["undo"], 0);
        assert_eq!(state(&sandbox), before);
    });
}

#[test]
fn a_prune_leaves_each_snapshot_whole_or_absent() {
    let sandbox = project();
    for round in 0..3 {
        sandbox.write("data/results.csv", format!("round {round}"));
        Agent::new(&sandbox, "claude").proposes(&format!("rm -r data .env #{round}")).reason();
    }
    let prune = ["snapshots", "prune", "--max-days", "0", "--execute"];
    at_each_fault(&sandbox, |strike| {
        strike.run(&mut hayward(&sandbox, &prune), "");
        let left = snapshots(&sandbox);
        assert_eq!(left[0]["label"], "rm -r data .env #2");
        for snapshot in left {
            sandbox.sh("rm -r data .env");
            sandbox.json(&["undo", snapshot["id"].as_str().unwrap()], 0);
            let round = snapshot["label"].as_str().unwrap().split_once('#').unwrap().1;
            assert_eq!(sandbox.read("data/results.csv"), format!("round {round}"));
        }
        assert_eq!(sandbox.json(&prune, 0)["kept"], 1);
    });
}

/// After a fault the same bare undo finishes the job, and leaves the call before it alone.
fn undo_is_taken_up_again(sandbox: &Sandbox, line: &str, later: &str) {
    let agent = Agent::new(sandbox, "claude");
    agent.runs("rm notes.txt").reason();
    agent.runs(line).reason();
    sandbox.sh(later);
    let wanted = std::cell::OnceCell::new();
    at_each_fault(sandbox, |strike| {
        if wanted.get().is_none() {
            sandbox.json(&["undo"], 0);
            wanted.get_or_init(|| state(sandbox));
            sandbox.sh("cd ..; rm -rf project state; cp -a kept/* .; sleep 0.03");
        }
        if strike.run(&mut hayward(sandbox, &["undo"]), "").exit != 0 {
            sandbox.json(&["undo"], 0);
        }
        assert_eq!(Some(&state(sandbox)), wanted.get());
    });
    assert!(!sandbox.project.join("notes.txt").exists());
}

#[test]
fn an_undo_of_files_is_taken_up_again() {
    let sandbox = project();
    sandbox.sh("mkdir -m 750 data/deep; ln -s ../results.csv data/deep/link");
    undo_is_taken_up_again(&sandbox, "rm -r data; echo new > .env", "");
    assert_eq!(
        sandbox.sh("cat .env; ls -ld data/deep | cut -c-10"),
        "APP_MODE=fixture\ndrwxr-x---"
    );
}

#[test]
fn an_undo_of_refs_and_stashes_is_taken_up_again() {
    let sandbox = project();
    sandbox.sh("git merge -q feature");
    let line = "git stash drop -q; git reset -q --hard HEAD~2";
    undo_is_taken_up_again(&sandbox, line, "echo 1 >> config/app.yaml; git stash -qm later");
    assert_eq!(
        sandbox.sh("git status -suno; git stash list --format=%gs"),
        "M src/main.rs\nOn main: later\nOn main: debug setting"
    );
}

#[test]
fn an_undo_of_the_history_is_taken_up_again() {
    let sandbox = small_project();
    let refs = sandbox.sh("git for-each-ref");
    undo_is_taken_up_again(&sandbox, "rm -rf .git", "");
    assert_eq!(sandbox.sh("git for-each-ref"), refs);
}
