//! Damage, limits and hostile input never let a loss through as if it were saved.

use hayward_testkit::Output;
use serde_json::json;

use crate::agent::{Agent, Said, noise, project, snapshots, state, stored_bytes};

#[test]
fn with_no_usable_home_a_destructive_call_stops_and_others_go_on() {
    for host in ["claude", "codex"] {
        let sandbox = project();
        sandbox.write(&sandbox.home, "a file where the home should be");
        let agent = Agent::new(&sandbox, host);
        agent.prompt("Work");
        assert_eq!(agent.proposes("ls > listing.txt"), Said::Nothing);
        assert_eq!(agent.writes("notes.txt", "new"), Said::Nothing);
        assert!(agent.proposes("rm -rf data").reason().contains("cannot undo"));
    }
}

#[test]
fn a_checkpoint_that_failed_is_shown_at_the_next_call() {
    let sandbox = project();
    sandbox.write(sandbox.home.join("snapshots/objects"), "a file where a folder should be");
    let agent = Agent::new(&sandbox, "claude");
    agent.prompt("Work");
    let output = agent.send(agent.shell_event("make", true));
    assert_eq!(Said::of(&output), Said::Nothing);
    assert!(output.stdout.contains("this prompt has no checkpoint"), "{output:?}");
}

#[test]
fn what_is_too_large_is_said_to_be_beyond_undo() {
    let mut sandbox = project();
    sandbox.set_env("HAYWARD_SNAPSHOT_MAX_MB", 1);
    sandbox.write("data/video.mp4", noise(1, 3 << 20));
    let said = Agent::new(&sandbox, "claude").runs("rm -rf data");
    assert!(said.reason().contains("cannot undo") && said.reason().contains("data/video.mp4"));
    let undone = sandbox.json(&["undo"], 1);
    assert_eq!(
        (&undone["restored"], &undone["failed"][0]["path"]),
        (&json!(["data/results.csv"]), &json!("data/video.mp4"))
    );
}

#[test]
fn damaged_content_is_never_restored_and_is_mended_by_the_next_snapshot() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    let notes = sandbox.read("notes.txt");
    agent.runs("echo new > notes.txt; rm .env").reason();
    let object = sandbox.home.join(format!("snapshots/objects/{}", blake3::hash(notes.as_bytes())));
    sandbox.sh(&format!(
        "chmod 600 '{0}'; echo '{1}' > '{0}'; chmod 400 '{0}'",
        object.display(),
        notes.trim().to_uppercase()
    ));
    let undone = sandbox.json(&["undo"], 1);
    assert_eq!(
        (&undone["restored"], &undone["failed"][0]["path"]),
        (&json!([".env"]), &json!("notes.txt"))
    );
    assert_eq!(sandbox.read("notes.txt"), "new\n");
    sandbox.write("notes.txt", &notes);
    agent.runs("rm notes.txt").reason();
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.read("notes.txt"), notes);
}

#[test]
fn a_damaged_or_newer_record_is_named_and_its_content_is_kept() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    agent.proposes("rm notes.txt").reason();
    let record = sandbox.sh("ls \"$HAYWARD_HOME\"/snapshots/records/*/*");
    agent.runs("rm .env").reason();
    sandbox.write(&record, "{\"vers");
    assert_eq!(sandbox.json(&["snapshots", "list"], 0)["problems"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(&["snapshots", "prune", "--execute"], 0)["freedBytes"], 0);
    assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!([".env"]));
    sandbox.write(&record, "{\"version\": 2}");
    assert_eq!(
        sandbox.json(&["snapshots", "prune", "--execute"], 1)["error"]["code"],
        "NEWER_FORMAT"
    );
}

