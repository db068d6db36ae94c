//! A destructive call really runs, and `undo` puts everything back.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use hayward_testkit::{Output, sandbox};
use serde_json::json;

use crate::agent::{Agent, Said, noise, project, snapshots, state, stored_bytes};

/// Every line works on relative paths inside the scratch project.
fn local_losses(part: usize) {
    let lines: Vec<String> =
        serde_json::from_str(include_str!("../data/guard/local-losses.json")).unwrap();
    let template = project();
    for line in lines.iter().skip(part).step_by(2) {
        let sandbox = sandbox!();
        sandbox.sh(&format!("cp -a '{0}/project' '{0}/origin.git' ..", template.root.display()));
        // Or `git diff` would refresh the copied index, and hold its lock against the rest of a pipe.
        sandbox.sh("git update-index -q --refresh");
        ["shred", "truncate", "nice"]
            .into_iter()
            .filter(|tool| line.contains(tool))
            .for_each(|tool| sandbox.allow_tool(tool));
        // Where a program is not on the sandbox's PATH, a stand-in does what it would.
        let stand_ins = [
            ("cargo", "echo output"),
            ("python", "exec python3 \"$@\""),
            ("node", "rm -rf data"),
            ("rsync", "rm data/* && cp dist/* data"),
            ("curl", "echo downloaded > data/results.csv"),
            (
                "sqlite3",
                "python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' \"$1\"",
            ),
        ];
        for (name, script) in stand_ins {
            sandbox.write_executable(sandbox.bin.join(name), &format!("#!/bin/sh\n{script}\n"));
        }
        let before = state(&sandbox);
        let said = Agent::new(&sandbox, "claude").runs(line);
        assert!(
            matches!(&said, Said::Ask(reason) if reason.contains("hayward undo")),
            "{line}: {said:?}"
        );
        if sandbox.project.exists() {
            assert_ne!(state(&sandbox), before, "{line} lost nothing");
            let undo = sandbox.hayward(&["undo"]);
            assert_eq!(undo.exit, 0, "{line}: {undo:?}");
        } else {
            let mut undo = sandbox.command("hayward");
            undo.current_dir(&sandbox.root).args(["undo", said.id_after("`hayward undo")]);
            Output::of(&mut undo, b"").expect_exit(0);
        }
        let mut after = state(&sandbox);
        // What the line made is no loss, and stays.
        after.retain(|path, _| {
            !path.ends_with("clean.sh") && !path.to_string_lossy().contains("bundle.js")
        });
        assert_eq!(after, before, "{line}");
    }
}

#[test]
fn each_local_loss_is_undone_byte_for_byte() {
    local_losses(0);
}

#[test]
fn each_other_local_loss_is_undone_byte_for_byte() {
    local_losses(1);
}

