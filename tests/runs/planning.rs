//! Prose tickets: plans and Hayward's checks of them, routes, designs and boundaries.

use serde_json::{Value, json};

use crate::project::{HONEST, Project, assert_has, each, plan, planned};

fn prose() -> Project {
    let project = Project::new(&[]);
    project.prose_ticket("01");
    project
}

fn models(project: &Project) -> String {
    let calls = project.calls("");
    calls
        .iter()
        .map(|call| call["env"]["HAYWARD_MODEL"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

fn design(invariants: Value) -> Value {
    json!({"sh": "echo prototype > lib/prototype", "report": {"design": "# One writer", "invariants": invariants, "observations": "It is slow."}})
}

#[test]
fn each_route_has_its_own_steps_and_tiers() {
    for (route, roles, tiers) in [
        ("A", "plan implement", "middle small"),
        ("B", "plan implement contract", "middle middle middle"),
        ("C", "plan design implement contract failure-modes", "middle large middle middle large"),
    ] {
        let project = prose();
        project.script(json!({"plan": [plan("01", route)], "design": [design(json!([]))]}));
        let run = project.run(&[], 0);
        assert_eq!((each(&run, "id"), each(&run, "route")), (json!(["01"]), json!([route])));
        assert_eq!((&*project.roles(), &*models(&project)), (roles, tiers));
    }
}

#[test]
fn a_bad_plan_is_refused_with_the_reason() {
    for (row, reason) in [
        (
            json!({"source": "People need it", "check": "sh tests/01.sh"}),
            "no row quotes the criterion",
        ),
        (json!({"source": "Feature 01 works"}), "nothing could falsify"),
        (
            json!({"source": "Feature 01 works", "holds": "sh tests/01.sh || true"}),
            "nothing could falsify",
        ),
        (
            json!({"source": "Feature 01 works, and has a dark mode", "check": "false"}),
            "is no quote",
        ),
        (json!({"source": "Feature 01 works", "check": "sh tests/add.sh"}), "already passes"),
    ] {
        let project = prose();
        let mut bad = planned("01", "A");
        bad["contract"] = json!([row]);
        project.script(json!({"plan": [{"report": {"slices": [bad]}}, plan("01", "A")]}));
        assert_eq!(each(&project.run(&[], 0), "attempts"), json!([2]));
        assert_has(&project.calls("plan")[1]["prompt"], reason);
    }
}

#[test]
fn a_ticket_may_be_cut_into_slices_that_wait_for_each_other() {
    let project = prose();
    project.ticket("02", "Blocked by: 01");
    let [mut first, mut second] = [planned("01", "A"), planned("01", "A")];
    (first["title"], second["title"], first["blockedBy"]) =
        (json!("Later"), json!("Sooner"), json!(["Sooner"]));
    (first["contract"][0]["check"], second["contract"][0]["check"]) =
        (json!("sh tests/01.1.sh"), json!("sh tests/01.2.sh"));
    project.script(json!({"plan": [{"report": {"slices": [first, second]}}]}));
    let run = project.run(&[], 0);
    assert_eq!(
        (each(&run, "id"), each(&run, "ticket")),
        (json!(["01.1", "01.2", "02"]), json!(["01", "01", "02"]))
    );
    let order: Vec<_> =
        project.calls("implement").iter().map(|call| call["dispatch"]["slice"].clone()).collect();
    assert_eq!(order, ["01.2", "01.1", "02"]);
}

#[test]
fn a_ticket_that_is_already_met_is_proved_and_reviewed_with_no_worker() {
    let project = prose();
    let mut met = planned("01", "A");
    met["contract"] = json!([{"source": "Feature 01 works", "requirement": "It adds", "holds": "sh tests/add.sh"}]);
    project.script(json!({"plan": [{"report": {"slices": [met]}}]}));
    assert_eq!(each(&project.run(&[], 0), "route"), json!(["B"]));
    assert_eq!(project.roles(), "plan contract");
}

#[test]
fn a_design_is_committed_without_its_prototype_and_only_sourced_invariants_join() {
    let project = Project::new(&[]);
    project.ticket("01", "Route: C");
    let invariants = json!([
        {"source": "Feature 01 works", "requirement": "Addition stays", "holds": "sh tests/add.sh"},
        {"source": "It would be nice", "requirement": "Telemetry", "check": "false"},
    ]);
    project.script(json!({"design": [design(invariants)]}));
    project.run(&[], 0);
    let files = "docs/design/calc-01.md\ndocs/observations/calc-01.md\nlib/01\ntests/01.sh";
    assert_eq!(project.sh("git diff --name-only HEAD hayward/calc"), files);
    let worker = &project.calls("implement")[0];
    assert_eq!(worker["dispatch"]["contract"].as_array().unwrap().len(), 2);
    assert_eq!(worker["files"]["design"], "# One writer");
}

#[test]
fn nothing_is_built_on_a_design_with_an_open_question() {
    let project = Project::new(&[]);
    project.ticket("01", "Route: C");
    project.script(json!({"design": [{"report": {"design": "x", "openQuestions": ["Who owns the lock?"]}}, design(json!([]))]}));
    assert_eq!(project.run(&[], 4)["slices"][0]["question"], "Who owns the lock?");
    assert_eq!((&*project.roles(), &*models(&project)), ("design diagnose", "large large"));
    project.json(&["answer", "calc", "01", "The server."], 0);
    project.run(&[], 0);
}

#[test]
fn a_design_event_raises_the_route() {
    let project = Project::new(&[]);
    project.ticket("01", "Route: B");
    project.script(json!({"review": [{"report": {"status": "DESIGN_EVENT", "summary": "Two writers"}}, {}], "design": [design(json!([]))]}));
    assert_eq!(each(&project.run(&[], 0), "route"), json!(["C"]));
    assert_eq!(project.roles(), "implement contract design implement contract failure-modes");
    assert_has(&project.calls("design")[0]["prompt"], "Two writers");
}

#[test]
fn at_a_boundary_the_planner_decides_and_the_files_are_kept() {
    let project = Project::new(&["01"]);
    let mut wider = planned("01", "A");
    wider["scope"] = json!(["**"]);
    project.script(json!({
        "implement": [{"sh": HONEST, "report": {"status": "INCOMPLETE", "boundary": "It needs the README"}}, {"sh": "echo new > README.md"}],
        "plan": [{"report": {"slices": [wider]}}],
    }));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement plan implement");
    assert_has(&project.calls("plan")[0]["prompt"], "It needs the README");
}

#[test]
fn a_changed_requirement_is_planned_again_but_a_tick_or_comment_is_no_change() {
    let project = prose();
    project.ticket("02", "");
    project.script(json!({"plan": [plan("01", "A")], "implement 01": [{}]}));
    project.run(&["--max-attempts", "1"], 5);
    project.sh("cd .scratch/calc/issues; sed 's/\\[ \\]/[x]/' 01-feature.md > x; printf '\\n## Comments\\nSoon?\\n' >> x; mv x 01-feature.md");
    assert_eq!(project.run(&["--max-attempts", "1"], 5)["notices"], json!([]));
    assert_eq!(project.calls("plan").len(), 1);

    project.sh(
        "cd .scratch/calc/issues; for f in *; do sed 's/works/works fast/' $f > x; mv x $f; done",
    );
    project.script(json!({"plan": [plan("01", "A")]}));
    let run = project.run(&[], 0);
    assert_eq!((project.calls("plan").len(), project.calls("implement 02").len()), (2, 1));
    assert_has(&run["notices"][1], "02 changed after it was accepted");
    assert_eq!(project.json(&["land", "calc"], 0)["marked"].as_array().unwrap().len(), 1);
}

#[test]
fn spec_kit_tasks_are_sliced_by_user_story() {
    let project = Project::new(&[]);
    project.write(
        "specs/001-calc/tasks.md",
        "## Phase 1: User Story 1\n- [ ] T001 [US1] Write lib/US1\n- [ ] T002 [US1] Test it\n",
    );
    let mut story = planned("US1", "A");
    story["contract"][0]["source"] = json!("Write lib/US1");
    project.script(json!({"plan": [{"report": {"slices": [story]}}]}));
    assert_eq!(each(&project.json(&["run", "specs/001-calc"], 0)["run"], "id"), json!(["US1"]));
    project.json(&["land", "001-calc"], 0);
    assert!(!project.read("specs/001-calc/tasks.md").contains("[ ]"));
}

#[test]
fn a_false_claim_that_the_ticket_is_met_goes_back_to_the_planner() {
    let project = prose();
    let mut met = planned("01", "A");
    met["contract"] = json!([{"source": "Feature 01 works", "holds": "sh tests/01.sh"}]);
    project.script(json!({
        "plan": [{"report": {"slices": [met]}}, plan("01", "A")],
        "implement": [{"sh": "echo true > tests/01.sh"}],
    }));
    let run = project.run(&["--max-attempts", "2"], 5);
    assert_has(&run["slices"][0]["failure"], "passes without the change");
    assert_eq!(project.roles(), "plan plan implement");
}

#[test]
fn agents_get_the_ticket_as_written_though_the_record_masks_it() {
    let (project, example) = (Project::new(&[]), "It parses `password=swordfish` too");
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\n\n## Acceptance criteria\n- [ ] {example}\n"),
    );
    let mut slice = planned("01", "A");
    slice["contract"][0]["source"] = example.into();
    project.script(json!({"plan": [{"report": {"slices": [slice]}}]}));
    project.run(&[], 0);
    for call in project.calls("") {
        assert_has(&call["prompt"], example);
        assert_has(&call["files"]["ticket"], example);
    }
    assert_eq!(project.sh("grep -rl swordfish .scratch/afk-runs || true"), "");
}

#[test]
fn what_was_tried_under_one_plan_does_not_count_under_the_next() {
    let project = Project::new(&[]);
    let criteria = "## Acceptance criteria\n- [ ] Feature 01 works\n  Check: `sh tests/add.sh`\n";
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\nRoute: A\nScope: lib/**\n\n{criteria}"),
    );
    let mut met = planned("01", "B");
    met["contract"] = json!([{"source": "Feature 01 works", "holds": "sh tests/add.sh"}]);
    project.script(json!({
        "implement": [{"sh": "touch lib/01"}, {"report": {"status": "INCOMPLETE", "boundary": "It is there already"}}],
        "plan": [{"report": {"slices": [met]}}],
    }));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement implement plan contract");
}
