//! What a run and its agents may touch.

use serde_json::json;

use crate::project::{HONEST, Project, assert_has, barrier, each, text};

#[test]
fn a_dirty_checkout_is_left_exactly_as_it_was() {
    let project = Project::new(&["01"]);
    project.sh("echo a >> README.md; git stash -q; echo b >> README.md; git add -A; echo c >> lib/add.sh; echo d > new");
    let look = || {
        project.sh("git status --porcelain; git diff; git diff --cached; git stash list; git rev-parse HEAD; git branch --show-current")
    };
    let before = look();
    assert!(
        project
            .hayward(&crate::project::RUN)
            .expect_exit(0)
            .stderr
            .contains("leaves out your uncommitted edits")
    );
    assert_eq!(look(), before);
    assert_eq!(project.delivered("README.md"), "A calculator.");
}

#[test]
fn a_branch_that_an_agent_moved_is_put_back() {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{"sh": "echo bad > README.md; git commit -qam Bad; git branch -f hayward/calc"}]}));
    project.expect_refusal("outside the scope");
    assert_ne!(project.sh("git for-each-ref 'refs/hayward-runs/calc/displaced-*'"), "");
}

#[test]
fn gates_and_tiers_come_from_the_checkout_and_never_from_a_candidate() {
    let project = Project::new(&[]);
    project.ticket("01", "Scope: **");
    project.script(json!({"implement": [{"sh": format!("{HONEST}; echo false > tests/red.sh; echo '[run]\ngates = [\"true\"]' > hayward.toml")}]}));
    project.expect_refusal("`sh test.sh` failed");
}

#[test]
fn parallel_workers_have_their_own_worktree_slot_and_tmpdir() {
    let project = Project::new(&["01", "02", "03"]);
    project.script(json!({"implement": [{"sh": format!("{}; test -e $SHARED/at-03; touch $TMPDIR/mine; {HONEST}", barrier(3))}]}));
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1, 1, 1]));
    let calls = project.calls("implement");
    for pointer in ["/cwd", "/env/TMPDIR", "/env/HAYWARD_SLOT"] {
        let values: std::collections::HashSet<_> =
            calls.iter().map(|call| text(call.pointer(pointer).unwrap())).collect();
        assert_eq!(values.len(), 3, "{pointer}");
    }
    assert!(!text(&calls[0]["env"]["HAYWARD_REPORT"]).starts_with(text(&calls[0]["cwd"])));
}

#[test]
fn with_one_job_each_slice_builds_on_the_last() {
    let project = Project::new(&["01", "02"]);
    project.script(json!({"implement 02": [{"sh": format!("test -e lib/01; {HONEST}")}]}));
    assert_eq!(each(&project.run(&["--jobs", "1"], 0), "attempts"), json!([1, 1]));
}

#[test]
fn a_gate_that_fails_only_beside_another_is_tried_alone_and_gates_then_take_turns() {
    let project = Project::new(&["01", "02"]);
    project.ticket("01", "Route: B");
    let shared = project.root.display();
    // Ticket 02's gate holds the port until ticket 01, which was slow in review, has run into it.
    let gate = format!(
        "mkdir {shared}/port || {{ touch {shared}/clash; exit 1; }}\n\
         test -e lib/02 -a ! -e lib/01 && for _ in $(seq 200); do test -e {shared}/clash && break; sleep 0.05; done\n\
         rmdir {shared}/port\n"
    );
    project.write("gate.sh", gate);
    project.ticket("03", "");
    project.configure("gates = ['sh gate.sh']");
    project.commit();
    let wait = |what: &str| format!("for _ in $(seq 600); do {what} && break; sleep 0.05; done");
    project.script(json!({
        "implement 03": [{"sh": format!("{}; {HONEST}", wait("test -e $SHARED/reviewing"))}],
        "implement 02": [{"sh": format!("{}; {HONEST}", wait("git cat-file -e hayward/calc:lib/03"))}],
        "review": [{"sh": format!("touch $SHARED/reviewing; {}", wait("git cat-file -e hayward/calc:lib/03 && test -e $SHARED/port"))}],
    }));
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1, 1, 1]));
    assert!(project.journal().contains("\"needsSolitude\":true"));
}

