use hayward_run::config::tiers::Tiers;

use crate::with_hosts;

#[test]
fn writes_tiers_for_the_hosts_and_a_gate_for_the_project() {
    let sandbox = with_hosts(&["claude", "codex"]);
    sandbox.write("../user/.gemini/settings.json", "{}");
    sandbox.write("go.mod", "module x\n");
    sandbox.write("AGENTS.md", "# Rules\r\n\r\nBe kind.");
    assert_eq!(sandbox.json(&["init"], 0)["hosts"].as_array().unwrap().len(), 3);
    let agents = sandbox.read("AGENTS.md");
    assert!(agents.starts_with("# Rules\r\n\r\nBe kind.\r\n\r\n") && agents.ends_with("|\r\n"));
    let tiers = Tiers::parse(&agents).unwrap().unwrap();
    let seats: Vec<_> = tiers.seats("t2").map(|seat| seat.label()).collect();
    assert_eq!(seats, ["codex", "claude sonnet"]);
    assert!(sandbox.read("hayward.toml").contains("gates = [\"go test ./...\"]"));
    for folder in [".claude", ".agents"] {
        let skill = sandbox.read(format!("{folder}/skills/afk-orchestrator/SKILL.md"));
        assert_eq!(skill, include_str!("../../skills/afk-orchestrator/SKILL.md"));
    }
}

#[test]
fn never_replaces_or_removes_the_users_own() {
    let sandbox = with_hosts(&["claude"]);
    let files = [
        ("AGENTS.md", "| Tier | Agent |\n|-|-|\n| t1 | codex |\n"),
        ("hayward.toml", "# mine\n"),
        (".claude/skills/afk-orchestrator/SKILL.md", "Mine.\n"),
    ];
    for (file, text) in files {
        sandbox.write(file, text);
    }
    for command in ["init", "uninit"] {
        sandbox.json(&[command], 0);
        assert_eq!(files.map(|(file, _)| sandbox.read(file)), files.map(|(_, text)| text));
    }
}

#[test]
fn defaults_that_were_committed_or_edited_outlive_uninit() {
    let sandbox = with_hosts(&["claude"]);
    sandbox.json(&["init"], 0);
    sandbox.sh("git add AGENTS.md && git commit -qm Tiers && echo 'jobs = 2' >> hayward.toml");
    sandbox.json(&["uninit"], 0);
    assert_eq!(sandbox.sh("ls -A"), ".git\nAGENTS.md\nhayward.toml");
}

#[test]
fn a_new_agents_file_does_not_hide_the_projects_instructions() {
    let sandbox = with_hosts(&["opencode"]);
    sandbox.write("CLAUDE.md", "Be kind.\n");
    let said = sandbox.hayward(&["init"]).expect_exit(0).stdout;
    assert!(sandbox.read("AGENTS.md").starts_with("Also follow CLAUDE.md."));
    assert!(said.contains("set `gates` in hayward.toml"), "{said}");
}
