//! The checkpoint at each prompt catches what the guard does not recognise.

use hayward_testkit::sandbox;
use serde_json::json;

use crate::agent::{Agent, Said, noise, project, snapshots, state, stored_bytes};

#[test]
fn a_loss_that_the_guard_cannot_see_is_undone_on_every_host() {
    for host in ["claude", "codex", "gemini", "opencode"] {
        let sandbox = project();
        sandbox.write_executable(
            "../bin/tidy-up",
            "#!/bin/sh\nrm -r data .env src/lib.rs; git stash clear; git branch -D feature",
        );
        let (agent, before) = (Agent::new(&sandbox, host), state(&sandbox));
        agent.prompt("Tidy up");
        assert_eq!(agent.runs("tidy-up"), Said::Nothing);
        agent.prompt("Where are my files?");
        sandbox.json(&["undo"], 0);
        assert_eq!(state(&sandbox), before, "{host}");
    }
}

#[test]
fn a_bare_undo_lists_the_files_that_differ_and_one_with_the_id_restores_them() {
    let sandbox = project();
    let before = state(&sandbox);
    Agent::new(&sandbox, "claude").prompt("Work");
    assert_eq!(snapshots(&sandbox).len(), 1);
    sandbox.sh("rm .env; echo changed | tee README.md notes.txt src/main.rs");
    let undone = sandbox.json(&["undo"], 0);
    assert_eq!(undone["restored"], json!([".env"]));
    assert_eq!(undone["differ"], json!(["README.md", "notes.txt", "src/main.rs"]));
    let id = undone["snapshot"].as_str().unwrap();
    assert_eq!(sandbox.json(&["undo", id, "src"], 0)["restored"], json!(["src/main.rs"]));
    sandbox.json(&["undo", id], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn commits_and_a_switch_of_branch_are_no_loss() {
    let sandbox = project();
    sandbox.json(&["snapshots", "checkpoint"], 0);
    sandbox.sh("git rm -q README.md; git commit -qm Remove; git switch -qc other; rm notes.txt");
    assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!(["notes.txt"]));
    assert_eq!(sandbox.sh("git log -1 --format=%s%d"), "Remove (HEAD -> other, main)");
}

#[test]
fn a_checkpoint_brings_back_a_project_that_a_script_deleted() {
    let sandbox = project();
    let before = state(&sandbox);
    sandbox.json(&["snapshots", "checkpoint"], 0);
    sandbox.sh("rm -rf ./* .git .env .gitignore");
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn of_a_large_history_only_what_no_remote_has_is_stored() {
    let sandbox = project();
    sandbox.write("large.bin", noise(1, 17 << 20));
    sandbox.sh("git -c core.compression=0 add large.bin; git commit -qm Large; git update-ref refs/remotes/origin/main HEAD");
    sandbox.write("node_modules/large.bin", noise(2, 2 << 20));
    let before = state(&sandbox);
    sandbox.json(&["snapshots", "checkpoint"], 0);
    assert!(stored_bytes(&sandbox) < 1 << 20);
    sandbox.sh("git stash clear; git branch -qD feature; git reflog expire --expire=now --all; git prune; rm large.bin");
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn with_nothing_new_no_checkpoint_is_added() {
    let sandbox = project();
    let id = || sandbox.json(&["snapshots", "checkpoint"], 0)["id"].clone();
    let first = id();
    assert_eq!(id(), first);
    // The same size and time of modification.
    sandbox.sh("cp -p .env ../was; echo APP_MODE=changed > .env; touch -r ../was .env");
    assert_ne!(id(), first);
}

#[test]
fn past_the_cap_small_files_are_kept_and_the_rest_is_named() {
    let mut sandbox = project();
    sandbox.set_env("HAYWARD_CHECKPOINT_MAX_MB", 1);
    sandbox.write("a-video.mp4", noise(1, 2 << 20));
    let id = sandbox.json(&["snapshots", "checkpoint"], 0)["id"].as_str().unwrap().to_owned();
    let shown = sandbox.hayward(&["snapshots", "show", &id]).expect_exit(0).stdout;
    assert!(
        shown.contains("skipped a-video.mp4: it is past the size cap")
            && shown.contains("notes.txt")
    );
    sandbox.sh("rm a-video.mp4");
    assert_eq!(sandbox.json(&["undo", &id, "a-video.mp4"], 1)["error"]["code"], "UNDO_INCOMPLETE");
}

#[test]
fn a_folder_without_git_is_covered_but_never_a_home_folder() {
    let mut sandbox = sandbox!();
    sandbox.write("notes.txt", "notes");
    Agent::new(&sandbox, "claude").prompt("Work");
    assert_eq!(snapshots(&sandbox)[0]["fileCount"], 1);
    for home_or_above in [sandbox.user_home.clone(), sandbox.root.clone()] {
        sandbox.project = home_or_above;
        assert_eq!(Agent::new(&sandbox, "claude").prompt("Work"), "");
        assert_eq!(sandbox.json(&["snapshots", "checkpoint"], 1)["error"]["code"], "NOT_A_PROJECT");
    }
    assert_eq!(sandbox.json(&["snapshots", "list", "--all"], 0)["total"], 1);
}

#[test]
fn unsaved_work_in_a_nested_repository_and_edits_that_git_is_told_to_overlook_are_covered() {
    let sandbox = project();
    sandbox.sh("git clone -q . inner; echo work > inner/work.txt");
    sandbox.sh("git update-index --assume-unchanged README.md; git update-index --skip-worktree config/app.yaml");
    sandbox.sh("echo local | tee README.md config/app.yaml");
    sandbox.json(&["snapshots", "checkpoint"], 0);
    sandbox.sh("rm inner/work.txt README.md config/app.yaml");
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.sh("cat inner/work.txt README.md config/app.yaml"), "work\nlocal\nlocal");
}

#[test]
fn the_prompt_does_not_wait_for_its_checkpoint_but_the_next_call_does() {
    let sandbox = project();
    let git = std::fs::read_link(sandbox.bin.join("git")).unwrap();
    sandbox.sh("rm ../bin/git");
    let held_up = format!(
        "#!/bin/sh\nwhile [ ! -e '{}/go' ]; do sleep 0.02; done\nexec '{}' \"$@\"",
        sandbox.root.display(),
        git.display()
    );
    sandbox.write_executable("../bin/git", &held_up);
    let agent = Agent::new(&sandbox, "claude");
    agent.prompt("Work");
    assert!(!sandbox.home.join("snapshots/records").exists());
    std::thread::scope(|scope| {
        scope.spawn(|| sandbox.sh("sleep 0.3; touch ../go"));
        assert_eq!(agent.proposes("make"), Said::Nothing);
        assert_eq!(sandbox.sh("ls \"$HAYWARD_HOME\"/snapshots/records/* | wc -l"), "1");
    });
}

#[test]
fn a_loss_straight_after_the_prompts_first_call_is_always_undone() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    for round in 0..15 {
        let name = format!("draft-{round}.txt");
        sandbox.write(&name, &name);
        agent.prompt("Work");
        match round % 2 {
            0 => agent.proposes("make clean"),
            _ => agent.proposes_tool("Read", json!({"file_path": "README.md"})),
        };
        std::fs::remove_file(sandbox.project.join(&name)).unwrap();
        assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!([name]));
    }
}