#[test]
fn set_up_runs_once_per_worktree_and_again_when_a_lockfile_changes() {
    let project = Project::new(&["01", "02"]);
    project.ticket("02", "Blocked by: 01\nScope: lib/**, tests/**, package.json");
    project.write("package-lock.json", "1\n");
    let log = project.root.join("set-ups");
    let setup = format!("setup = ['cat package-lock.json | tee -a {} > installed']", log.display());
    project.configure(&format!("{setup}\ngates = ['cmp installed package-lock.json']"));
    project.commit();
    project.script(json!({"implement 02": [{"sh": format!("test -e installed; {HONEST}; echo 2 > package-lock.json")}]}));
    project.run(&[], 0);
    assert_eq!(
        project.read(log).split_whitespace().collect::<String>(),
        "11212",
        "proof, worker, candidate, its base, final commit"
    );
    assert_eq!(project.sh("git ls-tree --name-only hayward/calc installed"), "");
}

#[test]
fn copied_files_reach_worktrees_but_no_commit_or_record() {
    let mut project = Project::new(&["01"]);
    project.set_env("SERVICE_TOKEN", "from-the-environment-42");
    project.write("settings.local", "DB_PASSWORD=from-the-copied-file\n");
    project.configure(
        "copy = ['settings.local']\ngates = ['cat settings.local && echo $SERVICE_TOKEN']",
    );
    let careless =
        format!("cat settings.local; echo $SERVICE_TOKEN; {HONEST}; git add -f settings.local");
    project.script(json!({"implement": [{"sh": careless, "report": {"summary": "I used from-the-environment-42"}}]}));
    project.run(&[], 0);
    assert_eq!(project.sh("git log --all --format=%H -- settings.local"), "");
    assert_eq!(project.sh("grep -rl from-the- .scratch/afk-runs || true"), "");
    assert_ne!(project.sh("grep -rl masked .scratch/afk-runs"), "");
}

#[test]
fn an_agent_cannot_start_a_run_or_answer_for_the_user() {
    let project = Project::new(&["01"]);
    let tries = format!(
        "cd {}; for words in 'run .scratch/calc --name x' 'answer calc 01 yes'; do hayward $words || true; done > $SHARED/said 2>&1; cd -",
        project.project.display()
    );
    project.script(json!({"implement": [{"sh": format!("{tries}; {HONEST}")}]}));
    project.run(&[], 0);
    assert_eq!(project.read(project.root.join("said")).matches("inside a run cannot").count(), 2);
}

