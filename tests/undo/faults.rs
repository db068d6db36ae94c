//! Crashes, full disks, damage and hostile input never let a loss through as if it were saved.

use std::io::Write;
use std::process::Stdio;

use hayward_testkit::{Output, Sandbox};
use serde_json::json;

use crate::agent::{Agent, Said, noise, project, snapshots, state, stored_bytes};

/// Runs the hook for `line` under a shell's `ulimit`.
fn limited(sandbox: &Sandbox, limit: &str, event: &serde_json::Value) -> Said {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec hayward hook claude");
    let mut event = event.clone();
    (event["cwd"], event["session_id"]) = (json!(sandbox.project), json!("session-1"));
    Said::of(&Output::of(
        sandbox.command("bash").args(["-c", &script]),
        event.to_string().as_bytes(),
    ))
}

#[test]
fn a_full_disk_turns_a_silent_loss_into_a_question_and_damages_nothing() {
    let sandbox = project();
    let (agent, before) = (Agent::new(&sandbox, "claude"), state(&sandbox));
    agent.runs("rm notes.txt").reason();
    agent.writes("own.bin", &"x".repeat(1 << 20));
    // Past this size a write fails, as it does on a full disk.
    let said = limited(&sandbox, "-f 64", &agent.shell_event("rm own.bin", true));
    assert!(
        said.reason().contains("cannot undo") && !said.reason().contains("hayward undo"),
        "{said:?}"
    );
    assert_eq!(snapshots(&sandbox).len(), 1);
    assert!(stored_bytes(&sandbox) < 32 << 10);
    sandbox.sh("rm own.bin");
    sandbox.json(&["undo"], 0);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn a_kill_at_any_moment_leaves_each_snapshot_whole_or_absent() {
    let sandbox = project();
    let (agent, mut random) = (Agent::new(&sandbox, "claude"), fastrand::Rng::with_seed(1));
    let fill = |round: u64| {
        (0..20)
            .for_each(|n| drop(sandbox.write(format!("data/{n}"), noise(round * 20 + n, 20_000))))
    };
    fill(0);
    let began = std::time::Instant::now();
    agent.proposes("rm -rf data #0").reason();
    let whole_time = began.elapsed();
    for round in 1..16 {
        fill(round);
        let mut event = agent.shell_event(&format!("rm -rf data #{round}"), true);
        event["cwd"] = json!(sandbox.project);
        let mut hook = sandbox.command("hayward");
        let mut hook = hook
            .args(["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        std::thread::sleep(whole_time.mul_f64(random.f64() * 1.2));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    assert_eq!(sandbox.json(&["snapshots", "prune", "--execute"], 0)["damaged"], json!([]));
    assert_eq!(sandbox.sh("ls \"$HAYWARD_HOME/snapshots/staging\""), "");
    for snapshot in snapshots(&sandbox) {
        let round: u64 =
            snapshot["label"].as_str().unwrap().rsplit('#').next().unwrap().parse().unwrap();
        sandbox.json(&["undo", snapshot["id"].as_str().unwrap()], 0);
        for n in 0..20 {
            assert!(
                std::fs::read(sandbox.project.join(format!("data/{n}"))).unwrap()
                    == noise(round * 20 + n, 20_000)
            );
        }
    }
}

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
    let said = limited(
        &sandbox,
        "-d 100000",
        &Agent::new(&sandbox, "claude").shell_event("rm disk.img", true),
    );
    sandbox.sh(&format!(
        "rm disk.img; ulimit -d 100000; hayward undo {}",
        said.id_after("`hayward undo")
    ));
    assert_eq!(sandbox.project.join("disk.img").metadata().unwrap().len(), 110 << 20);
}
