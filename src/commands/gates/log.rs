//! `log`.

use hayward_store::Result;
use hayward_store::ledger::{Kind, Ledger, Record};

use crate::context::Context;
use crate::reply::{Fields, Reply};
use crate::wording::{local_time, shortened};

/// Show what the hook refused, asked, delivered and routed, the latest last
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward log
  hayward log --kind delivered --skill github
  hayward log --all --limit 1000 --json")]
pub struct Args {
    /// Only one kind: delivered, held, refused, asked, approved, snapshot, routed, error or passed
    #[arg(long, value_parser = kind)]
    kind: Option<Kind>,
    /// Only records about this skill
    #[arg(long)]
    skill: Option<String>,
    /// Only the session whose id starts with this
    #[arg(long)]
    session: Option<String>,
    /// How many of the latest records to show [default: 50, or 1000 with --json]
    #[arg(long, short = 'n')]
    limit: Option<usize>,
    /// Every project's records
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    fields: Fields,
}

fn kind(name: &str) -> serde_json::Result<Kind> {
    serde_json::from_value(name.into())
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let ledger = match self.kind {
            Some(Kind::Passed) => Ledger::passed(&context.home),
            Some(kind) => Ledger::new(&context.home).of_kind(kind),
            None => Ledger::new(&context.home),
        };
        let project = (!self.all).then(|| context.project().id());
        let limit = self.limit.unwrap_or(if context.json { 1000 } else { 50 });
        let records = ledger.newest_first(project.as_deref())?;
        let wanted =
            records.filter(|record| record.as_ref().map_or(true, |record| self.wants(record)));
        let mut records = wanted.take(limit.saturating_add(1)).collect::<Result<Vec<_>>>()?;
        let has_more = records.len() > limit;
        records.truncate(limit);
        records.reverse();

        let mut lines =
            Vec::from_iter(has_more.then(|| "(raise --limit for earlier records)".into()));
        lines.extend(records.iter().map(line));
        lines.extend(lines.is_empty().then(|| "Nothing is recorded".into()));
        let reply = Reply::new(lines.join("\n")).with("hasMore", has_more);
        Ok(reply.with_items(records, &self.fields))
    }

    fn wants(&self, record: &Record) -> bool {
        let slug = |name: &Option<String>| name.as_deref().map(hayward_skills::slug);
        let session = record.session.as_deref().unwrap_or_default();
        self.kind.is_none_or(|kind| kind == record.kind)
            && (self.skill.is_none() || slug(&self.skill) == slug(&record.skill))
            && self.session.as_ref().is_none_or(|start| session.starts_with(start))
    }
}

fn line(record: &Record) -> String {
    let about = record.call.as_ref().map(|call| match (&call.line, &call.paths[..]) {
        (Some(line), _) => line.clone(),
        (None, []) => call.tool.clone(),
        (None, paths) => format!("{} {}", call.tool, paths.join(" ")),
    });
    let parts = [
        record.skill.as_deref().map(|skill| shortened(skill, 60)),
        record.rule.as_deref().map(|rule| format!("(rule {})", shortened(rule, 60))),
        about.as_ref().or(record.prompt.as_ref()).map(|text| format!("`{}`", shortened(text, 70))),
        record.reason.as_deref().map(|reason| shortened(reason, 160)),
    ];
    let kind = format!("{:?}", record.kind).to_lowercase();
    let agent = shortened(record.agent.as_deref().or(record.host.as_deref()).unwrap_or("-"), 20);
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    format!("{}  {kind:<9} {agent:<8} {}", local_time(record.at), parts.join(" "))
}
