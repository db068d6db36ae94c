//! The timeline: a lane for each slice and a bar for each action, without the time between runs.

use hayward_run::model::Task;
use hayward_run::view::Action;

use crate::Overview;
use crate::proofs::Dossier;
use crate::text::{clip, one_line};
use crate::words;

/// Where the bars begin and end.
const LEFT: f64 = 84.0;
const RIGHT: f64 = 950.0;
const TOP: f64 = 24.0;
const MOST_BARS: usize = 6_000;

pub struct Timeline {
    pub height: f64,
    pub bar_height: f64,
    /// Each a position and its label.
    pub ticks: Vec<(f64, String)>,
    pub lanes: Vec<(f64, String)>,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub class: &'static str,
    pub tooltip: String,
}

impl Timeline {
    pub fn new(overview: &Overview, dossiers: &[Dossier]) -> Self {
        let lanes: Vec<_> = dossiers.iter().filter(|it| !it.actions.is_empty()).collect();
        let lane_height = (560.0 / lanes.len().max(1) as f64).clamp(0.5, 26.0);
        let bar_height = tenths(lane_height * 0.65);
        let y = |lane: usize| tenths(TOP + lane as f64 * lane_height);
        let span = overview.clock.max(1);
        let x = |millis: u64| tenths(LEFT + (RIGHT - LEFT) * millis.min(span) as f64 / span as f64);
        let bar = |(lane, action): (usize, &&Action)| {
            let so_far = if overview.run.live { span.saturating_sub(action.began) } else { 0 };
            let millis = action.finished.as_ref().map_or(so_far, |finished| finished.millis);
            let parts = [
                action.slice.clone(),
                words::task(overview.language, action.task),
                action.agent.clone().unwrap_or_default(),
                words::duration(millis),
            ];
            Bar {
                x: x(action.began),
                y: y(lane),
                width: tenths(x(action.began + millis) - x(action.began) - 1.0).max(1.5),
                class: class(action),
                tooltip: one_line(&words::joined(parts)),
            }
        };
        let actions = (lanes.iter().enumerate())
            .flat_map(|(lane, dossier)| dossier.actions.iter().map(move |action| (lane, action)));
        let labelled = lanes.iter().enumerate().step_by((18.0 / lane_height).ceil() as usize);
        let ticks = (0..=span).step_by(tick(span) as usize);
        Self {
            height: y(lanes.len()) + 6.0,
            bar_height,
            ticks: ticks
                .map(|at| (x(at), if at == 0 { "0".into() } else { words::duration(at) }))
                .collect(),
            lanes: labelled
                .map(|(at, it)| (tenths(y(at) + bar_height / 2.0), clip(&it.slice.id, 10)))
                .collect(),
            bars: actions.take(MOST_BARS).map(bar).collect(),
        }
    }
}

fn class(action: &Action) -> &'static str {
    match action.task {
        _ if action.failure.is_some() => "rejected",
        Task::Plan | Task::Design | Task::Diagnose => "think",
        Task::Implement => "build",
        Task::Review(_) | Task::Audit => "judge",
        _ => "prove",
    }
}

/// A round step that gives at most eight ticks.
fn tick(span: u64) -> u64 {
    const HOUR: u64 = 3_600_000;
    let seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800].map(|it| it * 1_000);
    let round = [200].into_iter().chain(seconds).find(|step| span / step < 8);
    round.unwrap_or((span / 8 / HOUR + 1) * HOUR)
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
