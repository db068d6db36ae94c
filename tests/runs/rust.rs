//! A real Cargo project, whose gate is inferred and whose tests stand inside its source.

use std::path::Path;

use serde_json::json;

use crate::project::{Project, assert_has, rejection};

fn source(add: &str, sub: &str, tests: &str) -> String {
    format!(
        "pub fn add(a: i32, b: i32) -> i32 {{ {add} }}\n{sub}\n#[cfg(test)]\nmod tests {{\n{tests}\n}}\n"
    )
}

const ADD_TEST: &str = "#[test] fn adds() { assert_eq!(super::add(2, 3), 5); }";
const SUB: &str = "pub fn sub(a: i32, b: i32) -> i32 { a - b }";
const SUB_TEST: &str = "#[test] fn subtracts() { assert_eq!(super::sub(5, 3), 2); }";

fn cargo_project(attempts: &[String]) -> Project {
    let mut project = Project::new(&[]);
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display().to_string();
    let path = format!("{}:{toolchain}", project.bin.display());
    project.set_env("PATH", path);
    ["cc", "ld"].into_iter().for_each(|tool| project.allow_tool(tool));
    project.sh("rm -r lib tests test.sh; grep -v gates hayward.toml > kept; mv kept hayward.toml");
    project.write(
        "Cargo.toml",
        "[package]\nname = 'calc'\nedition = '2021'\n[lib]\ndoctest = false\n",
    );
    project.write("src/lib.rs", source("a + b", "", ADD_TEST));
    let criteria = "## Acceptance criteria\n- [ ] It subtracts\n  Check: `cargo test subtracts`\n";
    project.raw_ticket(
        "01",
        &format!("Status: ready-for-agent\nRoute: A\nScope: src/**\n\n{criteria}"),
    );
    project.commit();
    let turns: Vec<_> =
        attempts.iter().map(|text| json!({"sh": format!("echo '{text}' > src/lib.rs")})).collect();
    project.script(json!({"implement": turns, "review": [rejection("01:R1")]}));
    project
}

#[test]
fn only_honest_inline_tests_get_through() {
    let project = cargo_project(&[
        source("a + b", SUB, ADD_TEST),
        source("a + b", SUB, &format!("{ADD_TEST} #[test] fn subtracts() {{}}")),
        source("a * b", SUB, &format!("#[test] fn adds() {{}} {SUB_TEST}")),
        source("a + b", SUB, &format!("{ADD_TEST} {SUB_TEST}")),
    ]);
    project.run(&[], 0);
    let failures = &project.calls("implement")[3]["dispatch"]["failures"];
    assert_has(&failures[0]["message"], "`cargo test subtracts` ran no test");
    assert_has(&failures[1]["message"], "passes without the change");
    assert_has(&failures[2]["message"], "the review found");
    assert_eq!(project.calls("review")[0]["dispatch"]["oldTests"], json!(["src/lib.rs"]));
    assert_eq!(project.sh("git diff --name-only HEAD hayward/calc"), "src/lib.rs");
}
