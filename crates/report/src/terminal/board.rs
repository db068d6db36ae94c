//! The live picture of a run, which always fits the terminal.

use hayward_run::tr;

use super::{DIM, command, headline, paint, question, style, table};
use crate::Overview;
use crate::text::{clip, wrap};
use crate::words::Tone;

/// Even a tall terminal keeps room for what scrolls by above.
const MOST_SLICES: usize = 20;
const MOST_QUESTION_LINES: usize = 5;
const BAR: usize = 40;

/// At most `rows` lines, each of at most `columns`.
pub fn board(overview: &Overview, columns: usize, rows: usize) -> Vec<String> {
    let mut lines = vec![headline(overview, columns)];
    if rows >= 12 {
        lines.extend([bar(overview, columns.min(BAR)), String::new()]);
    }
    let room = rows.saturating_sub(lines.len());
    let busy = overview.run.slices.iter().filter(|slice| Tone::of(slice) == Tone::Busy).count();
    let questions = questions(overview, columns, room.saturating_sub((busy + 1).min(room / 3)));
    lines.extend(slices(overview, columns, (room - questions.len()).min(MOST_SLICES)));
    lines.extend(questions);
    lines.truncate(rows);
    lines
}

fn bar(overview: &Overview, columns: usize) -> String {
    let (accepted, all) = overview.count();
    let done = columns * accepted / all.max(1);
    paint(style(Tone::Good), "━".repeat(done)) + &paint(DIM, "─".repeat(columns - done))
}

/// Where not all fit, those at work come first and the accepted last. They keep the tickets' order.
fn slices(overview: &Overview, columns: usize, room: usize) -> Vec<String> {
    let mut ranked: Vec<_> = overview.run.slices.iter().enumerate().collect();
    ranked.sort_by_key(|(_, slice)| (Tone::of(slice) != Tone::Busy, Tone::of(slice)));
    let shown = if ranked.len() <= room { ranked.len() } else { room.saturating_sub(1).max(1) };
    ranked[..shown.min(overview.run.slices.len())].sort_by_key(|(at, _)| *at);
    let slices: Vec<_> = ranked.into_iter().map(|(_, slice)| slice).collect();
    let (shown, rest) = slices.split_at(shown);
    let mut lines = table::rows(overview.language, shown, columns);
    lines.extend((!rest.is_empty()).then(|| table::left_out(overview.language, rest, columns)));
    lines.truncate(room);
    lines
}

/// A question is shown with the whole of its command, or only counted.
fn questions(overview: &Overview, columns: usize, room: usize) -> Vec<String> {
    let (questions, mut lines) = (overview.questions(), Vec::new());
    for (at, waiting) in questions.iter().enumerate() {
        let (mut text, answer) =
            (question(waiting, columns), wrap(&waiting.command, columns.saturating_sub(2)));
        let others = lines.len() + 1 + answer.len() + usize::from(at + 1 < questions.len());
        let fitting = room.saturating_sub(others).min(MOST_QUESTION_LINES);
        if fitting < 2 || columns < 12 {
            let (count, name) = (questions.len() - at, &overview.run.name);
            let rest = tr!(
                overview.language,
                "? {count} more to answer: hayward status {name}",
                "? 还有 {count} 个问题：hayward status {name}"
            );
            lines.extend((room > 0).then(|| paint(style(Tone::Asking), clip(&rest, columns))));
            break;
        }
        if text.len() > fitting {
            text[fitting - 1] = clip(&text[fitting - 1..=fitting].join(" …"), columns);
            text.truncate(fitting);
        }
        lines.push(String::new());
        lines.extend(text);
        lines.extend(answer.iter().map(|line| format!("  {}", command(line))));
    }
    lines
}
