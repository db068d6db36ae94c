//! `replay`, for calls: which skills past calls would need under a proposed rule.

use std::collections::HashMap;

use hayward_gates::{Rule, Rules};
use hayward_store::ledger::{Call, Kind, Ledger};
use hayward_store::{Error, Result};
use serde::Serialize;

use super::excerpt;
use super::replay::SHOWN;
use crate::commands::gates::MatcherArgs;
use crate::context::Context;
use crate::reply::plain;

#[derive(clap::Args)]
pub struct RuleArgs {
    /// Try a gate rule: a new id, or one to change. It takes the matchers of `skill-gates set`
    #[arg(long, value_name = "ID", group = "proposal")]
    rule: Option<String>,
    /// The skill that the rule's calls would need
    #[arg(long, value_name = "NAME", requires = "rule")]
    skill: Option<String>,
    /// The rule would turn gates off for what it matches
    #[arg(long, requires = "rule")]
    exempt: bool,
    /// The rule would be disabled
    #[arg(long, requires = "rule")]
    disable: bool,
    #[command(flatten)]
    matchers: MatcherArgs,
}

impl RuleArgs {
    pub fn proposed(&self, context: &Context) -> Result<Option<Rule>> {
        let Some(id) = self.rule.as_deref().map(str::trim) else {
            let mut stray = Rule::default();
            self.matchers.apply(&mut stray);
            return if stray.matchers.is_empty() {
                Ok(None)
            } else {
                Err(Error::usage("a matcher needs --rule ID"))
            };
        };
        let known = Rules::load(&context.home, &context.project())?.get(id);
        let mut rule = known.unwrap_or_else(|| Rule::new(id));
        (rule.disabled, rule.exempt) = (self.disable, self.exempt);
        rule.skill = self.skill.clone().or(rule.skill);
        self.matchers.apply(&mut rule);
        rule.validate()?;
        Ok(Some(rule))
    }
}

#[derive(Serialize)]
pub struct Report {
    calls: usize,
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    call: String,
    /// How often it was made.
    times: usize,
    before: Vec<String>,
    after: Vec<String>,
}

/// Today's rules against those with the `proposed` one; with none, what was delivered against them.
pub fn replay(context: &Context, proposed: Option<Rule>, last: usize) -> Result<Report> {
    let project = context.project();
    let library = super::library(context);
    let rules = Rules::load(&context.home, &project)?;
    let proposed = proposed.map(|rule| rules.with(rule));
    let mut report = Report { calls: 0, differences: Vec::new() };
    for Made { call, times, delivered } in past_calls(context, last)? {
        let today = rules.skills_for(&call, &project, &library);
        let (before, after) = match &proposed {
            Some(proposed) => (today, proposed.skills_for(&call, &project, &library)),
            // A call that passed may have needed a skill that was loaded, so only these can differ.
            None if delivered.iter().any(|skill| !today.contains(skill)) => (delivered, today),
            None => (Vec::new(), Vec::new()),
        };
        report.calls += times;
        if before != after {
            let Call { tool, name, line, paths, .. } = call;
            let call = line.or(name).unwrap_or_else(|| [vec![tool], paths].concat().join(" "));
            report.differences.push(Difference { call, times, before, after });
        }
    }
    report.differences.sort_by(|a, b| b.times.cmp(&a.times).then_with(|| a.call.cmp(&b.call)));
    Ok(report)
}

#[derive(Default)]
struct Made {
    call: Call,
    times: usize,
    delivered: Vec<String>,
}

/// Each distinct call among the `last` that passed and the `last` that were stopped.
fn past_calls(context: &Context, last: usize) -> Result<impl Iterator<Item = Made>> {
    let (id, mut calls) = (context.project().id(), HashMap::<_, Made>::new());
    for ledger in [Ledger::new(&context.home), Ledger::passed(&context.home)] {
        let ledger = ledger.having("call");
        let records = ledger.newest_first(Some(&id))?;
        for record in
            records.filter(|record| record.as_ref().map_or(true, |r| r.call.is_some())).take(last)
        {
            let record = record?;
            let call = record.call.unwrap_or_default();
            let made = calls.entry(format!("{call:?}")).or_insert(Made { call, ..Made::default() });
            made.times += 1;
            let skill = record
                .skill
                .filter(|skill| record.kind == Kind::Delivered && !made.delivered.contains(skill));
            made.delivered.extend(skill);
        }
    }
    Ok(calls.into_values())
}

impl Report {
    pub fn describe(&self) -> Vec<String> {
        let differing: usize = self.differences.iter().map(|difference| difference.times).sum();
        let mut lines = vec![format!("Calls replayed: {}; would differ: {differing}", self.calls)];
        for Difference { call, times, before, after } in self.differences.iter().take(SHOWN) {
            let [was, now] = [before, after].map(|skills| {
                if skills.is_empty() { "none".to_owned() } else { plain(&skills.join("+")) }
            });
            lines.push(format!("  {times:5}x  {was} -> {now}  {}", excerpt(call)));
        }
        if self.differences.len() > SHOWN {
            lines.push(format!(
                "  and {} more; --json has them all",
                self.differences.len() - SHOWN
            ));
        }
        lines
    }
}
