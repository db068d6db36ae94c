use std::process::Stdio;
use std::time::{Duration, Instant};

use hayward_testkit::sandbox;

use crate::*;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("s{index}")).collect()
}

fn folders(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.sh("ls .agents/skills 2>/dev/null || true");
    let mut names: Vec<_> = listed.lines().map(String::from).collect();
    names.sort();
    names
}

fn locked(sandbox: &Sandbox) -> Vec<String> {
    let mut keys = Vec::from_iter(
        exists(sandbox, "hayward.lock")
            .then(|| lock(sandbox))
            .into_iter()
            .flatten()
            .map(|(key, _)| key),
    );
    keys.sort();
    keys
}

#[test]
fn parallel_installs_all_reach_the_lock() {
    let sandbox = sandbox!();
    let names = names(12);
    let url = Upstream::with(&sandbox, &Vec::from_iter(names.iter().map(String::as_str))).url();
    std::thread::scope(|threads| {
        for name in &names {
            threads.spawn(|| skills(&sandbox, &format!("add {url} --skill {}", *name), 0));
        }
    });
    assert_eq!((locked(&sandbox).len(), locked(&sandbox)), (12, folders(&sandbox)));
}

#[test]
fn a_kill_at_any_point_leaves_files_and_lock_in_agreement() {
    let sandbox = sandbox!();
    let names = names(60);
    let upstream = Upstream::with(&sandbox, &Vec::from_iter(names.iter().map(String::as_str)));
    let mut random = fastrand::Rng::with_seed(1);
    // Each round waits for a sign of one stage of the change, so that the narrow ones are hit too.
    let stages = [
        ".agents/.hayward-staging/s0",
        ".agents/skills",
        "hayward.lock",
        ".agents/skills/s0",
        ".claude/skills/s3",
        ".agents/.hayward-staging/.old-0",
    ];
    for (round, stage) in stages.iter().cycle().take(12).enumerate() {
        if stage.contains(".old") {
            names.iter().for_each(|name| upstream.write(name, "", &format!("Version {round}.")));
            upstream.commit();
        } else {
            sandbox.sh("rm -rf .agents .claude hayward.lock");
        }
        let mut command = sandbox.command("hayward");
        let mut child = command
            .args(["skills", "add", &upstream.url(), "--all"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let started = Instant::now();
        while !exists(&sandbox, stage) && child.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < Duration::from_secs(120));
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..500)));
        child.kill().unwrap();
        child.wait().unwrap();

        let at_once = locked(&sandbox);
        assert!(
            folders(&sandbox).iter().all(|name| at_once.contains(name)),
            "live but not locked, at {stage}"
        );
        skills(&sandbox, "audit", 0);
        assert_eq!(folders(&sandbox), locked(&sandbox), "at {stage}");
        assert_eq!(upstream.add_all()["installed"].as_array().unwrap().len(), names.len());
        assert_eq!(sandbox.sh("ls -A .agents"), "skills");
    }
}

#[test]
fn a_lock_that_cannot_be_read_is_never_overwritten() {
    let sandbox = sandbox!();
    let upstream = Upstream::with(&sandbox, &["pdf", "docx"]);
    let add = format!("add {} --all", upstream.url());
    skills(&sandbox, &format!("add {} --skill pdf", upstream.url()), 0);
    let good = sandbox.read("hayward.lock");
    for (text, cause) in [
        (String::new(), "version"),
        (good[..good.len() / 2].to_owned(), "line"),
        (format!("{good}<<<<<<< ours\n"), "merge conflict"),
        (good.replace("version = 1", "version = 2\nnew = 1"), "format 2"),
        (good.replace("skills.pdf", "skills.\"../../x\""), "invalid name"),
        (good.replace("\"skills/pdf\"", "\"../x\""), "invalid name or path"),
    ] {
        sandbox.write("hayward.lock", &text);
        for words in [&add, "sync", "update", "rm pdf --execute", "freeze pdf", "list"] {
            assert_has(&skills(&sandbox, words, 1)["error"]["message"], cause);
        }
        assert_eq!(
            (sandbox.read("hayward.lock"), folders(&sandbox)),
            (text, vec!["pdf".to_owned()])
        );
    }
}

#[test]
fn a_write_that_fails_installs_nothing() {
    let sandbox = sandbox!();
    let url = Upstream::with(&sandbox, &["pdf"]).url();
    sandbox.write(".claude", "A file is in the way.");
    assert_has(&skills(&sandbox, &format!("add {url} --all"), 1)["error"]["message"], ".claude");
    assert_eq!((locked(&sandbox), folders(&sandbox)), (vec![], vec![]));
}
