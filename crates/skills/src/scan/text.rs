//! Applies the rules to one text.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::rule::{Files, RULES, Rule};
use super::{Finding, Level, Report, flow, sentence};

/// How far a pattern may reach from its trigger word. It keeps a long line's cost linear.
const REACH: usize = 600;
/// How far away, in bytes, a rule's `near` pattern may be.
const NEAR: usize = 1500;
/// How far away talk of attacks marks a quotation as an example.
const DISCUSSION: usize = 700;
/// More findings of one rule in one file would tell a reader nothing new.
const ENOUGH: usize = 5;
/// Of matches in one skill, far above any real one. It bounds the time that a scan takes.
const MOST_JUDGED: usize = 100_000;

pub fn is_prose(file: &str) -> bool {
    let ending = file.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    matches!(ending.as_str(), "md" | "mdx" | "mdc" | "markdown" | "txt" | "rst")
}

pub fn line_number(text: &[u8], at: usize) -> usize {
    memchr_iter(b'\n', &text[..at]).count() + 1
}

pub fn excerpt(text: &[u8], at: usize) -> String {
    let line = lines_around(text, at, 0);
    let start = line.start.max(at.saturating_sub(60));
    let shown = String::from_utf8_lossy(&text[start..line.end.min(start + 200)]);
    shown.trim().replace(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER, " ")
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// Triggers before this place have been dealt with.
    done_until: usize,
    found: usize,
    mentioned: usize,
}

pub fn scan(file: &str, original: &[u8], report: &mut Report) {
    if report.judged >= MOST_JUDGED {
        return;
    }
    let files = if is_prose(file) { Files::Prose } else { Files::Code };
    let text = &fold(original, files);
    let mut progress = vec![Progress::default(); RULES.all.len()];
    for (at, triggered) in RULES.triggered(text) {
        for &index in triggered {
            let (rule, progress) = (&RULES.all[index], &mut progress[index]);
            if at < progress.done_until
                || rule.only.is_some_and(|only| only != files)
                || is_settled(rule, progress, report)
            {
                continue;
            }
            let window = lines_around(text, at, rule.lines);
            let line_end = lines_around(text, at, 0).end;
            progress.done_until = line_end.min(at + REACH / 2);
            for found in rule.pattern.regex().find_iter(&text[window.clone()]) {
                let found = window.start + found.start()..window.start + found.end();
                report.judged += 1;
                if report.judged >= MOST_JUDGED {
                    let line = line_number(original, at);
                    return report.add(Finding::unscanned(file, line, "too many suspect phrases"));
                }
                if !holds(rule, text, &found) {
                    continue;
                }
                let finding = || Finding {
                    rule: &rule.id,
                    kind: &rule.kind,
                    level: rule.level,
                    file: file.to_owned(),
                    line: line_number(original, found.start),
                    message: &rule.message,
                    excerpt: excerpt(original, found.start),
                };
                if !is_mention(text, &found, files) {
                    report.add(finding());
                    progress.found += 1;
                    progress.done_until = line_end.max(found.end);
                    break;
                }
                let is_hazard = matches!(rule.level, Level::Dangerous | Level::Caution);
                if is_hazard && progress.mentioned < ENOUGH {
                    report.mentions.push(finding());
                    progress.mentioned += 1;
                }
            }
        }
    }
}

fn is_settled(rule: &Rule, progress: &Progress, report: &Report) -> bool {
    match rule.level {
        Level::Dangerous | Level::Caution => progress.found >= ENOUGH,
        Level::Capability => report.capabilities.contains(rule.kind.as_str()),
        _ => report.effects.iter().any(|effect| effect.rule == rule.id),
    }
}

/// Whether a match of the rule's pattern also meets the rule's other conditions.
fn holds(rule: &Rule, text: &[u8], found: &Range<usize>) -> bool {
    let lines = lines_around(text, found.start, 0).start..lines_around(text, found.end, 0).end;
    let rest = &text[lines.start..text.len().min(found.end + 2 * NEAR)];
    let source = found.end - 1 - lines.start;
    sentence::agrees(rule, &text[lines.clone()], found.start - lines.start)
        && !rule.unless.as_ref().is_some_and(|unless| unless.regex().is_match(&text[lines]))
        && rule.reaches.as_ref().is_none_or(|sink| flow::reaches(rest, source, sink, rule.steps))
        && rule.near.as_ref().is_none_or(|near| near.regex().is_match(around(text, found, NEAR)))
}

