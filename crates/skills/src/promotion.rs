//! The five fields that decide whether a skill may be promoted.

use serde::Serialize;
use serde_json::Value;

use crate::Skill;
use crate::evidence::{Grade, Tally, Thresholds};
use crate::lock::Contract;
use crate::scan::Report;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub contract_complete: bool,
    pub destructive: bool,
    pub snapshot_required: bool,
    pub rollback_possible: bool,
    pub promotion_eligible: bool,
    /// What stands between the skill and promotion.
    pub missing: Vec<String>,
    pub contract: Contract,
    /// For this very content.
    pub evidence: Tally,
}

impl Standing {
    /// `set` is what `skills set` declared, which comes before the skill's own keys.
    pub(crate) fn of(skill: &Skill, set: &Contract, report: &Report, evidence: Tally) -> Self {
        let part = |set: &Option<String>, key| set.clone().or_else(|| declared(skill, key));
        let contract = Contract {
            inputs: part(&set.inputs, "inputs"),
            outputs: part(&set.outputs, "outputs"),
            verification: part(&set.verification, "verification"),
            rollback: part(&set.rollback, "rollback"),
        };
        let destructive = skill.flag("destructive") || !report.effects.is_empty();
        let rollback_possible = report.is_local() || contract.rollback.is_some();

        let key = &skill.key;
        let parts = [
            ("inputs", &contract.inputs),
            ("outputs", &contract.outputs),
            ("verification", &contract.verification),
        ];
        let undeclared = parts.iter().filter(|(_, text)| text.is_none());
        let mut missing: Vec<_> = undeclared
            .map(|(part, _)| {
                format!("the contract's {part} (`hayward skills set {key} --{part} TEXT`)")
            })
            .collect();
        let contract_complete = missing.is_empty();
        let limits = Thresholds::DEFAULT;
        if limits.grade(evidence) != Grade::Good {
            missing.push(format!(
                "good evidence for this content: {} of {} outcomes are good, and it takes at least {} with {}% good",
                evidence.good,
                evidence.good + evidence.bad,
                limits.outcomes,
                limits.good_percent,
            ));
        }
        if skill.flag("proof_bundle_required") && evidence.proven == 0 {
            missing.push("a proof bundle, which an accepted slice of a run gives".to_owned());
        }
        if destructive && !rollback_possible {
            missing.push(format!("a rollback, since it destroys outside state (`hayward skills set {key} --rollback TEXT`)"));
        }
        Self {
            contract_complete,
            destructive,
            snapshot_required: destructive || skill.flag("snapshot_required"),
            rollback_possible,
            promotion_eligible: missing.is_empty(),
            missing,
            contract,
            evidence,
        }
    }
}

/// A part of the contract under its own key, or inside a `contract` key.
fn declared(skill: &Skill, key: &str) -> Option<String> {
    let value =
        skill.value(key).or_else(|| skill.value("contract")?.get_mut(key).map(Value::take))?;
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let denies = key == "rollback" && matches!(text.to_lowercase().as_str(), "none" | "no" | "n/a");
    (!denies && !matches!(text.as_str(), "" | "null" | "false" | "[]" | "{}")).then_some(text)
}
