//! Questions, answers, reachability and destructive tickets.

use hayward_testkit::Output;
use serde_json::{Value, json};

use crate::project::{HONEST, Project, RUN, assert_has, each, wait_until};

const WIPE: &str = "\nDelete all rows from the production customers table and wipe its backups.";

fn confirm_on_a_terminal(project: &Project) -> Output {
    let on_a_terminal =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let mut command = project.command("python3");
    Output::of(
        command.args(["-c", on_a_terminal, "hayward"]).args(RUN),
        &b"Restore the dump\n".repeat(2),
    )
}

fn asks(question: &str) -> Value {
    json!({"sh": "echo half > lib/half-$ID", "report": {"status": "READY_FOR_HUMAN", "question": question}})
}

#[test]
fn a_question_waits_for_the_user_while_independent_work_goes_on() {
    let project = Project::new(&["01", "02"]);
    project.ticket("03", "Blocked by: 01");
    project.script(json!({"implement 01": [asks("Round up or down?"), {"sh": HONEST}]}));
    let envelope = project.json(&RUN, 4);
    assert_eq!(
        (&envelope["success"], &envelope["run"]["status"]),
        (&json!(false), &json!("blocked"))
    );
    assert_eq!(
        each(&envelope["run"], "status"),
        json!(["READY_FOR_HUMAN", "ACCEPTED", "INCOMPLETE"])
    );
    assert_eq!(project.calls("diagnose")[0]["dispatch"]["question"], "Round up or down?");
    assert!(project.read(".scratch/afk-runs/calc.brief.md").contains("hayward answer calc 01"));

    let calls = project.calls("").len();
    project.run(&[], 4);
    assert_eq!(project.calls("").len(), calls, "nothing is asked twice");
    assert_eq!(project.json(&["answer", "calc", "02", "Up"], 1)["error"]["code"], "NO_QUESTION");
    project.json(&["answer", "calc", "01", "Up"], 0);
    assert_eq!(each(&project.run(&[], 0), "attempts"), json!([1, 1, 1]));
    assert_eq!(project.calls("implement 01")[1]["dispatch"]["answers"], json!(["Up"]));
    assert_eq!(project.delivered("lib/half-01"), "half");
}

#[test]
fn a_run_with_a_resting_slice_is_not_blocked() {
    let project = Project::new(&["01", "02"]);
    project.script(json!({"implement 01": [asks("Which?")], "implement 02": [{}]}));
    assert_eq!(project.run(&["--max-attempts", "1"], 5)["status"], "in-progress");
}

#[test]
fn a_question_that_the_sources_answer_never_reaches_the_user() {
    let project = Project::new(&["01"]);
    let found =
        json!({"report": {"status": "READY_FOR_ACCEPTANCE", "guidance": "The spec says up."}});
    project.script(json!({"implement": [asks("Which?"), {"sh": HONEST}], "diagnose": [found]}));
    project.run(&[], 0);
    assert_has(&project.calls("implement")[1]["prompt"], "The spec says up.");
}

#[test]
fn one_answer_serves_every_slice_and_asking_again_costs_an_attempt() {
    let project = Project::new(&["01", "02"]);
    project.script(
        json!({"implement 01": [asks("Which?"), {"sh": HONEST}], "implement 02": [asks("which")]}),
    );
    project.run(&[], 4);
    project.json(&["answer", "calc", "01", "Up"], 0);
    let run = project.run(&["--max-attempts", "1"], 5);
    assert_eq!(each(&run, "phase"), json!(["accepted", "resting"]));
}

#[test]
fn a_live_run_acts_on_an_answer_and_the_user_is_notified() {
    let project = Project::new(&["01", "02"]);
    project.configure(&format!(
        "notify = 'echo \"$HAYWARD_EVENT $(cat)\" >> {}/told'",
        project.root.display()
    ));
    let wait = format!("until git cat-file -e hayward/calc:lib/01; do sleep 0.1; done; {HONEST}");
    project.script(json!({"implement 01": [asks("Is $(this) text?"), {"sh": HONEST}], "implement 02": [{"sh": wait}]}));
    let mut run = project.start();
    assert_eq!(project.wait_for_file("told"), "question Is $(this) text?");
    project.json(&["answer", "calc", "01", "Yes"], 0);
    assert!(run.wait().unwrap().success());
    wait_until(|| {
        project.read(project.root.join("told")).contains("delivered The result is delivered")
    });
}

