//! The README and the docs are true: their commands run, their links lead somewhere, and help has examples.

use std::fs;
use std::path::{Path, PathBuf};

use hayward_testkit::{Sandbox, sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let top = ["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name));
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain(top).collect()
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

/// A committed copy of the example project, whose agent is the scripted one.
fn example() -> Sandbox {
    let sandbox = sandbox!();
    sandbox
        .sh(&format!("cp -R '{ROOT}/examples/calc/.' . && cp '{ROOT}/examples/scripted-agent' .."));
    sandbox.write("AGENTS.md", "| Tier | Agent |\n|-|-|\n| t0 | scripted |\n| t1 | scripted |\n");
    sandbox.write_executable(sandbox.bin.join("claude"), "#!/bin/sh\n");
    sandbox.commit();
    sandbox
}

#[test]
fn the_commands_of_each_page_run_in_order() {
    for page in pages() {
        // The first screen builds and tests this repository, which is what is running now.
        let scripts: Vec<_> =
            blocks(&page, "sh").into_iter().filter(|block| !block.contains("cargo ")).collect();
        println!("{}", page.display());
        let sandbox = example();
        scripts.iter().for_each(|script| drop(sandbox.sh(script)));
    }
}

#[test]
fn the_demo_catches_the_wrong_try_and_delivers() {
    assert!(blocks(&Path::new(ROOT).join("README.md"), "sh")[0].contains("examples/demo"));
    let sandbox = sandbox!();
    let shown = sandbox.sh(&format!("HAYWARD=hayward '{ROOT}/examples/demo' 2>&1"));
    assert!(
        shown.contains("SCRIPT")
            && shown.contains("passes without the change")
            && shown.contains("Division"),
        "{shown}"
    );
    let elsewhere =
        sandbox.sh(&format!("! HAYWARD=hayward '{ROOT}/examples/demo' --agent codex 2>&1"));
    assert!(elsewhere.contains("`codex` was not found"), "{elsewhere}");
}

#[test]
fn the_examples_of_settings_are_valid() {
    let page = Path::new(ROOT).join("docs/configuration.md");
    for settings in blocks(&page, "toml") {
        let sandbox = sandbox!();
        sandbox.write("hayward.toml", settings);
        hayward_run::config::Config::read(&sandbox.project).unwrap();
    }
    assert!(hayward_run::defaults::has_tier_table(&blocks(&page, "markdown")[0]));
}

#[test]
fn links_lead_to_files_that_exist() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains(':') && !target.is_empty()) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let sandbox = sandbox!();
    let mut commands = vec![String::from("hayward")];
    while let Some(command) = commands.pop() {
        let help = sandbox.sh(&format!("{command} --help"));
        assert!(help.contains("Examples:\n"), "`{command} --help` has no examples");
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next());
        commands
            .extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
    }
    assert!(sandbox.sh("hayward completions bash").contains("skill-gates"));
}
