use std::fs;

use crate::*;

#[test]
fn routes_three_languages_and_abstains_on_everyday_prompts() {
    let sandbox = library(50);
    for language in 0..3 {
        let first =
            |row: &Vec<&str>| route(&sandbox, row[2 + language])["ranking"][0]["name"] == row[0];
        let right = rows(SKILLS).filter(first).count();
        assert!(right >= 42, "language {language}: {right} of 50");
        let fired: Vec<_> = rows(EVERYDAY)
            .filter(|row| !route(&sandbox, row[language])["primary"].is_null())
            .collect();
        assert!(fired.len() <= 2, "{fired:?}");
    }
}

#[test]
fn gives_every_key_even_when_it_abstains() {
    let sandbox = library(5);
    let found = sandbox.hayward_with_stdin(&["route", "-", "--json"], SLOW_QUERY).json();
    assert_eq!((&found["primary"], &found["level"]), (&json!("sql-tuning"), &json!("M")));
    assert_eq!((&found["destructive"], &found["specialists"]), (&json!(false), &json!([])));
    let idle = route(&sandbox, "who wrote Hamlet?");
    assert_eq!((&idle["primary"], idle["ranking"].as_array().unwrap().len()), (&Value::Null, 5));
    assert_eq!(route(&sandbox, "delete all rows from the orders table")["destructive"], true);
    assert_eq!(route(&library(0), SLOW_QUERY)["ranking"], json!([]));
    assert_eq!(sandbox.json(&["route", " "], 2)["error"]["code"], "USAGE_ERROR");
}

#[test]
fn a_prompt_may_start_with_a_hyphen_but_a_wrong_flag_is_refused() {
    let sandbox = library(5);
    for args in
        [&["route", "- a slow SQL query", "--json"][..], &["route", "slow", "SQL", "--json"]]
    {
        assert_eq!(sandbox.hayward(args).json()["primary"], "sql-tuning");
    }
    assert_eq!(route(&sandbox, "--explain shows a slow SQL query")["primary"], "sql-tuning");
    sandbox.json(&["route", "--explain", "slow"], 2);
    sandbox.json(&["route", "slow", "--explain"], 2);
}

#[test]
fn a_named_skill_wins_and_a_declined_one_is_left_out() {
    let sandbox = library(10);
    add_skill(&sandbox, "launch", "Speed up slow SQL queries.", "disable-model-invocation: true\n");
    let named = route(&sandbox, &format!("{SLOW_QUERY} Use the spreadsheets skill."));
    assert_eq!(
        (&named["primary"], &named["specialists"]),
        (&json!("spreadsheets"), &json!(["sql-tuning"]))
    );
    assert_eq!(named["ranking"][0]["name"], "spreadsheets");
    let declined =
        route(&sandbox, &format!("{SLOW_QUERY} Don't use sql-tuning."))["ranking"].to_string();
    assert!(!declined.contains("sql-tuning") && !declined.contains("launch"), "{declined}");
    assert_eq!(route(&sandbox, "/launch now")["primary"], "launch");
}

#[test]
fn at_most_three_specialists_help() {
    let sandbox = library(0);
    (0..6).for_each(|n| {
        add_skill(&sandbox, &format!("db{n}"), "Speed up slow SQL queries with an index.", "")
    });
    let found = route(&sandbox, SLOW_QUERY);
    assert_eq!(found["specialists"].as_array().unwrap().len(), 3);
    assert!(!found["specialists"].as_array().unwrap().contains(&found["primary"]));
}

#[test]
fn reads_bodies_and_skills_in_other_languages_but_not_exclusions() {
    let sandbox = library(12);
    sandbox.write(
        ".claude/skills/ops/SKILL.md",
        skill_text("ops", "House rules.", "") + "Rotate the zorblax keys.",
    );
    add_skill(&sandbox, "zhoubao", "根据本周的工作内容撰写周报", "");
    add_skill(&sandbox, "notas", "Emite notas fiscais e calcula os impostos de uma empresa.", "");
    add_skill(
        &sandbox,
        "gardens",
        "Plan a vegetable garden. Do not use for tax returns or company tax.",
        "",
    );
    for (prompt, expected) in [
        ("rotate zorblax", "ops"),
        ("帮我写这周的周报", "zhoubao"),
        ("write my weekly report", "zhoubao"),
        ("quanto de imposto a empresa deve pagar?", "notas"),
        ("company tax", "notas"),
    ] {
        assert_eq!(route(&sandbox, prompt)["ranking"][0]["name"], expected, "{prompt}");
    }
}

