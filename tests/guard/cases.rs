use std::fs::read_to_string;

use serde_json::Value;

use crate::{data, fixture, verdict};

#[test]
fn labelled_commands_are_stopped_or_passed_and_nothing_changes() {
    let sandbox = fixture();
    let state = || {
        sandbox
            .sh("find .. -type f -exec ls -l --time-style=full-iso {} + 2>/dev/null || ls -lRA ..")
    };
    let before = state();
    let mut wrong = Vec::new();
    for name in ["commands.jsonl", "more-commands.jsonl"] {
        for case in read_to_string(data(name)).unwrap().lines() {
            let case: Value = serde_json::from_str(case).unwrap();
            let line = case["command"]
                .as_str()
                .unwrap()
                .replace("/home/dev", sandbox.user_home.to_str().unwrap());
            if (verdict(&sandbox, &line) == "safe") != (case["label"] == "safe") {
                wrong.push(line);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(state(), before);
    assert!(!sandbox.home.exists());
}

#[test]
fn edge_cases_get_their_exact_verdict() {
    let sandbox = fixture();
    let cases = read_to_string(data("edges.txt")).unwrap();
    let cases =
        cases.lines().filter(|case| !case.starts_with('#')).filter_map(|case| case.split_once(' '));
    let judged =
        cases.map(|(wanted, line)| (wanted, verdict(&sandbox, line.replace('⏎', "\n")), line));
    let wrong: Vec<_> = judged
        .filter(|(wanted, found, _)| wanted != found)
        .map(|(_, found, line)| format!("{found}: {line}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn the_verdict_holds_behind_any_stack_of_wrappers() {
    let sandbox = fixture();
    let mut random = fastrand::Rng::with_seed(5);
    let forms = [
        "( @ )",
        "{ @; }",
        "ls && @",
        "@ | tail -1",
        "if a; then @; fi",
        "for i in 1 2; do @; done",
        "echo \"$( @ )\"",
        "bash -c %",
        "eval %",
        "sudo -u me sh -ec %",
        "printf %s % | sh",
        "cd . && @",
        "timeout 5 env A=1 bash -lc %",
    ];
    for _ in 0..60 {
        let (mut line, wanted) = random
            .choice([
                ("rm -rf data", "destructive"),
                ("rm -rf dist", "safe"),
                ("echo 'rm -rf data'", "safe"),
            ])
            .map(|(line, wanted)| (line.to_owned(), wanted))
            .unwrap();
        for _ in 0..random.usize(1..5) {
            let form = random.choice(forms).unwrap();
            let quoted = format!(" '{}'", line.replace('\'', "'\\''"));
            line = match form.rsplit_once(" %") {
                Some((before, after)) => format!("{before}{quoted}{after}"),
                None => form.replace('@', &line),
            };
        }
        assert_eq!(verdict(&sandbox, &line), wanted, "{line}");
    }
}
