use hayward_testkit::Sandbox;
use serde_json::json;

use crate::with_hosts;

fn wired() -> Sandbox {
    let sandbox = with_hosts(&["claude"]);
    sandbox.json(&["init"], 0);
    sandbox
}

#[test]
fn says_whether_the_hook_is_wired_and_has_fired() {
    let sandbox = with_hosts(&["claude"]);
    let state = || {
        let report = sandbox.json(&["doctor"], 0);
        ["installed", "wired", "trusted", "fired"].map(|key| report["hosts"][0][key] == true)
    };
    assert_eq!(state(), [true, false, false, false]);
    sandbox.json(&["init"], 0);
    assert_eq!(state(), [true, true, true, false]);
    let event =
        json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": sandbox.project});
    sandbox.hayward_with_stdin(&["hook", "claude"], event.to_string()).expect_exit(0);
    assert_eq!(state(), [true; 4]);
}

#[test]
fn names_each_fault_and_its_fix() {
    for (fault, fix) in [
        ("echo '{\"disableAllHooks\": true}' > .claude/settings.json", "remove `disableAllHooks`"),
        ("echo '{' > .claude/settings.json", "mend that file"),
        ("echo '// mine' >> .claude/settings.local.json", "remove its comments"),
        ("sed -i.old s/PreToolUse/Stop/ .claude/settings.local.json", "hayward init --host claude"),
        ("seq 9999 > ../state/hayward.db", "move it away"),
        ("rm -r ../state && touch ../state", "set HAYWARD_HOME"),
        ("echo 'job = 1' >> hayward.toml", "jobs"),
    ] {
        let sandbox = wired();
        sandbox.sh(fault);
        let said = sandbox.hayward(&["doctor"]).expect_exit(1).stdout;
        let names_it = |line: &str| line.starts_with("problem") && line.contains(fix);
        assert!(said.lines().any(names_it), "{fault}\n{said}");
    }
}

#[test]
fn init_mends_wiring_that_is_incomplete() {
    let sandbox = wired();
    let whole = sandbox.read(".claude/settings.local.json");
    sandbox.write(".claude/settings.local.json", whole.replace("PreToolUse", "Stop"));
    sandbox.json(&["init"], 0);
    assert_eq!(sandbox.read(".claude/settings.local.json"), whole);
}

#[test]
fn says_when_a_wired_hook_cannot_find_the_program() {
    let mut sandbox = wired();
    sandbox.set_env("PATH", "/nowhere");
    let said = sandbox.hayward(&["doctor"]).expect_exit(1).stdout;
    assert!(said.contains("`hayward` is not on PATH"), "{said}");
}

#[test]
fn a_committed_export_is_offered_and_never_imported_unasked() {
    let sandbox = wired();
    sandbox
        .write(".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nGo.\n");
    sandbox.json(&["skill-gates", "set", "ship", "ship", "--command", "ship"], 0);
    sandbox.json(&["skill-gates", "export"], 0);
    sandbox.sh("ls hayward-gates.json && rm ../state/hayward.db");
    let offers = || {
        let said = |command| sandbox.hayward(&[command]).expect_exit(0).stdout;
        ["init", "doctor"].map(|command| said(command).contains("hayward skill-gates import"))
    };
    assert_eq!(offers(), [true; 2]);
    sandbox.json(&["skill-gates", "import"], 0);
    assert_eq!(offers(), [false; 2]);

    sandbox.sh("for cache in ../state/cache/gates/*; do echo junk >> $cache; done");
    assert!(sandbox.hayward(&["doctor"]).expect_exit(0).stdout.contains("made again"));
    sandbox.sh("rm -r .claude/skills/ship");
    assert!(sandbox.hayward(&["doctor"]).expect_exit(1).stdout.contains("ship is not installed"));
}

#[test]
fn says_that_gemini_would_skip_the_hook_in_a_subfolder() {
    let mut sandbox = with_hosts(&["gemini"]);
    sandbox.set_env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    let said = sandbox.sh("mkdir app && cd app && hayward init && ! hayward doctor");
    assert_eq!(said.matches("hayward init --global --host gemini").count(), 2, "{said}");
    sandbox.sh("hayward doctor && cd app && hayward init --global && hayward doctor");
}
