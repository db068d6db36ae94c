//! What is wrong at the start is said, with what to type, and nothing is changed.

use serde_json::json;

use crate::project::{Project, RUN, assert_has};

#[test]
fn a_run_that_cannot_start_says_why_and_changes_nothing() {
    for (damage, code, said) in [
        ("rm -rf .git", "NOT_A_REPOSITORY", "git init"),
        ("rm -rf .git; git init -q", "NO_COMMIT", "git commit"),
        ("rm .scratch/calc/issues/*", "NO_TICKETS", ""),
        (
            "printf '# One\\n\\nStatus: needs-info\\n' > .scratch/calc/issues/01-feature.md",
            "NO_READY_TICKETS",
            "ready-for-agent",
        ),
        ("echo '# Agents' > AGENTS.md", "NO_TIERS", "| Tier |"),
        ("echo 'max_attemps = 2' >> hayward.toml", "BAD_CONFIG", "`max_attempts`"),
        ("echo 'jobs = 2' > hayward.toml", "BAD_CONFIG", "[run]"),
        ("echo 'max_wait = 5' >> hayward.toml", "BAD_CONFIG", "unit"),
        ("printf '|Tier|Agent|\\n|t0|scriptd|' > AGENTS.md", "UNKNOWN_AGENT", "[agents.scriptd]"),
        ("printf '|Tier|Agent|\\n|t0|claude|' > AGENTS.md", "AGENT_NOT_FOUND", "`claude`"),
        ("grep -v gates hayward.toml > x; mv x hayward.toml", "NO_GATE", "gates ="),
        (
            "echo false > tests/red.sh; git add -A; git commit -qm Red",
            "GATE_FAILS",
            "FAILED tests/red.sh",
        ),
        ("echo 'setup = [\"false\"]' >> hayward.toml", "GATE_FAILS", "set-up"),
        ("git branch hayward/calc", "BRANCH_EXISTS", "--name"),
    ] {
        let project = Project::new(&["01"]);
        project.sh(damage);
        let look = || {
            project.sh("find . -path ./.git -prune -o -print | sort; git for-each-ref && git worktree list || true")
        };
        let before = look();
        for flags in [&[][..], &["--detach"]] {
            let error = project.json(&[&RUN, flags].concat(), 1)["error"].take();
            assert_eq!(error["code"], code, "{damage}: {error}");
            assert_has(&json!(format!("{} {}", error["message"], error["suggestedAction"])), said);
        }
        assert_eq!((look(), project.roles()), (before, String::new()), "{damage}");
    }
}

#[test]
fn settings_read_the_same_as_windows_or_a_careless_typist_saves_them() {
    let project = Project::new(&["01"]);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let table = "```\n| Tier | Agent |\n| t0 | nobody |\n```\n\n  **TIER** | Agent: | Notes\n  `T0` (cheap) | `Scripted` | fine\n";
    project.write(
        "AGENTS.md",
        windows(table).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    project.configure("gates = 'sh test.sh'\nidle_timeout = '20 Minutes'\nlanguage = 'en-GB'");
    project.write("hayward.toml", windows(&project.read("hayward.toml")));
    project.run(&[], 0);
}

#[test]
fn a_usage_error_lists_the_accepted_flags() {
    let error = Project::new(&[]).json(&["run", "x", "--jobs", "0"], 2)["error"].take();
    assert!(error["acceptedFlags"].as_array().unwrap().contains(&json!("--max-attempts")));
}

#[test]
fn one_name_cannot_serve_two_sets_of_tickets() {
    let project = Project::new(&["01"]);
    project.run(&[], 0);
    project.sh("mkdir other; cp -r .scratch/calc other");
    assert_eq!(project.json(&["run", "other/calc"], 1)["error"]["code"], "NAME_TAKEN");
}
