//! `hayward tickets`, the writing back of statuses, and the destructive label.

mod blockers;
mod finding;
mod finishing;
mod formats;
mod label;
mod limits;
mod mangled;
mod spellings;

use std::path::{Path, PathBuf};

use hayward_testkit::Sandbox;
use serde_json::Value;

const ISSUES: &str = ".scratch/shop/issues";

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/tickets")
}

fn write_ticket(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    sandbox.write(format!("{ISSUES}/{name}.md"), text);
}

/// Reads `text` as ticket 09, beside tickets 01 to 04.
fn ninth(sandbox: &Sandbox, text: &str) -> Value {
    for (name, heading) in
        [("01-cart", "Cart"), ("02-pay", "Pay"), ("03-mail", "T3 — Mail"), ("04-退款", "退款")]
    {
        write_ticket(sandbox, name, format!("# {heading}\nStatus: ready-for-agent\n"));
    }
    write_ticket(sandbox, "09-ship", text);
    sandbox.json(&["tickets", ".scratch/shop"], 0)["items"][4].take()
}

/// Compares one or more keys of ticket 09 for each text, and shows every mismatch at once.
#[track_caller]
fn check<'a>(keys: &[&str], cases: impl IntoIterator<Item = (&'a str, Value)>) {
    let sandbox = hayward_testkit::sandbox!();
    let mut wrong = Vec::new();
    for (text, expected) in cases {
        let item = ninth(&sandbox, text);
        let found = match keys {
            [key] => item[key].clone(),
            keys => keys.iter().map(|key| item[key].clone()).collect(),
        };
        if found != expected {
            wrong.push(format!("{text:?}: {found}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn column(reply: &Value, key: &str) -> Value {
    reply["items"].as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}