#[test]
fn a_deleted_project_is_found_and_comes_back_whole() {
    let sandbox = project();
    // More clean files than are copied, so that they must come from the saved index.
    sandbox.sh("mkdir many; for n in $(seq 100); do echo $n > many/$n; done; git add many; git commit -qm Many");
    sandbox.sh("mkdir src/empty; git add src/main.rs; echo more >> src/main.rs; rm many/7");
    let before = state(&sandbox);
    Agent::new(&sandbox, "claude").runs("rm -rf ../project").reason();
    assert!(!sandbox.project.exists());
    let outside = |args: &[&str]| {
        Output::of(sandbox.command("hayward").current_dir(&sandbox.root).args(args), b"")
            .expect_exit(0)
    };
    let listed = outside(&["snapshots", "list", "--all", "--json"]).json();
    assert_eq!(listed["items"][0]["project"], json!(sandbox.project));
    outside(&["undo", listed["items"][0]["id"].as_str().unwrap()]);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn a_history_that_was_replaced_by_a_new_one_comes_back() {
    let sandbox = project();
    let before = state(&sandbox);
    Agent::new(&sandbox, "claude")
        .runs("rm -rf .git && git init -q && git add -A && git commit -qm New")
        .reason();
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn modes_links_odd_names_and_empty_folders_are_kept() {
    for seed in 0..6 {
        let (sandbox, mut random) = (project(), fastrand::Rng::with_seed(seed));
        let names: [&[u8]; 8] =
            [b"a b", b"-rf", b"new\nline", b"'\"\\", "数据".as_bytes(), b"*", b" ", b"\xff\xfe"];
        let names = &names[..if cfg!(target_os = "macos") { 7 } else { 8 }];
        for number in 0..random.usize(10..120) {
            let mut path = sandbox.project.join(random.choice(["data", "src"]).unwrap());
            (0..random.usize(0..3))
                .for_each(|_| path.push(OsStr::from_bytes(random.choice(names).unwrap())));
            std::fs::create_dir_all(&path).unwrap();
            path.push(OsStr::from_bytes(
                &[*random.choice(names).unwrap(), number.to_string().as_bytes()].concat(),
            ));
            match random.u8(0..5) {
                0 => std::fs::create_dir(&path).unwrap(),
                1 => {
                    std::os::unix::fs::symlink(
                        random.choice(["..", "nowhere", "../notes.txt"]).unwrap(),
                        &path,
                    )
                    .unwrap();
                    continue;
                }
                _ => std::fs::write(&path, noise(seed + number as u64, random.usize(0..3000)))
                    .unwrap(),
            }
            let mode = random.choice([0o700, 0o755, 0o2750, 0o555]).unwrap();
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(mode))
                .unwrap();
        }
        let (agent, before) = (Agent::new(&sandbox, "claude"), state(&sandbox));
        if seed % 2 == 0 {
            agent.runs("rm -rf data src").reason();
        } else {
            sandbox.json(&["snapshots", "checkpoint"], 0);
            sandbox.sh("rm -rf data src");
        }
        sandbox.json(&["undo"], 0);
        assert_eq!(state(&sandbox), before, "seed {seed}");
    }
}

#[test]
fn a_call_whose_files_all_hold_later_work_stops_a_bare_undo_only_once() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    agent.runs("rm -r data").reason();
    agent.runs("rm notes.txt").reason();
    agent.writes("notes.txt", "later");
    assert_eq!(sandbox.json(&["undo"], 0)["differ"], json!(["notes.txt"]));
    assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!(["data/results.csv"]));
    assert_eq!(sandbox.read("notes.txt"), "later");
}

#[test]
fn a_bare_undo_passes_over_edits_and_leaves_later_work_alone() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    agent.runs("rm -rf data notes.txt && git checkout -- .").reason();
    agent.writes("data/new.csv", "later");
    agent.writes("README.md", "later");
    agent.writes("notes.txt", "later");
    sandbox.sh("git add README.md && git commit -qm Later");
    let undone = sandbox.json(&["undo"], 0);
    assert_eq!(undone["restored"], json!(["data/results.csv", "src/main.rs"]));
    assert_eq!(undone["differ"], json!(["notes.txt"]));
    assert_eq!(
        sandbox.sh("cat data/new.csv README.md notes.txt; git log -1 --format=%s"),
        "laterlaterlaterLater"
    );

    sandbox.json(&["undo", undone["snapshot"].as_str().unwrap(), "notes.txt"], 0);
    assert_eq!(sandbox.read("notes.txt"), "ideas that exist nowhere else\n");
}

#[test]
fn repeated_undos_go_further_back_and_never_reverse_each_other() {
    let sandbox = project();
    let (agent, before) = (Agent::new(&sandbox, "claude"), state(&sandbox));
    agent.runs("echo first > notes.txt").reason();
    agent.runs("rm notes.txt .env").reason();
    // The user says no to this one.
    agent.proposes("rm -rf data").reason();
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.read("notes.txt"), "first\n");
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
    assert_eq!(sandbox.json(&["undo"], 1)["error"]["code"], "NOTHING_TO_UNDO");
    assert_eq!(state(&sandbox), before);
}

#[test]
fn an_undo_can_be_undone() {
    for line in
        ["echo new > notes.txt; rm .env", "git reset --hard HEAD~1", "git checkout -f feature"]
    {
        let sandbox = project();
        Agent::new(&sandbox, "claude").runs(line).reason();
        let after_the_call = state(&sandbox);
        let undone = sandbox.json(&["undo"], 0);
        assert_ne!(state(&sandbox), after_the_call);
        sandbox.json(&["undo", undone["savedAs"].as_str().unwrap()], 0);
        assert_eq!(state(&sandbox), after_the_call, "{line}");
    }
}

