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
