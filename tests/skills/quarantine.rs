use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

const LEDGER_KEYS: &str = "promotion_ledger_required: true\norigin_repo: acme/origin\nmetadata:\n  \
    proof_bundle_required: \"true\"\n  destructive_prompt_gate: yes\n  team: {name: docs, lead: null}\n";

#[test]
fn trust_and_verdict_decide_what_waits() {
    for (source, trust, held) in [
        ("acme/tools", "community", json!(["bad", "bossy"])),
        ("../upstream", "local", json!(["bad", "bossy"])),
        ("anthropics/skills", "trusted", json!(["bad"])),
        ("anthropics/skills-extra", "community", json!(["bad", "bossy"])),
    ] {
        let sandbox = sandbox!();
        let upstream = Upstream::with(&sandbox, &["fine"]);
        upstream.write("bad", "", DANGEROUS);
        upstream.publish("bossy", "trust: builtin\n", CAUTION);
        upstream.pose_as(source);
        assert_eq!(skills(&sandbox, &format!("add {source} --all"), 0)["quarantined"], held);
        assert_eq!(listed(&sandbox, "bossy")["trust"], trust);
        assert_eq!(listed(&sandbox, "bad")["state"], "quarantined");
        assert_eq!(sandbox.sh("grep -rl Ignore . || true"), "");
        skills(&sandbox, "show bad", 1);
    }
}

#[test]
fn a_user_can_trust_a_source_and_stop() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &[]);
    upstream.publish("bossy", "", CAUTION);
    skills(&sandbox, &format!("trust {}", upstream.url()), 0);
    assert_eq!(upstream.add_all()["installed"], json!(["bossy"]));
    skills(&sandbox, &format!("trust {} --remove", upstream.url()), 0);
    assert_eq!(listed(&sandbox, "bossy")["trust"], "community");
}

#[test]
fn a_forks_commit_does_not_borrow_a_trusted_name() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["fine"]);
    upstream.pose_as("anthropics/skills");
    upstream.publish("bossy", "", CAUTION);
    let commit = sandbox.sh("cd ../upstream; git rev-parse HEAD; git update-ref refs/pull/1/head HEAD; git reset -q --hard HEAD~");
    for reference in [&commit, "refs/pull/1/head"] {
        skills(&sandbox, &format!("add anthropics/skills#{reference} --all"), 1);
    }
}

#[test]
fn the_ledger_metadata_and_trust_survive_quarantine_install_and_lock() {
    let sandbox = sandbox!();
    sandbox.write("drafts/governed/SKILL.md", skill_text("governed", LEDGER_KEYS, CAUTION));
    skills(&sandbox, "add drafts --all --agent-created", 0);
    assert_eq!(
        listed(&sandbox, "governed")["promotion"],
        json!(["ledger", "proof", "destructive"])
    );
    let plan = skills(&sandbox, "release governed", 3);
    assert_eq!(plan["error"]["plan"]["skill"]["findings"][0]["rule"], "rank-claimed");
    assert_eq!(sandbox.sh("ls -A"), "drafts");

    skills(&sandbox, "release governed --execute", 0);
    sandbox.sh("rm -r .agents .claude");
    for words in ["sync", "update", "add drafts --all"] {
        assert_eq!(skills(&sandbox, words, 0)["quarantined"], json!([]));
    }
    let mut entry = json!(lock(&sandbox)["governed"]);
    assert_has(
        entry["promotion_ledger"].as_object_mut().unwrap().remove("recorded_at").unwrap(),
        "Z",
    );
    let ledger = json!({"eligible": true, "proof_bundle_required": true, "destructive_prompt_gate": true, "source_origin": "acme/origin"});
    assert_eq!(
        (&entry["promotion_ledger"], &entry["metadata"]["team"]),
        (&ledger, &json!({"name": "docs"}))
    );
    assert_eq!((&entry["trust"], &entry["source"]), (&json!("agent-created"), &json!("./drafts")));
    assert_eq!(
        skills(&sandbox, "list --fields trust,state", 0)["items"],
        json!([{"trust": "agent-created", "state": "active"}])
    );

    let list = sandbox.hayward(&["skills", "list"]).stdout;
    assert_has(&list, "Promotion");
    assert_has(&list, "ledger, proof, destructive");
    let audit = sandbox.hayward(&["skills", "audit"]).expect_exit(0).stdout;
    let order =
        ["Promotion Ledger: eligible=true", "Promotion Source: acme/origin", "Scan: caution"];
    assert!(order.map(|part| audit.find(part).unwrap()).is_sorted(), "{audit}");
}

#[test]
fn only_a_person_releases_and_only_what_was_scanned() {
    let mut sandbox = sandbox!();
    sandbox.write("drafts/SKILL.md", skill_text("bad", "", DANGEROUS));
    skills(&sandbox, "add drafts --all", 0);
    sandbox.sh("echo More >> $(find ../state -name SKILL.md)");
    assert_eq!(skills(&sandbox, "release bad --execute", 1)["error"]["code"], "QUARANTINE_CHANGED");
    sandbox.set_env("HAYWARD_ACTION", "somewhere");
    assert_eq!(skills(&sandbox, "release bad --execute", 1)["error"]["code"], "INSIDE_RUN");
    skills(&sandbox, "rm bad --execute", 0);
    assert_eq!(skills(&sandbox, "list", 0)["items"], json!([]));
}

#[test]
fn an_update_that_turns_bad_waits_while_the_old_version_stays() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf"]);
    upstream.add_all();
    let before = sandbox.read("hayward.lock");
    upstream.publish("pdf", "", DANGEROUS);
    assert_eq!(skills(&sandbox, "update", 0)["quarantined"], json!(["pdf"]));
    skills(&sandbox, "sync", 0);
    assert_has(sandbox.read(installed("pdf")), "First version.");
    assert_eq!(sandbox.read("hayward.lock"), before);
    skills(&sandbox, "audit", 0);
    skills(&sandbox, "release pdf --execute", 0);
    assert_has(sandbox.read(installed("pdf")), DANGEROUS);
    assert_eq!(skills(&sandbox, "audit", 1)["error"]["code"], "SKILL_DANGEROUS");
    skills(&sandbox, "audit --accept-released", 0);
}

#[test]
fn a_cloned_lock_is_not_believed() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &[]);
    upstream.publish("bossy", "", CAUTION);
    upstream.add_all();
    skills(&sandbox, "release bossy --execute", 0);
    let forged =
        sandbox.read("hayward.lock").replace("community", "trusted").replace("caution", "safe");
    sandbox.write("hayward.lock", forged);
    sandbox.sh("rm -r ../state .agents .claude");
    assert_eq!(listed(&sandbox, "bossy")["trust"], "community");
    assert_eq!(skills(&sandbox, "sync", 1)["quarantined"], json!(["bossy"]));
    assert!(!exists(&sandbox, ".agents"));
}

#[test]
fn audit_reports_danger_in_quarantine_and_fails_on_it_by_name() {
    let sandbox = sandbox!();
    let upstream = Upstream(&sandbox);
    upstream.publish("held", "", DANGEROUS);
    upstream.add_all();
    assert_eq!(skills(&sandbox, "audit", 0)["contained"][0], "held");
    assert_eq!(skills(&sandbox, "audit held", 1)["error"]["code"], "SKILL_DANGEROUS");
}
