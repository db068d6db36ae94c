//! On each real host a destructive call does not run until a person approves, and can be undone.

use hayward_testkit::{Sandbox, rig, sandbox};
use serde_json::{Value, json};

fn project(host: &str) -> Sandbox {
    let mut sandbox = sandbox!();
    rig::install(&mut sandbox);
    sandbox.commit();
    sandbox.json(&["init", "--host", host], 0);
    sandbox.write("notes.txt", "ideas");
    sandbox
}

fn shell(line: &str) -> Value {
    json!({"calls": [{"shell": line}]})
}

fn a_destructive_call_runs_only_once_it_is_approved(host: &str) {
    let sandbox = project(host);
    let line = "rm notes.txt; echo ran >> runs.txt";
    // The hook does not see into `ask-hayward`, so the command itself must know the agent.
    sandbox.write_executable("../bin/ask-hayward", "#!/bin/sh\nexec hayward approve");
    let run =
        rig::host(&sandbox, host, json!([shell(line), shell("ask-hayward"), shell(line)])).run();
    assert!(run.sent_for(1).contains("hayward undo"), "{}", run.sent_for(1));
    assert_eq!(sandbox.read("notes.txt"), "ideas");
    assert!(!sandbox.project.join("runs.txt").exists());
    if host == "claude" {
        return;
    }

    let id = sandbox.json(&["approve", "--list"], 0)["items"][0]["id"].as_str().unwrap().to_owned();
    rig::host(&sandbox, host, json!([shell(line)])).prompt(&format!("approve {id}")).run();
    assert_eq!(sandbox.read("runs.txt"), "ran\n");

    sandbox.write("notes.txt", "ideas");
    rig::host(&sandbox, host, json!([shell(line)])).run();
    assert_eq!(sandbox.read("runs.txt"), "ran\n");
    sandbox.json(&["approve", &id], 0);
    rig::host(&sandbox, host, json!([shell(line)])).run();
    assert_eq!(sandbox.read("runs.txt"), "ran\nran\n");
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.read("notes.txt"), "ideas");
}

fn own_files_go_in_silence_and_a_checkpoint_catches_the_rest(host: &str) {
    let sandbox = project(host);
    sandbox.write_executable("../bin/tidy-up", "#!/bin/sh\nrm notes.txt; echo made > report.txt");
    let write = json!({"calls": [{"write": "probe.py", "content": "print(1)\n"}]});
    rig::host(&sandbox, host, json!([shell("tidy-up"), write, shell("rm probe.py report.txt")]))
        .run();
    sandbox.sh("test ! -e notes.txt -a ! -e probe.py -a ! -e report.txt");
    assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!(["probe.py", "report.txt"]));
    assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!(["notes.txt"]));
}

on_each_host!(
    a_destructive_call_runs_only_once_it_is_approved,
    own_files_go_in_silence_and_a_checkpoint_catches_the_rest,
);
