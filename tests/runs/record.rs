//! The journal and bundle, and `verify`, `land` and `clean`.

use serde_json::{Value, json};

use crate::project::{Project, assert_has, text};

fn delivered() -> Project {
    let project = Project::new(&["01"]);
    project.run(&[], 0);
    project
}

#[test]
fn the_last_record_and_the_report_say_what_was_delivered() {
    let project = Project::new(&["01"]);
    project.write(".scratch/calc/spec.md", "# Calc\n");
    let envelope = project.json(&crate::project::RUN, 0);
    let last: Value = serde_json::from_str(project.journal().lines().last().unwrap()).unwrap();
    assert_has(&last["message"], "delivered and nothing remains");
    assert_has(&last["message"], text(&envelope["run"]["commit"]));
    assert_eq!(
        envelope["documents"][0],
        json!({"kind": "Spec", "path": ".scratch/calc/spec.md", "exists": true, "tracked": false})
    );
    assert_eq!(project.sh("git status --porcelain"), "?? .scratch/calc/spec.md");

    let journal = project.journal();
    project.run(&[], 0);
    assert_eq!(project.journal(), journal, "a delivered run is left as it is");
    let manifest: Value =
        serde_json::from_str(&project.read(text(&envelope["run"]["bundle"]))).unwrap();
    let proofs = manifest["slices"][0]["evidence"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["purpose"], it["passed"]]));
    assert_eq!(
        proofs.collect::<Value>(),
        json!([["row", true], ["gate", true], ["before", false]])
    );
}

#[test]
fn verify_fails_after_any_change_to_the_branch_the_evidence_or_the_manifest() {
    let project = delivered();
    project.json(&["verify", "calc"], 0);
    let files = project.sh("find .scratch/afk-runs/calc .scratch/afk-runs/calc.jsonl -type f");
    for file in files.lines() {
        let before = project.read(file);
        project.write(file, format!(" {before}"));
        assert_eq!(
            project.json(&["verify", "calc"], 1)["error"]["code"],
            "VERIFY_FAILED",
            "{file}"
        );
        project.write(file, before);
    }
    project.json(&["verify", "calc"], 0);
    for tamper in [
        "git branch -f hayward/calc HEAD",
        "git branch -D hayward/calc",
        "touch .scratch/afk-runs/calc/x",
        "rm .scratch/afk-runs/calc/output/*",
    ] {
        let project = delivered();
        project.sh(tamper);
        project.json(&["verify", "calc"], 1);
        project.json(&["land", "calc"], 1);
    }
    assert_eq!(project.roles(), "implement");
}

#[test]
fn verify_runs_the_proofs_again() {
    let project = Project::new(&["01"]);
    project.configure(&format!("gates = ['test ! -e {}/broken']", project.root.display()));
    project.run(&[], 0);
    project.write(project.root.join("broken"), "");
    assert_has(&project.json(&["verify", "calc"], 1)["error"]["message"], "failed with exit 1");
}

#[test]
fn land_merges_keeps_the_users_edits_and_marks_the_ticket() {
    let project = delivered();
    project.sh("echo later > lib/later; git add -A; git commit -qm Later; echo draft >> README.md");
    project.json(&["land", "calc"], 0);
    assert_eq!(project.sh("cat lib/01 lib/later; tail -n 1 README.md"), "done\nlater\ndraft");
    assert!(project.read(".scratch/calc/issues/01-feature.md").contains("Status: done"));
    project.json(&["land", "calc"], 0);
    project.run(&[], 0);
    project.json(&["verify", "calc"], 0);
}

#[test]
fn land_changes_nothing_when_the_result_is_red_or_would_overwrite_something() {
    for (change, code) in [
        ("echo 'test ! -e lib/01' > tests/mine.sh; git add -A; git commit -qm Mine", "GATE_FAILS"),
        ("echo mine > lib/01; git add -A; git commit -qm Mine", "MERGE_CONFLICT"),
        ("echo mine > lib/01", "CHECKOUT_IN_THE_WAY"),
    ] {
        let project = delivered();
        project.sh(change);
        let look = || project.sh("git rev-parse HEAD; git status --porcelain; git worktree list");
        let before = look();
        assert_eq!(project.json(&["land", "calc"], 1)["error"]["code"], code);
        assert_eq!(look(), before);
    }
}

#[test]
fn an_unfinished_run_neither_verifies_nor_lands() {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{}]}));
    project.run(&["--max-attempts", "1"], 5);
    for command in ["verify", "land"] {
        assert_eq!(project.json(&[command, "calc"], 1)["error"]["code"], "NOT_DELIVERED");
    }
}

#[test]
fn clean_is_braked_and_keeps_a_branch_that_is_not_merged() {
    for (lands, branches) in [(false, "hayward/calc"), (true, "")] {
        let project = delivered();
        assert_eq!(project.json(&["clean", "clac"], 1)["error"]["suggestions"], json!(["calc"]));
        assert_eq!(project.json(&["clean", "calc"], 3)["error"]["dryRun"], true);
        project.json(&[if lands { "land" } else { "status" }, "calc"], 0);
        project.json(&["clean", "calc", "--execute"], 0);
        assert_eq!(
            project.sh("git for-each-ref --format='%(refname:short)' | grep hayward || true"),
            branches
        );
        assert!(!project.project.join(".scratch/afk-runs").exists());
    }
}
