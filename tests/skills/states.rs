use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn a_frozen_skill_refuses_update_add_and_rm() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf"]);
    upstream.add_all();
    skills(&sandbox, "freeze pdf", 0);
    upstream.publish("pdf", "", "Second version.");
    for words in ["update pdf", "rm pdf --execute", &format!("add {} --all", upstream.url())] {
        assert_has(&skills(&sandbox, words, 1)["error"]["message"], "frozen");
    }
    skills(&sandbox, "update", 0);
    assert_has(sandbox.read(installed("pdf")), "First version.");
    skills(&sandbox, "unfreeze pdf", 0);
    assert_eq!(skills(&sandbox, "update pdf", 0)["updated"], json!(["pdf"]));
}

#[test]
fn drift_of_a_frozen_skill_is_reported_and_restored() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["edited", "pdf"]).add_all();
    sandbox.write(".agents/skills/edited/mine.md", "Edited before the freeze.");
    sandbox.write(".claude/skills/mine/SKILL.md", skill_text("mine", "", "By hand."));
    for name in ["edited", "mine", "pdf"] {
        skills(&sandbox, &format!("freeze {name}"), 0);
        let file = format!(".claude/skills/{name}/SKILL.md");
        let pinned = sandbox.read(&file);
        for drift in [format!("echo Drift >> {file}"), format!("rm {file}")] {
            sandbox.sh(&drift);
            assert_eq!(skills(&sandbox, "audit", 1)["drifted"], json!([name]));
            skills(&sandbox, &format!("freeze {name}"), 1);
            assert_eq!(skills(&sandbox, "sync", 0)["restored"], json!([name]));
            assert_eq!(sandbox.read(&file), pinned);
        }
    }
    assert!(exists(&sandbox, ".agents/skills/edited/mine.md"));
    skills(&sandbox, "audit", 0);
}

#[test]
fn a_disabled_skill_leaves_every_hosts_folder_and_comes_back_as_it_was() {
    let sandbox = sandbox!();
    Upstream::with(&sandbox, &["pdf"]).add_all();
    sandbox.write(".claude/skills/team/draft/SKILL.md", skill_text("mine", "", "By hand."));
    sandbox.write(".gemini/skills/mine/SKILL.md", skill_text("mine", "", "A copy."));
    sandbox.sh("ln -s ../../.claude/skills/team/draft .agents/skills/mine");
    let seen =
        || sandbox.sh("find -L .agents/skills .claude/skills .gemini/skills -name SKILL.md | sort");
    let (before, locked) = (seen(), sandbox.read("hayward.lock"));
    for name in ["pdf", "mine"] {
        skills(&sandbox, &format!("disable {name}"), 0);
        assert_eq!(listed(&sandbox, name)["state"], "disabled");
    }
    skills(&sandbox, "sync", 0);
    skills(&sandbox, "audit", 0);
    assert_eq!((seen(), &skills(&sandbox, "list", 0)["problems"]), (String::new(), &json!([])));
    ["pdf", "mine"].iter().for_each(|name| _ = skills(&sandbox, &format!("enable {name}"), 0));
    assert_eq!((seen(), sandbox.read("hayward.lock")), (before, locked));
}

#[test]
fn states_reach_a_teammate_through_the_lock() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["docx", "pdf"]);
    upstream.add_all();
    let pull = || {
        sandbox.sh("mkdir -p ../teammate; cp hayward.lock ../teammate; cd ../teammate; hayward skills sync >&2; hayward skills list --fields state | xargs; ls .claude/skills | xargs")
    };
    assert_eq!(pull(), "active active\ndocx pdf");
    skills(&sandbox, "disable docx", 0);
    skills(&sandbox, "freeze pdf", 0);
    upstream.publish("docx", "", "Second version.");
    skills(&sandbox, "update docx", 0);
    assert_eq!(pull(), "disabled frozen\npdf");
    skills(&sandbox, "enable docx", 0);
    assert_eq!(pull(), "active frozen\ndocx pdf");
    assert_has(sandbox.read("../teammate/.claude/skills/docx/SKILL.md"), "Second version.");
}

#[test]
fn grants_are_given_and_taken_back() {
    let sandbox = sandbox!();
    let granted = sandbox.hayward(&["skills", "grant", "review", "PDF"]).expect_exit(0);
    assert_has(granted.stderr, "no skill named");
    assert_eq!(skills(&sandbox, "grant review docx", 0)["granted"], json!(["docx", "pdf"]));
    assert_eq!(skills(&sandbox, "revoke review pdf", 0)["granted"], json!(["docx"]));
}

#[test]
fn a_lock_cannot_make_sync_rewrite_the_projects_own_files() {
    let sandbox = sandbox!();
    sandbox.write(installed("mine"), skill_text("mine", "", ""));
    skills(&sandbox, "freeze mine", 0);
    sandbox
        .write("hayward.lock", sandbox.read("hayward.lock").replace(".agents/skills/mine", "src"));
    sandbox.write("src/main.c", "Work.");
    skills(&sandbox, "sync", 1);
    assert_eq!(sandbox.read("src/main.c"), "Work.");
}

#[test]
fn a_frozen_skill_is_not_removed_with_the_one_that_holds_it() {
    let sandbox = sandbox!();
    sandbox.write(installed("outer"), skill_text("outer", "", ""));
    sandbox.write(installed("outer/inner"), skill_text("inner", "", ""));
    skills(&sandbox, "freeze inner", 0);
    assert_eq!(skills(&sandbox, "rm outer --execute", 1)["error"]["message"], "inner is frozen");
    assert!(exists(&sandbox, &installed("outer/inner")));
}

#[test]
fn a_skill_that_cannot_be_read_is_audited_and_can_be_hidden_or_removed() {
    let sandbox = sandbox!();
    sandbox.write(".claude/skills/bare/SKILL.md", DANGEROUS);
    assert_eq!(skills(&sandbox, "list", 0)["items"], serde_json::json!([]));
    assert_eq!(skills(&sandbox, "audit", 1)["dangerous"][0], "bare");
    assert_eq!(skills(&sandbox, "show bare", 1)["error"]["code"], "SKILL_UNREADABLE");
    skills(&sandbox, "disable bare", 0);
    assert!(!exists(&sandbox, ".claude/skills/bare"));
    assert_eq!(skills(&sandbox, "audit", 0)["contained"][0], "bare");
    skills(&sandbox, "enable bare", 0);
    assert!(exists(&sandbox, ".claude/skills/bare"));
    skills(&sandbox, "rm bare --execute", 0);
    assert!(!exists(&sandbox, ".claude/skills/bare"));
}

#[test]
fn hiding_or_removing_a_skill_names_another_that_takes_its_place() {
    let sandbox = sandbox!();
    sandbox.write(installed("one"), skill_text("one", "", "The project's."));
    sandbox.sh("mkdir -p ~/.claude/skills; cp -r .agents/skills/one ~/.claude/skills");
    assert_has(sandbox.sh("hayward skills disable one"), "still see another one");
    assert_has(sandbox.sh("hayward skills rm one --execute"), "still see another one");
    assert!(!sandbox.sh("hayward skills disable one --global").contains("another"));
}
