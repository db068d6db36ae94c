//! The verdict, the snapshot and the undo in repositories of every shape.

use hayward_testkit::{Output, Sandbox};

use crate::agent::{Agent, Said, pause, project, state};

/// So many clean files are not copied, and must come back from git.
const MANY: &str = "mkdir many; for n in $(seq 70); do echo $n > many/$n; done; git add many; \
    git commit -qm Many; echo edited >> many/1";
const SUBMODULE: &str = "git -c protocol.file.allow=always submodule -q add \"$PWD/../origin.git\" libs/sub; \
    git commit -qm Submodule";

fn undo(sandbox: &Sandbox, args: &[&str]) {
    std::fs::create_dir_all(&sandbox.project).unwrap();
    pause();
    Output::of(sandbox.command("hayward").arg("undo").args(args), b"").expect_exit(0);
}

/// Each line is asked about, is run, and is undone.
#[track_caller]
fn is_undone(sandbox: &Sandbox, lines: &[&str]) {
    for line in lines {
        let before = state(sandbox);
        let said = Agent::new(sandbox, "claude").runs(line);
        assert!(
            matches!(&said, Said::Ask(why) if !why.contains("cannot undo")),
            "{line}: {said:?}"
        );
        assert!(!sandbox.project.exists() || state(sandbox) != before, "{line} lost nothing");
        undo(sandbox, &[]);
        assert_eq!(state(sandbox), before, "{line}");
    }
}

#[track_caller]
fn is_safe(sandbox: &Sandbox, lines: &[&str]) {
    for line in lines {
        assert_eq!(Agent::new(sandbox, "claude").proposes(line), Said::Nothing, "{line}");
    }
}

#[track_caller]
fn a_checkpoint_undoes(sandbox: &Sandbox, script: &str) {
    let before = state(sandbox);
    let taken = sandbox.json(&["snapshots", "checkpoint"], 0);
    sandbox.sh(script);
    undo(sandbox, &[taken["id"].as_str().unwrap()]);
    assert_eq!(state(sandbox), before, "{script}");
}

fn the_usual_losses_are_undone(sandbox: &Sandbox) {
    sandbox.sh(&format!("{MANY}; echo work > work.txt"));
    is_safe(sandbox, &["rm many/2", "git checkout -- README.md"]);
    let whole = "rm -rf \"../$(basename \"$PWD\")\"";
    is_undone(sandbox, &["rm -r many", "git reset -q --hard HEAD~1", "git clean -qfd", whole]);
    a_checkpoint_undoes(sandbox, "rm -rf ./* .git .gitignore");
}

fn moved_to(script: &str, folder: &str) -> Sandbox {
    let mut sandbox = project();
    sandbox.sh(script);
    sandbox.project = sandbox.root.join(folder);
    sandbox
}

#[test]
fn a_shallow_clone_with_an_odd_path() {
    let name = "it's a \"项目\": $x\né";
    let mut sandbox = moved_to("git clone -q --depth 1 \"file://$PWD/../origin.git\" ../c", name);
    std::fs::rename(sandbox.root.join("c"), &sandbox.project).unwrap();
    sandbox.set_env("HAYWARD_HOME", sandbox.root.join(format!("{name} home")).display());
    the_usual_losses_are_undone(&sandbox);
}

#[test]
fn a_linked_worktree() {
    the_usual_losses_are_undone(&moved_to("git worktree add -q ../linked", "linked"));
}

#[test]
fn a_worktree_that_is_removed() {
    let sandbox = project();
    sandbox.sh("git worktree add -q data/linked");
    is_safe(&sandbox, &["git worktree remove data/linked"]);
    sandbox.sh("cp .env data/linked");
    is_undone(&sandbox, &["git worktree remove linked"]);
    sandbox.sh("cd data/linked; echo staged >> README.md; git add README.md");
    is_undone(&sandbox, &["git worktree remove --force data/linked"]);
    assert_eq!(sandbox.sh("git -C data/linked status -sb"), "## linked\nM  README.md");
}

#[test]
fn a_detached_head() {
    let sandbox = moved_to("git checkout -q --detach", "project");
    is_safe(&sandbox, &["git checkout main"]);
    the_usual_losses_are_undone(&sandbox);
    sandbox.sh("git checkout -q -- .");
    is_undone(&sandbox, &["git checkout -q main", "git reset -q --hard main"]);
    is_safe(&sandbox, &["git switch -c kept", "git branch kept && git switch main"]);
}

#[test]
fn no_identity_and_hooks_that_refuse() {
    let sandbox = project();
    sandbox.sh(
        "rm ~/.gitconfig; git config --remove-section user; git config user.useConfigOnly true",
    );
    sandbox.write_executable(".git/hooks/post-checkout", "#!/bin/sh\nexit 1");
    is_undone(&sandbox, &["git stash clear; git branch -qD feature; git reset -q --hard HEAD~1"]);
}

