//! Progress, `status`, `logs` and `report`, through the binary.

#[allow(dead_code, reason = "the tests of runs use the rest")]
#[path = "../runs/project.rs"]
mod project;
mod runs;

use std::fs::{self, File};

use project::{HONEST, Project, RUN, wait_until};
use runs::{SECRET, eventful};
use serde_json::json;

fn assert_plain(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
}

#[test]
fn every_form_tells_a_blocked_run_safely() {
    let project = eventful();
    let run = project.hayward(&RUN).expect_exit(4);
    assert_eq!(run.stderr.matches("hayward answer calc 02").count(), 1, "{run:?}");
    assert!(run.stderr.contains("rejected: the review found: Empty input crashes"), "{run:?}");
    let said = run.stdout + &run.stderr;
    assert_eq!(said.matches("Not delivered").count(), 1, "{said}");
    assert_plain(&said);

    let records = || project.sh("ls -lR .scratch/afk-runs");
    let before = records();
    let output = |args: &[&str]| project.hayward(args).expect_exit(0).stdout;
    let (page, markdown) = (output(&["report", "--html", "-"]), output(&["report", "--markdown"]));
    for text in [&page, &markdown, &output(&["status"]), &output(&["report"])] {
        assert!(text.contains("hayward answer calc 02") && !text.contains(SECRET), "{text}");
        assert_plain(text);
    }
    assert!(page.contains("+[masked]") && page.contains("more lines") && page.len() < 500_000);
    assert!(page.contains("Dropped: ") && !page.contains("<img"));
    assert!(markdown.contains("without the change, and passed with it"), "{markdown}");
    assert!(output(&["logs", "calc", "01"]).contains("at work\n"));
    assert_eq!(project.json(&["logs", "calc", "09"], 1)["error"]["code"], "SLICE_NOT_FOUND");
    project.hayward(&["report", "--html", "new/../.scratch/afk-runs/calc.jsonl"]).expect_exit(2);
    assert_eq!(records(), before);
}

#[test]
fn watching_and_following_end_with_the_run() {
    let project = Project::new(&["01"]);
    project.raw_ticket("02", "Status: ready-for-agent\nBlocked by: 99\n");
    let wait = "for _ in $(seq 1200); do [ -e $SHARED/go ] && break; sleep 0.1; done";
    let work = format!("echo early; echo > $SHARED/began; {wait}; echo late; {HONEST}");
    project.script(json!({"implement": [{"sh": work}]}));
    let mut run = project.start();
    project.wait_for_file("began");
    let read = |name: &str| fs::read_to_string(project.root.join(name)).unwrap();
    let followers = [["status", "--watch"], ["logs", "--follow"]].map(|args| {
        let file = File::create(project.root.join(args[0])).unwrap();
        let mut command = project.command("hayward");
        command.args(args).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap()
    });
    wait_until(|| read("logs").contains("early") && read("status").contains("answer calc 02"));
    project.write(project.root.join("go"), "");
    assert_eq!(run.wait().unwrap().code(), Some(4));
    assert!(followers.into_iter().all(|mut follower| follower.wait().unwrap().success()));
    assert!(read("logs").ends_with("early\nlate\n"), "{}", read("logs"));
    assert!(read("status").contains("01  accepted as"), "{}", read("status"));
}

#[test]
fn a_terminal_gets_a_board_that_obeys_no_color() {
    for no_color in ["", "1"] {
        let project = Project::new(&["01"]);
        let shown = project.sh(&format!(
            "TERM=xterm NO_COLOR={no_color} python3 -c \
             'import pty; pty.spawn([\"hayward\", \"run\", \".scratch/calc\"])'"
        ));
        assert!(shown.contains("\x1b[J") && shown.contains("Delivered"), "{shown:?}");
        assert_eq!(shown.contains("\x1b[0m"), no_color.is_empty(), "{shown:?}");
    }
}