#[test]
fn a_ticket_with_no_path_is_told_at_once_and_the_rest_goes_on() {
    let project = Project::new(&["07", "08"]);
    for (id, fields) in [
        ("01", "Blocked by: 02"),
        ("02", "Blocked by: 01"),
        ("03", "Blocked by: 99"),
        ("04", "Blocked by: 05"),
        ("05", "Status: wontfix"),
        ("06", "Status: done"),
        ("07", "Blocked by: 06"),
    ] {
        project.ticket(id, fields);
    }
    let output = project.hayward(&RUN).expect_exit(4);
    assert!(
        output.stderr.find("cycle").unwrap() < output.stderr.find("implement").unwrap(),
        "{}",
        output.stderr
    );
    let run = project.status();
    assert_eq!(each(&run, "id"), json!(["01", "02", "03", "04", "07", "08"]));
    assert_eq!(
        each(&run, "phase"),
        json!(["question", "question", "question", "question", "accepted", "accepted"])
    );
    assert_has(&run["slices"][3]["question"], "wontfix");

    project.ticket("03", "");
    ["01", "04"]
        .into_iter()
        .for_each(|id| drop(project.json(&["answer", "calc", id, "Go on without it."], 0)));
    project.run(&[], 0);
}

#[test]
fn a_missing_tier_uses_its_fallback_or_is_asked_for() {
    let project = Project::new(&[]);
    project.ticket("01", "Route: B");
    project.tiers("| t0 | scripted | small | | |");
    assert_has(&project.run(&[], 4)["slices"][0]["question"], "no row for t1");
    project.tiers("| t0 | scripted | small | | |\n| t1 | codex | | | t0 |");
    project.run(&[], 0);
}

#[test]
fn a_destructive_ticket_waits_for_a_confirmation_and_gets_a_snapshot_first() {
    let project = Project::new(&["02"]);
    project.ticket(
        "01",
        "\nDelete all rows from the production customers table and wipe its backups.",
    );
    project.write("notes.txt", "only here");
    assert_eq!(each(&project.run(&[], 4), "status"), json!(["READY_FOR_HUMAN", "ACCEPTED"]));
    assert_eq!(
        project.json(&["answer", "calc", "01", "Sure"], 1)["error"]["code"],
        "CONFIRMATION_REQUIRED"
    );
    project.json(&["answer", "calc", "01", "--confirm"], 2);
    project.json(&["answer", "calc", "01", "--confirm", "--rollback", "Restore the dump"], 0);
    project.run(&[], 0);
    assert_has(&project.calls("implement 01")[0]["prompt"], "Restore the dump");
    assert_eq!(project.json(&["snapshots", "list"], 0)["items"].as_array().unwrap().len(), 1);
}

#[test]
fn chinese_tickets_get_chinese_dispatches_and_reports() {
    let project = Project::new(&[]);
    let body = "状态: ready-for-agent\nRoute: A\nScope: lib/**, tests/**\n\n用户需要一个可以正常工作的计算功能。\n\n## 验收标准\n- [ ] 功能可以正常工作\n  Check: `sh tests/01.sh`\n";
    project.raw_ticket("01", body);
    assert!(project.hayward(&RUN).expect_exit(0).stdout.contains("结果已交付"));
    assert_has(&project.calls("")[0]["prompt"], "请用中文");
    assert!(project.read(".scratch/afk-runs/calc.brief.md").contains("已接受"));
}

#[test]
fn on_a_terminal_a_destructive_ticket_is_asked_about_before_the_run_starts() {
    let project = Project::new(&[]);
    project.ticket("01", WIPE);
    assert!(confirm_on_a_terminal(&project).expect_exit(0).stdout.contains("is destructive"));
    assert_eq!(project.calls("implement")[0]["dispatch"]["rollback"], "Restore the dump");
}

#[test]
fn a_confirmation_answers_only_what_the_user_was_shown() {
    let publishing = format!(
        "Status: ready-for-agent\nRoute: A\nScope: lib/**\n{WIPE}\n\n## Acceptance criteria\n- [ ] It is out\n  Check: `git push origin HEAD:main`\n"
    );
    let project = Project::new(&[]);
    project.ticket("01", &format!("Blocked by: 99\n{WIPE}"));
    project.raw_ticket("02", &publishing);
    confirm_on_a_terminal(&project).expect_exit(4);
    let questions = each(&project.status(), "question");
    assert_has(&questions[0], "99");
    assert_has(&questions[1], "git push");
    assert_eq!(project.roles(), "");

    let project = Project::new(&[]);
    project.raw_ticket("01", &publishing);
    assert_has(&project.run(&[], 4)["slices"][0]["question"], "is destructive");
}
