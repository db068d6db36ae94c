//! Titles, statuses, criteria and proofs, as people type them.

use hayward_testkit::sandbox;
use serde_json::json;

use crate::{check, ninth};

#[test]
fn titles_lose_their_number_and_nothing_else() {
    let numbered = [
        "# 09 — Ship",
        "# 09 - Ship",
        "# 09. Ship",
        "# 09: Ship",
        "# 09：Ship",
        "# 09 · Ship",
        "# T9 — Ship",
        "# Ship",
        "Title: Ship",
        "# 09 Ship",
        "# Issue 09: Ship",
        "# Phase 2.3 — Ship",
        "#Ship",
        "## Ship",
        "Ship\n====",
        "---\ntitle: \"Ship\"\n---\n# Other",
        "Status: open\n\n# **Ship**",
        "# #9 Ship",
    ];
    check(&["title"], numbered.map(|text| (text, json!("Ship"))));
    let whole = [
        "# 404 page",
        "# S3: upload",
        "# 2-factor login",
        "# Comments",
        "# 3 retries",
        "# Status: show it",
    ];
    check(&["title"], whole.map(|text| (text, json!(text[2..]))));
    check(&["title"], [("# 09 — --force flag", json!("--force flag"))]);
}

#[test]
fn every_spelling_of_ready_is_ready() {
    let spellings = [
        "Status: V",
        "**Status:** V",
        "**Status**: V",
        "> triage: `V`",
        "**标签：** `V`",
        "**状态：** V",
        "状态: V",
        "> 状态: V",
        "- 状态: V",
        "status:V",
        "STATUS : V.",
        "**Status: V**",
        "## Status\n\nV",
        "## Status: V",
        "Type: task · Status: V · Blocked by: none",
        "> 创建: 2026-07-18 | 状态: V | 类型: AFK",
        "| Status | V |",
        "| | |\n|---|---|\n| **Status** | `V` |",
        "| Field | Content |\n|--|--|\n| Status | V |",
        "| Status | V |\n|---|---|",
        "| Status | Blocked by |\n|---|---|\n| V | none |",
        "---\nstatus: \"V\"\n---",
        "Status: V（已确认）",
        "Status: V (2026-07-18) — was done",
        "Status: Ready for agent",
        "Labels: bug, V",
        "```\nStatus: done\n```\nStatus: V",
        "<!--\nStatus: done\n-->\nStatus: V",
        "```\nnever closed\n\nStatus: V",
        "Status: 404 is returned\n\n**Status:** V",
        "## Acceptance criteria\n- [ ] a\n\nStatus: V",
    ]
    .map(|text| text.replace('V', "ready-for-agent"));
    check(&["ready"], spellings.iter().map(|text| (text.as_str(), json!(true))));
}

#[test]
fn other_statuses_authorise_nothing() {
    let cases = [
        ("Status: Resolved", "finished"),
        ("Status: done (2026-07-18) — was ready-for-agent", "finished"),
        ("Status: ~~ready-for-agent~~ ✅ done", "finished"),
        ("Status: done\nLabels: ready-for-agent", "finished"),
        ("状态：已完成", "finished"),
        ("Status: closed-superseded", "dropped"),
        ("Status: ready for PRD", "not-ready"),
        ("Status: implemented-needs-verification", "not-ready"),
        ("# T\n## Comments\nStatus: ready-for-agent", "not-ready"),
    ];
    check(&["state"], cases.map(|(text, state)| (text, json!(state))));
}

#[test]
fn criteria_are_the_acceptance_items_or_else_the_checkboxes() {
    let texts = [
        "- [ ] a\n- [x] b\n  c",
        "- [ ] x\n## Done when\n* [X] a\n* [ ] b\nc\n## Notes\n- [ ] y",
        "## 验收标准 (Acceptance criteria)\n1. a\n2. b c",
        "## Acceptance Criteria\n### One\n- [ ] a\n### Two\n- [ ] b c",
        "**Acceptance criteria:**\n\n- a\n- b\n  - c\n\n**Out of scope:**\n- [ ] x",
        "## One\n-[] a\n## Blocked by\n- [x] 01\n## Two\n- [ ] b c\n## Answer\n### Day 1\n- [ ] x",
        "**Blocked by:**\n- 01\n\n- [ ] a\n- [ ] b c\n~~~\n- [ ] x\n~~~\n- [link](x)",
    ];
    check(&["criteria"], texts.map(|text| (text, json!(["a", "b c"]))));
    let like_fields = "## Acceptance\n- Status: 200 is returned\n- [ ] Blocked by: shows a list";
    check(
        &["criteria"],
        [(like_fields, json!(["Status: 200 is returned", "Blocked by: shows a list"]))],
    );
}