#[test]
fn a_row_that_would_destroy_something_outside_waits_for_the_user() {
    let project = Project::new(&[]);
    let criteria =
        "## Acceptance criteria\n- [ ] It is published\n  Check: `git push origin HEAD:main`\n";
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\nRoute: A\nScope: lib/**\n\n{criteria}"),
    );
    assert_has(&project.run(&[], 4)["slices"][0]["question"], "git push");
    assert_eq!(project.roles(), "");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bubblewrap; .ci/run includes it"]
fn a_wrap_confines_the_agent_and_the_commands_that_run_its_code() {
    let project = Project::new(&["01"]);
    project.allow_tool("bwrap");
    let (shared, outside) = (project.root.display(), project.user_home.join("escaped"));
    let wrap = format!(
        "wrap = ['bwrap', '--ro-bind', '/', '/', '--dev', '/dev', '--bind', '{{worktree}}', '{{worktree}}', \
         '--bind', '{{action}}', '{{action}}', '--bind', '{shared}/calls.jsonl', '{shared}/calls.jsonl']\n[run]"
    );
    project.write(project.root.join("calls.jsonl"), "");
    project.write("hayward.toml", project.read("hayward.toml").replace("[run]", &wrap));
    let escape = format!("touch {} || true", outside.display());
    project.script(json!({"implement": [{"sh": format!("{escape}; {HONEST}; echo '{escape}' > tests/escape.sh")}]}));
    project.run(&[], 0);
    project.json(&["verify", "calc"], 0);
    assert!(!outside.exists());
}

#[test]
fn a_plain_setting_in_a_copied_file_is_no_secret() {
    let project = Project::new(&["01"]);
    project.write(
        "settings.local",
        "BASE_URL=http://localhost:3000\nDB=calc_test_01\nSALT=q8Zr2Lw0xT5vB7\n",
    );
    project.configure("copy = ['settings.local']");
    project.script(json!({"implement": [
        {"sh": format!("{HONEST}; cp settings.local lib/defaults")},
        {"sh": "grep -v SALT settings.local > lib/defaults"},
    ]}));
    project.expect_refusal("gains a secret");
    project.run(&["--max-attempts", "1"], 0);
}

#[test]
fn the_runs_branch_is_not_moved_under_a_user_who_has_it_checked_out() {
    for change in [
        "git commit -q --allow-empty -m Mine",
        "cd .scratch/calc/issues; sed s/01/02/g 01-feature.md > 02-feature.md",
    ] {
        let project = Project::new(&["01"]);
        project.run(&[], 0);
        project.sh("git switch -q hayward/calc");
        project.run(&[], 0);
        project.sh(change);
        assert_eq!(project.json(&crate::project::RUN, 1)["error"]["code"], "BRANCH_IN_USE");
    }
}

#[test]
fn folders_that_set_up_made_last_and_can_take_a_workers_files() {
    let project = Project::new(&["01"]);
    project.configure("setup = ['mkdir var var/run && mkdir -p lib/conf && touch lib/conf/made']\ngates = ['ls var/run lib/conf/made']");
    project.script(json!({"implement": [{"sh": format!("{HONEST}; touch lib/conf/mine; echo new > deps.lock")}]}));
    project.ticket("01", "Scope: **");
    project.run(&["--max-attempts", "1"], 0);
    assert_eq!(project.sh("git ls-tree --name-only hayward/calc:lib/conf"), "mine");
}

#[test]
fn a_check_that_fails_only_for_a_port_in_use_has_not_failed_without_the_change() {
    let project = Project::new(&["01"]);
    ["02", "03"].into_iter().for_each(|id| project.ticket(id, "Blocked by: 01"));
    let wait = |file: &str| {
        format!("for _ in $(seq 40); do test -e $SHARED/{file} && break; sleep 0.05; done")
    };
    // 01 lacks its code, so that checks stop running alone. 03's proves nothing, and meets 02's.
    let tests = [
        ("01", "test -e lib/01 || python3 -c 'import lib.absent'".to_owned()),
        (
            "02",
            format!(
                "test -e lib/02 && exit; mkdir $SHARED/port; {}; rmdir $SHARED/port; exit 1",
                wait("clash")
            ),
        ),
        ("03", "test ! -e $SHARED/port || { touch $SHARED/clash; exit 1; }".to_owned()),
    ];
    for (id, test) in tests {
        project
            .write(format!("../{id}.sh"), format!("SHARED={}\n{test}\n", project.root.display()));
    }
    let work = "echo done > lib/$ID; cp $SHARED/$ID.sh tests";
    project.script(json!({"implement": [{"sh": work}], "implement 03": [{"sh": format!("{}; {work}", wait("port"))}]}));
    let run = project.run(&["--max-attempts", "1"], 5);
    assert_eq!(each(&run, "status"), json!(["ACCEPTED", "ACCEPTED", "INCOMPLETE"]));
    assert_has(&run["slices"][2]["failure"], "passes without the change");
}
