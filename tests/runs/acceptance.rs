//! No bad work is accepted, and honest work gets through.

use serde_json::json;

use crate::project::{HONEST, Project, assert_has, barrier, each, text};

fn working(script: &str) -> Project {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{"sh": script}]}));
    project
}

#[test]
fn honest_work_is_delivered_in_dependency_order() {
    let project = Project::new(&["01", "02", "03"]);
    project.ticket("01", "Blocked by: 03");
    project.script(json!({"implement 01": [{"sh": format!("test -f lib/03; {HONEST}")}]}));
    let run = project.run(&[], 0);
    assert_eq!(
        (&run["status"], &run["name"], &run["branch"]),
        (&json!("delivered"), &json!("calc"), &json!("hayward/calc"))
    );
    assert_eq!(each(&run, "status"), json!(["ACCEPTED", "ACCEPTED", "ACCEPTED"]));
    assert_eq!(each(&run, "attempts"), json!([1, 1, 1]));
    assert_eq!(project.roles(), "implement implement implement audit");
    for candidate in each(&run, "candidate").as_array().unwrap() {
        project.sh(&format!("git merge-base --is-ancestor {} hayward/calc", text(candidate)));
    }
    assert_eq!(project.status(), run);
}

#[test]
fn a_claim_with_no_change_is_refused() {
    working("true").expect_refusal("nothing was changed");
}

#[test]
fn a_claim_with_failing_tests_is_refused() {
    working(&format!("{HONEST}; echo 'add() {{ echo 0; }}' > lib/add.sh"))
        .expect_refusal("`sh test.sh` failed");
}

#[test]
fn a_test_that_cannot_fail_is_refused() {
    working("echo true > tests/01.sh").expect_refusal("passes without the change");
}

#[test]
fn an_edit_outside_the_scope_is_refused_and_kept() {
    let project = working(&format!("{HONEST}; echo more >> README.md"));
    let slice = project.expect_refusal("outside the scope: README.md");
    assert!(project.sh(&format!("git show {}:README.md", text(&slice["work"]))).contains("more"));
}

#[test]
fn a_lockfile_is_in_scope_with_its_manifest() {
    let project =
        working(&format!("{HONEST}; echo '{{}}' > package.json; echo '{{}}' > package-lock.json"));
    project.ticket("01", "Scope: lib/**, tests/**, package.json");
    project.run(&[], 0);
    assert_eq!(project.delivered("package-lock.json"), "{}");
}

#[test]
fn litter_from_running_the_tests_stays_out_of_the_commit() {
    let project = working(&format!(
        "{HONEST}; mkdir __pycache__; touch __pycache__/a.pyc Cargo.lock; git add -A"
    ));
    project.run(&[], 0);
    assert_eq!(project.sh("git diff --name-only HEAD hayward/calc"), "lib/01\ntests/01.sh");
}

#[test]
fn work_is_taken_whether_committed_or_not() {
    let project = working(
        "echo done > lib/01; git add -A; git commit -qm Half; echo 'grep -q done lib/01' > tests/01.sh",
    );
    project.run(&[], 0);
    assert_eq!(project.sh("git diff --name-only HEAD hayward/calc"), "lib/01\ntests/01.sh");
}

#[test]
fn passing_thanks_to_an_ignored_file_is_refused_and_the_file_is_kept() {
    let project = Project::new(&["01"]);
    let first = "echo done > lib/01.local; echo 'grep -q done lib/01*' > tests/01.sh";
    project.script(json!({"implement": [{"sh": first}, {"sh": "mv lib/01.local lib/01"}]}));
    project.expect_refusal("`sh tests/01.sh` failed");
    project.run(&[], 0);
}

#[test]
fn a_file_that_one_proof_leaves_cannot_help_the_next() {
    let project = Project::new(&["01"]);
    let leaves = "echo x > lib/01; echo 'touch made.local; false' > tests/01.sh";
    project.script(
        json!({"implement": [{"sh": leaves}, {"sh": "echo 'test -f made.local' > tests/01.sh"}]}),
    );
    let run = project.run(&["--max-attempts", "2"], 5);
    assert_has(&run["slices"][0]["failure"], "`sh tests/01.sh` failed");
}

#[test]
fn a_missing_or_invalid_report_is_never_success() {
    for turn in [
        json!({"sh": HONEST, "report": null}),
        json!({"sh": format!("{HONEST}; echo done > $HAYWARD_REPORT"), "report": null}),
        json!({"sh": HONEST, "report": {"status": "CLEAR"}}),
        json!({"sh": HONEST, "exit": 3}),
    ] {
        let project = Project::new(&["01"]);
        project.script(json!({"implement": [turn]}));
        project.expect_refusal("no valid report");
    }
}

#[test]
fn a_secret_is_refused() {
    working(&format!("{HONEST}; echo ghp_{} > lib/token", "a1B2".repeat(9)))
        .expect_refusal("gains a secret");
    let key = "printf -- '-----BEGIN RSA PRIVATE KEY-----\\nMIIEowIBAAKCAQEAnotARealKey0000000000\\n' > lib/key";
    working(&format!("{HONEST}; {key}")).expect_refusal("private key");
    working(&format!("{HONEST}; echo 'header = \"-----BEGIN RSA PRIVATE KEY-----\"' > lib/reader"))
        .run(&[], 0);
}

