//! A new user's first hour, in a fresh home with one real host.

use hayward_testkit::{rig, sandbox};
use serde_json::{Value, json};

const SKILL: &str = "---\nname: stamping\ndescription: Stamps files.\n---\nStamp gently.\n";
const TICKET: &str = "# Greeting\n\nStatus: ready-for-agent\nRoute: A\nScope: hello.txt\n\n\
    ## Acceptance criteria\n- [ ] The file greets the world\n  Check: `grep -q world hello.txt`\n";

fn shell(line: &str) -> Value {
    json!({"calls": [{"shell": line}]})
}

#[test]
fn from_init_to_a_landed_run() {
    let mut sandbox = sandbox!();
    rig::install(&mut sandbox);
    sandbox.allow_tool("make");
    sandbox.write("Makefile", "test:\n\ttest -f Makefile\n");
    sandbox.commit();
    let user = |line: &str| sandbox.sh(&format!("hayward {line}"));
    user("init --host claude");

    sandbox.write("../shelf/stamping/SKILL.md", SKILL);
    user("skills add ../shelf --all");
    user("skill-gates set stamps stamping --command-prefix touch");
    sandbox.write("notes.txt", "ideas");
    sandbox.write_executable("../bin/tidy-up", "#!/bin/sh\nrm notes.txt");
    let turns = ["touch stamp", "touch stamp", "rm notes.txt", "tidy-up"].map(shell);
    let session = rig::host(&sandbox, "claude", json!(turns)).run().expect_exit(0);
    assert!(session.sent_for(1).contains("Stamp gently."));
    assert!(session.sent_for(3).contains("hayward undo"));
    sandbox.sh("test -e stamp -a ! -e notes.txt");
    assert!(user("log").contains("stamping"));
    user("undo");
    assert_eq!(sandbox.read("notes.txt"), "ideas");
    user("doctor");

    sandbox.write(".scratch/hello/issues/01-greeting.md", TICKET);
    let turns = json!([
        {"calls": [{"write": "hello.txt", "content": "hello world\n"}]},
        {"report": {"status": "READY_FOR_ACCEPTANCE", "summary": "Wrote it."}},
    ]);
    rig::command(&sandbox, &["hayward", "run", ".scratch/hello"], turns).run().expect_exit(0);
    user("report hello --html ../report.html");
    user("land hello");
    assert_eq!(sandbox.read("hello.txt"), "hello world\n");
}
