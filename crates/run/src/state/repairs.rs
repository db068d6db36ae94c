//! The end of a run: what fails on the final commit, or in the audit, becomes a repair slice.

use super::{Slice, State, Step};
use crate::model::{Evidence, Finding, Plan, Review, Route, Row, Scope, quotes, squash};
use crate::tr;

impl State {
    pub(super) fn final_proved(&mut self, evidence: &[Evidence]) {
        self.closing.evidence = evidence.to_vec();
        let language = self.settings.language;
        let as_finding = |failed: &Evidence| Finding {
            contract: failed.row.clone().unwrap_or_default(),
            problem: tr!(
                language,
                "`{}` fails on the final commit",
                "`{}` 在最终提交上失败",
                failed.command
            ),
            counterexample: failed.command.clone(),
        };
        let findings: Vec<_> =
            evidence.iter().filter(|evidence| !evidence.passed).map(as_finding).collect();
        if !findings.is_empty() {
            // Any slice that was accepted after a row's own may have broken it.
            let order = |slice: &Slice| slice.accepted.as_ref().map(|(_, order)| *order);
            let first =
                findings.iter().map(|finding| self.owner(finding).and_then(order)).min().flatten();
            let involved = self.active().filter(|slice| order(slice) >= first).cloned().collect();
            return self.add_repair(findings, involved);
        }
        self.closing.step = if self.active().count() >= 2 { Step::Audit } else { Step::Accepted };
    }

    pub(super) fn audited(&mut self, review: &Review) {
        self.audit = Some(review.clone());
        if review.findings.is_empty() {
            self.closing.step = Step::Accepted;
            return;
        }
        let named =
            |slice: &&Slice| review.findings.iter().any(|finding| self.involves(finding, slice));
        let mut involved: Vec<_> = self.active().filter(named).cloned().collect();
        // A seam has two sides. If the findings name fewer, any slice may be the other.
        if involved.len() < 2 {
            involved = self.active().cloned().collect();
        }
        self.add_repair(review.findings.clone(), involved);
    }

    fn owner(&self, finding: &Finding) -> Option<&Slice> {
        self.active().find(|slice| slice.rows().iter().any(|row| row.id == finding.contract))
    }

    /// Whether the finding cites one of the slice's rows or its ticket, or names a file in its scope.
    fn involves(&self, finding: &Finding, slice: &Slice) -> bool {
        let text = format!("{} {} {}", finding.contract, finding.problem, finding.counterexample);
        let scope = slice
            .plan
            .as_ref()
            .and_then(|plan| Scope::new("", &plan.scope).ok())
            .unwrap_or_default();
        let mut paths = text
            .split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c))
            .map(|w| w.trim_end_matches('.'));
        slice.rows().iter().any(|row| text.contains(&row.id))
            || self
                .tickets
                .get(&slice.ticket)
                .is_some_and(|ticket| quotes(&squash(&ticket.text), &finding.contract))
            || paths.any(|path| path.contains(['/', '.']) && scope.contains(path))
    }

    fn add_repair(&mut self, mut findings: Vec<Finding>, involved: Vec<Slice>) {
        let plans = || involved.iter().filter_map(|slice| slice.plan.as_ref());
        let union = |of: fn(&Plan) -> &Vec<String>| {
            plans()
                .flat_map(of)
                .cloned()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        let rows = || plans().flat_map(|plan| &plan.contract);
        let is_cited = |row: &&Row| findings.iter().any(|finding| finding.contract == row.id);
        let cited: Vec<_> = if rows().any(|row| is_cited(&row)) {
            rows().filter(is_cited).collect()
        } else {
            rows().collect()
        };
        let plan = Plan {
            title: tr!(self.settings.language, "Repair: {}", "修复：{}", findings[0].problem),
            route: Route::B,
            scope: union(|plan| &plan.scope),
            contract: cited
                .iter()
                .map(|row| Row::new(&row.source, &row.requirement, row.proof.already_true()))
                .collect(),
            rewrites: Vec::new(),
            mechanism: None,
            after: Vec::new(),
            already_met: false,
        };
        let ticket = self
            .owner(&findings[0])
            .or(involved.first())
            .map(|slice| slice.ticket.clone())
            .unwrap_or_default();
        let id = self.numbered_ids("repair").next().unwrap_or_default();
        let mut slice = Slice { id, ticket, is_repair: true, ..Slice::default() };
        slice.adopt(plan, self.lines);
        // Its rows are the others', and no question is asked twice.
        let confirmed = involved.iter().flat_map(|other| &other.confirmed);
        slice.confirmed = confirmed
            .filter(|it| cited.iter().any(|row| row.proof.command() == Some(it)))
            .cloned()
            .collect();
        for finding in &mut findings {
            if let Some(at) = cited.iter().position(|row| row.id == finding.contract) {
                finding.contract = slice.rows()[at].id.clone();
            }
        }
        slice.findings = findings;
        self.slices.push(slice);
        self.closing.step = Step::FinalProof;
        self.repair_rounds += 1;
        self.reindex();
    }
}
