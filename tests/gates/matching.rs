//! Which rules a call matches.

use serde_json::json;

use crate::agent::*;

#[test]
fn defaults_cover_only_haywards_writing_commands_until_a_skill_wakes_one() {
    let sandbox = project(&[]);
    for line in ["hayward skill-gates list", "hayward status", "run x", "gh pr list", "git push"] {
        assert_eq!(needed(&sandbox, line), "", "{line}");
    }
    assert_eq!(needed(&sandbox, "hayward skill-gates set x a --tool t"), "skill-gates");
    write_skill(&sandbox, "github", "");
    assert_eq!(needed(&sandbox, "gh pr list"), "github");
    assert_eq!(needed(&sandbox, "gh pr list --help"), "");
    let agent = Agent::new(&sandbox, "codex");
    assert_eq!(skills_in(agent.tool("mcp__github__get_me", json!({}))), "github");
}

#[test]
fn a_configured_rule_comes_before_a_default_and_an_intent_rule_beside_it() {
    let sandbox =
        project(&["issues a --command-prefix 'gh issue'", "intent b --command-regex urgent"]);
    write_skill(&sandbox, "github", "");
    assert_eq!(needed(&sandbox, "gh issue list"), "a");
    assert_eq!(needed(&sandbox, "gh issue list; gh pr list"), "a github");
    assert_eq!(needed(&sandbox, "gh pr list --label urgent"), "b github");
}

#[test]
fn an_override_adds_to_its_default_unless_it_has_a_pattern() {
    let sandbox = project(&["github a --command-prefix hub"]);
    assert_eq!([needed(&sandbox, "gh x"), needed(&sandbox, "hub x")], ["a", "a"]);
    gates(&sandbox, "set github a --pattern '^lab$'");
    assert_eq!([needed(&sandbox, "gh x"), needed(&sandbox, "lab x")], ["", "a"]);
}

#[test]
fn an_exemption_covers_only_what_it_matches() {
    let sandbox = project(&[
        "gh a --command-prefix gh",
        "look --exempt --command-prefix 'gh issue view'",
        "docs b --path docs",
        "drafts --exempt --path '*.draft'",
    ]);
    assert_eq!(needed(&sandbox, "gh issue view 1"), "");
    assert_eq!(needed(&sandbox, "gh issue view 1 && gh pr list"), "a");
    assert_eq!(needed(&sandbox, "touch docs/x.draft"), "");
    assert_eq!(needed(&sandbox, "touch docs/x.draft docs/y.md"), "b");
}

#[test]
fn a_command_is_matched_word_by_word() {
    let sandbox =
        project(&["exact a --command 'git push'", "new b --command-prefix 'npx prisma generate'"]);
    for (line, skills) in [
        ("git -C app push", "a"),
        ("git push origin main", ""),
        ("git push origin push", ""),
        ("git --no-pager stash push", ""),
        ("git commit -m push", ""),
        ("npx prisma generate --watch", "b"),
    ] {
        assert_eq!(needed(&sandbox, line), skills, "{line}");
    }
}

#[test]
fn a_path_is_matched_however_it_is_written() {
    let sandbox = project(&["schema a --path 'db/*.{sql,ddl}'", "lock b --path '*.lock'"]);
    sandbox.sh("mkdir db && ln -s db link");
    for (line, skills) in [
        ("echo x > db/one.sql", "a"),
        ("cd db && tee -a ../db/one.ddl", "a"),
        ("sed -i s/a/b/ link/one.sql", "a"),
        ("cp one.sql db", "a"),
        ("echo x >> deep/in/表.lock", "b"),
        ("echo x >> \"$OUT/x.lock\"", "b"),
        ("cat db/one.sql; sed s/a/b/ db/one.sql", ""),
        ("cp db/one.sql copy.sql", ""),
        ("echo x > db/deep/one.sql", ""),
    ] {
        assert_eq!(needed(&sandbox, line), skills, "{line}");
    }
}

#[test]
fn a_skill_of_a_subfolder_is_delivered_there() {
    let sandbox = project(&["one a --command one"]);
    sandbox.sh("mkdir app && mv .agents app");
    let mut agent = Agent::new(&sandbox, "codex");
    agent.cwd.push("app");
    assert_eq!(skills_in(agent.shell("one")), "a");
}

#[test]
fn rules_follow_worktrees_and_a_cd_and_global_ones_go_everywhere() {
    let mut sandbox = project(&["own a --command one", "all skill-gates --command two --global"]);
    sandbox.sh("git worktree add -q ../linked && git init -q nested");
    let skills = |sandbox: &hayward_testkit::Sandbox, folder: &str| {
        let mut agent = Agent::new(sandbox, "claude");
        agent.cwd.push(folder);
        skills_in(agent.shell("one; two"))
    };
    assert_eq!(skills(&sandbox, "../linked"), "skill-gates a");
    assert_eq!(skills(&sandbox, "nested"), "skill-gates");
    sandbox.set_env("CLAUDE_PROJECT_DIR", sandbox.project.clone().display());
    assert_eq!(skills(&sandbox, "nested"), "skill-gates a");
    gates(&sandbox, "disable all");
    assert_eq!(skills(&sandbox, "."), "a");
    assert_eq!(
        sandbox.json(&["skill-gates", "show", "all", "--global"], 0)["rule"]["enabled"],
        true
    );
}
