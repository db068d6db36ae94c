//! Repositories as they really are.

use hayward_testkit::Output;
use serde_json::json;

use crate::project::{HONEST, Project, RUN, assert_has};

fn run_in(project: &Project, folder: &str) {
    Output::of(project.command("hayward").args(RUN).current_dir(project.project.join(folder)), b"")
        .expect_exit(0);
}

#[test]
fn hooks_signing_and_a_missing_identity_do_not_stop_a_run() {
    let project = Project::new(&["01", "02"]);
    for hook in ["pre-commit", "post-checkout", "reference-transaction", "commit-msg"] {
        project.write_executable(format!(".git/hooks/{hook}"), "#!/bin/sh\nexit 1\n");
    }
    project.write(
        project.user_home.join(".gitconfig"),
        "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n",
    );
    project.run(&[], 0);
}

#[test]
fn a_detached_head_a_shallow_clone_and_a_linked_worktree_all_work() {
    let project = Project::new(&["01", "02"]);
    project.commit();
    project.sh(
        "git clone -q --depth 1 file://$PWD ../shallow; git worktree add -q --detach ../linked",
    );
    run_in(&project, "../shallow");
    run_in(&project, "../linked");
    assert_eq!(
        project.sh("git -C ../shallow show hayward/calc:lib/02"),
        project.delivered("lib/02")
    );
}

#[test]
fn a_project_in_a_subfolder_with_an_odd_name_works() {
    let mut project = Project::new(&["01"]);
    let home = project.root.join("l'état \"ici\"");
    project.set_env("HAYWARD_HOME", home.display());
    project.sh("mkdir '计算 [it]'; for f in $(git ls-tree --name-only HEAD); do git mv $f '计算 [it]'; done; git commit -qm Move");
    project.script(json!({"implement": [{"sh": format!("{HONEST}; touch '../top'")}, {"sh": "rm ../top; echo x > 'lib/a \"b\" ü'; echo >> tests/add.sh"}]}));
    run_in(&project, "计算 [it]");
    assert_eq!(project.delivered("计算 [it]/lib/01"), "done");
    assert_eq!(project.roles(), "implement implement");
}

/// `part` holds `deep`, which a gate needs. Their origins are gone.
fn with_submodules() -> Project {
    let project = Project::new(&["01"]);
    project.sh("git() { command git -c protocol.file.allow=always \"$@\"; }
        (git init -q ../deep; cd ../deep; echo here > file; git add -A; git commit -qm Deep)
        (git init -q ../part; cd ../part; git submodule add -q ../deep; git commit -qm Part)
        git submodule add -q ../part; git submodule update -q --init --recursive
        echo 'grep -q here part/deep/file' > tests/part.sh; rm -rf ../part ../deep");
    project.commit();
    project
}

#[test]
fn submodules_are_checked_out_for_the_gates() {
    let project = with_submodules();
    let config = project.read(".git/config");
    project.run(&[], 0);
    assert_eq!(
        (project.sh("git status --porcelain"), project.read(".git/config")),
        (String::new(), config)
    );
}

#[test]
fn work_inside_a_submodule_is_kept_but_not_delivered() {
    let project = with_submodules();
    let inside = "echo mine >> part/deep/file; echo new > part/new; git -C part add new; git -C part commit -qm New";
    project.script(json!({"implement": [{"sh": format!("{HONEST}; {inside}")}, {}]}));
    project.expect_refusal("inside the submodule part/deep, part");
    let kept = project.sh("git for-each-ref --format='%(refname)' 'refs/hayward-runs/calc/*-submodule-*' | xargs git show");
    assert!(kept.contains("+mine") && kept.contains("+new"), "{kept}");
    project.run(&[], 0);
    assert_eq!(project.sh("git diff --name-only HEAD hayward/calc"), "lib/01\ntests/01.sh");
}

#[test]
fn an_editable_python_install_does_not_lead_tests_back_to_the_checkout() {
    let project = Project::new(&["01"]);
    project.write("pyproject.toml", "");
    project.write("lib/python/calc.py", "SUM = 5\n");
    project.write("tests/sum.sh", "python3 -c 'import calc; assert calc.SUM == 5'\n");
    project.commit();
    project.sh("site=$(python3 -m site --user-site); mkdir -p $site; echo $PWD/lib/python > $site/calc.pth");
    project.script(
        json!({"implement": [{"sh": format!("{HONEST}; echo 'SUM = 6' > lib/python/calc.py")}]}),
    );
    project.expect_refusal("`sh test.sh` failed");
}

#[test]
#[ignore = "needs git-lfs; .ci/run includes it"]
fn lfs_files_have_their_content_in_worktrees_or_stay_pointers_where_there_is_none() {
    let project = Project::new(&["01"]);
    project.allow_tool("git-lfs");
    project.sh(
        "git lfs install --local; git lfs track '*.bin'; echo lost > lib/gone.bin; git add -A
        rm -r .git/lfs/objects; git show :lib/gone.bin > lib/gone.bin
        echo content > lib/a.bin; echo 'grep -q content lib/a.bin' > tests/big.sh",
    );
    project.commit();
    project.script(json!({"implement": [{"sh": format!("{HONEST}; cp lib/a.bin lib/b.bin")}]}));
    project.run(&[], 0);
    assert!(project.delivered("lib/b.bin").starts_with("version https://git-lfs"));
    assert_eq!(project.sh("git diff --name-only HEAD hayward/calc '*.bin'"), "lib/b.bin");
}

#[test]
fn a_file_that_git_would_refuse_loses_no_work() {
    let project = Project::new(&["01"]);
    project.sh("git config core.autocrlf input; git config core.safecrlf true
        git config filter.big.clean false; git config filter.big.smudge cat
        git config filter.big.required true; echo '*.bin filter=big' > .gitattributes");
    project.commit();
    let work = format!("{HONEST}; printf 'a\\r\\nb\\n' > lib/mixed; echo content > lib/a.bin");
    project.script(json!({"implement": [{"sh": work}]}));
    assert_has(&project.json(&RUN, 1)["error"]["suggestedAction"], "the worker's files stay in");
    project.sh("git config filter.big.clean 'sed s/content/pointer/'");
    project.run(&[], 0);
    assert_eq!(project.delivered("lib/a.bin") + &project.delivered("lib/mixed"), "pointera\nb");
    assert_eq!(project.roles(), "implement");
}

#[test]
fn an_agent_that_wrecks_its_worktrees_git_state_loses_no_work() {
    let project = Project::new(&["01", "02"]);
    project.script(json!({"implement": [{"sh": format!("{HONEST}; touch $(git rev-parse --git-dir)/index.lock; rm .git")}]}));
    project.run(&["--jobs", "1"], 0);
}

#[test]
fn files_in_a_repository_that_the_worker_made_are_its_work() {
    let project = Project::new(&["01"]);
    let scaffold = "for app in bare full; do git init -q lib/$app; echo $app > lib/$app/main; done; \
                    git -C lib/full add -A; git -C lib/full commit -qm Scaffold";
    project.script(json!({"implement": [{"sh": format!("{HONEST}; {scaffold}")}]}));
    project.run(&[], 0);
    assert_eq!(
        project.delivered("lib/bare/main") + &project.delivered("lib/full/main"),
        "barefull"
    );
}