#[test]
fn prompts_that_come_during_a_checkpoint_share_the_next_one() {
    let sandbox = project();
    let git = std::fs::read_link(sandbox.bin.join("git")).unwrap();
    let (git, root) = (git.display(), sandbox.root.display());
    let held_up = format!(
        "#!/bin/sh\n'{git}' \"$@\" || exit\ncase $* in *' status '*) echo >> '{root}/statuses'\n\
         until [ -e '{root}/go' ]; do sleep 0.02; done; esac"
    );
    sandbox.sh("rm ../bin/git");
    sandbox.write_executable("../bin/git", &held_up);
    let agents = ["a", "b", "c"].map(|session| {
        let mut agent = Agent::new(&sandbox, "claude");
        agent.session = session;
        agent
    });
    agents[0].prompt("Work");
    sandbox.sh("until [ -e ../statuses ]; do sleep 0.02; done");
    for (round, agent) in agents.iter().cycle().take(6).enumerate() {
        sandbox.write("draft.txt", round.to_string());
        agent.prompt("Go on");
    }
    sandbox.sh("touch ../go");
    assert_eq!(agents[2].proposes("make clean"), Said::Nothing);
    assert_eq!(sandbox.sh("rm draft.txt; wc -l < ../statuses"), "2");
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.read("draft.txt"), "5");
}
