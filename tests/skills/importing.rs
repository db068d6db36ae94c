use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

/// What npm `skills` 1.7.4 recorded for these files. Their order by locale is not that by bytes.
const NPM_HASH: &str = "69aaa18f861ba5ab0fb4af442edb7bb1a67e2076fa3be157dfda066d38d5ba42";

fn installed_by_npm(sandbox: &Sandbox) -> Upstream<'_> {
    for file in ["_b.md", "a-b.md", "a/b.md", "Z.md"] {
        sandbox.write(format!("../upstream/skills/pdf/{file}"), file);
    }
    let upstream = Upstream::with(sandbox, &["pdf"]);
    upstream.pose_as("acme/tools");
    sandbox.sh("mkdir .agents; cp -R ../upstream/skills .agents");
    let entry = json!({"source": "acme/tools", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md", "computedHash": NPM_HASH});
    sandbox.write("skills-lock.json", json!({"version": 1, "skills": {"pdf": entry}}).to_string());
    upstream
}

#[test]
fn an_npm_lock_is_imported_with_or_without_its_files() {
    for before in ["true", "rm -r .agents", "mv .agents .claude"] {
        let sandbox = sandbox!();
        installed_by_npm(&sandbox);
        sandbox.sh(before);
        assert_has(sandbox.hayward(&["skills", "sync"]).stdout, "skills import");
        assert_eq!(skills(&sandbox, "import", 0)["installed"], json!(["pdf"]));
        skills(&sandbox, "import", 0);
        sandbox.sh("rm -r .agents");
        skills(&sandbox, "sync", 0);
        assert_has(sandbox.read(".claude/skills/pdf/SKILL.md"), "First version.");
    }
}

#[test]
fn an_older_install_is_kept_and_can_be_updated() {
    let sandbox = sandbox!();
    installed_by_npm(&sandbox).publish("pdf", "", "Second version.");
    skills(&sandbox, "import", 0);
    skills(&sandbox, "audit", 0);
    assert_has(sandbox.read(installed("pdf")), "First version.");
    assert_eq!(skills(&sandbox, "update", 0)["updated"], json!(["pdf"]));
}

#[test]
fn newer_bytes_are_not_passed_off_as_the_locked_ones() {
    let sandbox = sandbox!();
    installed_by_npm(&sandbox).publish("pdf", "", "Second version.");
    sandbox.sh("rm -r .agents");
    assert_has(&skills(&sandbox, "import", 1)["error"]["message"], "has changed since");
}

#[test]
fn a_local_edit_survives_import_and_the_next_update() {
    let sandbox = sandbox!();
    let upstream = installed_by_npm(&sandbox);
    sandbox.write(".agents/skills/pdf/Z.md", "Mine.");
    skills(&sandbox, "import", 0);
    upstream.publish("pdf", "", "Second version.");
    skills(&sandbox, "update", 1);
    assert_eq!(sandbox.read(".agents/skills/pdf/Z.md"), "Mine.");
}
