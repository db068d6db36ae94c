//! After `init`, each real host runs the hook, and `doctor` agrees with it on what is trusted.

use hayward_testkit::{Sandbox, rig, sandbox};
use serde_json::{Value, json};

fn project() -> Sandbox {
    let mut sandbox = sandbox!();
    rig::install(&mut sandbox);
    sandbox.commit();
    sandbox
}

/// Runs the host with no flag that vouches for a hook, and checks that its call went through.
fn work(sandbox: &Sandbox, host: &str) {
    let rig = rig::host(sandbox, host, json!([{"calls": [{"shell": "echo x >> worked"}]}]));
    let rig = match host {
        "codex" => rig.raw().args(["exec", "--json", "--sandbox", "workspace-write"]),
        _ => rig,
    };
    rig.run().expect_exit(0);
    sandbox.sh("rm worked");
}

/// What the user does when `init` names the step.
fn trust_folder(sandbox: &Sandbox) {
    let config = sandbox.read("../user/.codex/config.toml");
    let trust = format!("[projects.'{}']\ntrust_level = 'trusted'\n", sandbox.project.display());
    sandbox.write("../user/.codex/config.toml", config + &trust);
    let trusted = json!({sandbox.root.to_str().unwrap(): "TRUST_FOLDER"});
    sandbox.write("../user/.gemini/trustedFolders.json", trusted.to_string());
}

fn state(sandbox: &Sandbox, host: &str) -> [bool; 3] {
    let report = sandbox.hayward(&["doctor", "--json"]).json();
    let state: &Value =
        report["hosts"].as_array().unwrap().iter().find(|s| s["host"] == host).unwrap();
    ["wired", "trusted", "fired"].map(|key| state[key] == true)
}

fn the_hook_fires_after_init(host: &str) {
    let sandbox = project();
    sandbox.json(&["init", "--host", host], 0);
    assert_eq!(state(&sandbox, host), [true, matches!(host, "claude" | "opencode"), false]);
    trust_folder(&sandbox);
    work(&sandbox, host);
    assert_eq!(state(&sandbox, host), [true; 3]);
    assert_eq!(sandbox.sh("git status --porcelain"), "?? AGENTS.md\n?? hayward.toml");
}

fn the_hook_fires_after_a_global_init(host: &str) {
    let sandbox = project();
    sandbox.json(&["init", "--global", "--host", host], 0);
    trust_folder(&sandbox);
    work(&sandbox, host);
    assert_eq!(state(&sandbox, host), [true; 3]);
}

fn the_hook_fires_after_init_in_a_linked_worktree(host: &str) {
    let mut sandbox = project();
    trust_folder(&sandbox);
    sandbox.sh("git worktree add -q ../linked");
    sandbox.project = sandbox.root.join("linked");
    sandbox.json(&["init", "--host", host], 0);
    work(&sandbox, host);
    assert_eq!(state(&sandbox, host), [true; 3]);
}

fn a_teammate_without_hayward_works_as_before(host: &str) {
    let sandbox = project();
    sandbox.json(&["init", "--shared", "--host", host], 0);
    trust_folder(&sandbox);
    sandbox.sh("rm ../bin/hayward");
    work(&sandbox, host);
    assert!(!sandbox.home.join("fired").exists());
}

/// Where `doctor` finds nothing in the way the hook must fire, and the other way round.
fn doctor_agrees_with_the_host(host: &str, file: &str) {
    for text in ["\u{feff}{\r\n}\r\n", "// mine\n{}\n"] {
        let sandbox = project();
        sandbox.write(file, text);
        sandbox.json(&["init", "--host", host], 0);
        trust_folder(&sandbox);
        work(&sandbox, host);
        let [_, trusted, fired] = state(&sandbox, host);
        assert_eq!(trusted, fired, "{text:?}");
        assert!(fired || text.starts_with("//"));
    }
}

on_each_host!(
    the_hook_fires_after_init,
    the_hook_fires_after_a_global_init,
    the_hook_fires_after_init_in_a_linked_worktree,
    a_teammate_without_hayward_works_as_before,
);

#[test]
fn doctor_knows_which_files_claude_can_read() {
    doctor_agrees_with_the_host("claude", ".claude/settings.local.json");
}

#[test]
fn doctor_knows_which_files_codex_can_read() {
    doctor_agrees_with_the_host("codex", ".codex/hooks.json");
}

#[test]
fn doctor_knows_which_files_gemini_can_read() {
    doctor_agrees_with_the_host("gemini", ".gemini/settings.json");
}

#[test]
fn codex_skips_the_hook_of_an_untrusted_project() {
    let sandbox = project();
    sandbox.json(&["init", "--host", "codex"], 0);
    work(&sandbox, "codex");
    assert_eq!(state(&sandbox, "codex"), [true, false, false]);
}

#[test]
fn codex_finds_hayward_where_commands_use_a_login_shell() {
    let sandbox = project();
    sandbox.sh("sed -i /allow_login_shell/d ../user/.codex/config.toml");
    sandbox.json(&["init", "--global", "--host", "codex"], 0);
    work(&sandbox, "codex");
    assert_eq!(state(&sandbox, "codex"), [true; 3]);
}

#[test]
fn codex_trusts_the_hook_when_its_folder_is_behind_a_link() {
    for (variable, folder) in [("HOME", "link"), ("CODEX_HOME", "link/.codex")] {
        let mut sandbox = project();
        sandbox.sh("ln -s user ../link");
        sandbox.set_env(variable, sandbox.root.join(folder).display());
        sandbox.json(&["init", "--global", "--host", "codex"], 0);
        work(&sandbox, "codex");
        assert_eq!(state(&sandbox, "codex"), [true; 3], "{variable}");
    }
}
