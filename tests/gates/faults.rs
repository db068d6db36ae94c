//! Rule changes and the hook, killed or out of disk space at each write in turn.

use std::fs;

use hayward_testkit::faults::{Fault, at_each_write};
use serde_json::json;

use crate::agent::*;

#[test]
fn an_import_takes_all_of_a_file_or_none() {
    let sandbox = project(&[]);
    let rule = |id, skill| json!({"id": id, "skill": skill, "command": id});
    let export = json!({"version": 1, "rules": [rule("one", "b"), rule("two", "c")]});
    sandbox.write("hayward-gates.json", export.to_string());
    // With no rule before it, the import also makes the database.
    for (fault, before) in [(Fault::Kill, "a"), (Fault::FullDisk, "a"), (Fault::Kill, "")] {
        at_each_write(fault, |strike| {
            fs::remove_dir_all(&sandbox.home).ok();
            if !before.is_empty() {
                gates(&sandbox, "set one a --command one");
                assert_eq!(needed(&sandbox, "one"), before);
            }
            let import = ["skill-gates", "import", "--execute"];
            let output = strike.run(sandbox.command("hayward").args(import), "");
            let now = needed(&sandbox, "one; two");
            assert!(now == "b c" || now == before && output.exit != 0, "{now} {output:?}");
            gates(&sandbox, "import --execute");
            assert_eq!(needed(&sandbox, "one; two"), "b c");
        });
    }
}

#[test]
fn a_hook_that_is_struck_leaves_the_gate_and_the_ledger_working() {
    let sandbox = project(&[]);
    for fault in [Fault::Kill, Fault::FullDisk] {
        at_each_write(fault, |strike| {
            // So that the hook has to write its cache as well.
            gates(&sandbox, "set one a --command one");
            let agent = Agent::new(&sandbox, "claude");
            let event = agent.shell_event("one").to_string();
            let output = strike.run(sandbox.command("hayward").args(["hook", "claude"]), event);
            if fault == Fault::FullDisk && strike.has_hit() {
                assert!(output.expect_exit(0).stdout.contains("No space left"));
            }
            let delivered = logged(&sandbox, "delivered").len();
            assert_eq!(needed(&sandbox, "one"), "a");
            assert_eq!(logged(&sandbox, "delivered").len(), delivered + 1);
            agent.shell("one");
            agent.end_turn();
            assert_eq!(agent.shell("one"), None);
            assert_eq!(fs::read_dir(sandbox.home.join("cache/gates")).unwrap().count(), 1);
        });
    }
}
