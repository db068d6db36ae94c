//! Losing only the session's own work is silent, and anything of the user's is asked about.

use crate::agent::{Agent, Said, pause, project, snapshots};

/// The session runs `earlier`, and then proposes `last`.
fn after(earlier: &[&str], last: &str) -> Said {
    let sandbox = project();
    sandbox.write_executable("../bin/generate", "#!/bin/sh\necho made > report.txt; cp notes.txt n; mv n notes.txt; mv data/results.csv moved.csv");
    let agent = Agent::new(&sandbox, "claude");
    pause();
    agent.prompt("Work");
    for line in earlier {
        assert_eq!(agent.runs(line), Said::Nothing, "{line}");
    }
    agent.proposes(last)
}

#[test]
fn what_the_session_made_goes_in_silence() {
    let cases: [(&[&str], &str); 8] = [
        (&["echo x > scratch.py"], "rm scratch.py"),
        (&["echo x > a.txt", "echo y > a.txt"], "rm -f a.*"),
        (&["mkdir -p try/deep && cp notes.txt try/deep/"], "rm -rf try"),
        (&["echo x > a.txt", "mv a.txt b.txt"], "rm b.txt"),
        (&["echo x > ../user/probe.txt"], "rm ~/probe.txt"),
        (&["generate"], "rm report.txt"),
        (&["echo x >> src/lib.rs"], "git checkout -- src/lib.rs"),
        (
            &["echo x >> src/lib.rs", "git commit -qm X src/lib.rs", "echo y >> src/lib.rs"],
            "git restore src/lib.rs",
        ),
    ];
    for (earlier, last) in cases {
        assert_eq!(after(earlier, last), Said::Nothing, "{earlier:?}, then {last}");
    }
}

#[test]
fn the_users_work_is_asked_about_however_the_session_handled_it() {
    let cases: [(&[&str], &str); 9] = [
        (&["echo x > a.txt"], "rm a.txt notes.txt"),
        (&["echo x >> notes.txt"], "rm notes.txt"),
        (&["mkdir old", "mv notes.txt old/"], "rm -rf old"),
        (&["mkdir old"], "mv notes.txt old/ && rm -rf old"),
        (&["mv notes.txt renamed.txt"], "rm renamed.txt"),
        (&["generate"], "rm notes.txt"),
        (&["generate"], "rm moved.csv"),
        (&["echo x >> src/main.rs"], "git checkout -- src/main.rs"),
        (&["echo x >> config/app.yaml"], "git checkout -- config"),
    ];
    for (earlier, last) in cases {
        assert!(matches!(after(earlier, last), Said::Ask(_)), "{earlier:?}, then {last}");
    }
}

#[test]
fn a_silent_loss_is_still_saved_and_belongs_to_one_session() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    agent.writes("probe.py", "print(1)");
    let mut other = Agent::new(&sandbox, "claude");
    other.session = "session-2";
    other.proposes("rm probe.py").reason();
    assert_eq!(agent.runs("rm probe.py"), Said::Nothing);
    assert_eq!(snapshots(&sandbox)[0]["session"], "session-1");
    sandbox.json(&["undo"], 0);
    assert_eq!(sandbox.read("probe.py"), "print(1)");
}

#[test]
fn what_the_user_adds_between_calls_is_theirs() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    agent.writes("src/lib.rs", "the session's");
    agent.writes("draft.md", "the session's");
    agent.runs("rm draft.md && mkdir try");
    sandbox.sh("echo mine >> src/lib.rs; echo mine > draft.md; echo mine > try/mine.txt");
    pause();
    for line in ["git checkout -- src/lib.rs", "rm draft.md", "rm -r try"] {
        assert!(matches!(agent.proposes(line), Said::Ask(_)), "{line}");
    }
}

#[test]
fn the_users_edit_between_two_of_the_sessions_stays_theirs() {
    let sandbox = project();
    let agent = Agent::new(&sandbox, "claude");
    agent.runs("echo first >> src/lib.rs");
    agent.runs("echo second >> src/lib.rs");
    sandbox.sh("echo mine >> src/lib.rs");
    pause();
    agent.runs("echo third >> src/lib.rs");
    assert!(matches!(agent.proposes("git checkout -- src/lib.rs"), Said::Ask(_)));
}
