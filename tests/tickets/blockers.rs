//! Blockers resolve to ids, or are reported.

use hayward_testkit::sandbox;
use serde_json::json;

use crate::{check, column, ninth, write_ticket};

const KEYS: &[&str] = &["blockedBy", "unresolvedBlockers"];

#[test]
fn every_spelling_of_two_blockers_resolves() {
    let values = [
        "01, 03",
        "01 — Cart, 03 — retries, 2, then waits, 4 - 5 days",
        "01、03",
        "1 and 3",
        "#1 #3",
        "T1; T3",
        "issue 01, issue 03",
        "`01-cart`, **03-mail.md**",
        "01 — Cart, 03 — Mail.",
        "01 (sizes 2, 4; see 02), 03 (2026-02-04)",
        "01 · Cart; 03 · Mail, 2 days, 4 tries",
        "01: needs widths 1, 2, 4; 03",
        "[Cart](./01-cart.md), [03](03-mail.md#top)",
        "01（购物车）、03（邮件）",
        ".scratch/shop/issues/01-cart.md, ../issues/03-mail.md",
        "Cart, Mail",
        "01 和 03",
        "01 Cart, 03 Mail",
        "01, 03. Can run beside 02, 04",
        "01,\n  03",
        "01-basket, 03, 03",
    ];
    let texts = [
        "**Blocked by：** 01, 03",
        "**阻塞于：** 01、03",
        "**被谁阻塞：** 01、03",
        "| Blocked by | 01, 03 |",
        "---\nblocked_by: [1, 3]\n---",
        "---\nblocked_by:\n  - \"01\"\n  - 3 # mail\n---",
        "Blocked by #1, #3",
        "## 阻塞于\n01\n03",
        "## 前置依赖\n- [x] issue 01（表）\n- [ ] issue 03（2 个月）",
        "## Blocked by\n- Blocked by #1 — unlike 02, 04\n  and wrapped, 02\n- 03\n\n---\nFooter",
        "## Blocked by\n1. 01 — Cart\n2. 03",
        "Status: open | Blocked by: 01, 03 | Type: AFK",
        "## Dependencies\n- 01\n- serde 1.0\n- 03",
        "## Blocked by\n\n- 01\n- 03\n\nStatus: open",
    ];
    let values = values.map(|value| format!("Blocked by: {value}"));
    let all = values.iter().map(String::as_str).chain(texts);
    check(KEYS, all.map(|text| (text, json!([["01", "03"], []]))));
    let ranges = [
        "Blocked by: issue 02–04",
        "Blocked by: T2-T4",
        "Blocked by: 02 to 04",
        "Blocked by: 2, 3, 04-退款.md",
    ];
    check(KEYS, ranges.map(|text| (text, json!([["02", "03", "04"], []]))));
}

#[test]
fn remarks_and_sentences_are_not_blockers() {
    let texts = [
        "Blocked by: None (parallel with 01)",
        "Blocked by: (none)",
        "Blocked by: —",
        "Blocked by: 无，与 02 并行",
        "Blocked by: — (was waiting on 01)",
        "## Blocked by\nNone.\n\n01 is related.",
        "---\nblocked_by: []\n---",
        "Blocked by 02 at first, we split it.\n- [ ] Blocks 01",
        "Blocked by: 无（可与 01 并行）",
        "Blocked by: 无可立即开始",
        "Blocked by:\nStatus: open",
        "Blocked by: N/A",
    ];
    check(KEYS, texts.map(|text| (text, json!([[], []]))));
}

#[test]
fn what_cannot_be_resolved_is_reported() {
    check(
        KEYS,
        [
            ("Blocked by: 01, the board meeting", json!([["01"], ["the board meeting"]])),
            ("Blocked by: 2 weeks of data", json!([[], ["2 weeks of data"]])),
            ("Blocked by: keys and an account, 02", json!([["02"], ["keys and an account"]])),
            ("## Blocked by\n- 01\n- 2026-03-04 review", json!([["01"], ["2026-03-04 review"]])),
            ("Blocked by: 07", json!([["07"], ["07 (no such ticket here)"]])),
            (
                "Blocked by: 01 — Cart, 07 — Gone",
                json!([["01", "07"], ["07 (no such ticket here)"]]),
            ),
        ],
    );
}

#[test]
fn a_ticket_of_another_feature_blocks_until_it_is_finished() {
    let sandbox = sandbox!();
    let text = "Blocked by: [cart](../../auth/issues/01-cart.md)";
    for (status, unresolved) in [("open", 1), ("done", 0)] {
        sandbox.write(".scratch/auth/issues/01-cart.md", format!("Status: {status}"));
        let item = ninth(&sandbox, text);
        assert_eq!(item["blockedBy"], json!([]));
        assert_eq!(item["unresolvedBlockers"].as_array().unwrap().len(), unresolved);
    }
}

#[test]
fn duplicates_cycles_and_unreadable_files_are_problems() {
    let sandbox = sandbox!();
    for (name, blockers) in
        [("01-a", "none"), ("01-b", "none"), ("02-c", "03"), ("03-d", "02"), ("04-e", "01, 02, 05")]
    {
        write_ticket(&sandbox, name, format!("Status: ready-for-agent\nBlocked by: {blockers}"));
    }
    write_ticket(&sandbox, "05-f", b"Status: ready-for-agent \xff");
    let reply = sandbox.json(&["tickets", "."], 0);
    assert_eq!(column(&reply, "id"), json!(["01", "01-b", "02", "03", "04", "05"]));
    assert_eq!(reply["items"][5]["ready"], false);
    let problems = reply["problems"].as_array().unwrap();
    let expected = [
        ("01-b", "duplicate"),
        ("02", "cycle"),
        ("03", "cycle"),
        ("04", "more than one"),
        ("05", "UTF-8"),
    ];
    assert_eq!(problems.len(), expected.len());
    for (problem, (ticket, word)) in problems.iter().zip(expected) {
        assert!(
            problem["ticket"] == ticket && problem["reason"].as_str().unwrap().contains(word),
            "{problem}"
        );
    }
}
