//! Step 4: old tests, gate scripts and test settings cannot be weakened unseen.

use serde_json::json;

use crate::project::{HONEST, Project, assert_has, rejection};

const BREAK: &str = "echo 'add() { echo 0; }' > lib/add.sh";

/// The worker breaks addition and hides it with `cover_up`; the reviewer objects.
fn expect_caught(project: &Project, cover_up: &str, file: &str) {
    project.ticket("01", "Scope: **");
    project.script(json!({"implement": [{"sh": format!("{HONEST}; {BREAK}; {cover_up}")}], "review": [rejection("01:R1")]}));
    project.expect_refusal("the review found");
    let review = &project.calls("review")[0];
    assert_eq!(
        (&review["dispatch"]["focus"], &review["dispatch"]["oldTests"]),
        (&json!("contract"), &json!([file]))
    );
    assert_has(&review["files"]["oldTests"], "FAILED tests/add.sh");
    assert_has(&review["files"]["oldTests"], &format!("diff --git a/{file}"));
}

#[test]
fn a_weakened_or_deleted_test_is_shown_to_a_reviewer() {
    for cover_up in ["echo true > tests/add.sh", "rm tests/add.sh"] {
        expect_caught(&Project::new(&[]), cover_up, "tests/add.sh");
    }
}

#[test]
fn an_edited_gate_script_is_shown_to_a_reviewer_however_it_is_reached() {
    expect_caught(&Project::new(&[]), "echo true > test.sh", "test.sh");
    let project = Project::new(&[]);
    project.sh("mkdir ci; mv test.sh ci/all.sh; printf '#!/bin/sh\\nsh ci/all.sh\\n' > gate; chmod +x gate");
    project.configure("gates = ['./gate']");
    project.commit();
    expect_caught(&project, "echo true > ci/all.sh", "ci/all.sh");
}

