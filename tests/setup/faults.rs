//! `init` and `uninit`, killed or out of disk space at each write in turn.

use hayward_testkit::Sandbox;
use hayward_testkit::faults::{Fault, Strike, at_each_write};

use crate::{everything, with_hosts};

/// The user has settings of their own, in files that `init` edits and beside those that it makes.
fn lived_in() -> Sandbox {
    let sandbox = with_hosts(&["codex", "gemini"]);
    sandbox.write(".gemini/settings.json", "// Mine\r\n{\"theme\":\"dark\"}");
    sandbox.write("AGENTS.md", "# Rules");
    sandbox.write(sandbox.user_home.join(".codex/config.toml"), "model = 'mine' # Kept\n");
    sandbox.commit();
    sandbox
}

fn strike(sandbox: &Sandbox, strike: &Strike, command: &str) {
    let output = strike.run(sandbox.command("hayward").arg(command), "");
    if strike.has_hit() && strike.fault == Fault::FullDisk {
        assert!(output.expect_exit(1).stderr.contains("free some disk space"));
    }
}

/// After the fault, either command reaches the state that it reaches with none.
fn check(fault: Fault, command: &str) {
    let sandbox = lived_in();
    let unwired = everything(&sandbox);
    let uninit = || {
        sandbox.json(&["uninit"], 0);
        assert_eq!(everything(&sandbox), unwired);
    };
    let init = || {
        sandbox.json(&["init"], 0);
        let mut files = everything(&sandbox);
        // Its lines may come in any order.
        files.remove(&sandbox.project.join(".git/info/exclude"));
        (files, sandbox.sh("git status --porcelain"))
    };
    let wired = init();
    uninit();
    at_each_write(fault, |fault| {
        if command == "uninit" {
            sandbox.json(&["init"], 0);
        }
        strike(&sandbox, fault, command);
        // A file takes several writes, so each state meets both commands.
        if fault.write % 2 == 0 {
            assert_eq!(init(), wired);
        }
        uninit();
    });
}

#[test]
fn init_is_killed() {
    check(Fault::Kill, "init");
}

#[test]
fn init_fills_the_disk() {
    check(Fault::FullDisk, "init");
}

#[test]
fn uninit_is_killed() {
    check(Fault::Kill, "uninit");
}

#[test]
fn uninit_fills_the_disk() {
    check(Fault::FullDisk, "uninit");
}
