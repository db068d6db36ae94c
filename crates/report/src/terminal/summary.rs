//! What `status` prints, and the final report around it.

use hayward_run::model::Status;
use hayward_run::tr;
use hayward_run::view::{Document, SliceView};
use unicode_width::UnicodeWidthStr;

use super::{DIM, command, headline, paint, question, table};
use crate::Overview;
use crate::text::{one_line, shorten, wrap};
use crate::words::{self, Tone};

/// Past this many slices, the final report only counts those that need no attention.
const MOST_SLICES: usize = 30;

/// Who says why an unfinished run ended, and how to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    InReport,
    InErrorLine,
}

/// `last_line`, if there is one, takes the place of the next commands.
pub fn status(overview: &Overview, columns: usize, last_line: &str) -> String {
    let mut parts = standing(overview, columns, false);
    if last_line.is_empty() {
        parts.extend([message(overview, columns), commands(overview.next_commands(), columns)]);
    } else {
        parts.push(vec![one_line(last_line)]);
    }
    paragraphs(parts)
}

pub fn final_report(
    overview: &Overview,
    documents: &[Document],
    columns: usize,
    ending: Ending,
) -> String {
    let (language, run) = (overview.language, &overview.run);
    let mut parts = standing(overview, columns, run.slices.len() > MOST_SLICES);
    let mut next = vec![(
        format!("hayward report {} --html report.html", run.name),
        tr!(language, "read the evidence", "查看证据"),
    )];
    if ending == Ending::InReport || run.status == Status::Delivered {
        parts.push(message(overview, columns));
        next.extend(overview.next_commands());
    }
    let mut facts: Vec<_> = (documents.iter())
        .map(|document| (document.kind.clone(), words::document(language, document)))
        .collect();
    let usage = words::usage(language, &run.usage);
    facts.extend((!usage.is_empty()).then(|| (tr!(language, "Cost", "费用"), usage)));
    facts.push((tr!(language, "Journal", "日志"), run.journal.display().to_string()));
    let width = facts.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
    let fact = |(name, value): &(String, String)| {
        format!("{}{}  {}", paint(DIM, name), " ".repeat(width - name.width()), one_line(value))
    };
    parts.extend([facts.iter().map(fact).collect(), commands(next, columns)]);
    paragraphs(parts)
}

/// The headline, the slices, the notices, and then the questions, nearest to the prompt.
fn standing(overview: &Overview, columns: usize, is_brief: bool) -> Vec<Vec<String>> {
    let language = overview.language;
    let (quiet, shown): (Vec<&SliceView>, Vec<_>) =
        (overview.run.slices.iter()).partition(|slice| {
            is_brief
                && slice.failure.is_none()
                && !matches!(Tone::of(slice), Tone::Busy | Tone::Bad)
        });
    let mut rows = Vec::new();
    for (row, slice) in table::rows(language, &shown, columns).into_iter().zip(shown) {
        let why = slice
            .failure
            .iter()
            .flat_map(|why| wrap(&shorten(why, 600), columns.saturating_sub(4)));
        rows.push(row);
        rows.extend(why.map(|line| format!("    {}", paint(DIM, line))));
    }
    rows.extend((!quiet.is_empty()).then(|| table::left_out(language, &quiet, columns)));
    let notices = overview.run.notices.iter().flat_map(|notice| wrap(notice, columns)).collect();
    let mut parts = vec![vec![headline(overview, columns)], rows, notices];
    for waiting in overview.questions() {
        // The terminal wraps the command, so that it is copied as one line.
        let answer = format!("  {}", command(&waiting.command));
        parts.push(question(&waiting, columns).into_iter().chain([answer]).collect());
    }
    parts
}

fn message(overview: &Overview, columns: usize) -> Vec<String> {
    overview.run.message.iter().flat_map(|message| wrap(message, columns)).collect()
}

fn commands(commands: Vec<(String, String)>, columns: usize) -> Vec<String> {
    let width = commands.iter().map(|(command, _)| command.width()).max().unwrap_or(0);
    let fits = commands.iter().all(|(_, purpose)| width + purpose.width() + 4 <= columns);
    let line = |(typed, purpose): &(String, String)| {
        let padding = " ".repeat(width - typed.width());
        command(typed) + &words::some(fits, || paint(DIM, format!("{padding}  # {purpose}")))
    };
    commands.iter().map(line).collect()
}

fn paragraphs(parts: Vec<Vec<String>>) -> String {
    let parts = parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    parts.collect::<Vec<_>>().join("\n\n")
}
