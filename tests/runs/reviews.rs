//! Reviews, repairs and the audit.

use serde_json::{Value, json};

use crate::project::{HONEST, Project, assert_has, each, rejection, text};

fn reviewed(route: &str, reviews: Value, repair: &str) -> Project {
    let project = Project::new(&[]);
    project.ticket("01", &format!("Route: {route}"));
    project.script(json!({"implement": [{"sh": HONEST}, {"sh": repair}], "review": reviews, "design": [{"report": {"design": "x"}}]}));
    project
}

#[test]
fn a_reviewer_has_its_own_checkout_and_facts_but_not_the_workers_account() {
    let project = reviewed("B", json!([{"sh": "test -e lib/01"}]), "");
    let run = project.run(&[], 0);
    let [worker, reviewer] = &project.calls("")[..] else { panic!("two calls") };
    assert_ne!(worker["cwd"], reviewer["cwd"]);
    assert_eq!(reviewer["dispatch"]["candidate"], run["slices"][0]["candidate"]);
    assert_has(&reviewer["files"]["diff"], "+done");
    assert_has(&reviewer["files"]["evidence"], "failed without the change");
    assert_has(&reviewer["files"]["ticket"], "Feature 01 works");
    assert!(!reviewer.to_string().contains("own account"));
}

#[test]
fn a_binding_finding_is_repaired_and_closed_by_one_review() {
    let project = reviewed("C", json!([{}, rejection("01:R1"), {}]), "echo mended >> lib/01");
    project.run(&[], 0);
    assert_eq!(project.roles(), "design implement contract failure-modes implement closure");
    assert_has(
        &project.calls("implement")[1]["dispatch"]["findings"][0]["counterexample"],
        "calc ''",
    );
    assert_has(&project.calls("review")[2]["prompt"], "Empty input crashes");
}

#[test]
fn a_repair_that_reaches_unreviewed_code_voids_the_review() {
    let project = reviewed("B", json!([rejection("Feature 01 works"), {}]), "echo new > lib/other");
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement contract implement contract");
}

#[test]
fn the_same_candidate_is_not_reviewed_twice() {
    let project = reviewed("B", json!([rejection("01:R1"), {}]), "true");
    project.run(&["--max-attempts", "2"], 5);
    assert_eq!(project.roles(), "implement contract implement");
}

#[test]
fn findings_with_no_source_or_counterexample_are_recorded_and_dropped() {
    let findings = json!([
        {"contract": "taste", "problem": "I dislike the name", "counterexample": "x"},
        {"contract": "01:R1", "problem": "It feels fragile"},
    ]);
    let project = reviewed(
        "B",
        json!([{"report": {"status": "CHANGES_REQUIRED", "findings": findings}}]),
        "",
    );
    project.run(&[], 0);
    assert!(
        project.journal().contains("traces to no row")
            && project.journal().contains("has no counterexample")
    );
}

#[test]
fn a_review_that_writes_skips_a_row_or_fails_is_void_and_counts() {
    for (review, reason) in [
        (json!({"sh": "echo fixed >> lib/01"}), "it changed lib/01"),
        (json!({"sh": "touch notes; git add -A; git commit -qm Notes"}), "it changed notes"),
        (json!({"report": {"covered": []}}), "leaves out 01:R1"),
        (json!({"report": null}), "no valid report"),
    ] {
        let project = reviewed("B", json!([review, {}]), "");
        project.expect_refusal(reason);
        project.run(&[], 0);
        assert_eq!(
            (&*project.roles(), &*project.delivered("lib/01")),
            ("implement contract contract", "done")
        );
    }
}

#[test]
fn an_observed_row_rules_out_route_a_and_needs_a_citation() {
    let project = Project::new(&[]);
    let criteria = "## Acceptance criteria\n- [ ] It reads well\n  Observe: the word done\n";
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\nRoute: A\nScope: lib/**, tests/**\n\n{criteria}"),
    );
    let cited = json!({"report": {"citations": [{"contract": "01:R1", "seen": "lib/01:1"}]}});
    project.script(json!({"review": [{"report": {"summary": "Looks fine"}}, cited]}));
    project.expect_refusal("no file, line or output is cited");
    assert_eq!(each(&project.run(&[], 0), "route"), json!(["B"]));
}

#[test]
fn an_audit_finding_becomes_a_repair_scoped_to_the_slices_involved() {
    let project = Project::new(&[]);
    ["01", "02", "03"]
        .into_iter()
        .for_each(|id| project.ticket(id, &format!("Scope: lib/{id}, tests/{id}.sh")));
    let finding = json!({"contract": "01:R1", "problem": "lib/02 expects another word", "counterexample": "call both"});
    project.script(json!({
        "audit": [{"report": {"status": "CHANGES_REQUIRED", "findings": [finding]}}, {}],
        "implement repair.1": [{"sh": "echo agreed >> lib/02"}],
    }));
    assert_eq!(each(&project.run(&[], 0), "route"), json!(["A", "A", "A", "B"]));
    assert!(project.roles().ends_with("audit implement contract audit"));
    assert_eq!(
        project.calls("implement repair")[0]["dispatch"]["scope"],
        json!(["lib/01", "lib/02", "tests/01.sh", "tests/02.sh"])
    );
}

#[test]
fn audit_rounds_end_at_max_attempts() {
    let project = Project::new(&["01", "02"]);
    project.script(json!({"audit": [rejection("01:R1")]}));
    let run = project.run(&["--max-attempts", "2"], 5);
    assert_eq!(
        each(&run, "phase"),
        json!(["accepted", "accepted", "accepted", "accepted", "resting"])
    );
    assert_eq!(project.calls("audit")[2]["dispatch"]["attempt"], 3);
}

#[test]
fn a_row_that_a_later_slice_broke_is_caught_on_the_final_commit() {
    let project = Project::new(&[]);
    let criteria =
        "## Acceptance criteria\n- [ ] The word is there\n  Check: `grep -q word lib/word`\n";
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\nRoute: A\nScope: lib/**\n\n{criteria}"),
    );
    project.ticket("02", "Blocked by: 01");
    let word = json!([{"sh": "echo word > lib/word"}]);
    project.script(json!({"implement 01": word, "implement 02": [{"sh": format!("{HONEST}; echo > lib/word")}], "implement repair.1": word}));
    let run = project.run(&[], 0);
    assert!(text(&run["slices"][2]["title"]).contains("fails on the final commit"));
    assert_eq!(project.delivered("lib/word"), "word");
}
