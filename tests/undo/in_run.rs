//! The guard for an agent inside a run.

use hayward_store::action::{Action, Scope};
use hayward_testkit::Sandbox;
use serde_json::json;

use crate::agent::{Agent, Said, project, snapshots};

fn in_run(confirmed: &[&str]) -> (Sandbox, Action) {
    let mut sandbox = project();
    sandbox.sh("mkdir ../action; git worktree add -q ../worktree; echo x > ../worktree/new.txt");
    sandbox.project = sandbox.root.join("worktree");
    let action = Action::at(sandbox.root.join("action"));
    let (own, confirmed) =
        (vec![sandbox.project.clone()], confirmed.iter().map(|line| line.to_string()).collect());
    action
        .set_scope(&Scope { run: "calc".into(), role: "implement".into(), own, confirmed })
        .unwrap();
    sandbox.set_env("HAYWARD_ACTION", action.folder().display());
    (sandbox, action)
}

#[test]
fn its_own_folders_are_free_and_the_rest_becomes_a_question() {
    let (sandbox, action) = in_run(&[]);
    let agent = Agent::new(&sandbox, "claude");
    agent.prompt("Implement the slice");
    assert_eq!(agent.proposes("rm new.txt; git reset --hard; git clean -fdx"), Said::Nothing);
    let outside = ["rm ../project/notes.txt", "dropdb shop", "git push origin HEAD", "npm publish"];
    for line in outside.iter().chain(&["git stash", "git branch -D feature"]) {
        assert!(matches!(agent.proposes(line), Said::Deny(_)), "{line}");
    }
    let write = json!({"file_path": sandbox.root.join("project/notes.txt"), "content": ""});
    assert!(matches!(agent.proposes_tool("Write", write), Said::Deny(_)));
    let asked: Vec<_> =
        action.refusals().unwrap().into_iter().map(|refusal| refusal.call).collect();
    assert_eq!(asked[..4], outside);
    assert!(!asked.contains(&"git stash".into()));
    assert!(snapshots(&sandbox).is_empty());
    for command in ["approve", "undo", "allow add --path .", "snapshots prune --execute"] {
        let args: Vec<_> = command.split(' ').collect();
        assert_eq!(sandbox.json(&args, 1)["error"]["code"], "INSIDE_RUN");
    }
}

#[test]
fn a_confirmed_line_runs_after_a_snapshot() {
    let (sandbox, action) = in_run(&["rm ../project/notes.txt"]);
    assert_eq!(Agent::new(&sandbox, "codex").proposes("rm ../project/notes.txt"), Said::Nothing);
    assert_eq!(snapshots(&sandbox)[0]["fileCount"], 1);
    assert!(action.refusals().unwrap().is_empty());
}
