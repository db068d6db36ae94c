//! The HTML report: one file with no script, which loads nothing. Askama escapes every value.

mod graph;
mod slices;
mod timeline;

use std::collections::BTreeMap;

use askama::Template;
use hayward_run::model::{Standing, Usage};
use hayward_run::view::{self, Excerpts, History};
use hayward_run::{Language, Layout, tr};
use hayward_store::{Error, Result};
use jiff::tz::TimeZone;
use rayon::prelude::*;

use self::graph::Graph;
use self::slices::{Builder, Section};
use self::timeline::Timeline;
use crate::Overview;
use crate::proofs::Dossier;
use crate::text::{one_line, short_commit};
use crate::words::{self, Tone};

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page<'a> {
    overview: &'a Overview<'a>,
    tone: Tone,
    verdict: String,
    /// The branch, its commit and the time of the last record.
    byline: String,
    /// How the run ended, and then the notices.
    messages: Vec<String>,
    questions: Vec<Question>,
    /// Each a value and its name.
    figures: Vec<(String, String)>,
    graph: Graph,
    timeline: Timeline,
    sections: Vec<Section>,
    spending: Vec<[String; 6]>,
    /// Each a name and its value.
    records: Vec<(String, String)>,
}

struct Question {
    slices: String,
    title: String,
    text: String,
    command: String,
}

impl Page<'_> {
    /// Chooses between the two languages in a template.
    fn t(&self, english: &'static str, chinese: &'static str) -> &'static str {
        if self.overview.language == Language::Chinese { chinese } else { english }
    }
}

pub fn html(
    overview: &Overview,
    history: &History,
    layout: &Layout,
    zone: TimeZone,
) -> Result<String> {
    let (state, run) = (overview.state, &overview.run);
    let (dossiers, excerpts) = (Dossier::all(history), Excerpts::new(state, layout)?);
    let builder = Builder::new(overview, &dossiers, &excerpts);
    let sections: Vec<_> =
        dossiers.par_iter().enumerate().filter_map(|(at, it)| builder.section(at, it)).collect();
    let updated = jiff::Timestamp::from_millisecond(state.updated_at as i64).unwrap_or_default();
    let question = |waiting: crate::overview::Waiting| Question {
        slices: one_line(&words::ids(&waiting.slices)),
        title: words::some(waiting.slices.len() == 1, || builder.line(waiting.title)),
        text: builder.prose(waiting.text),
        command: one_line(&waiting.command),
    };
    let (tone, verdict) = overview.verdict();
    let page = Page {
        overview,
        tone,
        verdict,
        byline: words::joined([
            run.branch.clone(),
            short_commit(&run.commit).to_owned(),
            updated.to_zoned(zone).strftime("%F %R %Z").to_string(),
        ]),
        messages: run.message.iter().chain(&run.notices).map(|it| builder.prose(it)).collect(),
        questions: overview.questions().into_iter().map(question).collect(),
        figures: figures(overview, &dossiers, &sections),
        graph: Graph::new(state, &sections),
        timeline: Timeline::new(overview, &dossiers),
        spending: spending(overview.language, history),
        records: records(overview, layout)?,
        sections,
    };
    page.render()
        .map_err(|cause| Error::new("INTERNAL_ERROR", format!("no page was made: {cause}")))
}

fn figures(
    overview: &Overview,
    dossiers: &[Dossier],
    sections: &[Section],
) -> Vec<(String, String)> {
    let (language, (accepted, all)) = (overview.language, overview.count());
    let rows = |dossier: &Dossier| dossier.slice.rows().len();
    let proved: usize = dossiers.iter().filter(|it| it.slice.is_accepted()).map(rows).sum();
    let promised: usize = dossiers.iter().map(rows).sum();
    let rejected: usize =
        sections.iter().map(|it| it.rejections.len() + it.earlier_rejections).sum();
    let mut figures = vec![
        (format!("{accepted} / {all}"), tr!(language, "slices accepted", "切片已接受")),
        (format!("{proved} / {promised}"), tr!(language, "requirements proved", "需求已证明")),
        (rejected.to_string(), tr!(language, "attempts rejected", "次尝试被拒绝")),
        (words::duration(overview.clock), tr!(language, "at work", "运行时间")),
        (words::cost(&overview.run.usage), tr!(language, "spent", "费用")),
    ];
    figures.retain(|(value, _)| !value.is_empty());
    figures
}

/// For each agent: its name, actions, time, tokens in, tokens out and cost.
fn spending(language: Language, history: &History) -> Vec<[String; 6]> {
    let mut agents = BTreeMap::<_, (u32, u64, Usage)>::new();
    for action in &history.actions {
        let Some(finished) = &action.finished else { continue };
        let (count, millis, usage) =
            agents.entry((action.agent.is_none(), &action.agent)).or_default();
        (*count, *millis) = (*count + 1, *millis + finished.millis);
        *usage += finished.usage;
    }
    let own = tr!(language, "Hayward's own proofs", "Hayward 自身的验证");
    let row =
        |((_, agent), (count, millis, usage)): ((bool, &Option<String>), (u32, u64, Usage))| {
            [
                one_line(agent.as_ref().unwrap_or(&own)),
                count.to_string(),
                words::duration(millis),
                words::tokens(usage.input_tokens),
                words::tokens(usage.output_tokens),
                words::cost(&usage),
            ]
        };
    agents.into_iter().map(row).collect()
}

/// Paths are from the project's folder, since the page may be passed on.
fn records(overview: &Overview, layout: &Layout) -> Result<Vec<(String, String)>> {
    let (language, state, run) = (overview.language, overview.state, &overview.run);
    let shown = |path: &std::path::Path| {
        path.strip_prefix(&layout.place.folder).unwrap_or(path).display().to_string()
    };
    let held = state.order.iter().filter_map(|id| match &state.tickets.get(id)?.standing {
        Standing::Held(word) => Some(format!("{id} ({word})")),
        _ => None,
    });
    let mut records = vec![
        (tr!(language, "Tickets", "工单"), state.path.clone()),
        (tr!(language, "Not worked on", "未处理"), held.collect::<Vec<_>>().join(", ")),
        (tr!(language, "Base", "基线"), run.base.clone()),
        (tr!(language, "Journal", "日志"), shown(&run.journal)),
        (
            tr!(language, "Proof bundle", "证明包"),
            run.bundle.as_deref().map(shown).unwrap_or_default(),
        ),
    ];
    for document in view::documents(state, layout)? {
        let path = document.path.clone().filter(|_| document.exists).unwrap_or_default();
        records.push((
            document.kind.clone(),
            words::joined([path, words::document(language, &document)]),
        ));
    }
    records.retain(|(_, value)| !value.is_empty());
    Ok(records.into_iter().map(|(name, value)| (name, one_line(&value))).collect())
}
