use hayward_guard::{RunRuling, in_run};
use hayward_shell::Line;

use crate::{fixture, in_setting};

#[test]
fn inside_a_run_only_the_own_folders_are_free() {
    let mut sandbox = fixture();
    let own = [sandbox.home.join("runs/worktree"), sandbox.home.join("runs/tmp")];
    sandbox.sh(&format!(
        "git worktree add -q --detach '{}' && mkdir '{}'",
        own[0].display(),
        own[1].display()
    ));
    sandbox.write(own[0].join("draft.txt"), "work");
    sandbox.write(own[0].join("README.md"), "edited");
    sandbox.set_env("TMPDIR", own[1].display());
    let ruling = |line: &str| {
        in_setting(&sandbox, &own[0], |setting| in_run(&Line::parse(line), setting, &own))
    };
    for line in [
        "rm -rf draft.txt src; git reset --hard; git clean -fdx",
        "rm -f ./$(some-tool name)",
        "echo a > \"$TMPDIR/a\"; echo b > /tmp/b",
        "git add -A && git commit -m Work; git stash list; git branch; git fetch",
        "cd \"$TMPDIR\" && git init r && cd r && git checkout -b x && git stash",
        "git -C ~/project log; git -C ~/project branch -a; cp ~/project/README.md .",
        "curl -X POST localhost:3000/items; kubectl get pods; gh pr view",
        "sh test.sh && python3 -m unittest",
    ] {
        assert_eq!(ruling(line), RunRuling::Free, "{line}");
    }
    for line in [
        "git stash",
        "git stash pop",
        "git branch -D feature",
        "git checkout -b x",
        "git tag v1",
        "git checkout feature",
        "git update-ref refs/heads/main HEAD",
        "hayward approve",
    ] {
        assert!(matches!(ruling(line), RunRuling::Refused(_)), "{line}");
    }
    for line in [
        "git push",
        "npm publish",
        "gh pr create --fill",
        "dropdb app",
        "rm ~/project/notes.txt",
        "rm ~/project/README.md",
        "echo a >> ~/.bashrc",
        "git -C ~/project reset --hard",
        "git -C ~/project commit -am x",
        "scp draft.txt prod:",
        "rm -rf \"$NOT_SET\"",
    ] {
        assert!(matches!(ruling(line), RunRuling::NeedsPerson(_)), "{line}");
    }
}
