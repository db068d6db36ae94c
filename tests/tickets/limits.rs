//! Input past a limit is refused by name, and never taken for a smaller one.

use serde_json::json;

use crate::write_ticket;

#[test]
fn a_ticket_that_is_too_long_waits() {
    let (sandbox, long) = (hayward_testkit::sandbox!(), "\n".repeat(3 << 20) + "Blocked by: 7");
    write_ticket(&sandbox, "01-long", format!("# Long\nStatus: ready-for-agent\n{long}"));
    let story = json!({"id": "US-1", "description": format!("Long{long}")});
    sandbox.write("prd.json", json!({"userStories": [story]}).to_string());
    for path in [".scratch/shop", "prd.json"] {
        let reply = sandbox.json(&["tickets", path], 0);
        assert!(reply["problems"].to_string().contains("over the limit of 2 MB"), "{reply}");
        assert_ne!(reply["items"][0]["unresolvedBlockers"], json!([]));
    }
}

#[test]
fn a_file_that_is_too_large_is_refused() {
    let sandbox = hayward_testkit::sandbox!();
    for (name, text) in [
        ("tasks.md", (0..2_001).map(|n| format!("- [ ] T{n} Do it\n")).collect()),
        ("tasks.md", format!("- [ ] T1 Do it{}", "\n".repeat(3 << 20))),
        ("issues.json", format!("[{}0]", "0,".repeat(3_000_001))),
    ] {
        sandbox.write(name, text);
        assert_eq!(sandbox.json(&["tickets", name], 1)["error"]["code"], "TOO_LARGE");
    }
}
