//! `skill-gates list` and `show`.

use hayward_gates::table;
use hayward_store::Result;
use serde_json::json;

use super::Reach;
use super::view::{self, RuleView};
use crate::context::Context;
use crate::reply::{Fields, Reply};

const LARGEST_PAGE: usize = 500;

/// List the default and the configured rules, by id
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skill-gates list
  hayward skill-gates list --tag custom --json --fields id,skill")]
pub struct List {
    /// Only rules of this kind: default, override, custom, global, exempt or disabled
    #[arg(long)]
    tag: Option<String>,
    /// How many rules to show, up to 500
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    limit: u64,
    /// How many rules to skip
    #[arg(long, default_value_t = 0)]
    offset: usize,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    fields: Fields,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let mut entries = table::entries(&context.home, self.reach.project(context).as_ref())?;
        let configured = entries.iter().filter(|entry| entry.row.is_some()).count();
        entries.retain(|entry| self.tag.as_deref().is_none_or(|tag| has_tag(entry, tag)));
        let (total, offset) = (entries.len(), self.offset);
        let limit = (self.limit as usize).min(LARGEST_PAGE);
        let library = view::library(context);
        let page = entries.into_iter().skip(offset).take(limit);
        let page: Vec<_> = page.map(|entry| RuleView::new(entry, &library)).collect();

        let next = Some(offset.saturating_add(limit)).filter(|next| *next < total);
        let next_command = next.map(|next| {
            let json = if context.json { " --json" } else { "" };
            let global = if self.reach.global { " --global" } else { "" };
            let tag = self.tag.as_ref().map_or_else(String::new, |tag| format!(" --tag {tag}"));
            format!("hayward skill-gates list{json} --limit {limit} --offset {next}{tag}{global}")
        });
        let (asleep, awake): (Vec<_>, Vec<_>) = page.iter().partition(|rule| rule.is_asleep());
        let mut text: String = awake.into_iter().map(RuleView::text).collect();
        if !asleep.is_empty() {
            let ids: Vec<_> = asleep.into_iter().map(RuleView::id).collect();
            text += &format!("\nAsleep until a skill of that name exists: {}\n", ids.join(", "));
        }
        text.extend(next_command.iter().map(|command| format!("\nMore: {command}")));
        let pagination = json!({
            "limit": limit, "offset": offset, "returned": page.len(), "total": total,
            "hasMore": next.is_some(), "nextOffset": next, "nextCommand": next_command,
        });
        let mut reply = Reply::new(text).with("total", total).with("pagination", pagination);
        if let Some(tag) = &self.tag {
            reply = reply.with("filters", json!({"tag": tag}));
        }
        Ok(reply.with("configuredTotal", configured).with_items(page, &self.fields))
    }
}

fn has_tag(entry: &table::Entry, tag: &str) -> bool {
    let Some(row) = &entry.row else { return tag == "default" };
    match tag {
        "override" => entry.default.is_some(),
        "custom" => entry.default.is_none(),
        "global" => row.global,
        "exempt" => row.rule.exempt,
        "disabled" => row.rule.disabled,
        _ => false,
    }
}

/// Show one rule as it acts, with its row and its default
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hayward skill-gates show github")]
pub struct Show {
    /// The rule
    id: String,
    #[command(flatten)]
    reach: Reach,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let entries = table::entries(&context.home, self.reach.project(context).as_ref())?;
        let entry = entries.iter().find(|entry| entry.id == self.id.trim());
        let ids = entries.iter().map(|entry| entry.id.as_str());
        let entry = entry.ok_or_else(|| table::not_found(&self.id, ids))?;
        let rule = RuleView::new(entry.clone(), &view::library(context));
        Ok(Reply::new(rule.text()).with("rule", rule))
    }
}