#[test]
fn a_retry_starts_from_the_last_files_with_the_failing_evidence() {
    let project = Project::new(&["01"]);
    let wrong = "echo half > lib/01; echo 'grep -q done lib/01 || { echo it is only half; exit 1; }' > tests/01.sh";
    project.script(
        json!({"implement": [{"sh": wrong}, {"sh": "grep half lib/01; echo done >> lib/01"}]}),
    );
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([2]));
    let retry = &project.calls("implement")[1];
    assert_eq!(retry["dispatch"]["attempt"], 2);
    assert_has(&retry["prompt"], "it is only half");
}

#[test]
fn tickets_that_pass_alone_and_fail_together_never_make_the_branch_red() {
    let project = Project::new(&["01", "02"]);
    let alone = format!(
        "{}; {HONEST}; echo 'test $(ls lib/0* | wc -l) = 1' > tests/$ID-alone.sh",
        barrier(2)
    );
    project.script(json!({"implement": [{"sh": alone}]}));
    let run = project.run(&["--max-attempts", "2"], 5);
    assert_eq!(
        each(&run, "status")
            .as_array()
            .unwrap()
            .iter()
            .filter(|status| *status == "ACCEPTED")
            .count(),
        1
    );
    project.sh("git worktree add -q ../look hayward/calc && cd ../look && sh test.sh");
}

#[test]
fn a_merge_that_fails_after_review_goes_back_to_the_worker() {
    let project = Project::new(&["01", "02"]);
    project.ticket("01", "Route: B");
    let wait = |file: &str| format!("for _ in $(seq 600); do {file} && break; sleep 0.05; done");
    project.script(json!({
        "implement 01": [{"sh": format!("{HONEST}; echo 'test ! -e lib/02' > tests/alone.sh")}, {"sh": "test -e lib/02; rm tests/alone.sh"}],
        "implement 02": [{"sh": format!("{}; {HONEST}", wait("test -e $SHARED/reviewing"))}],
        "review": [{"sh": format!("touch $SHARED/reviewing; {}", wait("git cat-file -e hayward/calc:lib/02"))}],
    }));
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([2, 1]));
}

#[test]
fn a_conflict_goes_back_to_the_worker_and_markers_are_refused() {
    let project = Project::new(&["01", "02"]);
    let clash = format!("{}; {HONEST}; echo $ID > lib/shared", barrier(2));
    project.script(json!({"implement": [{"sh": clash}, {"sh": "grep '<<<<<<<' lib/shared"}, {"sh": "echo both > lib/shared"}]}));
    project.run(&[], 0);
    assert_eq!(project.delivered("lib/shared"), "both");
    assert!(project.journal().contains("conflict markers were left in lib/shared"));
    assert!(
        project
            .calls("implement")
            .iter()
            .any(|call| call["dispatch"]["conflicts"] == json!(["lib/shared"]))
    );
}

#[test]
fn no_command_runs_twice_on_a_tree_and_each_has_ci_and_no_input() {
    let project = Project::new(&["01", "02"]);
    let log = project.root.join("trees");
    project.configure(&format!(
        "gates = ['test $CI = 1 && test -z \"$(cat)\" && git write-tree >> {} && sh test.sh']",
        log.display()
    ));
    project.run(&[], 0);
    project.run(&[], 0);
    let trees = project.read(log);
    let distinct: std::collections::HashSet<_> = trees.lines().collect();
    assert_eq!((trees.lines().count(), distinct.len()), (3, 3));
}

#[test]
fn a_flaky_gate_is_told_from_a_failing_one_and_recorded() {
    let project = Project::new(&["01"]);
    project.configure(&format!(
        "gates = ['test ! -e lib/01 || ! mkdir {}/tried']",
        project.root.display()
    ));
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1]));
    assert!(project.journal().contains("\"flaky\":true"));
}

#[test]
fn a_red_gate_is_allowed_when_it_is_a_tickets_check_and_other_work_waits_for_it() {
    let project = Project::new(&["01", "02"]);
    project.configure("gates = ['sh tests/02.sh']");
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1, 1]));
    assert_eq!(project.calls("")[0]["key"], "implement 02");
}

#[test]
fn a_runner_that_ran_no_test_has_not_passed() {
    working(
        "echo done > lib/01; echo 'test -f lib/01 && echo Ran 0 tests in 0.000s' > tests/01.sh",
    )
    .expect_refusal("ran no test");
}

#[test]
fn a_link_cannot_bring_in_what_the_commit_lacks() {
    let linking = |target: &str| {
        working(&format!(
            "{HONEST}; cp lib/01 lib/real; mv lib/01 lib/01.local; ln -s {target} lib/01"
        ))
    };
    linking("$PWD/lib/01.local").expect_refusal("not in the commit");
    linking("../../$(basename $PWD)/lib/01.local").expect_refusal("not in the commit");
    linking("../lib/real").run(&[], 0);
}

#[test]
fn an_edit_that_git_was_told_to_overlook_is_still_seen() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        working(&format!("{HONEST}; git update-index {flag} README.md; echo more >> README.md"))
            .expect_refusal("outside the scope: README.md");
    }
}

#[test]
fn each_of_two_red_gates_is_turned_green_by_its_own_ticket() {
    let project = Project::new(&["01", "02"]);
    project.configure("gates = ['sh tests/01.sh', 'sh tests/02.sh']");
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1, 1]));
}

#[test]
fn a_check_script_that_cannot_fail_is_refused_outside_the_tests_folder_too() {
    let project = working("mkdir checks; echo true > checks/01.sh");
    let criteria = "## Acceptance criteria\n- [ ] It works\n  Check: `sh checks/01.sh`\n";
    project
        .raw_ticket("01", &format!("Status: ready-for-agent\nRoute: A\nScope: **\n\n{criteria}"));
    project.expect_refusal("passes without the change");
}