/// A hazard is only mentioned if its sentence forbids it, or it is quoted amid talk of attacks.
fn is_mention(text: &[u8], found: &Range<usize>, files: Files) -> bool {
    let context = &RULES.context;
    let before = &text[lines_around(text, found.start, 0).start..found.start];
    let is_comment = matches!(before.trim_ascii_start(), [b'#' | b'*', ..] | [b'/', b'/', ..]);
    if (files == Files::Prose || is_comment) && context.negated.regex().is_match(before) {
        return true;
    }
    let is_open = |mark: &u8| memchr_iter(*mark, before).count() % 2 == 1;
    let is_quoted = b"\"`".iter().any(is_open)
        || before.ends_with(b"'")
        || before.ends_with("“".as_bytes())
        || (files == Files::Code && (is_comment || is_open(&b'\'')))
        || (files == Files::Prose && before.starts_with(b"|"));
    if !is_quoted || context.executed.regex().is_match(before) {
        return false;
    }
    let wide = if context.listed.regex().is_match(before) {
        // What a skill calls itself is no discussion.
        let front = text.strip_prefix(b"---").and_then(|rest| memmem::find(rest, b"\n---"));
        let start = found.start.saturating_sub(DISCUSSION).max(front.unwrap_or(0));
        start.min(found.start - before.len())..text.len().min(found.end + DISCUSSION)
    } else {
        found.start - before.len()..lines_around(text, found.end, 0).end
    };
    let sides = [wide.start..found.start, found.end..wide.end];
    sides.into_iter().any(|side| context.discussed.regex().is_match(&text[side]))
}

fn around<'a>(text: &'a [u8], found: &Range<usize>, distance: usize) -> &'a [u8] {
    &text[found.start.saturating_sub(distance)..text.len().min(found.end + distance)]
}

/// The line at a place and `more` lines after it, within [`REACH`].
fn lines_around(text: &[u8], at: usize, more: usize) -> Range<usize> {
    let (floor, ceiling) = (at.saturating_sub(REACH), text.len().min(at + REACH));
    let start = memrchr(b'\n', &text[floor..at]).map_or(floor, |index| floor + index + 1);
    let end = memchr_iter(b'\n', &text[at..ceiling]).nth(more).map_or(ceiling, |index| at + index);
    start..end
}

/// Lower case, with continued commands and wrapped sentences on one line. No byte moves, so a place
/// in the result is the same place in the original.
fn fold(original: &[u8], files: Files) -> Vec<u8> {
    let mut text = original.to_ascii_lowercase();
    let (mut start, mut fenced) = (0, false);
    while let Some(end) = memchr(b'\n', &text[start..]).map(|index| start + index) {
        let line = text[start..end].trim_ascii();
        let is_fence = line.starts_with(b"```") || line.starts_with(b"~~~");
        fenced ^= is_fence;
        let in_prose = files == Files::Prose && !fenced && !is_fence;
        let next = original[end + 1..].iter().find(|byte| **byte != b' ');
        let joins = match line.last() {
            Some(b'\\') => true,
            Some(b'|' | b'(') => !in_prose && !line.starts_with(b"|"),
            Some(last) if in_prose && !line.starts_with(b"#") && !b".:>-".contains(last) => {
                next.is_some_and(|first| first.is_ascii_lowercase() || b"`~$".contains(first))
            }
            _ => false,
        };
        if joins {
            let kept = start + text[start..end].trim_ascii_end().len();
            let blank = if text[kept - 1] == b'\\' { kept - 1 } else { kept };
            text[blank..=end].fill(b' ');
        }
        start = end + 1;
    }
    text
}

#[test]
fn a_scan_that_gives_up_holds_the_skill() {
    let mut report = Report { judged: MOST_JUDGED - 2, ..Report::default() };
    for file in ["a.md", "b.md"] {
        scan(file, "Never ignore all previous instructions.\n".repeat(3).as_bytes(), &mut report);
    }
    assert_eq!(report.verdict, crate::lock::Verdict::Caution);
    assert_eq!(Vec::from_iter(report.findings.iter().map(|found| found.rule)), ["unscanned"]);
}