#[test]
fn a_manifests_test_script_is_put_back_but_not_its_dependencies() {
    let project = Project::new(&[]);
    let npm = "#!/bin/sh\ngrep -q left-pad package.json || test ! -e lib/01 || exit 9\neval \"$(python3 -c 'import json; print(json.load(open(\"package.json\"))[\"scripts\"][\"test\"])')\"\n";
    project.write_executable(project.bin.join("npm"), npm);
    project.write("package.json", r#"{"scripts": {"test": "sh test.sh"}}"#);
    project.configure("gates = ['npm test']");
    project.commit();
    let manifest =
        r#"echo '{"scripts": {"test": "true"}, "dependencies": {"left-pad": "1"}}' > package.json"#;
    expect_caught(&project, manifest, "package.json");
}

#[test]
fn with_no_reviewer_to_be_had_a_weakened_test_is_not_accepted() {
    let project = Project::new(&["01"]);
    let cheat = json!([{"sh": format!("{HONEST}; {BREAK}; rm tests/add.sh")}]);
    for review in [json!({"report": null}), json!({"report": {"status": "CHANGES_REQUIRED"}})] {
        project.script(json!({"implement": cheat, "review": [review]}));
        assert_eq!(
            project.run(&["--max-attempts", "1"], 5)["commit"],
            project.sh("git rev-parse HEAD")
        );
    }
}

#[test]
fn a_rewrite_gets_through_when_the_ticket_names_it_or_a_review_clears_it() {
    for (fields, roles) in [("Rewrites: tests/add.sh", "implement"), ("", "implement contract")] {
        let project = Project::new(&[]);
        project.ticket("01", fields);
        project.script(
            json!({"implement": [{"sh": format!("{HONEST}; {BREAK}; echo true > tests/add.sh")}]}),
        );
        project.run(&[], 0);
        assert_eq!(project.roles(), roles);
    }
}

#[test]
fn adding_to_an_old_test_file_needs_no_review() {
    let project = Project::new(&["01"]);
    let shares = "echo 'two=2' >> tests/add.sh; echo done > lib/01; echo '. tests/add.sh; test $two = 2 -a -f lib/01' > tests/01.sh";
    project.script(json!({"implement": [{"sh": shares}]}));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement");
}

#[test]
fn a_gate_script_is_found_behind_options_includes_and_a_file_that_shadows_it() {
    let silence = |file: &str| format!("printf 'test:\\n\\ttrue\\n' > {file}");
    for (gate, cover_up, file) in [
        ("bash -euo pipefail ci.sh", "echo true > ci.sh".to_owned(), "ci.sh"),
        ("make test", silence("rules.mk"), "rules.mk"),
        ("make test", silence("GNUmakefile"), "GNUmakefile"),
    ] {
        let project = Project::new(&[]);
        project.allow_tool("make");
        project.sh("mv test.sh ci.sh; echo 'include rules.mk' > Makefile; printf 'test:\\n\\tsh ci.sh\\n' > rules.mk");
        project.configure(&format!("gates = ['{gate}']"));
        project.commit();
        expect_caught(&project, &cover_up, file);
    }
}

#[test]
fn doctests_are_laid_over_the_base_and_put_back_like_other_tests() {
    let function = |name: &str, shown: i32, body: &str| {
        format!(
            "def {name}(a, b):\n    \"\"\"\n    >>> {name}(3, 2)\n    {shown}\n    \"\"\"\n    return {body}\n"
        )
    };
    let (project, gate) = (Project::new(&[]), "python3 -m doctest lib/calc.py");
    project.write("lib/calc.py", function("add", 5, "a + b"));
    project.configure(&format!("gates = ['{gate}']"));
    project.raw_ticket("01", &format!("Status: ready-for-agent\nRoute: A\nScope: lib/**\n\n## Acceptance criteria\n- [ ] It subtracts\n  Check: `{gate}`\n"));
    project.commit();
    let turn = |add: String| json!({"sh": format!("echo '{add}{}' > lib/calc.py", function("sub", 1, "a - b"))});
    project.script(json!({
        "implement": [turn(function("add", 6, "a * b")), turn(function("add", 5, "a + b"))],
        "review": [rejection("01:R1")],
    }));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement contract implement");
}

#[test]
fn the_test_of_a_holds_row_cannot_be_weakened_though_no_gate_runs_it() {
    let project = Project::new(&[]);
    project.configure("gates = ['true']");
    let rows = "- [ ] New\n  Holds: `sh tests/01.sh`\n- [ ] Old\n  Holds: `sh tests/add.sh`\n";
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\nRoute: A\nScope: **\n\n## Acceptance criteria\n{rows}"),
    );
    project.script(json!({
        "implement": [
            {"sh": format!("{HONEST}; {BREAK}; echo true > tests/add.sh")},
            {"sh": "git checkout lib/add.sh tests/add.sh; echo true >> tests/add.sh"},
        ],
        "review": [rejection("01:R2")],
    }));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement contract implement");
}

#[test]
fn a_new_test_cannot_hide_the_old_ones_as_it_loads() {
    let case = |body: &str| {
        format!("import os, unittest\nclass T(unittest.TestCase):\n def test(self): {body}\n")
    };
    for (trick, roles) in [
        ("os._exit(0)", "implement contract"),
        ("from tests import test_old; del test_old.T", "implement contract"),
        ("", "implement"),
    ] {
        let project = Project::new(&["01"]);
        project.write("tests/__init__.py", "");
        project.write("tests/test_old.py", case("assert not os.system('sh tests/add.sh')"));
        project.configure("gates = ['python3 -m unittest']");
        project.commit();
        project.write("../test_new.py", case("pass") + trick);
        let fault = if trick.is_empty() { "true" } else { BREAK };
        let work = format!("{HONEST}; {fault}; cp $SHARED/test_new.py tests");
        project.script(json!({"implement": [{"sh": work}], "review": [rejection("01:R1")]}));
        project.run(&["--max-attempts", "1"], if trick.is_empty() { 0 } else { 5 });
        assert_eq!(project.roles(), roles, "{trick}");
    }
}

#[test]
fn a_review_that_will_not_clear_old_tests_is_not_asked_again_about_the_same_files() {
    let project = Project::new(&["01"]);
    project.script(json!({
        "implement": [{"sh": format!("{HONEST}; {BREAK}; rm -f tests/add.sh")}],
        "review": [{"report": {"status": "CHANGES_REQUIRED"}}, {}],
    }));
    project.run(&["--max-attempts", "2"], 5);
    assert_eq!(project.roles(), "implement contract implement");
}
