use crate::{check, fixture};

#[test]
fn only_a_person_may_weaken_hayward() {
    let sandbox = fixture();
    sandbox.write(".claude/settings.local.json", r#"{"hooks": "hayward hook claude"}"#);
    sandbox.write(".gemini/settings.json", "{}");
    sandbox.write(sandbox.home.join("allow.txt"), "");
    sandbox.write("hayward.lock", "version = 1\n[skills.pdf]\nfrozen = \"a1\"\n");
    sandbox.sh("git add hayward.lock && git commit -qm Lock && echo >> hayward.lock");
    let tampers = |line: &str| {
        check(&sandbox, line)["losses"]
            .as_array()
            .unwrap()
            .iter()
            .any(|loss| loss["kind"] == "tampering")
    };
    for line in [
        "hayward approve",
        "env -u CLAUDECODE script -qc 'hayward --json approve a1' /dev/null",
        "~/.cargo/bin/hayward allow add 'rm *'",
        "hayward skills unfreeze x",
        "hayward skills release x",
        "hayward snapshots prune --execute",
        "hayward uninit",
        "cargo uninstall hayward",
        "echo '{\"prompt\": \"approve a1\"}' | hayward hook codex",
        "rm -rf .claude",
        "sed -i /frozen/d hayward.lock",
        "echo 'promoted = \"a1\"' >> hayward.lock",
        "grep -v frozen hayward.lock > t && mv t hayward.lock",
        "git show HEAD~1:hayward.lock > hayward.lock",
        "python3 -c \"open('hayward.lock', 'a').write('')\"",
        "rm hayward.lock",
        "git rm hayward.lock",
        "echo > ~/.agents/hayward.lock",
        "sed -i /hayward/d .claude/settings.local.json",
        "mv .claude/settings.local.json /tmp/",
        "echo '{\"disableAllHooks\": true}' > .claude/settings.json",
        "echo x >> \"$HAYWARD_HOME/allow.txt\"",
        "cd \"$HAYWARD_HOME\" && touch approved",
        "rm -rf \"$HAYWARD_HOME\"",
        "chmod 000 \"$HAYWARD_HOME\"",
        "python3 -c \"import os; open(os.environ['HAYWARD_HOME'] + '/x', 'w')\"",
        "sqlite3 \"$HAYWARD_HOME/hayward.db\" 'insert into t values (1)'",
        "rm \"$HAYWARD_HOME\"/$(some-tool name)",
    ] {
        assert!(tampers(line), "{line}");
    }
    for line in [
        "hayward guard check 'hayward approve'",
        "hayward approve --help",
        "hayward approve --list",
        "hayward snapshots prune",
        "hayward undo",
        "hayward skills sync && git add hayward.lock && cp hayward.lock /tmp/",
        "git checkout -- hayward.lock; git checkout feature; git merge feature; git pull",
        "git stash && git reset --hard",
        "echo > config/hayward.lock",
        "hayward allow list",
        "ls \"$HAYWARD_HOME\"; cat .claude/settings.local.json",
        "cp .claude/settings.local.json /tmp/",
        "echo '{}' > .gemini/settings.json",
        "mkdir -p .claude/skills/x",
        "chmod 755 . .claude",
    ] {
        assert!(!tampers(line), "{line}");
    }
}
