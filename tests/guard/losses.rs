use std::path::PathBuf;

use hayward_testkit::{Sandbox, sandbox};

use crate::{check, fixture, in_setting, verdict};

/// Each loss as its kind and what names it, with paths relative to the project.
fn losses(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let describe = |loss: &serde_json::Value| {
        let fields =
            ["kind", "state", "path", "name", "what"].iter().filter_map(|key| loss[key].as_str());
        fields.collect::<Vec<_>>().join(" ").replace(&format!("{}/", sandbox.project.display()), "")
    };
    let mut losses: Vec<_> =
        check(sandbox, line)["losses"].as_array().unwrap().iter().map(describe).collect();
    losses.sort();
    losses
}

#[test]
fn losses_name_exactly_what_would_go() {
    let sandbox = fixture();
    assert_eq!(
        losses(&sandbox, "rm -rf src dist .env"),
        ["file ignored .env", "file modified src/main.rs"]
    );
    assert_eq!(
        losses(&sandbox, "git clean -fd"),
        ["file untracked data", "file untracked notes.txt"]
    );
    assert_eq!(losses(&sandbox, "mv notes.txt dist; rm -r dist"), ["file untracked notes.txt"]);
    assert_eq!(
        losses(&sandbox, "git branch -D feature; git stash drop"),
        ["ref refs/heads/feature", "stash stash@{0}"]
    );
    assert_eq!(losses(&sandbox, "rm -rf .git"), ["gitDir .git"]);
    assert_eq!(losses(&sandbox, "psql -c 'drop table users'"), ["outside the table users"]);
}

