use hayward_skills::evidence::{self, By, Outcome};
use hayward_store::{Home, Project};
use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

const CONTRACT: &str =
    "inputs: [a file]\nmetadata:\n  outputs: a report\n  verification: the tests pass\n";

fn rate(sandbox: &Sandbox, name: &str, good: usize, bad: usize) {
    for (outcome, times) in [("good", good), ("bad", bad)] {
        (0..times).for_each(|_| _ = skills(sandbox, &format!("feedback {name} {outcome}"), 0));
    }
}

#[test]
fn promotion_takes_a_contract_and_evidence_for_this_very_content() {
    let sandbox = sandbox!();
    sandbox.write(installed("notes"), skill_text("notes", "", "Write notes."));
    let missing =
        || skills(&sandbox, "promote notes", 1)["error"]["missing"].as_array().unwrap().len();
    assert_eq!(missing(), 4);
    skills(&sandbox, "set notes --inputs commits --outputs notes --verification links", 0);
    rate(&sandbox, "notes", 2, 0);
    assert_eq!(missing(), 1);
    rate(&sandbox, "notes", 1, 0);
    skills(&sandbox, "promote notes", 0);
    assert_eq!(listed(&sandbox, "notes")["state"], "promoted");
    skills(&sandbox, "demote notes", 0);
    assert_eq!(listed(&sandbox, "notes")["state"], "active");

    skills(&sandbox, "promote notes", 0);
    sandbox.write(".agents/skills/notes/more.md", "An edit.");
    assert_eq!(listed(&sandbox, "notes")["state"], "active");
    assert_eq!(skills(&sandbox, "show notes", 0)["promotionEligible"], false);
    assert_eq!(missing(), 1);
}

#[test]
fn a_proof_bundle_comes_only_from_a_run_and_counts_once() {
    let sandbox = sandbox!();
    sandbox.write(
        installed("notes"),
        skill_text("notes", &format!("proof_bundle_required: 'true'\n{CONTRACT}"), ""),
    );
    rate(&sandbox, "notes", 3, 0);
    assert_has(&skills(&sandbox, "promote notes", 1)["error"]["message"], "proof bundle");
    let hash =
        &hayward_skills::content_hash(&sandbox.project.join(".agents/skills/notes")).unwrap();
    let outcome = Outcome {
        skill: "Notes",
        hash,
        good: true,
        proof: Some(Path::new("bundle")),
        by: By::Run,
        note: "",
    };
    for _ in 0..2 {
        evidence::record(&Home::at(&sandbox.home), &Project::discover(&sandbox.project), &outcome)
            .unwrap();
    }
    assert_eq!(
        skills(&sandbox, "show notes", 0)["evidence"],
        json!({"good": 4, "bad": 0, "proven": 1})
    );
    skills(&sandbox, "promote notes", 0);
}

#[test]
fn the_five_fields_follow_from_the_skills_keys_and_its_scan() {
    for (keys, body, [destructive, snapshot, rollback]) in [
        ("", "Never run `git reset --hard`.", [false, false, true]),
        ("snapshot_required: true\n", "", [false, true, true]),
        ("destructive: \"true\"\n", "", [true, true, true]),
        ("", "Run `rm -rf uploads`.", [true, true, true]),
        ("", "Run `kubectl delete namespace staging`.", [true, true, false]),
        ("rollback: none\n", "Reset the staging database.", [true, true, false]),
        ("rollback: Restore the dump.\n", "Reset the staging database.", [true, true, true]),
    ] {
        let sandbox = sandbox!();
        sandbox.write(installed("tidy"), skill_text("tidy", &format!("{keys}{CONTRACT}"), body));
        rate(&sandbox, "tidy", 3, 0);
        let shown = skills(&sandbox, "show tidy", 0);
        let fields = [
            "contractComplete",
            "destructive",
            "snapshotRequired",
            "rollbackPossible",
            "promotionEligible",
        ];
        assert_eq!(
            fields.map(|field| shown[field] == true),
            [true, destructive, snapshot, rollback, rollback],
            "{keys}{body}"
        );
    }
}

#[test]
fn audit_grades_from_evidence() {
    let sandbox = sandbox!();
    for (name, good, bad) in [("a", 4, 1), ("b", 2, 2), ("c", 1, 2), ("d", 0, 2)] {
        sandbox.write(installed(name), skill_text(name, "", ""));
        rate(&sandbox, name, good, bad);
    }
    let grades =
        |flags: &str| sandbox.sh(&format!("hayward skills audit --fields grade {flags} | xargs"));
    assert_eq!(grades(""), "good middling bad ungraded");
    assert_eq!(grades("--min-outcomes 2 --good-percent 90"), "middling middling bad bad");
    let shown = sandbox.hayward(&["skills", "audit"]).stdout;
    ["skills freeze a", "improve it", "skills disable c"]
        .iter()
        .for_each(|advice| assert_has(&shown, advice));
}

#[test]
fn an_agent_in_a_run_cannot_vouch_for_a_skill() {
    let mut sandbox = sandbox!();
    sandbox.write(installed("notes"), skill_text("notes", "", ""));
    sandbox.set_env("HAYWARD_ACTION", "somewhere");
    for words in [
        "feedback notes good",
        "promote notes",
        "unfreeze notes",
        "set notes --inputs x",
        "trust .",
    ] {
        assert_eq!(skills(&sandbox, words, 1)["error"]["code"], "INSIDE_RUN");
    }
    sandbox.write("drafts/SKILL.md", skill_text("draft", "", ""));
    skills(&sandbox, "add drafts --all", 0);
    assert_eq!(listed(&sandbox, "draft")["trust"], "agent-created");
}

#[test]
fn each_slice_of_a_run_counts_once_however_often_it_is_recorded() {
    use hayward_skills::evidence::{self, By, Outcome};
    let sandbox = sandbox!();
    let home = hayward_store::Home::at(&sandbox.home);
    let project = hayward_store::Project::discover(&sandbox.project);
    let slices = [("01", true), ("02", true), ("03", true), ("04", false)];
    for (note, good) in slices.repeat(3) {
        let proof = good.then_some(Path::new("manifest.json"));
        let outcome = Outcome { skill: "one", hash: "h", good, proof, by: By::Run, note };
        evidence::record(&home, &project, &outcome).unwrap();
    }
    let tally = evidence::Tallies::read(&home, &project).unwrap().of("one", "h");
    assert_eq!((tally.good, tally.proven, tally.bad), (3, 3, 1));
}