/// Past 512 skills the index is patched, not made afresh.
#[test]
fn follows_each_change_to_the_skills_at_once() {
    for fillers in [0, 560] {
        let sandbox = library(6);
        (0..fillers).for_each(|n| {
            add_skill(&sandbox, &format!("filler{n}"), &format!("Look after machine {n}."), "")
        });
        let primary = |prompt| {
            settle();
            route(&sandbox, prompt)["primary"].clone()
        };
        let (bees, bread) = ("my bees are leaving the hive", "how long do I bake sourdough bread?");
        assert_eq!(primary(bees), Value::Null);
        add_skill(&sandbox, "hobby", "Keep bees and look after the hive.", "");
        assert_eq!(primary(bees), "hobby");
        add_skill(&sandbox, "hobby", "Bake sourdough bread in your oven.", "");
        assert_eq!((primary(bees), primary(bread)), (Value::Null, json!("hobby")));
        sandbox.write(
            "../user/.claude/skills/hobby/SKILL.md",
            skill_text("hobby", "Keep bees in a hive.", ""),
        );
        assert_eq!(primary(bees), Value::Null);
        sandbox.sh("rm -r .agents/skills/hobby");
        assert_eq!((primary(bees), primary(bread)), (json!("hobby"), Value::Null));
        sandbox.write(".agents/skills/broken/SKILL.md", "no front matter");
        assert_eq!(primary(SLOW_QUERY), "sql-tuning");
        sandbox.json(&["skills", "disable", "sql-tuning"], 0);
        assert_ne!(primary("use the sql-tuning skill"), "sql-tuning");
    }
}

#[test]
fn survives_a_damaged_index_and_a_home_that_cannot_be_written() {
    let mut sandbox = library(8);
    settle();
    let expected = route(&sandbox, SLOW_QUERY);
    let index =
        fs::read_dir(sandbox.home.join("cache/router")).unwrap().next().unwrap().unwrap().path();
    let (whole, mut random) = (fs::read(&index).unwrap(), fastrand::Rng::with_seed(3));
    for round in 0..24 {
        let mut damaged = whole.clone();
        let start = random.usize(..if round % 3 == 0 { 80 } else { whole.len() });
        damaged[start..].iter_mut().take(300).for_each(|byte| *byte = random.u8(..));
        damaged.truncate(if round % 8 == 0 { start } else { whole.len() });
        fs::write(&index, damaged).unwrap();
        prompt(&sandbox, SLOW_QUERY);
        assert_eq!(route(&sandbox, SLOW_QUERY), expected);
    }
    sandbox.set_env("HAYWARD_HOME", sandbox.write("a-file", "").join("home").display());
    assert_eq!(route(&sandbox, SLOW_QUERY), expected);
}

#[test]
fn a_request_is_found_at_either_end_of_pasted_matter() {
    let sandbox = library(10);
    let pasted = "2027-01-02 12:00:01 INFO worker heartbeat ok\n".repeat(50_000);
    for text in [format!("{SLOW_QUERY}\n{pasted}"), format!("{pasted}\n{SLOW_QUERY}")] {
        let found = sandbox.hayward_with_stdin(&["route", "-", "--json"], text).json();
        assert_eq!(found["ranking"][0]["name"], "sql-tuning");
    }
}

#[test]
fn conflicts_show_rivals_for_prompts_and_for_a_name() {
    let sandbox = library(12);
    assert_eq!(sandbox.json(&["skills", "conflicts"], 0)["items"], json!([]));
    add_skill(
        &sandbox,
        "query-doctor",
        "Make slow SQL queries fast: read the plan and add indexes.",
        "",
    );
    sandbox
        .write("../user/.agents/skills/pdf-tools/SKILL.md", skill_text("pdf-tools", "Mine.", ""));
    let items = sandbox.json(&["skills", "conflicts"], 0)["items"].clone();
    assert_eq!((&items[0]["kind"], &items[0]["winner"]), (&json!("name"), &json!("pdf-tools")));
    assert!(items[0]["paths"][0].as_str().unwrap().contains("/project/"));
    assert_eq!(items[1]["skills"], json!(["query-doctor", "sql-tuning"]));
    let terms: Vec<_> =
        items[1]["terms"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(items[1]["winner"], route(&sandbox, &terms.join(" "))["primary"]);
    assert_eq!(items.as_array().unwrap().len(), 2);
}
