//! Reads streams that were captured from the real hosts.

use std::fs;
use std::path::{Path, PathBuf};

use hayward_hosts::Host;
use hayward_hosts::headless::{Failure, Outcome, Reader, describe};
use serde_json::{Map, Value};

fn folder(host: Host) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/streams").join(host.name())
}

fn stream(host: Host, name: &str) -> String {
    fs::read_to_string(folder(host).join(name)).unwrap()
}

fn read(host: Host, stream: &str, exit: Option<i32>) -> (Outcome, usize) {
    let mut reader = Reader::new(host);
    stream.lines().for_each(|line| reader.line(line));
    let calls = reader.tool_calls_finished();
    (reader.finish(exit, ""), calls)
}

#[test]
fn each_stream_ends_as_its_name_says() {
    for host in Host::ALL {
        let exits: Map<_, Value> = serde_json::from_str(&stream(host, "exit_codes.json")).unwrap();
        assert!(exits.len() >= 7);
        for (name, exit) in exits {
            let (outcome, _) = read(host, &stream(host, &name), exit.as_i64().map(|n| n as i32));
            let fits = match name.trim_end_matches(".jsonl").strip_prefix("error_") {
                Some("auth" | "credit") => matches!(outcome.failure, Some(Failure::Account(_))),
                Some(_) => matches!(outcome.failure, Some(Failure::Limit { .. })),
                None => outcome.failure.is_none() && outcome.usage.input_tokens > Some(0),
            };
            assert!(fits && outcome.session.is_some(), "{host:?} {name}: {outcome:?}");
        }
    }
}

#[test]
fn counts_the_tokens_and_calls_of_a_turn() {
    for host in Host::ALL {
        let (Outcome { usage, .. }, calls) = read(host, &stream(host, "success.jsonl"), Some(0));
        assert_eq!((usage.input_tokens, usage.output_tokens, calls), (Some(400), Some(40), 3));
    }
}

#[test]
fn a_stream_that_is_cut_anywhere_is_a_failure() {
    for host in Host::ALL {
        let whole = stream(host, "success.jsonl");
        for end in
            (0..whole.trim_end().len()).step_by(97).filter(|end| whole.is_char_boundary(*end))
        {
            let (outcome, _) = read(host, &whole[..end], None);
            assert!(matches!(outcome.failure, Some(Failure::Other(_))), "{host:?} at {end}");
        }
    }
}

#[test]
fn describes_what_the_agent_does() {
    for host in Host::ALL {
        let stream = stream(host, "success.jsonl");
        let lines: Vec<_> = stream.lines().filter_map(|line| describe(host, line)).collect();
        assert_eq!(lines.len(), 4, "{lines:?}");
        assert!(lines[0].starts_with("> ") && lines[0].contains("echo hi"), "{lines:?}");
        assert_eq!(lines[3], "All done.");
    }
}
