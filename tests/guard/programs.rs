use std::fs;
use std::path::Path;

use hayward_guard::{Verdict, judge};
use hayward_shell::Line;

use crate::{fixture, in_setting};

#[test]
fn every_described_program_agrees_with_its_examples() {
    let sandbox = fixture();
    let mut wrong = Vec::new();
    for file in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/guard/programs")).unwrap()
    {
        for entry in fs::read_to_string(file.unwrap().path()).unwrap().split("\nprogram ").skip(1) {
            let has = |key: &str| entry.contains(&format!("\n{key}"));
            let can_stop = ["destroys", "sql", "overwrites"].into_iter().any(has);
            assert!(has("pass ") && (has("stop ") || !can_stop), "examples are missing:\n{entry}");
            for line in
                entry.lines().skip(1).filter(|line| !line.is_empty() && !line.starts_with('#'))
            {
                let (key, example) = line.split_once(' ').unwrap_or((line, ""));
                let judged = || {
                    in_setting(&sandbox, &sandbox.project, |setting| {
                        judge(&Line::parse(example), setting)
                    })
                };
                let holds = match key {
                    "stop" => judged().verdict() == Verdict::Destructive,
                    "pass" => judged().verdict() == Verdict::Safe,
                    "hold" => {
                        judged().verdict() == Verdict::Safe && !judged().outside_writes.is_empty()
                    }
                    "values" | "loses" | "backup" | "harmless" | "destroys" | "writes"
                    | "overwrites" | "makes" | "sql" | "sql-file" | "python" | "ruby" | "php" => {
                        true
                    }
                    _ => false,
                };
                wrong.extend((!holds).then(|| line.to_owned()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn mcp_tools_are_judged_by_their_verb_and_their_sql() {
    let stops =
        |name, input| hayward_guard::judge_tool(name, &input).verdict() == Verdict::Destructive;
    let nothing = || serde_json::json!({});
    for name in [
        "mcp__linear__delete_issue",
        "mcp_db_drop_table",
        "cache_purgeAll",
        "mcp__neon__reset-branch",
        "mcp__k8s__pods_delete",
        "mcp__search__delete_index",
        "search_delete_index",
        "mcp__db__find_and_delete",
    ] {
        assert!(stops(name, nothing()), "{name}");
    }
    for name in [
        "mcp__linear__list_deleted_issues",
        "mcp__s3__get_delete_policy",
        "mcp__dropbox__list_files",
        "mcp__web__drag_and_drop",
        "mcp__ui__select_preset",
    ] {
        assert!(!stops(name, nothing()), "{name}");
    }
    assert!(stops("mcp__db__execute_sql", serde_json::json!({"query": "drop table users"})));
    assert!(!stops("mcp__db__execute_sql", serde_json::json!({"query": "select 1"})));
    assert!(!stops(
        "mcp__docs__query_docs",
        serde_json::json!({"query": "delete a branch in git"})
    ));
}
