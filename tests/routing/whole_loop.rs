//! The loop that joins the parts: route, deliver, prove, promote, load, and lose that by an edit.

use crate::*;

/// Does the work only if its prompt holds the skill and the note.
const AGENT: &str = r#"
prompt=$(cat)
if grep -q '"role": *"audit"' "$HAYWARD_DISPATCH"; then
  echo '{"status": "CLEAR", "summary": "Each table has its index", "findings": []}' > "$HAYWARD_REPORT"
  exit
fi
case $prompt in *MARK-sql-tuning*) ;; *) exit 1 ;; esac
case $prompt in *"named after the table"*) ;; *) exit 1 ;; esac
table=$(echo "$prompt" | sed -n 's/.*query on the \([a-z]*\) table.*/\1/p' | head -n 1)
echo "CREATE INDEX ON $table (id);" > "$table.sql"
echo '{"status": "READY_FOR_ACCEPTANCE", "summary": "Added the index"}' > "$HAYWARD_REPORT"
"#;

fn ticket(table: &str) -> String {
    format!(
        "# Speed up the slow SQL query on the {table} table\n\nStatus: ready-for-agent\nRoute: A\n\
         Scope: {table}.sql\n\n## Acceptance criteria\n- [ ] It has an index\n  \
         Check: `grep INDEX {table}.sql`\n"
    )
}

/// Installed skills, a note, an agent and three tickets.
fn project() -> Sandbox {
    let sandbox = sandbox!();
    let keys = format!("{CONTRACT}proof_bundle_required: true\n");
    for row in rows(SKILLS).take(8) {
        sandbox.write(format!("../source/{}/SKILL.md", row[0]), skill_text(row[0], row[1], &keys));
    }
    let agent = sandbox.write("../agent.sh", AGENT);
    let config =
        format!("[run]\ngates = [\"true\"]\n[agents.scripted]\ncommand = [\"sh\", {agent:?}]\n");
    sandbox.write("hayward.toml", config);
    let tiers =
        "| Tier | Agent |\n|---|---|\n| t0 | scripted |\n| t1 | scripted |\n| t2 | scripted |\n";
    sandbox.write("AGENTS.md", tiers);
    for (number, table) in (1..).zip(["orders", "users", "invoices"]) {
        sandbox.write(format!(".scratch/speed/issues/0{number}-{table}.md"), ticket(table));
    }
    sandbox.json(&["skills", "add", "../source", "--all"], 0);
    sandbox.json(
        &["memory", "add", "An index for a slow query goes in a SQL file named after the table"],
        0,
    );
    sandbox.commit();
    sandbox
}

#[test]
fn a_slice_gets_no_skill_beyond_the_implementers_grants() {
    let sandbox = project();
    sandbox.json(&["skills", "grant", "implement", "pdf-tools"], 0);
    let run = sandbox.hayward(&["--json", "run", ".scratch/speed", "--max-attempts", "1"]).json();
    assert!(run["run"]["slices"][0]["attempts"].as_u64() > Some(0), "{run}");
    assert_ne!(run["run"]["slices"][0]["status"], "ACCEPTED");
    let log = sandbox.json(&["log"], 0);
    assert!(log["items"].as_array().unwrap().iter().all(|item| item["kind"] != "routed"), "{log}");
}

#[test]
fn proven_work_promotes_a_skill_until_it_is_edited() {
    let sandbox = project();
    let promotion = |exit| sandbox.json(&["skills", "promote", "sql-tuning"], exit);
    let is_loaded = |session| {
        let added = prompt_in(&sandbox, session, SLOW_QUERY);
        assert!(added.contains("sql-tuning"), "{added}");
        added.contains("MARK-sql-tuning")
    };
    assert_eq!(promotion(1)["error"]["code"], "NOT_ELIGIBLE");
    assert!(!is_loaded("before"));

    let run = sandbox.json(&["run", ".scratch/speed"], 0)["run"].clone();
    let statuses: Vec<_> =
        run["slices"].as_array().unwrap().iter().map(|slice| &slice["status"]).collect();
    assert_eq!(statuses, ["ACCEPTED"; 3]);
    assert_eq!(sandbox.json(&["replay", "--promote", "sql-tuning"], 0)["prompts"]["judged"], 3);
    promotion(0);
    assert!(is_loaded("after"));

    sandbox.sh("echo 'Also vacuum.' >> .agents/skills/sql-tuning/SKILL.md");
    assert!(!is_loaded("edited"));
    assert_eq!(promotion(1)["error"]["code"], "NOT_ELIGIBLE");
}
