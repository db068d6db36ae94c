//! Slices as rows, which give up their least needed columns as the terminal narrows.

use anstyle::Style;
use hayward_run::view::SliceView;
use hayward_run::{Language, tr};
use unicode_width::UnicodeWidthStr;

use super::{DIM, paint, style};
use crate::text::clip;
use crate::words::{self, Tone};

const ID: usize = 0;
const TITLE: usize = 1;
const PHASE: usize = 2;
const ATTEMPT: usize = 3;
const AGENT: usize = 4;
const TIME: usize = 5;
const COST: usize = 6;
const WIDEST: [usize; 7] = [26, 56, 20, 12, 24, 8, 9];
/// A title is cut to this before any other column goes.
const USEFUL_TITLE: usize = 18;

pub fn rows(language: Language, slices: &[&SliceView], columns: usize) -> Vec<String> {
    let cells: Vec<_> = slices.iter().map(|slice| cells(language, slice)).collect();
    let widest = |at: usize| cells.iter().map(|row| row[at].width()).max().unwrap_or(0);
    let widths = fitted(std::array::from_fn(widest), columns);
    let row = |(slice, cells): (&&SliceView, &[String; 7])| {
        let tone = Tone::of(slice);
        let last = (0..7).rfind(|at| widths[*at] > 0 && !cells[*at].is_empty()).unwrap_or(0);
        let cell = |at: usize| {
            let text = clip(&cells[at], widths[at]);
            let padding = " ".repeat(widths[at] - text.width());
            let style = match at {
                ID | PHASE => style(tone),
                TITLE if tone != Tone::Idle => Style::new(),
                _ => DIM,
            };
            match at {
                TIME | COST => padding + &paint(style, text),
                _ if at == last => paint(style, text),
                _ => paint(style, text) + &padding,
            }
        };
        (0..=last).filter(|at| widths[*at] > 0).map(cell).collect::<Vec<_>>().join("  ")
    };
    slices.iter().zip(&cells).map(row).collect()
}

fn cells(language: Language, slice: &SliceView) -> [String; 7] {
    let cells = [
        format!("{} {}", Tone::of(slice).mark(), slice.id),
        words::title(language, slice),
        words::standing(language, slice),
        words::some(slice.attempts > 1, || tr!(language, "try {}", "第 {} 次", slice.attempts)),
        slice.agent.clone().unwrap_or_default(),
        words::some(slice.millis > 0, || words::duration(slice.millis)),
        words::cost(&slice.usage),
    ];
    std::array::from_fn(|at| clip(&cells[at], WIDEST[at]))
}

fn fitted(mut widths: [usize; 7], columns: usize) -> [usize; 7] {
    let excess = |widths: &[usize; 7]| {
        let with_gaps: usize = widths.iter().filter(|width| **width > 0).map(|w| w + 2).sum();
        with_gaps.saturating_sub(2).saturating_sub(columns)
    };
    let title = widths[TITLE];
    widths[TITLE] = title.min(USEFUL_TITLE);
    for at in [ATTEMPT, AGENT, COST, TIME] {
        if excess(&widths) > 0 {
            widths[at] = 0;
        }
    }
    widths[TITLE] = title;
    for at in [TITLE, PHASE, ID] {
        widths[at] = widths[at].saturating_sub(excess(&widths));
    }
    widths
}

/// One line for the slices that have no row, such as `… 150 queued · 30 accepted`.
pub fn left_out(language: Language, slices: &[&SliceView], columns: usize) -> String {
    let mut counts = std::collections::BTreeMap::new();
    for slice in slices {
        *counts.entry((Tone::of(slice), slice.phase)).or_insert(0) += 1;
    }
    let part = |((_, phase), count)| match phase {
        "question" => tr!(language, "{count} waiting for you", "{count} 个等待答复"),
        _ => tr!(language, "{count} {}", "{count} 个{}", words::phase(language, phase)),
    };
    paint(DIM, clip(&format!("… {}", words::joined(counts.into_iter().map(part))), columns))
}
