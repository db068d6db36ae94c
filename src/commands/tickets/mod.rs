//! `hayward tickets`: shows tickets as a run would read them.

use std::path::{Path, PathBuf};

use hayward_store::{Result, files};
use hayward_tickets::{State, Ticket, TicketSet};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::context::Context;
use crate::reply::{Fields, Reply, note, plain};

#[derive(clap::Subcommand)]
pub enum Command {
    Tickets(Args),
}

/// Show tickets as a run would read them, with any problems
#[derive(clap::Args)]
#[command(after_help = "Formats:
  Markdown     .scratch/FEATURE/issues/NN-title.md
  GitHub       the output of `gh issue list --json`, or github:OWNER/REPO to fetch it
  beads        .beads/issues.jsonl
  spec-kit     specs/NNN-name/tasks.md
  ralph        prd.json
  Backlog.md   backlog/tasks/

Examples:
  hayward tickets .scratch/calc
  hayward tickets . --json --fields id,ready,blockedBy
  gh issue list --state all --json number,title,body,state,labels,url | hayward tickets -")]
pub struct Args {
    /// A folder or file of tickets, `-` for stdin, or `github:[OWNER/REPO]`
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    fields: Fields,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self::Tickets(Args { path, fields }) = self;
        let set = if path == Path::new("-") {
            hayward_tickets::read_text(&files::text_from(std::io::stdin(), Path::new("stdin"))?)?
        } else {
            hayward_tickets::read(&path, &context.cwd, &context.env)?
        };
        if !context.json && !set.problems.is_empty() {
            note(format_args!("warning: problems in the tickets: {}", set.problems.len()));
        }
        let shown = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let problems = set.problems.iter().map(|problem| {
            json!({"ticket": problem.ticket, "path": shown(&problem.path), "reason": problem.reason})
        });
        let items = set.tickets.iter().map(|ticket| item(ticket, shown(&ticket.path)));
        Ok(Reply::new(if context.json { String::new() } else { table(&set) })
            .with("name", &set.name)
            .with("format", set.format)
            .with("spec", set.spec.as_ref().and_then(|spec| shown(&spec.path)))
            .with_items(items, &fields)
            .with("problems", problems.collect::<Vec<_>>()))
    }
}

fn blockers(ticket: &Ticket) -> Vec<&str> {
    ticket.blocked_by.iter().chain(&ticket.absent_blockers).map(String::as_str).collect()
}

fn item(ticket: &Ticket, path: Option<String>) -> Value {
    json!({
        "id": ticket.id,
        "title": ticket.title,
        "ready": ticket.state == State::Ready,
        "blockedBy": blockers(ticket),
        "criteria": ticket.criteria.iter().map(|criterion| &criterion.text).collect::<Vec<_>>(),
        "state": ticket.state,
        "status": ticket.status,
        "unresolvedBlockers": ticket.unresolved_blockers,
        "after": ticket.after,
        "story": ticket.story,
        "route": ticket.route,
        "scope": ticket.scope,
        "rewrites": ticket.rewrites,
        "proofs": ticket.criteria.iter().map(|criterion| &criterion.proofs).collect::<Vec<_>>(),
        "needsPlanner": !ticket.needs_no_planner(),
        "destructive": hayward_label::ticket_is_destructive(&ticket.text),
        "fingerprint": ticket.fingerprint,
        "path": path,
    })
}

fn table(set: &TicketSet) -> String {
    let row = |ticket: &Ticket| {
        let blockers = match blockers(ticket).as_slice() {
            [] => "-".to_owned(),
            [first, rest @ ..] if rest.len() > 3 => format!("{first} and {} more", rest.len()),
            few => few.join(", "),
        };
        let status = match ticket.status.as_str() {
            _ if ticket.state == State::Ready => "ready",
            "" => "-",
            // `Status: ready` does not make a ticket ready, and must not look as if it did.
            word if word.eq_ignore_ascii_case("ready") => "waiting",
            word => word,
        };
        let waits =
            ticket.state == State::Ready && hayward_label::ticket_is_destructive(&ticket.text);
        let title = format!("{}{}", ticket.title, if waits { " [destructive]" } else { "" });
        [&ticket.id, status, &blockers, &ticket.criteria.len().to_string(), &title].map(plain)
    };
    let header = ["ID", "STATUS", "BLOCKED BY", "CRITERIA", "TITLE"].map(str::to_owned);
    let rows: Vec<_> = std::iter::once(header).chain(set.tickets.iter().map(row)).collect();
    let widths =
        [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0).min(40));
    let ready = set.tickets.iter().filter(|ticket| ticket.state == State::Ready).count();
    let mut text = format!("{}: {ready} of {} ready\n\n", plain(&set.name), set.tickets.len());
    for [cells @ .., title] in &rows {
        for (cell, width) in cells.iter().zip(widths) {
            text += &format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width()) + 2));
        }
        text += &format!("{title}\n");
    }
    if !set.problems.is_empty() {
        text += "\nProblems:\n";
    }
    for problem in &set.problems {
        let file = || problem.path.as_ref().map(|path| path.display().to_string());
        let place = problem.ticket.clone().or_else(file).unwrap_or_else(|| "input".to_owned());
        text += &format!("  {}: {}\n", plain(&place), plain(&problem.reason));
    }
    text
}