#[test]
fn no_commit_yet() {
    let sandbox = moved_to("git init -q ../new; cd ../new; echo 1 | tee a b; git add a", "new");
    sandbox.json(&["snapshots", "checkpoint"], 0);
    Agent::new(&sandbox, "claude").runs("git rm -qf a; git clean -qf").reason();
    undo(&sandbox, &[]);
    assert_eq!(sandbox.sh("git status -s"), "A  a\n?? b");
}

#[test]
fn a_project_in_a_subfolder() {
    let sandbox = moved_to("echo draft > src/draft.rs", "project/src");
    is_safe(&sandbox, &["rm lib.rs", "git checkout -- lib.rs", "git clean -fX"]);
    is_undone(&sandbox, &["git checkout -q -- .", "git clean -qf", "git restore ':(top)src'"]);
    a_checkpoint_undoes(&sandbox, "rm ./*");
}

#[test]
fn a_sparse_checkout() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let sandbox = project();
        sandbox.sh(&format!("echo 1 >> config/app.yaml; git commit -qm Config config; {MANY}"));
        sandbox.sh(&format!("git sparse-checkout set {index} src many"));
        is_undone(&sandbox, &["rm -r many", "git reset -q --hard HEAD~2"]);
        a_checkpoint_undoes(&sandbox, "rm -r ./*");
        assert!(!sandbox.project.join("config").exists());
    }
}

/// As with Git LFS, the history holds a pointer and a filter turns it into the content.
#[test]
fn files_that_git_holds_as_pointers() {
    let sandbox = project();
    sandbox.sh(r#"mkdir .git/large; echo 'many/* filter=large' > .gitattributes
        git config filter.large.clean 'cat > .git/in; p=$(git hash-object .git/in); mv .git/in .git/large/$p; echo $p'
        git config filter.large.smudge 'read p; cat .git/large/$p'"#);
    sandbox.sh(MANY);
    is_undone(&sandbox, &["rm -r many"]);
    let agent = Agent::new(&sandbox, "claude");
    agent.runs("echo own >> many/2");
    assert_eq!(agent.proposes("git checkout -- many/2"), Said::Nothing);
}

#[test]
fn submodules() {
    let sandbox = project();
    sandbox.sh(&format!(
        "git checkout -q -- .; {SUBMODULE}; git config submodule.libs/sub.ignore all"
    ));
    is_safe(&sandbox, &["rm -rf libs", "git submodule deinit -f --all"]);
    sandbox.sh("cp .env libs/sub");
    is_undone(&sandbox, &["rm -rf libs", "git submodule foreach -q 'git clean -qfdx'"]);
    sandbox.sh(&format!("cd libs/sub; {MANY}"));
    is_safe(&sandbox, &["git reset --hard", "git checkout -- .", "git submodule update --init"]);
    let lines = [
        "rm -r libs/sub/many",
        "git submodule foreach -q git reset -q --hard",
        "git submodule -q update --force",
        "git -C libs/sub checkout -q -- .",
    ];
    is_undone(&sandbox, &lines);
    assert_ne!(
        Agent::new(&sandbox, "claude").proposes("git reset --hard --recurse-submodules"),
        Said::Nothing
    );
    a_checkpoint_undoes(&sandbox, "rm -rf libs");
}

#[test]
fn edits_that_git_is_told_to_overlook() {
    let sandbox = project();
    sandbox.sh("git checkout -q -- .; git update-index --assume-unchanged README.md");
    sandbox.sh("git update-index --skip-worktree config/app.yaml");
    is_safe(&sandbox, &["rm -r README.md config", "git reset --hard"]);
    sandbox.sh("echo local | tee README.md config/app.yaml");
    is_safe(&sandbox, &["git checkout -- config"]);
    is_undone(&sandbox, &["rm -r config", "git reset -q --hard", "git stash -q; rm README.md"]);
}

#[test]
fn files_in_the_way_of_another_commits() {
    let sandbox = project();
    sandbox.sh("git checkout -q -- .; git switch -qc other; git add -f .env; git commit -qm Env");
    sandbox.sh("git switch -q main; echo mine | tee .env src/two.rs");
    is_safe(&sandbox, &["git checkout feature -- src/lib.rs", "git checkout feature"]);
    let lines = [
        "git reset -q --hard feature",
        "git restore --source feature src",
        "git checkout -q feature -- src/two.rs",
        "git switch -q other",
    ];
    is_undone(&sandbox, &lines);
}

#[test]
fn the_users_aliases_and_settings() {
    let sandbox = project();
    sandbox.sh("git config --global alias.co checkout; git config alias.wipe '!git clean -qfd && git co -q .'");
    is_safe(&sandbox, &["git co -b topic", "git co -- README.md", "git clean -d", "git lfs pull"]);
    sandbox.sh("git config clean.requireForce false");
    is_undone(&sandbox, &["git co -q -- src", "cd src && git wipe", "git clean -qd"]);
}
