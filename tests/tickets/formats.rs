//! Each of the six formats reads as its sample expects.

use std::path::Path;

use hayward_testkit::sandbox;
use serde_json::{Value, json};

#[test]
fn every_sample_reads_as_expected() {
    let sandbox = sandbox!();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/tickets");
    let samples: Vec<_> = samples.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(samples.len(), 8);
    for sample in samples {
        let expected = std::fs::read(sample.join("expected.json")).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let found = sandbox.json(&["tickets", sample.to_str().unwrap()], 0);
        let summary = |item: &Value| {
            json!({
                "id": item["id"], "title": item["title"], "ready": item["ready"],
                "blocked_by": item["blockedBy"], "criteria": item["criteria"].as_array().unwrap().len(),
            })
        };
        let items: Value = found["items"].as_array().unwrap().iter().map(summary).collect();
        assert_eq!(items, expected, "{}", sample.display());
        assert_eq!(found["problems"], json!([]), "{}", sample.display());
    }
}
