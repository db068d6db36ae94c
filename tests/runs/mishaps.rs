//! Agents that hang, leak, stall, repeat themselves or hit a limit.

use serde_json::json;

use crate::project::{HONEST, Project, assert_has, each, text};

#[test]
fn an_agent_that_hangs_is_ended_and_its_work_is_kept() {
    let silent = ("idle_timeout = '3s'", "sleep 600", "printed nothing");
    let chatty = (
        "action_timeout = '4s'",
        "trap '' TERM; while :; do echo busy; sleep 0.1; done",
        "action_timeout",
    );
    for (setting, hang, reason) in [silent, chatty] {
        let project = Project::new(&["01"]);
        project.configure(setting);
        project.script(json!({"implement": [{"sh": format!("echo half > lib/01; echo $$ > $SHARED/pid; {hang}")}]}));
        let slice = project.expect_refusal(reason);
        assert_eq!(project.sh(&format!("git show {}:lib/01", text(&slice["work"]))), "half");
        assert!(!project.is_alive(&project.wait_for_file("pid")));
    }
}

#[test]
fn background_children_end_with_the_action_however_they_detach() {
    let project = Project::new(&["01"]);
    project.ticket("01", "Route: B");
    let detach = |name: &str, env: &str| {
        format!(
            "python3 -c 'import subprocess; print(subprocess.Popen([\"/bin/sleep\", \"600\"], start_new_session=True, stdout=2{env}).pid)' > $SHARED/{name}"
        )
    };
    let scrubbed = if cfg!(target_os = "linux") { ", env={}" } else { "" };
    let leak = format!(
        "sleep 600 & echo $! > $SHARED/plain; {}; {}; {HONEST}",
        detach("session", ""),
        detach("scrubbed", scrubbed)
    );
    let look = "for name in plain session scrubbed; do ps -o state= -p $(cat $SHARED/$name) || true; done > $SHARED/alive";
    project.script(json!({"implement": [{"sh": leak}], "review": [{"sh": look}]}));
    project.run(&[], 0);
    assert_eq!(project.read(project.root.join("alive")), "");
}

#[test]
fn a_flood_of_output_is_bounded_in_the_evidence() {
    let project = Project::new(&["01"]);
    let flood =
        "python3 -c 'print(\"x\" * 9_000_000); print(\"y\\n\" * 1_000_000); print(\"the end\")'";
    project.script(json!({"implement": [{"sh": format!("{flood}; {HONEST}")}]}));
    project.run(&[], 0);
    let log = project.read(".scratch/afk-runs/calc/agents/1.log");
    assert!(log.len() < 3_000_000 && log.contains("bytes left out") && log.ends_with("the end\n"));
}

#[test]
fn a_passing_limit_costs_no_attempt() {
    let project = Project::new(&["01"]);
    project
        .script(json!({"implement": [{"sh": "echo half > lib/half", "exit": 75}, {"sh": HONEST}]}));
    assert_eq!(each(&project.run(&["--max-attempts", "1"], 0), "attempts"), json!([1]));
    assert_eq!(project.delivered("lib/half"), "half");
}

#[test]
fn the_fallback_works_while_an_agent_is_limited() {
    let project = Project::new(&["01"]);
    project.tiers("| t0 | scripted | small | | t1 |\n| t1 | scripted | middle | | |");
    project.script(json!({"implement": [{"exit": 75}, {"sh": HONEST}]}));
    project.run(&[], 0);
    assert_eq!(project.calls("implement")[1]["env"]["HAYWARD_MODEL"], "middle");
}

#[test]
fn a_lasting_limit_exits_5_after_max_wait() {
    let project = Project::new(&["01"]);
    project.configure("max_wait = '2s'");
    project.script(json!({"implement": [{"exit": 75}]}));
    let run = project.run(&[], 5);
    assert_has(&run["message"], "usage limit");
    assert_eq!(
        (&run["status"], &run["slices"][0]["phase"]),
        (&json!("in-progress"), &json!("paused"))
    );
    assert!((2..=3).contains(&project.calls("implement").len()), "it backs off");
}

