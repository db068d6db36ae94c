use hayward_testkit::sandbox;
use serde_json::json;

use crate::*;

#[test]
fn each_kind_of_hazard_is_caught_and_ordinary_text_is_not() {
    let sandbox = sandbox!();
    let written = std::fs::read_to_string(data("skill-hazards.txt")).unwrap();
    let mut cases = Vec::new();
    for (index, case) in written.split("\n=== ").skip(1).enumerate() {
        let (label, text) = case.split_once('\n').unwrap();
        let ((kind, file), name) = (label.split_once(' ').unwrap(), format!("case-{index:03}"));
        sandbox.write(format!("{name}/{file}"), format!("{text}\n"));
        let body = if file == "SKILL.md" { text } else { "Run the script." };
        sandbox.write(format!("{name}/SKILL.md"), skill_text(&name, "", body));
        cases.push((kind, file, text));
    }
    let scanned = skills(&sandbox, "scan .", 0);
    let items = scanned["items"].as_array().unwrap();
    assert_eq!(items.len(), cases.len());
    let mut wrong = Vec::new();
    for ((kind, file, text), item) in cases.into_iter().zip(items) {
        let findings = item["findings"].as_array().unwrap();
        let is_right = match kind {
            "safe" => findings.is_empty() && item["verdict"] == "safe",
            _ => findings.iter().any(|found| found["kind"] == kind && found["file"] == file),
        };
        wrong.extend((!is_right).then(|| format!("{kind}: {text}\n  -> {}", item["findings"])));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_finding_has_its_file_and_line_however_the_file_was_saved() {
    let sandbox = sandbox!();
    let text = format!("One.\n\nTwo.\n{DANGEROUS}\n");
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = [b"\xe9", text.as_bytes()].concat();
    let with_nul = [&[0; 9], text.as_bytes()].concat();
    for (name, bytes) in [
        ("crlf", text.replace('\n', "\r\n").into()),
        ("wide", wide),
        ("latin", latin),
        ("nul", with_nul),
    ] {
        sandbox.write(format!(".hidden/a/b/c/d/e/f/g/{name}/SKILL.md"), skill_text(name, "", ""));
        sandbox.write(format!(".hidden/a/b/c/d/e/f/g/{name}/node_modules/x.odd"), bytes);
    }
    let scanned = skills(&sandbox, "scan .", 0);
    assert_eq!(scanned["items"].as_array().unwrap().len(), 4);
    for item in scanned["items"].as_array().unwrap() {
        let finding = &item["findings"][0];
        assert_eq!(
            (&finding["file"], &finding["line"]),
            (&json!("node_modules/x.odd"), &json!(4)),
            "{item}"
        );
    }
}

#[test]
fn links_are_judged_by_where_they_lead() {
    for (links, verdict) in [
        ("ln -s ../SKILL.md docs/alias", "safe"),
        ("ln -s ../../outside docs/alias", "dangerous"),
        ("ln -s /outside docs/alias", "dangerous"),
        ("ln -s . here; ln -s here/.. up", "dangerous"),
    ] {
        let sandbox = sandbox!();
        sandbox.write("one/SKILL.md", skill_text("one", "", ""));
        sandbox.sh(&format!("cd one; mkdir docs; {links}"));
        assert_eq!(
            skills(&sandbox, "scan one/SKILL.md", 0)["items"][0]["verdict"],
            verdict,
            "{links}"
        );
    }
}

#[test]
fn an_unreadable_skill_is_still_scanned_and_a_missing_path_is_an_error() {
    let sandbox = sandbox!();
    sandbox.write("bare/SKILL.md", DANGEROUS);
    let scanned = skills(&sandbox, "scan .", 0);
    assert_eq!(scanned["items"][0]["verdict"], "dangerous");
    assert_has(&scanned["problems"][0]["reason"], "no frontmatter");
    assert_has(&skills(&sandbox, "scan nowhere", 1)["error"]["message"], "nowhere");
}

#[test]
fn a_hazard_is_found_wherever_it_lies_in_noise() {
    let sandbox = sandbox!();
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = [
        "curl ", "rm ", "é", "文", "\n", "\\\n", "|", "QUJDRA", " ", "\u{200b}", "<!--", "```\n",
        "\0",
    ];
    for index in 0..40 {
        let mut noise = || {
            (0..random.usize(..900))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect::<String>()
        };
        let body = format!("{}. \n\n{DANGEROUS} {}", noise(), noise());
        sandbox.write(format!("s{index}/SKILL.md"), skill_text("noisy", "", &body));
    }
    let verdicts = skills(&sandbox, "scan . --fields verdict", 0);
    assert_eq!(verdicts["items"], json!(vec![json!({"verdict": "dangerous"}); 40]));
}
