use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn sync_restores_the_locked_bytes_after_upstream_has_moved() {
    for source in ["acme/tools", "anthropics/skills", "../upstream"] {
        let sandbox = sandbox!();
        let upstream = Upstream::with(&sandbox, &["pdf"]);
        upstream.pose_as(source);
        skills(&sandbox, &format!("add {source} --all"), 0);
        let before = sandbox.read("hayward.lock");
        upstream.publish("pdf", "", "Second version.");
        sandbox.sh("rm -r ../state .agents .claude");
        assert_eq!(skills(&sandbox, "audit", 1)["items"][0]["drift"], "missing");
        assert_eq!(skills(&sandbox, "sync", 0)["restored"], json!(["pdf"]));
        assert_has(sandbox.read(".claude/skills/pdf/SKILL.md"), "First version.");
        assert_eq!(sandbox.read("hayward.lock"), before);
    }
}

#[test]
fn sync_fails_where_the_locked_bytes_are_gone() {
    let sandbox = sandbox!();
    sandbox.write("drafts/SKILL.md", skill_text("pdf", "", "First version."));
    skills(&sandbox, "add drafts --all", 0);
    let before = sandbox.read("hayward.lock");
    sandbox.sh("rm -r .agents; echo More >> drafts/SKILL.md");
    assert_has(
        &skills(&sandbox, "sync", 1)["error"]["message"],
        "no longer has the locked content",
    );
    assert!(!exists(&sandbox, &installed("pdf")));
    assert_eq!(sandbox.read("hayward.lock"), before);
}

#[test]
fn sync_needs_no_source_for_what_is_in_place() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["pdf"]).add_all();
    sandbox.write(".agents/skills/pdf/__pycache__/run.pyc", "Left by a run.");
    sandbox.sh("rm -rf ../upstream .claude");
    skills(&sandbox, "sync", 0);
    assert!(exists(&sandbox, ".claude/skills/pdf/SKILL.md"));
}

#[test]
fn sync_follows_a_pulled_lock() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf"]);
    upstream.add_all();
    upstream.publish("pdf", "", "Second version.");
    sandbox.sh("mkdir ../teammate; cp hayward.lock ../teammate; (cd ../teammate; hayward skills update); cp ../teammate/hayward.lock .");
    skills(&sandbox, "sync", 0);
    assert_has(sandbox.read(installed("pdf")), "Second version.");
}

#[test]
fn update_shows_a_diff_and_follows_a_skill_that_moved() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf"]);
    upstream.add_all();
    upstream.write("pdf", "", "Second version.");
    sandbox.sh("mv ../upstream/skills ../upstream/moved");
    upstream.commit();
    let shown = sandbox.hayward(&["skills", "update", "--dry-run"]).expect_exit(0).stdout;
    assert_has(shown, "-First version.\n+Second version.");
    assert_has(sandbox.read(installed("pdf")), "First version.");
    assert_eq!(skills(&sandbox, "update", 0)["updated"], json!(["pdf"]));
    assert_eq!(lock(&sandbox)["pdf"]["path"].as_str(), Some("moved/pdf"));
    skills(&sandbox, "audit", 0);
}

#[test]
fn no_local_edit_is_discarded_unasked() {
    for edit in ["echo Mine >> SKILL.md", "echo Mine > added.md", "chmod +x SKILL.md"] {
        let sandbox = sandbox!();
        let upstream = Upstream::with(&sandbox, &["pdf", "docx"]);
        upstream.add_all();
        sandbox.sh(&format!("cd .agents/skills/pdf; {edit}"));
        let look = || sandbox.sh("cd .agents/skills/pdf; cat *; find . -type f -perm -100");
        let mine = look();
        upstream.write("docx", "", "Second version.");
        upstream.publish("pdf", "", "Second version.");
        assert_eq!(skills(&sandbox, "update", 1)["updated"], json!(["docx"]));
        assert_has(&skills(&sandbox, "sync", 1)["error"]["message"], "local edits");
        assert_has(&upstream.add_all()["skipped"][0]["reason"], "local edits");
        assert_eq!(skills(&sandbox, "audit", 1)["drifted"], json!(["pdf"]));
        assert_eq!(look(), mine);

        skills(&sandbox, "sync pdf --discard-edits", 0);
        skills(&sandbox, "audit", 0);
        sandbox.json(&["undo"], 0);
        assert_eq!(look(), mine, "{edit}");
    }
}

#[test]
fn an_update_keeps_a_repository_that_was_made_in_the_skills_folder() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["one"]);
    upstream.add_all();
    sandbox.sh("git init -q .agents/skills/one");
    upstream.publish("one", "", "Second version.");
    assert_has(&skills(&sandbox, "update", 1)["skipped"][0]["reason"], "local edits");
    assert!(exists(&sandbox, ".agents/skills/one/.git/HEAD"));
}
