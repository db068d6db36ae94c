use hayward_skills::Library;
use hayward_skills::audit::{Drift, Examined};
use hayward_skills::evidence::{Grade, Thresholds};
use hayward_skills::inventory::{Inventory, Known, Presence};
use hayward_skills::lock::Verdict;
use hayward_store::{Error, Result};
use serde_json::{Value, json};

use super::text;
use crate::reply::{Fields, Reply, plain};

/// Scan the skills again, report drift from the lock, and grade them on their evidence
///
/// Exits 1 if a skill has drifted or is dangerous. One that no host can see, being in quarantine or
/// disabled, counts only when it is named.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills audit
  hayward skills audit pdf
  hayward skills audit --min-outcomes 10 --good-percent 90")]
pub struct Args {
    /// Audit only this skill
    name: Option<String>,
    /// Do not fail on a dangerous skill that was released on this machine
    #[arg(long)]
    accept_released: bool,
    /// How many outcomes a grade needs
    #[arg(long, value_name = "N", default_value_t = Thresholds::DEFAULT.outcomes)]
    min_outcomes: u32,
    /// The share of good outcomes from which a skill is good
    #[arg(long, value_name = "N", default_value_t = Thresholds::DEFAULT.good_percent, value_parser = clap::value_parser!(u32).range(0..=100))]
    good_percent: u32,
    /// The share of good outcomes under which a skill is bad
    #[arg(long, value_name = "N", default_value_t = Thresholds::DEFAULT.bad_percent, value_parser = clap::value_parser!(u32).range(0..=100))]
    bad_percent: u32,
    #[command(flatten)]
    fields: Fields,
}

impl Args {
    pub fn run(self, library: &Library) -> Result<Reply> {
        let Inventory { skills, problems } = match &self.name {
            Some(name) => Inventory { skills: vec![library.known(name)?], problems: Vec::new() },
            None => library.inventory()?,
        };
        let Self { min_outcomes: outcomes, good_percent, bad_percent, .. } = self;
        let limits = Thresholds { outcomes, good_percent, bad_percent };
        let (mut shown, mut items) = (String::new(), Vec::new());
        let (mut drifted, mut dangerous, mut contained) = (Vec::new(), Vec::new(), Vec::new());
        for (known, examined) in skills.iter().zip(library.examine(&skills)?) {
            let evidence = examined.standing.as_ref().map(|it| it.evidence).unwrap_or_default();
            let grade = limits.grade(evidence);
            shown += &section(known, &examined, grade);
            let mut item = item(known, &examined);
            item["grade"] = json!(grade);
            item["advice"] = json!(advice(known, grade));
            items.push(item);
            drifted.extend(examined.drift.map(|_| known.key.as_str()));
            // What cannot be scanned is not known to be safe.
            let is_danger = examined
                .report
                .map_or(examined.problem.is_some(), |it| it.verdict == Verdict::Dangerous);
            let is_seen =
                matches!(known.presence, Presence::Live | Presence::Shadowed | Presence::Missing);
            if is_danger && !(self.accept_released && examined.released) {
                let list =
                    if is_seen || self.name.is_some() { &mut dangerous } else { &mut contained };
                list.push(known.key.as_str());
            }
        }
        shown += &text::problems(&problems);
        let all = text::count(items.len());
        shown +=
            &format!("Audited {all}: {} drifted, {} dangerous", drifted.len(), dangerous.len());
        if !contained.is_empty() {
            shown += &format!("; dangerous, but seen by no host: {}", contained.join(", "));
        }
        let reply = Reply::new(shown).with_items(items, &self.fields).with("problems", problems);
        let reply = reply
            .with("drifted", &drifted)
            .with("dangerous", &dangerous)
            .with("contained", contained);
        Ok(match (dangerous.as_slice(), drifted.as_slice()) {
            ([], []) => reply,
            ([], _) => reply.failing(
                Error::new(
                    "SKILL_DRIFTED",
                    format!("drifted from the lock: {}", drifted.join(", ")),
                )
                .hint("run `hayward skills sync`; with --discard-edits it also drops local edits"),
            ),
            _ => reply.failing(
                Error::new("SKILL_DANGEROUS", format!("dangerous: {}", dangerous.join(", "))).hint(
                    "read the findings; `hayward skills disable NAME` hides a skill and keeps it",
                ),
            ),
        })
    }
}

pub fn item(known: &Known, examined: &Examined) -> Value {
    let mut item = json!(text::about(known));
    let Examined { hash, drift, diff, released, problem, .. } = examined;
    text::merge(
        &mut item,
        json!({"hash": hash, "drift": drift, "diff": diff, "released": released, "problem": problem}),
    );
    text::merge(&mut item, &examined.standing);
    text::merge(&mut item, &examined.report);
    item
}

fn advice(known: &Known, grade: Grade) -> Option<String> {
    let key = &known.key;
    match grade {
        Grade::Good if !known.is_frozen() => {
            Some(format!("freeze it with `hayward skills freeze {key}`"))
        }
        Grade::Middling => Some("improve it".to_owned()),
        Grade::Bad if known.presence != Presence::Disabled => {
            Some(format!("patch it now, or disable it with `hayward skills disable {key}`"))
        }
        _ => None,
    }
}

fn section(known: &Known, examined: &Examined, grade: Grade) -> String {
    let (ledger, key) = (known.ledger(), &known.key);
    let mut lines = vec![
        format!("{} ({}, {})", plain(known.name()), known.trust.as_str(), known.state()),
        format!(
            "  Promotion Ledger: eligible={} proof_bundle_required={} destructive_prompt_gate={}",
            ledger.eligible, ledger.proof_bundle_required, ledger.destructive_prompt_gate
        ),
        format!("  Promotion Source: {}", plain(&ledger.source_origin)),
    ];
    if let Some(report) = &examined.report {
        let released = if examined.released { ", released" } else { "" };
        lines.push(format!("  Scan: {}{released}", text::verdict(report)));
        lines.extend(text::findings(report).lines().map(|line| format!("  {line}")));
    }
    lines
        .extend(examined.problem.iter().map(|problem| format!("  Unreadable: {}", plain(problem))));
    lines.extend(examined.drift.map(|drift| match drift {
        Drift::Missing => {
            format!("  Drift: its files are missing; `hayward skills sync {key}` restores them")
        }
        Drift::Modified if known.is_frozen() => {
            format!("  Drift: modified while frozen; `hayward skills sync {key}` restores it")
        }
        Drift::Modified => {
            format!("  Drift: modified; `hayward skills sync {key} --discard-edits` restores it")
        }
    }));
    lines.extend(
        examined
            .diff
            .iter()
            .flat_map(|diff| diff.lines())
            .map(|line| format!("    {}", plain(line))),
    );
    if let Some(standing) = &examined.standing {
        lines.push(format!(
            "  Fields: contract_complete={} destructive={} snapshot_required={} rollback_possible={} promotion_eligible={}",
            standing.contract_complete, standing.destructive, standing.snapshot_required, standing.rollback_possible, standing.promotion_eligible,
        ));
        let (good, bad) = (standing.evidence.good, standing.evidence.bad);
        let advice = advice(known, grade).map(|advice| format!("; {advice}")).unwrap_or_default();
        let grade = format!("{grade:?}").to_lowercase();
        lines
            .push(format!("  Grade: {grade} ({good} of {} outcomes positive){advice}", good + bad));
    }
    lines.join("\n") + "\n\n"
}