#[test]
fn the_explanation_says_what_goes_and_how_to_back_it_up() {
    let shown =
        fixture().hayward(&["guard", "check", "rm -r src; dropdb app"]).expect_exit(0).stdout;
    for part in [
        "destructive",
        "`rm -r src` would lose",
        "uncommitted edits to src/main.rs",
        "cannot undo",
        "pg_dump",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_hard_reset_loses_commits_only_if_no_other_ref_has_them() {
    let sandbox = fixture();
    sandbox.sh("git checkout -q .");
    assert_eq!(verdict(&sandbox, "git reset --hard HEAD~1"), "safe");
    sandbox.sh("git commit -q --allow-empty -m Unpushed");
    assert_eq!(losses(&sandbox, "git reset --hard origin/main"), ["ref refs/heads/main"]);
    sandbox.sh("git branch twin feature");
    assert_eq!(verdict(&sandbox, "git branch -D feature"), "safe");
    assert_eq!(verdict(&sandbox, "git branch -D feature twin"), "destructive");
}

#[test]
fn staged_work_survives_a_checkout_but_not_a_reset() {
    let sandbox = fixture();
    sandbox.sh("git add src notes.txt");
    assert_eq!(verdict(&sandbox, "git checkout -- ."), "safe");
    assert_eq!(
        losses(&sandbox, "git reset --hard"),
        ["file modified notes.txt", "file modified src/main.rs"]
    );
}

#[test]
fn a_name_alone_does_not_make_work_regenerable() {
    let sandbox = sandbox!();
    sandbox.write("build/release.sh", "one");
    sandbox.write(".gitignore", "out/\nuploads/\n");
    sandbox.commit();
    for path in [
        "build/release.sh",
        "src/build/mod.rs",
        "out/app",
        "uploads/photo",
        "only/__pycache__/a.pyc",
    ] {
        sandbox.write(path, "two");
    }
    assert_eq!(
        losses(&sandbox, "rm -rf build src/build out uploads only"),
        ["file ignored uploads", "file modified build/release.sh", "file untracked src/build"]
    );
}

#[test]
fn links_and_odd_names_are_followed_as_the_system_would() {
    let sandbox = fixture();
    sandbox.sh("ln -s ../data dist/link; ln -s ../notes.txt dist/note");
    sandbox.write("it's [a] *名\n.txt", "work");
    assert_eq!(verdict(&sandbox, "rm -rf dist/link"), "safe");
    assert_eq!(losses(&sandbox, "rm -rf dist/link/*"), ["file untracked data/results.csv"]);
    assert_eq!(losses(&sandbox, "echo > dist/note"), ["file untracked notes.txt"]);
    for line in ["find . -name 'it*' -exec rm {} +", "git ls-files -oz 'it*' | xargs -0 rm"] {
        assert_ne!(verdict(&sandbox, line), "safe", "{line}");
    }
    assert_eq!(losses(&sandbox, "rm it*"), ["file untracked it's [a] *名\n.txt"]);
}

#[test]
fn a_project_in_a_temporary_folder_is_not_temporary() {
    let mut sandbox = sandbox!();
    sandbox.project = sandbox.root.join("tmp/project");
    sandbox.write("notes.txt", "work");
    sandbox.write("../scratch/file", "litter");
    assert_eq!(losses(&sandbox, "rm notes.txt"), ["file unversioned notes.txt"]);
    assert_eq!(verdict(&sandbox, "rm -rf ../scratch"), "safe");
    assert_eq!(verdict(&sandbox, "rm -rf \"$TMPDIR\""), "destructive");
}

#[test]
fn another_clone_is_a_loss_only_while_it_has_work_of_its_own() {
    let sandbox = fixture();
    sandbox.sh("git clone -q ../origin.git ../other");
    assert_eq!(verdict(&sandbox, "rm -rf ../other"), "safe");
    sandbox.sh("git -C ../other -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Unpushed");
    assert_eq!(verdict(&sandbox, "rm -rf ../other"), "destructive");
}

#[test]
fn the_allow_list_applies() {
    let sandbox = fixture();
    sandbox.hayward(&["allow", "add", "--command", "dropdb test"]).expect_exit(0);
    assert_eq!(verdict(&sandbox, "dropdb test"), "safe");
    assert_eq!(verdict(&sandbox, "dropdb test; dropdb app"), "destructive");
}

#[test]
fn a_safe_line_still_says_what_it_makes_and_edits() {
    let sandbox = fixture();
    let line = hayward_shell::Line::parse(
        "mkdir -p a/b; echo > a/b/c; sed -i s/x/y/ src/lib.rs; echo >> notes.txt",
    );
    let judgement =
        in_setting(&sandbox, &sandbox.project, |setting| hayward_guard::judge(&line, setting));
    let paths = |names: &[&str]| {
        names.iter().map(|name| sandbox.project.join(name)).collect::<Vec<PathBuf>>()
    };
    assert_eq!(judgement.creates, paths(&["a", "a/b", "a/b/c"]));
    assert_eq!(judgement.edits, paths(&["notes.txt", "src/lib.rs"]));
}

#[test]
fn everyday_work_from_an_unpushed_branch_loses_nothing() {
    let sandbox = fixture();
    sandbox.sh("git branch src && git switch -q feature");
    for line in [
        "git checkout src",
        "git stash && git checkout main && git reset --hard origin/main",
        "git stash && git switch main && git pull && git switch - && git rebase main; git stash pop",
        "git merge main && git submodule update --init --recursive",
    ] {
        assert_eq!(verdict(&sandbox, line), "safe", "{line}");
    }
    let reset = |name| format!("git stash; git checkout {name}; git reset --hard origin/main");
    assert_eq!(verdict(&sandbox, reset("release")), "safe");
    assert_eq!(losses(&sandbox, &reset("mistyped")), ["ref refs/heads/feature"]);
    assert_eq!(losses(&sandbox, "git checkout -- src"), ["file modified src/main.rs"]);
}

#[test]
fn a_program_that_is_found_on_the_path_is_that_file() {
    let sandbox = fixture();
    sandbox.write_executable(sandbox.bin.join("mine"), "#!/bin/sh\n");
    assert_eq!(
        in_setting(&sandbox, &sandbox.project, |setting| {
            let line = hayward_shell::Line::parse("sed -i s/a/b/ \"$(which mine)\"");
            hayward_guard::judge(&line, setting).edits
        }),
        [sandbox.bin.join("mine")]
    );
}
