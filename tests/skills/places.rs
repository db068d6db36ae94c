//! Projects and sources as they really are: odd paths, worktrees, submodules and Git LFS.

use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn paths_may_hold_spaces_quotes_and_other_scripts() {
    const ODD: &str = "it's \"我的\" ação #1 $x";
    let mut sandbox = sandbox!();
    sandbox.project.push(ODD);
    sandbox.set_env("HAYWARD_HOME", sandbox.root.join(ODD).display());
    let source = format!("../source {ODD}");
    sandbox.write(format!("{source}/{ODD}/SKILL.md"), skill_text("周报 Notes", "", ""));
    sandbox.write(format!("{source}/{ODD}/{ODD}.txt"), "First.");
    sandbox.sh("cd ../source*; git init -q; git add -A; git commit -qm Work");
    let file = format!(".claude/skills/周报-notes/{ODD}.txt");
    for more in [&["--all"][..], &["--all", "--ref", "main"]] {
        sandbox.json(&[&["skills", "add", &source], more].concat(), 0);
        sandbox.sh("rm -r .agents");
        for words in
            ["sync", "update", "disable 周报-notes", "enable 周报-notes", "rm 周报-notes --execute"]
        {
            skills(&sandbox, words, 0);
        }
        sandbox.json(&["undo"], 0);
        skills(&sandbox, "audit", 0);
        assert_eq!(sandbox.read(&file), "First.");
    }
}

#[test]
fn a_subfolder_installs_at_the_top_and_a_linked_worktree_has_its_own_files() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["one", "two"]).url();
    sandbox.write(".gitignore", ".agents\n.claude\n");
    sandbox.sh(&format!("git init -q; mkdir web; cd web; hayward skills add {url} --skill one"));
    sandbox.commit();
    sandbox.sh(&format!(
        "git worktree add -q ../linked; cd ../linked; hayward skills sync
        hayward skills add {url} --skill two; hayward skills feedback one good"
    ));
    assert_eq!(sandbox.sh("ls .claude/skills; ls ../linked/.claude/skills"), "one\none\ntwo");
    assert_eq!(skills(&sandbox, "show one", 0)["evidence"]["good"], 1);
}

#[test]
fn what_a_source_keeps_in_submodules_or_lfs_is_named() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["whole", "partial"]);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    sandbox.write("../upstream/skills/partial/model.bin", pointer);
    sandbox.write("../upstream/skills/pointed/SKILL.md", pointer);
    sandbox.sh("cd ../upstream; git add -A; for path in skills/partial/lib vendor; do
        git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),$path; done; git commit -qm More");
    let added = upstream.add_all();
    assert_eq!(
        (&added["installed"], &added["incomplete"]),
        (&json!(["partial", "whole"]), &json!(["partial"]))
    );
    assert_has(&added["items"], r#""absent":["lib","model.bin"]"#);
    assert_has(&added["skipped"][0], "submodule");
    assert_has(&added["skipped"][1], "Git LFS");
}
