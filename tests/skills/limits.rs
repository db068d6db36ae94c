//! Input past each stated limit is refused by name, and harms no other skill.

use std::fs::File;

use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn a_skill_past_a_limit_is_skipped() {
    let sandbox = sandbox!();
    for name in ["fine", "heavy"] {
        sandbox.write(format!("source/{name}/SKILL.md"), skill_text(name, "", ""));
    }
    File::create(sandbox.project.join("source/heavy/data")).unwrap().set_len(8 << 30).unwrap();
    let keys = format!("notes: {}\n", "x".repeat(300_000));
    sandbox.write("source/wordy/SKILL.md", skill_text("wordy", &keys, ""));
    let added = skills(&sandbox, "add ./source --all", 0);
    assert_eq!(added["installed"], json!(["fine"]));
    assert_has(&added["skipped"][0], "256 KB");
    assert_has(&added["skipped"][1], "100 MB");

    assert_eq!(skills(&sandbox, "scan source/heavy", 0)["items"][0]["verdict"], "caution");

    sandbox.sh("mv source/heavy .agents/skills");
    assert_eq!(sandbox.json(&["route", "use the heavy skill"], 0)["primary"], "heavy");
}

#[test]
fn front_matter_that_expands_or_nests_without_end_is_still_read() {
    let sandbox = sandbox!();
    let level = |n: usize| format!("  a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let laughs = format!("metadata:\n  a0: &a0 x\n{}", (1..30).map(level).collect::<String>());
    sandbox.write("source/laughs/SKILL.md", skill_text("laughs", &laughs, ""));
    for depth in [60, 100, 200, 100_000] {
        let keys = format!("metadata: {{a: {}{}}}\n", "[".repeat(depth), "]".repeat(depth));
        sandbox.write(
            format!("source/d{depth}/SKILL.md"),
            skill_text(&format!("d{depth}"), &keys, ""),
        );
    }
    skills(&sandbox, "add ./source --all", 0);
    assert_eq!(skills(&sandbox, "audit", 0)["items"].as_array().unwrap().len(), 5);
}