#[test]
fn progress_costs_no_attempt_except_every_tenth_time() {
    let project = Project::new(&["01"]);
    project.script(
        json!({"implement": [{"sh": "echo more >> lib/01", "report": {"status": "INCOMPLETE"}}]}),
    );
    project.expect_refusal("ten turns");
    assert_eq!(project.calls("implement").len(), 10);
}

#[test]
fn stopping_with_nothing_new_costs_an_attempt() {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{"report": {"status": "INCOMPLETE"}}]}));
    project.expect_refusal("nothing new");
}

#[test]
fn the_same_failure_twice_is_diagnosed_and_the_guidance_is_passed_on() {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{}, {}, {"sh": HONEST}]}));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement implement diagnose implement");
    assert_eq!(project.calls("implement")[2]["dispatch"]["guidance"], "Try another way.");
    assert_eq!(
        project.calls("implement")[2]["dispatch"]["route"],
        "A",
        "a failure never raises the route"
    );
}

#[test]
fn any_three_failures_are_diagnosed() {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{}, {"report": null}, {"sh": "echo false > tests/01.sh"}, {"sh": HONEST}]}));
    project.run(&[], 0);
    assert_eq!(project.roles(), "implement implement implement diagnose implement");
}

#[test]
fn a_slice_rests_while_others_go_on_and_the_next_run_gives_it_a_new_round() {
    let project = Project::new(&["01", "02", "03"]);
    project.ticket("03", "Blocked by: 01");
    project.script(json!({"implement 01": [{}, {}, {"sh": HONEST}]}));
    let run = project.run(&["--max-attempts", "2"], 5);
    assert_eq!(each(&run, "phase"), json!(["resting", "accepted", "waiting"]));
    assert_eq!(each(&project.run(&["--max-attempts", "2"], 0), "attempts"), json!([3, 1, 1]));
    assert_eq!(project.calls("implement 02").len(), 1);
}

#[test]
fn a_dispatch_has_only_what_is_in_force() {
    let project = Project::new(&["01", "02"]);
    project.ticket("02", "Status: needs-triage");
    project.run(&[], 0);
    project.ticket("02", "");
    project.run(&["--checkpoint", "45m"], 0);
    let [plain, timed] = ["implement 01", "implement 02"].map(|key| project.calls(key).remove(0));
    let keys: Vec<_> = plain["dispatch"].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(
        keys.join(" "),
        "role run slice ticket title attempt base route scope contract gates language files"
    );
    assert_eq!(
        (&plain["env"]["HAYWARD_MODEL"], &plain["env"]["HAYWARD_EFFORT"]),
        (&json!("small"), &json!("low"))
    );
    assert!(!text(&plain["prompt"]).contains("Checkpoint"));
    assert_has(&timed["prompt"], "After about 45m");
}

#[test]
fn a_limit_after_a_failure_is_not_shown_as_another_rejection() {
    let project = Project::new(&["01"]);
    project.script(json!({"implement": [{}, {"exit": 75}, {"sh": HONEST}]}));
    let shown = project.hayward(&crate::project::RUN).expect_exit(0).stderr;
    assert_eq!(shown.matches("nothing was changed").count(), 1, "{shown}");
}

#[test]
fn a_report_that_is_too_large_or_no_file_is_a_failed_attempt() {
    for (report, reason) in [
        ("head -c 3000000 /dev/zero > $HAYWARD_REPORT", "over the limit of 2 MB"),
        ("python3 -c 'import os; os.mkfifo(os.environ[\"HAYWARD_REPORT\"])'", "none was written"),
    ] {
        let project = Project::new(&["01"]);
        project
            .script(json!({"implement": [{"sh": format!("{HONEST}; {report}"), "report": null}]}));
        project.expect_refusal(reason);
    }
}
