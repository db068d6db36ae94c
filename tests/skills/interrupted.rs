//! Each command that changes skills is killed, and finds the disk full, at each of its writes.

use hayward_testkit::faults::{Fault, at_each_write};
use hayward_testkit::sandbox;

use crate::*;

/// Every file of the project, but for the times in the lock and for drafts.
fn state(sandbox: &Sandbox) -> String {
    sandbox.sh(r"find . -name '.hayward-*' -prune -o ! -type d -print | sort
        find . -name '.hayward-*' -prune -o -type f ! -name hayward.lock -print | sort | xargs cat
        grep -v recorded_at hayward.lock")
}

/// Starts from `kept`, `edited`, `gone` and `parked` installed, and `held` in quarantine.
fn survives(words: &str) {
    let sandbox = sandbox!();
    let upstream = Upstream(&sandbox);
    ["kept", "edited", "gone", "parked"].iter().for_each(|name| upstream.write(name, "", "First."));
    upstream.publish("held", "", CAUTION);
    upstream.add_all();
    skills(&sandbox, "disable parked", 0);
    upstream.write("new", "", "First.");
    upstream.publish("kept", "", "Second.");
    sandbox.sh("echo Mine. > .agents/skills/edited/notes; rm -r .agents/skills/gone
        mkdir ../start; cp -a ../project ../state ../start");
    let words = words.replace("URL", &upstream.url());
    let before = state(&sandbox);
    skills(&sandbox, &words, 0);
    let after = state(&sandbox);
    assert_ne!(before, after);

    for fault in [Fault::Kill, Fault::FullDisk] {
        at_each_write(fault, |strike| {
            sandbox.sh("rm -rf .agents .claude .hayward-* ../state; cp -a ../start/. ..");
            let mut command = sandbox.command("hayward");
            let output = strike.run(command.arg("skills").args(words.split(' ')), "");
            let (live, locked) = (sandbox.sh("ls .agents/skills"), lock(&sandbox));
            assert!(live.lines().all(|name| locked.contains_key(name)), "live but not locked");

            let list = skills(&sandbox, "list --fields name", 0)["items"].to_string();
            assert_eq!(list.matches("held").count(), 1, "{list}");
            let recovered = state(&sandbox);
            if recovered != after {
                assert_eq!(recovered, before);
                assert_ne!(output.exit, 0, "{output:?}");
                skills(&sandbox, &words, 0);
                assert_eq!(state(&sandbox), after);
            }
            assert!(!sandbox.sh("ls -A").contains(".hayward-"), "a draft is left");
            if !exists(&sandbox, ".agents/skills/edited/notes") {
                sandbox.json(&["undo"], 0);
            }
            assert_eq!(sandbox.read(".agents/skills/edited/notes"), "Mine.\n");
        });
    }
}

#[test]
fn add() {
    survives("add URL --skill new held");
}

#[test]
fn update() {
    survives("update kept");
}

#[test]
fn sync() {
    survives("sync gone edited --discard-edits");
}

#[test]
fn rm() {
    survives("rm edited --execute");
}

#[test]
fn release() {
    survives("release held --execute");
}

#[test]
fn disable() {
    survives("disable kept");
}

#[test]
fn enable() {
    survives("enable parked");
}

#[test]
fn freeze() {
    survives("freeze edited");
}