#[test]
fn a_check_is_read_however_it_is_typed() {
    let texts = [
        "\n  Check: `t a | b`", "\n  check: t a | b", "\n  - **Check:** `t a | b`", "\nCHECK：``t a | b``",
        "\n\n    **Check**: `t a | b` (fails today)", " Check: `t a | b`", "\n- Check: `$ t a | b`.",
        "\n  Check:\n  ```sh\n  t a | b\n  ```", "\n  Check: ```sh\n  t a | b\n  ```", "\n  Check: ```t a | b```",
        "\n  Check:\n\n  ```\n  $ t a | b\n  output\n  ```", "\n  Check: `t a\n  | b`", "\n  Check:\n  - `t a | b`",
        "\n\tCheck: t a \\\n\t  | b", "\n  **Check: `t a | b`**",
    ]
    .map(|proof| format!("## Acceptance criteria\n- [ ] works{proof}\n- [ ] more\n  Holds: `h`\n  Observe: a\n  log"));
    let proofs = json!([[{"check": "t a | b"}], [{"holds": "h"}, {"observe": "a log"}]]);
    let expected = json!([["works", "more"], proofs]);
    check(&["criteria", "proofs"], texts.iter().map(|text| (text.as_str(), expected.clone())));
    let nested = [
        ("- [ ] a\n  Check: `` test `cat a` = 1 ``", json!([[{"check": "test `cat a` = 1"}]])),
        ("- [ ] a\n  Check: `test `cat a` = 1`", json!([[{"check": "test `cat a` = 1"}]])),
        ("- [ ] a\n  Check: test 1 = `cat a`", json!([[{"check": "test 1 = `cat a`"}]])),
        ("- [ ] a\n  Check: `a` and `b`", json!([[{"check": "a"}, {"check": "b"}]])),
    ];
    check(&["proofs"], nested);
}

#[test]
fn route_and_scope_are_read_however_they_are_typed() {
    let texts = [
        "Route: B\nScope: src/*.{a,b}, **/t/**\nRewrites: old.py",
        "**route：** b (new seam)\n**scope：** `src/*.{a,b}`，`**/t/**`\n**rewrites:** `old.py`.",
        "- Route: `B`\n- Scope:\n  - ./src/*.{a, b}\n  - `**/t/**` (tests)\n- Rewrites: old.py",
        "Route: B · Scope: src/*.{a,b} **/t/** · Rewrites: old.py",
        "Route: B\nScope: src/*.{a,b},\n  **/t/**\nRewrites: old.py",
        "Route: B\nScope: ``src/*.{a,b}, **/t/**``\nRewrites: old.py",
        "## Route\nB\n## Scope\n```\nsrc/*.{a,b}\n**/t/**\n```\n## Rewrites\n- old.py",
        "---\nroute: B\nscope: [\"src/*.{a,b}\", '**/t/**']\nrewrites:\n  - old.py\n---",
        "| Route | B |\n| Scope | src/\\*.{a,b}; **/t/** |\n| Rewrites | old.py |",
    ];
    let expected = json!(["B", ["src/*.{a,b}", "**/t/**"], ["old.py"]]);
    check(&["route", "scope", "rewrites"], texts.map(|text| (text, expected.clone())));
    let prose = [
        "Route: /api/a\nScope: the checkout page only\nRewrites: none",
        "Route: a new page\n## Scope\n- Only the cart\n- Docs",
    ];
    check(&["route", "scope", "rewrites"], prose.map(|text| (text, json!([null, [], []]))));
}

#[test]
fn only_requirements_change_the_fingerprint() {
    let sandbox = sandbox!();
    let fingerprint = |text: &str| ninth(&sandbox, text)["fingerprint"].take();
    let first = fingerprint("# Ship\nStatus: ready-for-agent\n- [ ] it ships fast\n");
    let same = "#  Ship\r\n\r\n**Status:** done (today)\r\n<!-- hm -->\r\n- [x] it ships\r\n  fast\r\n## Comments\r\nok";
    assert_eq!(fingerprint(same), first);
    assert_ne!(fingerprint("# Ship\nStatus: ready-for-agent\n- [ ] it ships slowly\n"), first);
    assert_ne!(
        fingerprint("# Ship\nStatus: ready-for-agent · Blocked by: 01\n- [ ] it ships fast\n"),
        first
    );
    assert_ne!(fingerprint("# Ship\n| Scope | a |"), fingerprint("# Ship\n| Scope | b |"));
}
