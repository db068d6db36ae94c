use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn a_skill_is_installed_linked_and_locked_and_the_users_home_is_left_alone() {
    let sandbox = sandbox!();
    sandbox.write_executable("../upstream/skills/pdf/scripts/run.sh", "sudo make install\n");
    let upstream = Upstream::with(&sandbox, &["pdf", "docx"]);
    let added =
        sandbox.hayward(&["skills", "add", &upstream.url(), "--skill", "pdf"]).expect_exit(0);
    assert_has(added.stdout, "Installed pdf: safe (uses sudo)");
    assert_eq!(sandbox.sh("readlink .claude/skills/pdf"), "../../.agents/skills/pdf");
    sandbox.sh("test -x .claude/skills/pdf/scripts/run.sh");
    assert_eq!(
        sandbox.sh("ls -A .agents .agents/skills ../user | xargs"),
        "../user: .gitconfig .agents: skills .agents/skills: pdf"
    );
    let entry = &lock(&sandbox)["pdf"];
    assert_eq!(entry["commit"].as_str().unwrap(), sandbox.sh("git -C ../upstream rev-parse HEAD"));
    assert_eq!(
        (entry["trust"].as_str(), entry["verdict"].as_str()),
        (Some("community"), Some("safe"))
    );
}

#[test]
fn adding_again_succeeds_and_changes_nothing() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf"]);
    upstream.add_all();
    let before = sandbox.read("hayward.lock");
    upstream.commit();
    assert_eq!(upstream.add_all()["installed"], json!(["pdf"]));
    sandbox.write(".agents/skills/pdf/mine.md", "Mine.");
    assert_eq!(upstream.add_all()["installed"], json!(["pdf"]));
    assert_eq!(
        (sandbox.read("hayward.lock"), sandbox.read(".agents/skills/pdf/mine.md")),
        (before, "Mine.".into())
    );
}

#[test]
fn global_skills_go_to_the_users_home_and_only_change_with_the_flag() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["pdf"]).url();
    skills(&sandbox, &format!("add {url} --all --global"), 0);
    assert_has(sandbox.read("../user/.claude/skills/pdf/SKILL.md"), "First version.");
    assert_eq!(sandbox.sh("ls -A"), "");
    assert_eq!(listed(&sandbox, "pdf")["scope"], "user");
    assert_has(&skills(&sandbox, "disable pdf", 1)["error"]["suggestedAction"], "--global");
    skills(&sandbox, "disable pdf --global", 0);
}

#[test]
fn a_hand_written_skill_of_the_same_name_is_never_replaced() {
    for folder in [".agents/skills/pdf", ".claude/skills/pdf", ".gemini/skills/mine"] {
        let sandbox = sandbox!();
        let upstream = Upstream::with(&sandbox, &["pdf", "docx"]);
        let mine = skill_text("pdf", "", "Mine.");
        sandbox.write(format!("{folder}/SKILL.md"), &mine);
        skills(&sandbox, "freeze pdf", 0);
        let added = upstream.add_all();
        assert_eq!(added["installed"], json!(["docx"]));
        assert_has(&added["skipped"][0]["reason"], folder);
        skills(&sandbox, &format!("add {} --skill pdf", upstream.url()), 1);
        assert_eq!(sandbox.read(format!("{folder}/SKILL.md")), mine);
    }
}

#[test]
fn a_skill_from_another_source_is_not_replaced() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["pdf"]).add_all();
    sandbox.write("other/SKILL.md", skill_text("pdf", "", "Other."));
    assert_has(&skills(&sandbox, "add other --all", 1)["skipped"][0]["reason"], "skills rm pdf");
    assert_has(sandbox.read(installed("pdf")), "First version.");
}

#[test]
fn skills_folders_that_are_links_work() {
    for setup in [
        "mkdir .claude; ln -s ../.agents/skills .claude/skills",
        "mkdir -p ../dotfiles/c; ln -s ../dotfiles/c .claude",
    ] {
        let sandbox = sandbox!();
        sandbox.sh(setup);
        Upstream::with(&sandbox, &["pdf"]).add_all();
        assert_has(sandbox.read(".claude/skills/pdf/SKILL.md"), "First version.");
        skills(&sandbox, "disable pdf", 0);
        assert!(!exists(&sandbox, ".claude/skills/pdf"), "{setup}");
        skills(&sandbox, "enable pdf", 0);
        assert_has(sandbox.read(".claude/skills/pdf/SKILL.md"), "First version.");
        assert_eq!(skills(&sandbox, "list", 0)["items"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn rm_is_braked_and_can_be_undone() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["pdf", "docx"]).add_all();
    sandbox.write(".agents/skills/pdf/mine.md", "Mine.");
    let before = sandbox.read("hayward.lock");
    assert_eq!(skills(&sandbox, "rm pdff", 1)["error"]["suggestions"][0], "pdf");
    assert_has(&skills(&sandbox, "rm pdf", 3)["error"]["plan"], ".agents/skills/pdf");
    assert!(exists(&sandbox, &installed("pdf")));
    skills(&sandbox, "rm pdf --execute", 0);
    assert!(!exists(&sandbox, ".agents/skills/pdf") && !exists(&sandbox, ".claude/skills/pdf"));
    assert!(!lock(&sandbox).contains_key("pdf"));
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.read(".claude/skills/pdf/mine.md"), "Mine.");
    assert_eq!(sandbox.read("hayward.lock"), before);
}

#[test]
fn rm_of_a_linked_skill_removes_only_the_link() {
    let sandbox = sandbox!();
    sandbox.write("../elsewhere/SKILL.md", skill_text("notes", "", ""));
    sandbox.sh("mkdir -p .claude/skills; ln -s ../../../elsewhere .claude/skills/notes");
    skills(&sandbox, "rm notes --execute", 0);
    assert!(!exists(&sandbox, ".claude/skills/notes") && exists(&sandbox, "../elsewhere/SKILL.md"));
}

#[test]
fn locks_from_two_branches_merge() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["a", "m", "z"]).url();
    skills(&sandbox, &format!("add {url} --skill m"), 0);
    sandbox.commit();
    for name in ["a", "z"] {
        sandbox.sh(&format!("git checkout -q -b {name} main"));
        skills(&sandbox, &format!("add {url} --skill {name}"), 0);
        sandbox.commit();
    }
    sandbox.sh("git merge -q --no-edit a");
    assert_eq!(Vec::from_iter(lock(&sandbox).keys()), ["a", "m", "z"]);
    skills(&sandbox, "audit", 0);
}

#[test]
fn a_projects_link_does_not_lead_an_install_into_the_users_home() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["pdf"]).url();
    sandbox.sh("mkdir .agents; ln -s ../../user/.claude/skills .agents/skills");
    assert_has(&skills(&sandbox, &format!("add {url} --all"), 1)["error"]["message"], "a link to");
    assert_eq!(sandbox.sh("ls -A ../user"), ".gitconfig");
}
