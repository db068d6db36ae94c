//! A read-only home, and a damaged database or lock.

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

/// Permissions would not stop root.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a mount namespace; .ci/run includes it"]
fn a_read_only_home_stops_changes_and_no_reading() {
    const SCRIPT: &str = r#"
        hayward skills add ../upstream --skill one >&2; cp hayward.lock ../before
        mount --bind $HAYWARD_HOME $HAYWARD_HOME; mount -o remount,ro,bind $HAYWARD_HOME
        for words in "add ../upstream --all" sync "rm one --execute" "disable one"; do
            hayward skills $words 2>&1 | grep -q Read-only
        done
        for words in list "show one" audit conflicts; do hayward skills $words >&2; done
        cmp hayward.lock ../before; ls .agents/skills"#;
    let sandbox = sandbox!();
    ["unshare", "mount"].into_iter().for_each(|tool| sandbox.allow_tool(tool));
    Upstream::with(&sandbox, &["one", "two"]);
    sandbox.write("../script", SCRIPT);
    assert_eq!(sandbox.sh("unshare -rm sh -e ../script"), "one");
}

#[test]
fn a_lock_in_conflict_thaws_and_enables_nothing() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["one", "two"]).add_all();
    skills(&sandbox, "freeze one", 0);
    skills(&sandbox, "disable two", 0);
    sandbox.sh("echo '<<<<<<< ours' >> hayward.lock");
    let library = library(&sandbox);
    assert_eq!(library.frozen_at(&sandbox.project.join(installed("one"))).as_deref(), Some("one"));
    assert!(matches!(library.find("two"), Ok(hayward_skills::Found::Disabled)));
}
