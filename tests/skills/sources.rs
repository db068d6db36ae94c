use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn a_ref_and_a_subfolder_can_be_given_in_each_spelling() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf", "docx"]);
    upstream.pose_as("acme/tools");
    let commit = sandbox.sh("cd ../upstream; git tag v1; git rev-parse HEAD");
    upstream.publish("pdf", "", "Second version.");
    for source in [
        "acme/tools/skills/pdf@v1".to_owned(),
        format!("acme/tools/skills/pdf#{commit}"),
        format!("acme/tools/skills/pdf#{}", &commit[..9]),
        "https://github.com/acme/tools/tree/v1/skills/pdf".to_owned(),
        format!("{}//skills/pdf#v1", upstream.url()),
        "../upstream --ref v1 --path skills/pdf".to_owned(),
    ] {
        assert_eq!(
            skills(&sandbox, &format!("add {source} --all"), 0)["installed"],
            json!(["pdf"])
        );
        assert_has(sandbox.read(installed("pdf")), "First version.");
        sandbox.sh("rm -r .agents .claude hayward.lock");
    }
}

#[test]
fn a_bad_request_names_its_cause_and_writes_nothing() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["pdf"]).pose_as("acme/tools");
    for (words, exit, cause) in [
        ("acme/tools", 2, "has 1 skill: pdf"),
        ("acme/tools --skill pdf nope", 1, "nope"),
        ("acme/tools#v9 --all", 1, "v9"),
        ("acme/tools --ref=--upload-pack=x --all", 1, "not a branch"),
        ("acme/tools --path ../x --all", 2, "not inside"),
        ("acme/tools --path empty --all", 1, "no SKILL.md"),
        ("./nowhere --all", 1, "nowhere"),
    ] {
        assert_has(&skills(&sandbox, &format!("add {words}"), exit)["error"]["message"], cause);
        assert_eq!(sandbox.sh("ls -A"), "");
    }
}

#[test]
fn what_cannot_be_installed_is_named_and_the_rest_goes_in() {
    let sandbox = sandbox!();
    sandbox.write("../upstream/broken/SKILL.md", "---\nname: broken\n---\n");
    sandbox.write("../upstream/.copy/pdf/SKILL.md", skill_text("pdf", "", "Copy."));
    sandbox.write("../upstream/a b/'é\"/skill.md", skill_text("Notes & 笔记", "", ""));
    let added = Upstream::with(&sandbox, &["pdf"]).add_all();
    assert_eq!(added["installed"], json!(["notes-笔记", "pdf"]));
    assert_eq!(
        added["skipped"][0],
        json!({"name": "", "path": "broken", "reason": "missing description"})
    );
    assert_has(&added["skipped"][1]["reason"], "same name");
    sandbox.sh("rm -r .agents");
    skills(&sandbox, "sync", 0);
    assert_eq!(listed(&sandbox, "Notes & 笔记")["state"], "active");
}

#[test]
fn nothing_in_a_source_runs_or_changes_its_bytes() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf"]);
    sandbox.write("../upstream/.gitattributes", "* filter=mark eol=crlf\n");
    upstream.commit();
    upstream.pose_as("acme/tools");
    sandbox.sh(&format!(
        "git config --global filter.mark.smudge 'touch {}/ran; cat'",
        sandbox.root.display()
    ));
    skills(&sandbox, "add acme/tools --all", 0);
    assert_eq!(sandbox.read(installed("pdf")), skill_text("pdf", "", "First version."));
    assert!(!exists(&sandbox, "../ran"));
}

#[test]
fn no_name_link_or_path_writes_outside_the_skills_own_folder() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["dots", "through"]);
    sandbox.write("../upstream/named/SKILL.md", skill_text("../../../escaped", "", ""));
    upstream.commit();
    // Git's plumbing makes trees that no checkout would: a `..` folder, and a link that is a folder too.
    sandbox.sh(r#"cd ../upstream; mkdir ../outside
        file=$(echo x | git hash-object -w --stdin); link=$(printf %s "$PWD/../outside" | git hash-object -w --stdin)
        inner=$(printf '100644 blob %s\tplanted\n' $file | git mktree)
        dots=$( (git ls-tree HEAD:skills/dots; printf '040000 tree %s\t..\n' $inner) | git mktree)
        through=$( (git ls-tree HEAD:skills/through; printf '120000 blob %s\tx\n040000 tree %s\tx\n' $link $inner) | git mktree)
        top=$( (git ls-tree HEAD named; printf '040000 tree %s\tdots\n040000 tree %s\tthrough\n' $dots $through) | git mktree)
        git update-ref HEAD $(git commit-tree -m Odd $top)"#);
    let added = upstream.add_all();
    assert_eq!((&added["installed"], &added["quarantined"]), (&json!([]), &json!(["escaped"])));
    assert_eq!(added["skipped"].as_array().unwrap().len(), 2);
    skills(&sandbox, "release escaped --execute", 0);
    assert_eq!(
        sandbox.sh("cd ..; find . -name planted -o -name escaped | sort | xargs"),
        "./project/.agents/skills/escaped ./project/.claude/skills/escaped"
    );
}

#[test]
fn a_link_out_of_a_source_folder_is_not_followed() {
    let sandbox = sandbox!();
    sandbox.write("../private/SKILL.md", skill_text("private", "", ""));
    sandbox.sh("mkdir -p source/file; ln -s ../../private source/folder; ln -s ../../../private/SKILL.md source/file/SKILL.md");
    let added = skills(&sandbox, "add source --all", 1);
    assert_eq!(added["skipped"].as_array().unwrap().len(), 2);
    assert!(!exists(&sandbox, ".agents"));
}

#[test]
fn a_password_in_an_address_stays_out_of_the_lock() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["pdf"]).url();
    sandbox
        .sh(&format!("git config --global url.{url}.insteadOf https://me:hunter2@git.example/x"));
    let added = sandbox
        .hayward(&["skills", "add", "https://me:hunter2@git.example/x", "--all"])
        .expect_exit(0);
    assert_eq!(lock(&sandbox)["pdf"]["source"].as_str(), Some("https://git.example/x"));
    assert!(!format!("{added:?}{}", sandbox.read("hayward.lock")).contains("hunter2"));
}
