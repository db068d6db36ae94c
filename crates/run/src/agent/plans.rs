//! Hayward's own checks of a plan: every criterion covered, every row sourced and falsifiable.

use hayward_store::mask::Masker;
use serde_json::Value;

use super::Sources;
use super::report::{DraftRow, DraftSlice};
use crate::model::{Criterion, Plan, Proof, Row, Scope, quotes, squash};
use crate::{Language, tr};

pub struct Terms<'a> {
    pub criteria: &'a [Criterion],
    pub sources: &'a Sources,
    pub prefix: &'a str,
    pub masker: &'a Masker,
    pub language: Language,
    /// Tickets that `blockedBy` may name to no effect, since they are accepted already.
    pub earlier: &'a [String],
}

/// The plan's slices, or every reason for which it is refused.
pub fn examine(drafts: &[DraftSlice], terms: &Terms) -> Result<Vec<Plan>, Vec<String>> {
    let (language, mut faults) = (terms.language, Vec::new());
    let mut plans: Vec<_> =
        drafts.iter().map(|draft| slice(draft, drafts, terms, &mut faults)).collect();
    if plans.is_empty() {
        faults.push(tr!(language, "it has no slice", "它没有任何切片"));
    }
    for criterion in terms.criteria {
        let Some(plan) = plans
            .iter_mut()
            .find(|plan| plan.contract.iter().any(|row| covers(row, criterion, terms.criteria)))
        else {
            faults.push(tr!(
                language,
                "no row quotes the criterion \"{}\" as its source",
                "没有任何契约行引用验收标准“{}”",
                criterion.text
            ));
            continue;
        };
        // What the ticket itself gives as proof stays, whatever the planner made of it.
        for proof in &criterion.proofs {
            let proof = if plan.already_met { proof.already_true() } else { proof.clone() };
            if !plan.contract.iter().any(|row| row.proof == proof) {
                plan.contract.push(Row::new(&criterion.text, &criterion.text, proof));
            }
        }
    }
    let mut ordered = Vec::new();
    while let Some(next) = (0..plans.len())
        .find(|at| !ordered.contains(at) && plans[*at].after.iter().all(|b| ordered.contains(b)))
    {
        ordered.push(next);
    }
    if ordered.len() < plans.len() {
        faults.push(tr!(language, "`blockedBy` forms a cycle", "`blockedBy` 构成了循环"));
    }
    if faults.is_empty() {
        Ok(plans.into_iter().map(Plan::with_route_for_its_rows).collect())
    } else {
        Err(faults)
    }
}

/// A part of a criterion covers it only if the part could be from no other.
pub fn covers(row: &Row, criterion: &Criterion, all: &[Criterion]) -> bool {
    let is_part_of = |criterion: &Criterion| quotes(&squash(&criterion.text), &row.source);
    squash(&row.source).contains(&squash(&criterion.text))
        || is_part_of(criterion) && all.iter().filter(|other| is_part_of(other)).count() == 1
}

fn slice(draft: &DraftSlice, all: &[DraftSlice], terms: &Terms, faults: &mut Vec<String>) -> Plan {
    let (language, mut own) = (terms.language, Vec::new());
    let mut contract = Vec::new();
    for row in &draft.contract {
        if !terms.sources.hold(&row.source) {
            own.push(tr!(
                language,
                "the source \"{}\" is no quote from the ticket or spec",
                "来源“{}”不是工单或规格的原文",
                row.source
            ));
        }
        rows(row, terms.masker, language)
            .map_or_else(|fault| own.push(fault), |rows| contract.extend(rows));
    }
    let already_met = contract.iter().all(|row| matches!(row.proof, Proof::Holds(_)));
    if draft.contract.is_empty() {
        own.push(tr!(language, "it has no row", "它没有契约行"));
    } else if draft.scope.is_empty() && !already_met {
        own.push(tr!(language, "it has no scope", "它没有范围"));
    }
    own.extend(
        [&draft.scope, &draft.rewrites]
            .into_iter()
            .filter_map(|globs| Scope::new(terms.prefix, globs).err()),
    );
    let mut after = Vec::new();
    for blocker in &draft.blocked_by {
        let name = match blocker {
            Value::String(name) => name.clone(),
            other => other.to_string(),
        };
        let by_title = all.iter().position(|other| squash(&other.title) == squash(&name));
        let by_number =
            name.parse::<usize>().ok().filter(|number| (1..=all.len()).contains(number));
        let is_earlier_ticket = blocker.is_string() && terms.earlier.contains(&name);
        match by_title.or(by_number.filter(|_| !is_earlier_ticket).map(|number| number - 1)) {
            Some(at) => after.push(at),
            None if is_earlier_ticket => {}
            None => own.push(tr!(
                language,
                "`blockedBy` has \"{name}\", which is no title or number (from 1) in this plan",
                "`blockedBy` 中的“{name}”不是本计划中的标题或序号（从 1 起）"
            )),
        }
    }
    faults.extend(
        own.into_iter()
            .map(|fault| tr!(language, "slice \"{}\": {fault}", "切片“{}”：{fault}", draft.title)),
    );
    Plan {
        title: draft.title.clone(),
        route: draft.route,
        scope: draft.scope.clone(),
        contract,
        rewrites: draft.rewrites.clone(),
        mechanism: Some(draft.mechanism.trim().to_owned()).filter(|note| !note.is_empty()),
        after,
        already_met,
    }
}

/// One row for each proof that the draft gives.
pub fn rows(draft: &DraftRow, masker: &Masker, language: Language) -> Result<Vec<Row>, String> {
    let requirement =
        if draft.requirement.trim().is_empty() { &draft.source } else { &draft.requirement };
    let rows: Vec<_> =
        draft.proofs().map(|proof| Row::new(&draft.source, requirement, proof)).collect();
    let mut commands = rows.iter().filter_map(|row| row.proof.command());
    if rows.is_empty() || commands.clone().any(cannot_fail) {
        Err(tr!(
            language,
            "nothing could falsify the row \"{requirement}\"",
            "契约行“{requirement}”无法被证伪"
        ))
    } else if commands.any(|command| masker.certain_secret(command).is_some()) {
        Err(tr!(
            language,
            "the command of the row \"{requirement}\" holds a secret",
            "契约行“{requirement}”的命令含有机密"
        ))
    } else {
        Ok(rows)
    }
}

fn cannot_fail(command: &str) -> bool {
    let always_passes = |text: &str| {
        let line = hayward_shell::Line::parse(text);
        line.commands().iter().all(|command| match command.program() {
            "true" | ":" | "echo" | "printf" => true,
            "exit" => command.args() == ["0"],
            _ => false,
        })
    };
    let last = command
        .rsplit("||")
        .next()
        .and_then(|rest| rest.rsplit(';').next())
        .unwrap_or(command)
        .trim();
    always_passes(command) || !command.contains("exit 1") && ["true", ":", "exit 0"].contains(&last)
}
