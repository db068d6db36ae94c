//! The HTML report in real Chromium, found on `PATH` or named by `CHROMIUM`.

#[allow(dead_code, reason = "the tests of runs use the rest")]
#[path = "../runs/project.rs"]
mod project;
#[path = "../report/runs.rs"]
mod runs;

use std::process::Command;

use hayward_testkit::{Output, find_tool};
use project::Project;
use serde_json::{Value, json};

/// Loads the page at a phone's width, unfolds all of it, and says what it sees.
const PROBE: &str = r#"<iframe src="report.html" width="390" onload="
  const page = this.contentDocument, count = selector => page.querySelectorAll(selector).length;
  page.querySelectorAll('details').forEach(details => details.open = true);
  document.body.textContent = 'SEEN' + JSON.stringify({
    first: page.querySelector('section').id,
    isTextIntact: page.querySelector('.question .text').innerText.includes('<img src=x'),
    foreign: count('#injected, script, img, link'),
    nodes: count('#graph .node'),
    edges: count('#graph .edge'),
    rejectedBars: count('#timeline rect.rejected'),
    evidence: [...page.querySelectorAll('.row .result')].map(result => result.classList[1]),
    overflows: page.documentElement.scrollWidth > 390,
    isDark: this.contentWindow.getComputedStyle(page.body).backgroundColor.match(/\d+/)[0] < 128,
  }) + 'SEEN'"></iframe>"#;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --allow-file-access-from-files --dump-dom";

fn look(project: &Project, is_dark: bool) -> Value {
    let program = std::env::var_os("CHROMIUM").map_or_else(|| find_tool("chromium"), Into::into);
    let mut chromium = Command::new(program);
    chromium.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &project.user_home);
    chromium
        .args(FLAGS.split(' '))
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}/profile-{is_dark}", project.root.display()));
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    chromium.arg(project.write("probe.html", PROBE));
    let output = Output::of(&mut chromium, b"").expect_exit(0);
    serde_json::from_str(output.stdout.split("SEEN").nth(1).unwrap()).expect(&output.stdout)
}

#[test]
fn the_page_is_whole_in_light_and_dark_and_text_stays_text() {
    let project = runs::eventful();
    project.run(&[], 4);
    project.json(&["report", "calc", "--html", "report.html"], 0);
    for is_dark in [false, true] {
        let expected = json!({
            "first": "questions", "isTextIntact": true, "foreign": 0, "nodes": 3, "edges": 1,
            "rejectedBars": 2, "evidence": ["bad", "good"], "overflows": false, "isDark": is_dark,
        });
        assert_eq!(look(&project, is_dark), expected);
    }
}
