//! A full disk, a read-only home and a damaged database.

use hayward_testkit::sandbox;

use crate::*;

#[test]
fn a_damaged_database_stops_only_what_needs_evidence() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["one"]);
    sandbox.sh("mkdir $HAYWARD_HOME; seq 9999 > $HAYWARD_HOME/hayward.db");
    upstream.add_all();
    sandbox.sh("rm -r .agents/skills/one");
    skills(&sandbox, "sync", 0);
    assert_has(&skills(&sandbox, "feedback one good", 1)["error"]["suggestedAction"], "doctor");
    skills(&sandbox, "rm one --execute", 0);
    sandbox.json(&["undo"], 0);
    assert_eq!(listed(&sandbox, "one")["state"], "active");
}

/// Frees the disk a page at a time, so that each write of each command is the one that fails.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a mount namespace; .ci/run includes it"]
fn a_full_disk_or_a_read_only_home_changes_nothing() {
    const SCRIPT: &str = r#"
        mkdir ../small; mount -t tmpfs -o size=1m none ../small; cd ../small; git init -q
        state() { find .agents .claude | sort; cat hayward.lock .agents/skills/*/SKILL.md; }
        refused() {
            before=$(state)
            if hayward skills "$@" >&2; then return 1; fi
            [ "$before" = "$(state)" ] && hayward skills list >&2 || { echo "$1 left a trace"; exit; }
        }
        squeeze() {
            cat /dev/zero > filler || true
            refused "$@"
            while refused "$@"; do truncate -s -4096 filler; done
            rm filler
        }
        hayward skills add ../upstream --skill one two >&2
        squeeze add ../upstream --skill three
        echo More. >> ../upstream/skills/one/SKILL.md; squeeze update one
        rm -r .agents/skills/two; squeeze sync
        squeeze rm three --execute
        mount --bind $HAYWARD_HOME $HAYWARD_HOME; mount -o remount,ro,bind $HAYWARD_HOME
        refused add ../upstream --skill three; refused sync; refused rm one --execute
        hayward skills audit >&2; ls .agents/skills; tail -n 1 .agents/skills/one/SKILL.md"#;
    let sandbox = sandbox!();
    ["unshare", "mount", "truncate"].into_iter().for_each(|tool| sandbox.allow_tool(tool));
    for name in ["one", "two", "three"] {
        Upstream(&sandbox).write(name, "", "First version.");
    }
    sandbox.write("../script", SCRIPT);
    assert_eq!(sandbox.sh("unshare -rm sh -e ../script"), "one\ntwo\nMore.");
}