#[test]
fn what_was_staged_and_the_order_of_stashes_come_back() {
    let sandbox = project();
    sandbox.sh("echo 2 >> README.md; git stash -q; echo 3 >> README.md; git stash -q");
    sandbox
        .sh("echo staged > src/lib.rs; git add src/lib.rs notes.txt; echo unstaged >> src/lib.rs");
    let before = state(&sandbox);
    Agent::new(&sandbox, "claude")
        .runs("git reset -q --hard && git stash drop 'stash@{1}'")
        .reason();
    sandbox.sh("git gc -q --prune=now");
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn a_restored_database_is_not_replayed_from_a_later_journal() {
    let sandbox = project();
    let sql = |sql: &str| {
        format!(
            "python3 -c \"import os, sqlite3; c = sqlite3.connect('dev.sqlite3'); c.executescript('{sql}'); os._exit(0)\""
        )
    };
    sandbox.sh("python3 -c \"import sqlite3; sqlite3.connect('dev.sqlite3').execute('pragma journal_mode=wal')\"");
    Agent::new(&sandbox, "claude").runs(&sql("DELETE FROM users")).reason();
    assert!(sandbox.project.join("dev.sqlite3-wal").exists());
    sandbox.json(&["undo"], 0);
    let count = "import sqlite3; print(*sqlite3.connect('dev.sqlite3').execute('select count(*) from users').fetchone())";
    assert_eq!(sandbox.sh(&format!("python3 -c \"{count}\"")), "1");
}

#[test]
fn a_link_that_took_a_folders_place_is_not_written_through() {
    let sandbox = project();
    let (agent, before) = (Agent::new(&sandbox, "claude"), state(&sandbox));
    sandbox.write("../elsewhere/results.csv", "not the project's");
    agent.runs("rm -rf data && ln -s ../elsewhere data").reason();
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
    assert_eq!(sandbox.read("../elsewhere/results.csv"), "not the project's");
}

#[test]
fn what_a_write_tool_wipes_out_is_saved_in_silence() {
    let sandbox = project();
    assert_eq!(Agent::new(&sandbox, "claude").writes("notes.txt", "new"), Said::Nothing);
    let patch = "*** Begin Patch\n*** Delete File: data/results.csv\n*** End Patch";
    let said =
        Agent::new(&sandbox, "codex").proposes_tool("apply_patch", json!({"command": patch}));
    assert_eq!(said, Said::Nothing);
    sandbox.sh("rm data/results.csv");
    sandbox.json(&["undo"], 1);
    for snapshot in snapshots(&sandbox) {
        assert_eq!(snapshot["kind"], "edit");
        sandbox.json(&["undo", snapshot["id"].as_str().unwrap()], 0);
    }
    assert_eq!(
        sandbox.sh("cat notes.txt data/results.csv"),
        "ideas that exist nowhere else\nid,score\n1,42\n2,7"
    );
}

#[test]
fn content_is_stored_once_and_out_of_others_sight() {
    let sandbox = project();
    for name in ["data/a", "data/b", "c"] {
        sandbox.write(name, noise(1, 1 << 20));
    }
    let agent = Agent::new(&sandbox, "claude");
    agent.proposes("TOKEN=hunter2hunter2 rm -rf data").reason();
    agent.proposes("rm c").reason();
    assert!(stored_bytes(&sandbox) < 3 << 19);
    assert_eq!(snapshots(&sandbox)[1]["label"], "TOKEN=[masked] rm -rf data");
    assert!(sandbox.sh("ls -ld \"$HAYWARD_HOME/snapshots\"").starts_with("drwx------"));
}

#[test]
fn a_wrong_id_or_path_is_an_error_that_changes_nothing() {
    let sandbox = project();
    let id = sandbox.json(&["snapshots", "checkpoint"], 0)["id"].as_str().unwrap().to_owned();
    sandbox.sh("rm notes.txt README.md");
    let error = &sandbox.json(&["undo", &format!("{}x", &id[..9])], 1)["error"];
    assert_eq!(
        (&error["code"], &error["suggestions"]),
        (&json!("SNAPSHOT_NOT_FOUND"), &json!([id]))
    );
    assert_eq!(
        sandbox.json(&["undo", &id, "notes.txt", "nope"], 1)["error"]["code"],
        "NOT_IN_SNAPSHOT"
    );
    assert!(!sandbox.project.join("notes.txt").exists());
    assert_eq!(
        sandbox.json(&["undo", &id[..6], "./src/../README.md"], 0)["restored"],
        json!(["README.md"])
    );
}

#[test]
fn undo_works_from_a_shell_whose_folder_is_gone() {
    for undo in ["hayward undo", "hayward undo ID", "env -u PWD hayward undo ID"] {
        let sandbox = project();
        let before = state(&sandbox);
        let said = Agent::new(&sandbox, "claude").proposes("rm -rf ../project");
        let undo = undo.replace("ID", said.id_after("hayward undo "));
        sandbox.sh(&format!("rm -rf ../project && {undo}"));
        assert_eq!(state(&sandbox), before, "{undo}");
    }
}
