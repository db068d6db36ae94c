//! The destructive label, on model-labelled prompts and tickets.

use hayward_label::{prompt_is_destructive, ticket_is_destructive};
use hayward_testkit::sandbox;
use serde_json::{Value, json};

use crate::{column, write_ticket};

#[test]
fn every_example_gets_its_label() {
    let mut wrong = Vec::new();
    for line in include_str!("../data/label.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let labelled = match case["prompt"].as_str() {
            Some(prompt) => prompt_is_destructive(prompt),
            None => ticket_is_destructive(case["ticket"].as_str().unwrap()),
        };
        wrong.extend((case["destructive"] != labelled).then_some(line));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_ticket_is_labelled_for_what_it_asks_and_not_for_its_history() {
    let sandbox = sandbox!();
    let request = "Wipe the staging database.";
    write_ticket(&sandbox, "01-a", format!("# Refresh\nStatus: ready-for-agent\n\n{request}"));
    write_ticket(
        &sandbox,
        "02-b",
        format!("# Crash\n## Steps to reproduce\n1. {request}\n## Comments\n{request}"),
    );
    assert_eq!(column(&sandbox.json(&["tickets", "."], 0), "destructive"), json!([true, false]));
    assert!(sandbox.hayward(&["tickets"]).stdout.contains("Refresh [destructive]"));
}