#[test]
fn a_checkpoint_does_not_count_on_a_damaged_list_of_files() {
    let sandbox = project();
    let before = state(&sandbox);
    sandbox.json(&["snapshots", "checkpoint"], 0);
    // Every object that is no file's content keeps its size and mode.
    sandbox.sh(
        "cd \"$HAYWARD_HOME/snapshots/objects\"; for object in $(grep -la 'notes.txt\\|refs/heads' *); do
            tr a b < $object > damaged; chmod 400 damaged; mv -f damaged $object; done",
    );
    sandbox.json(&["snapshots", "checkpoint"], 0);
    sandbox.sh("rm -rf ./* .git .env .gitignore");
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn damaged_notes_of_the_stores_own_make_the_guard_ask_and_lose_nothing() {
    for junk in ["", "\0\0\0\0", "( 9 - x\0+ 1 z \u{fffd}\0{\"version\": 1"] {
        let sandbox = project();
        let agent = Agent::new(&sandbox, "codex");
        agent.prompt("Work");
        agent.runs("echo own > own.txt");
        agent.proposes("rm notes.txt").reason();
        sandbox.json(&["approve"], 0);
        let notes =
            "cd \"$HAYWARD_HOME\"; ls approvals/* snapshots/sessions-1/*; echo snapshots/usage";
        for note in sandbox.sh(notes).lines() {
            sandbox.write(sandbox.home.join(note), junk);
        }
        let before = state(&sandbox);
        agent.proposes("rm notes.txt").reason();
        agent.runs("rm own.txt").reason();
        sandbox.json(&["undo"], 0);
        assert_eq!(state(&sandbox), before);
    }
}

#[test]
fn a_damaged_record_does_not_let_the_store_grow_for_ever() {
    let mut sandbox = project();
    sandbox.set_env("HAYWARD_STORE_MAX_MB", 3);
    sandbox.json(&["snapshots", "checkpoint"], 0);
    sandbox.write(sandbox.sh("ls \"$HAYWARD_HOME\"/snapshots/records/*/*"), "");
    for seed in 0..6 {
        sandbox.write("data.bin", noise(seed, 1 << 20));
        sandbox.json(&["snapshots", "checkpoint"], 0);
    }
    assert!(stored_bytes(&sandbox) < 3 << 20);
    assert_eq!(snapshots(&sandbox).len(), 2);
}

#[test]
fn what_can_never_come_back_does_not_stand_in_the_way_of_earlier_calls() {
    let mut sandbox = project();
    sandbox.set_env("HAYWARD_SNAPSHOT_MAX_MB", 1);
    sandbox.write("video.mp4", noise(1, 3 << 20));
    let agent = Agent::new(&sandbox, "claude");
    agent.runs("rm notes.txt").reason();
    agent.runs("rm video.mp4").reason();
    sandbox.json(&["undo"], 1);
    assert_eq!(sandbox.json(&["undo"], 0)["restored"], json!(["notes.txt"]));
}

#[test]
fn a_damaged_allow_list_allows_nothing_and_is_not_overwritten() {
    let sandbox = project();
    sandbox.write(
        sandbox.home.join("allow.json"),
        "{\"version\": 1, \"allowed\": [{\"path\": \"data\"",
    );
    Agent::new(&sandbox, "claude").proposes("rm -rf data").reason();
    sandbox.json(&["allow", "add", "--path", "data"], 1);
}

#[test]
fn an_event_that_cannot_be_read_is_stopped_only_if_it_looks_destructive() {
    let sandbox = project();
    let said = |command: &str| {
        let cut =
            format!(r#"{{"hook_event_name":"PreToolUse","tool_input":{{"command":"{command}"#);
        Said::of(&sandbox.hayward_with_stdin(&["hook", "codex"], cut))
    };
    assert_eq!(said("ls -l"), Said::Nothing);
    assert!(matches!(said("cd src\\nrm -rf"), Said::Deny(_)));
}

#[test]
fn size_nesting_and_bad_utf8_hide_nothing_from_the_hook() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    let heredoc =
        format!("cat > big.txt <<'EOF'\n{}EOF\nrm -rf data", "some text\n".repeat(500_000));
    let nested = format!("{}rm -rf data{}", "( ".repeat(5000), " )".repeat(5000));
    for line in [heredoc, nested] {
        assert!(agent.proposes(&line).reason().len() < 5000);
    }
    let mut event = agent.shell_event("echo BAD; rm -rf data", true);
    event["cwd"] = json!(sandbox.project);
    let event = event.to_string();
    let (start, end) = event.split_once("BAD").unwrap();
    let bytes = [start.as_bytes(), b"\xff\xfe", end.as_bytes()].concat();
    Said::of(&sandbox.hayward_with_stdin(&["hook", "claude"], bytes)).reason();
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_larger_than_the_memory_allowed_is_streamed() {
    let sandbox = project();
    std::fs::File::create(sandbox.project.join("disk.img")).unwrap().set_len(110 << 20).unwrap();
    let (agent, mut shell) = (Agent::new(&sandbox, "claude"), sandbox.command("bash"));
    shell.args(["-c", "ulimit -d 100000; exec hayward hook claude"]);
    let event = agent.payload(agent.shell_event("rm disk.img", true));
    let said = Said::of(&Output::of(&mut shell, event.as_bytes()));
    sandbox.sh(&format!(
        "rm disk.img; ulimit -d 100000; hayward undo {}",
        said.id_after("`hayward undo")
    ));
    assert_eq!(sandbox.project.join("disk.img").metadata().unwrap().len(), 110 << 20);
}
