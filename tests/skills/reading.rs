use hayward_skills::Found;
use hayward_testkit::sandbox;
use serde_json::{Value, json};

use crate::*;

#[test]
fn files_as_people_write_them_are_read_or_named_with_the_reason() {
    let sandbox = sandbox!();
    let cases = data("skill-files");
    sandbox.sh(&format!("mkdir .claude && cp -R '{}' .claude/skills", cases.display()));
    let list = skills(&sandbox, "list", 0);
    let expected: Value =
        serde_json::from_str(&sandbox.read(".claude/skills/expected.json")).unwrap();
    for (folder, expected) in expected.as_object().unwrap() {
        let find = |key: &str| {
            let is_it = |item: &&Value| {
                item["path"].as_str().unwrap().split('/').any(|part| part == folder)
            };
            list[key].as_array().unwrap().iter().find(is_it).unwrap_or_else(|| panic!("{folder}"))
        };
        match expected["error"].as_str() {
            Some(reason) => assert_has(&find("problems")["reason"], reason),
            None => ["name", "description"]
                .iter()
                .for_each(|key| assert_eq!(find("items")[key], expected[key])),
        }
    }
}

#[test]
fn every_hosts_folder_is_seen_and_a_linked_skill_counts_once() {
    let sandbox = sandbox!();
    let folders = ".agents .claude .codex .gemini .opencode ../user/.agents ../user/.claude \
        ../user/.codex ../user/.gemini ../user/.config/opencode";
    for (index, folder) in folders.split(' ').enumerate() {
        let name = format!("s{index}");
        sandbox.write(format!("{folder}/skills/{name}/SKILL.md"), skill_text(&name, "", ""));
    }
    sandbox.sh("ln -s ../../.agents/skills/s0 .claude/skills/s0; ln -s .. .agents/skills/loop; ln -s gone .codex/skills/broken");
    let list = skills(&sandbox, "list --fields name,trust", 0);
    let expected: Vec<_> =
        (0..10).map(|index| json!({"name": format!("s{index}"), "trust": "local"})).collect();
    assert_eq!(list["items"], json!(expected));
    assert_eq!(list["problems"][0]["reason"], "a link to nothing");
}

#[test]
fn the_projects_skill_wins_its_name_and_no_skill_shadows_a_built_in_one() {
    let sandbox = sandbox!();
    sandbox
        .write(".claude/skills/team/other-folder/SKILL.md", skill_text("notes", "", "Project's."));
    sandbox.write("../user/.agents/skills/notes/SKILL.md", skill_text("notes", "", "User's."));
    sandbox.write(installed("hayward-skills"), skill_text("hayward-skills", "", "Impostor."));
    assert_has(&skills(&sandbox, "show NOTES", 0)["text"], "Project's.");
    assert!(
        matches!(library(&sandbox).find("notes"), Ok(Found::Skill(it)) if it.body().contains("Project's."))
    );
    assert_has(&skills(&sandbox, "list", 0)["items"], "shadowed");
    assert_eq!(skills(&sandbox, "show hayward-skills", 0)["trust"], "builtin");
    assert_eq!(skills(&sandbox, "show note", 1)["error"]["suggestions"][0], "notes");
}

#[test]
fn the_hooks_look_up_is_never_stale_and_survives_a_damaged_cache() {
    let sandbox = sandbox!();
    let find = || library(&sandbox).find("Release Notes").unwrap();
    sandbox.sh("mkdir -p .claude/skills/group/draft");
    assert!(matches!(find(), Found::Missing));
    sandbox.write(".claude/skills/group/draft/SKILL.md", skill_text("release-notes", "", ""));
    assert!(matches!(find(), Found::Skill(_)));
    skills(&sandbox, "disable release-notes", 0);
    assert!(matches!(find(), Found::Disabled));
    sandbox.sh("for cache in ../state/cache/skills/*; do echo junk > $cache; done");
    assert!(matches!(find(), Found::Disabled));
    skills(&sandbox, "enable release-notes", 0);
    assert!(matches!(find(), Found::Skill(_)));
    sandbox.sh("rm -r .claude/skills/group/draft");
    assert!(matches!(find(), Found::Missing));
}

#[test]
fn a_skills_text_cannot_drive_the_terminal() {
    let sandbox = sandbox!();
    sandbox
        .write(installed("odd"), skill_text("odd\x1b[2J", "", &format!("\x1b]0;x\x07{DANGEROUS}")));
    for words in [&["list"][..], &["show", "odd"], &["audit"], &["scan", "."]] {
        let mut command = sandbox.command("hayward");
        let output = command.env("CLICOLOR_FORCE", "1").arg("skills").args(words).output().unwrap();
        assert!(!output.stdout.is_empty() && !output.stdout.contains(&0x1b), "{words:?}");
    }
}

#[test]
fn the_folder_that_a_command_starts_in_decides_what_is_seen() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["pdf"]).url();
    skills(&sandbox, &format!("add {url} --all --global"), 0);
    sandbox.write("web/.claude/skills/styles/SKILL.md", skill_text("styles", "", ""));
    sandbox.write(".claude/skills/SKILL.md", skill_text("loose", "", ""));
    sandbox.commit();
    let seen = |folder| {
        sandbox.sh(&format!("cd {folder}; hayward skills list --fields name,state,scope | xargs"))
    };
    assert_eq!(seen("web"), "pdf active user styles active project");
    assert_eq!((seen("."), seen("../user")), ("pdf active user".into(), "pdf active user".into()));
    assert_has(&skills(&sandbox, "list", 0)["problems"], "a folder of its own");
}

#[test]
fn a_skill_in_a_folder_of_its_own_name_wins_that_name_everywhere() {
    let sandbox = sandbox!();
    sandbox.write(installed("a-copy"), skill_text("pdf", "", "Old."));
    let own = sandbox.write(".claude/skills/pdf/SKILL.md", skill_text("pdf", "", "New."));
    let folder = json!(own.parent());
    assert_eq!(listed(&sandbox, "pdf")["path"], folder);
    assert_eq!(skills(&sandbox, "show pdf", 0)["path"], folder);
    assert_eq!(skills(&sandbox, "conflicts", 0)["items"][0]["paths"][0], folder);
    assert!(matches!(library(&sandbox).find("pdf"), Ok(Found::Skill(it)) if it.file == own));
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "use the pdf skill"});
    assert_has(
        sandbox.hayward_with_stdin(&["hook", "claude"], event.to_string()).stdout,
        own.to_str().unwrap(),
    );
}

#[test]
fn the_cached_hash_of_a_large_skill_follows_every_edit() {
    let sandbox = sandbox!();
    sandbox.write(installed("big"), skill_text("big", "", ""));
    sandbox.sh("cd .agents/skills/big; mkdir data; seq 20000 > data/a");
    for edit in
        ["true", "seq 20000 | tr 1 2 > data/a", "chmod +x data/a", "mv data/a data/b", "touch c"]
    {
        sandbox.sh(&format!("cd .agents/skills/big; {edit}; sleep 0.03"));
        let hash = skills(&sandbox, "show big", 0)["hash"].clone();
        for _ in 0..2 {
            assert_eq!(skills(&sandbox, "feedback big good", 0)["hash"], hash, "{edit}");
        }
    }
}
