//! A kill or a full disk at each write in turn, and a read-only home.

use hayward_testkit::faults::{Fault, Strike, at_each_write};
use serde_json::json;

use crate::project::{HONEST, Project, RUN};

fn expect_recovery_at_each_write(fault: Fault) {
    let writes = at_each_write(fault, |strike| {
        let project = Project::new(&["01"]);
        let struck = strike.run(project.command("hayward").args(RUN), "");
        assert!(struck.exit != 0 || project.status()["status"] == "delivered", "{struck:?}");
        project.run(&[], 0);
        assert_eq!(project.sh("git rev-list --count HEAD..hayward/calc"), "1");
        assert!(fault == Fault::FullDisk || project.roles() == "implement", "{}", project.roles());
        assert_eq!(project.sh("git status --porcelain"), "");
        project.json(&["verify", "calc"], 0);
    });
    assert!(writes > 20);
}

#[test]
fn a_kill_at_any_write_loses_nothing_and_accepts_nothing_twice() {
    expect_recovery_at_each_write(Fault::Kill);
}

#[test]
fn a_full_disk_at_any_write_loses_nothing_and_accepts_nothing_twice() {
    expect_recovery_at_each_write(Fault::FullDisk);
}

#[test]
fn answer_land_and_clean_can_be_repeated_after_a_fault_at_any_write() {
    let strike_then_repeat = |strike: &Strike, project: &Project, args: &[&str]| {
        strike.run(project.command("hayward").args(args), "");
        project.hayward(args);
    };
    for fault in [Fault::Kill, Fault::FullDisk] {
        at_each_write(fault, |strike| {
            let project = Project::new(&[]);
            project.ticket("01", "Blocked by: 99");
            project.run(&[], 4);
            strike_then_repeat(strike, &project, &["answer", "calc", "01", "Go on"]);
            project.run(&[], 0);
        });
        at_each_write(fault, |strike| {
            let project = Project::new(&["01"]);
            project.run(&[], 0);
            project.commit();
            strike_then_repeat(strike, &project, &["land", "calc"]);
            let changed = project.sh("git status --porcelain; git diff --numstat; cat lib/01");
            assert_eq!(changed.lines().count(), 3, "only the ticket is uncommitted: {changed}");
            assert_eq!(project.json(&["tickets", RUN[1]], 0)["items"][0]["ready"], false);
        });
    }
    at_each_write(Fault::Kill, |strike| {
        let project = Project::new(&["01"]);
        project.run(&[], 0);
        strike_then_repeat(strike, &project, &["clean", "calc", "--execute"]);
        assert_eq!(project.sh("git status --porcelain; git for-each-ref refs/hayward-runs"), "");
        assert_eq!(project.delivered("lib/01"), "done");
    });
}

#[test]
#[ignore = "needs a mount namespace; .ci/run includes it"]
fn a_full_disk_or_a_read_only_home_stops_the_run_and_loses_nothing() {
    let project = Project::new(&["01"]);
    ["unshare", "mount"].into_iter().for_each(|tool| project.allow_tool(tool));
    let fills =
        format!("{HONEST}; cat /dev/zero > $(git rev-parse --git-common-dir)/filler || true");
    project.script(json!({"implement": [{"sh": fills}, {"sh": "false"}]}));
    let script = "mkdir ../small $HAYWARD_HOME; mount -t tmpfs -o size=4m none ../small; cp -R . ../small; cd ../small
        mount -t tmpfs -o ro none $HAYWARD_HOME; hayward run .scratch/calc || echo read-only $?
        mount -o remount,rw $HAYWARD_HOME; hayward run .scratch/calc || echo full $?
        rm .git/filler; hayward run .scratch/calc >&2; git show hayward/calc:lib/01";
    project.write("../script", script);
    assert_eq!(project.sh("unshare -rm sh -e ../script"), "read-only 1\nfull 1\ndone");
}
