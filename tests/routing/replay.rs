use crate::*;

const SLANG: [&str; 5] = [
    "the frobnicator crawls again",
    "frobnicator crawls on Mondays",
    "why does our frobnicator crawl?",
    "customers say the frobnicator crawls",
    "frobnicator crawling since noon",
];

fn write_past<'a>(sandbox: &Sandbox, past: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let line = |(prompt, skill)| json!({"prompt": prompt, "skill": skill}).to_string() + "\n";
    sandbox.write("past.jsonl", past.into_iter().map(line).collect::<String>());
}

#[test]
fn learning_takes_effect_only_when_adopted_and_rolls_back() {
    let sandbox = library(10);
    let unseen = "is the frobnicator crawling?";
    assert_eq!(sandbox.json(&["replay", "--learn"], 1)["error"]["code"], "NOTHING_TO_LEARN");
    write_past(&sandbox, SLANG.map(|prompt| (prompt, "sql-tuning")));
    let trial = sandbox.json(&["replay", "--import", "past.jsonl", "--learn"], 0);
    assert_eq!(
        (&trial["prompts"]["before"]["right"], &trial["prompts"]["after"]["right"]),
        (&json!(0), &json!(5))
    );
    assert_eq!(route(&sandbox, unseen)["primary"], Value::Null);

    let adoption = sandbox.json(&["replay", "--import", "past.jsonl", "--learn", "--adopt"], 0);
    assert_eq!(
        (&adoption["adopted"], &adoption["imported"]["alreadyKnown"]),
        (&json!(true), &json!(5))
    );
    assert!(prompt(&sandbox, unseen).contains("sql-tuning"));
    sandbox.json(&["replay", "--rollback"], 0);
    assert_eq!(prompt(&sandbox, unseen), "");
    assert_eq!(sandbox.json(&["replay", "--rollback"], 1)["error"]["code"], "NOTHING_LEARNED");
}

/// Prompts that share a long preamble teach the router the preamble, not the request.
#[test]
fn harmful_learning_is_refused() {
    let sandbox = library(6);
    let preamble = "Acme Widgets Lisbon warehouse, night shift, foreman Duarte";
    let past = [("merge PDF files", "pdf-tools"), ("slow SQL query", "sql-tuning")];
    let past = past.map(|(request, skill)| (format!("{request}. {preamble}"), skill));
    write_past(&sandbox, past.iter().map(|(prompt, skill)| (&**prompt, *skill)));
    let before = route(&sandbox, &past[0].0);
    let refusal = sandbox.json(&["replay", "--import", "past.jsonl", "--learn", "--adopt"], 1);
    assert_eq!(
        (&refusal["error"]["code"], &refusal["adopted"]),
        (&json!("REPLAY_LOSS"), &json!(false))
    );
    assert_eq!(refusal["prompts"]["differences"][0]["effect"], "loss");
    assert_eq!(route(&sandbox, &past[0].0), before);
}

#[test]
fn a_skill_that_takes_confirmed_prompts_is_a_loss() {
    let sandbox = library(10);
    prompt(&sandbox, SLOW_QUERY);
    prompt(&sandbox, "my bees are leaving the hive");
    sandbox.write("new/greedy/SKILL.md", skill_text("greedy", SLOW_QUERY, ""));
    sandbox
        .write("new/bees/SKILL.md", skill_text("bees", "Keep bees and look after the hive.", ""));
    let effect = |args: &[&str], exit| {
        let differences =
            sandbox.json(&[&["replay"], args].concat(), exit)["prompts"]["differences"].clone();
        assert_eq!(differences.as_array().unwrap().len(), 1, "{differences}");
        differences[0]["effect"].clone()
    };
    assert_eq!(effect(&["--add", "new/greedy"], 0), "change");
    sandbox.json(&["skills", "feedback", "sql-tuning", "good"], 0);
    assert_eq!(effect(&["--add", "new/greedy"], 1), "loss");
    assert_eq!(effect(&["--remove", "sql-tuning"], 1), "loss");
    assert_eq!(effect(&["--add", "new/bees"], 0), "change");
    assert_eq!(effect(&["--promote", "sql-tuning"], 0), "loaded");
    assert_eq!(route(&sandbox, SLOW_QUERY)["primary"], "sql-tuning");
    sandbox.sh("mv new/bees .agents/skills");
    assert_eq!(effect(&[], 0), "change");
    assert_eq!(
        sandbox.json(&["replay", "--promote", "sql-tunning"], 1)["error"]["suggestions"][0],
        "sql-tuning"
    );
}

#[test]
fn a_proposed_rule_is_tried_on_past_calls() {
    let sandbox = library(6);
    for line in ["psql -c 'select 1'", "ls", "psql -c 'select 1'"] {
        let input = json!({"command": line});
        send(
            &sandbox,
            json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": input}),
        );
    }
    let args = ["replay", "--rule", "db", "--skill", "sql-tuning", "--command-prefix", "psql"];
    let expected =
        json!({"call": "psql -c 'select 1'", "times": 2, "before": [], "after": ["sql-tuning"]});
    assert_eq!(sandbox.json(&args, 0)["calls"], json!({"calls": 3, "differences": [expected]}));
    sandbox.json(&["skill-gates", "show", "db"], 1);
    sandbox.json(&["replay", "--command-prefix", "psql"], 2);
}

#[test]
fn a_bad_import_names_its_line_and_adds_nothing() {
    let mut sandbox = library(3);
    sandbox.write(
        "past.jsonl",
        "\u{feff}{\"prompt\": \"a\", \"gold\": []}\r\n\r\n{\"prompt\": \"b\"}\r\n",
    );
    let error = sandbox.json(&["replay", "--import", "past.jsonl"], 1)["error"].clone();
    assert_eq!(error["message"], "past.jsonl, line 3: no `skill`");
    assert_eq!(sandbox.json(&["replay"], 0)["prompts"]["prompts"], 0);
    sandbox.set_env("HAYWARD_ACTION", "somewhere");
    assert_eq!(sandbox.json(&["replay", "--learn", "--adopt"], 1)["error"]["code"], "INSIDE_RUN");
}

#[test]
fn what_one_skill_learns_takes_no_prompt_from_the_others() {
    let sandbox = library(20);
    let firsts = || -> Vec<_> {
        let prompts = rows(SKILLS).take(20).map(|row| (row[0], route(&sandbox, row[2])));
        prompts.filter(|(name, route)| route["ranking"][0]["name"] == *name).map(|p| p.0).collect()
    };
    let before = firsts();
    write_past(&sandbox, SLANG.map(|prompt| (prompt, "sql-tuning")));
    sandbox.json(&["replay", "--import", "past.jsonl", "--learn", "--adopt"], 0);
    let after = firsts();
    assert!(before.len() > 10 && before.iter().all(|name| after.contains(name)), "{after:?}");
    for row in rows(EVERYDAY) {
        assert_ne!(route(&sandbox, row[0])["primary"], "sql-tuning", "{}", row[0]);
    }
}
