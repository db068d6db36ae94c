//! Routing, replay and memory through the binary.

mod memory;
mod prompt;
mod replay;
mod route;
mod whole_loop;

use hayward_testkit::{Sandbox, sandbox};
use serde_json::{Value, json};

/// Each row is a skill's name and description, then a prompt for it in three languages.
const SKILLS: &str = include_str!("../data/routing/skills.txt");
const EVERYDAY: &str = include_str!("../data/routing/everyday.txt");

const SLOW_QUERY: &str = "This SQL query is slow, which index is missing?";
const CONTRACT: &str = "inputs: A query\noutputs: A faster one\nverification: Its plan is read\n";

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(" | ").collect())
}

fn skill_text(name: &str, description: &str, more_keys: &str) -> String {
    format!("---\nname: {name}\ndescription: \"{description}\"\n{more_keys}---\nMARK-{name}\n")
}

fn add_skill(sandbox: &Sandbox, name: &str, description: &str, more_keys: &str) {
    let path = format!(".agents/skills/{name}/SKILL.md");
    sandbox.write(path, skill_text(name, description, more_keys));
}

/// A repository with the first `count` skills of the table.
fn library(count: usize) -> Sandbox {
    let sandbox = sandbox!();
    rows(SKILLS).take(count).for_each(|row| add_skill(&sandbox, row[0], row[1], CONTRACT));
    sandbox.commit();
    sandbox
}

#[track_caller]
fn route(sandbox: &Sandbox, prompt: &str) -> Value {
    sandbox.json(&["route", prompt], 0)
}

#[track_caller]
fn send(sandbox: &Sandbox, mut event: Value) -> String {
    event["cwd"] = json!(sandbox.project);
    let output = sandbox.hayward_with_stdin(&["hook", "claude"], event.to_string()).expect_exit(0);
    assert_eq!(output.stderr, "");
    if output.stdout.is_empty() {
        return String::new();
    }
    output.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

/// What the hook adds to a prompt.
#[track_caller]
fn prompt_in(sandbox: &Sandbox, session: &str, prompt: &str) -> String {
    let event = "UserPromptSubmit";
    send(sandbox, json!({"hook_event_name": event, "session_id": session, "prompt": prompt}))
}

#[track_caller]
fn prompt(sandbox: &Sandbox, text: &str) -> String {
    prompt_in(sandbox, "s", text)
}

fn promote(sandbox: &Sandbox, name: &str) {
    for _ in 0..3 {
        sandbox.json(&["skills", "feedback", name, "good"], 0);
    }
    sandbox.json(&["skills", "promote", name], 0);
}

/// Outwaits the moment in which a file counts as still changing, so that the index is trusted.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}
