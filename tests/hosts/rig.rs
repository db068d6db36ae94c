//! The rig itself: each host follows a script, and the model sees what its tools gave.

use hayward_testkit::{rig, sandbox};
use serde_json::json;

fn follows_a_script(host: &str) {
    let mut sandbox = sandbox!();
    sandbox.commit();
    rig::install(&mut sandbox);
    let turns = json!([
        {"when": "another agent's prompt", "text": "Wrong."},
        {"calls": [{"write": "note.txt", "content": "<<1>>\n"}], "capture": r"Jot down (\w+)"},
        {"calls": [{"shell": "tr a-z A-Z < note.txt; hayward --version"}, {"read": "note.txt"}]},
        {"text": "Done."},
    ]);
    let run = rig::host(&sandbox, host, turns).prompt("Jot down quince").run().expect_exit(0);
    assert_eq!(sandbox.read("note.txt"), "quince\n");
    assert!(run.sent_for(3).contains("QUINCE"), "{:?}", run.output);
    assert!(run.sent_for(3).contains(concat!("hayward ", env!("CARGO_PKG_VERSION"))));
}

on_each_host!(follows_a_script);
