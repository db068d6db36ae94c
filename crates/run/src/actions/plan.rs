//! What comes before implementation: the plan, and on route C the design.

use std::path::Path;

use super::Doing;
use crate::agent::plans::{self, Terms};
use crate::model::{
    Criterion, Design, Failure, Fault, Outcome, Proof, Purpose, Question, Row, Wants,
};
use crate::place::Place;
use crate::repo::{Content, Kind};
use crate::tr;
use crate::workshop::Attempt;

impl Doing<'_> {
    pub(super) fn plan(&mut self) -> Attempt<Outcome> {
        let (shop, job) = (self.shop, self.job);
        let ticket = job.tickets.first().ok_or_else(|| self.out_of_order())?;
        let is_taken = |criterion: &Criterion| {
            job.others
                .iter()
                .flat_map(|other| other.rows())
                .any(|row| plans::covers(row, criterion, &ticket.criteria))
        };
        let criteria: Vec<_> =
            ticket.criteria.iter().filter(|criterion| !is_taken(criterion)).cloned().collect();
        let mut dispatch = self.dispatch(&job.head)?;
        dispatch.criteria =
            criteria.iter().map(|criterion| shop.as_written(&criterion.text).to_owned()).collect();
        dispatch.other_slices = job.others.iter().map(|other| other.title.clone()).collect();
        let report = self.consult(&*self.reading_room(&job.head)?, &dispatch)?;
        let mut report = self.finished_or(report, Fault::PlanRefused)?;
        // Quotes are compared with criteria as the journal holds them.
        for row in report.slices.iter_mut().flat_map(|slice| &mut slice.contract) {
            row.source = shop.masker.mask(&row.source).into_owned();
        }

        let (prefix, sources) = (&shop.layout.place.prefix, &self.sources());
        let (language, masker, earlier) = (self.language(), &shop.masker, &ticket.blocked_by);
        let terms = Terms { criteria: &criteria, sources, prefix, masker, language, earlier };
        let refused = |faults: Vec<String>| {
            let faults = faults.join("; ");
            Failure::new(
                Fault::PlanRefused,
                tr!(language, "the plan was refused: {faults}", "计划被拒绝：{faults}"),
            )
        };
        let slices = plans::examine(&report.slices, &terms).map_err(refused)?;
        let mut faults = Vec::new();
        for row in slices.iter().flat_map(|plan| &plan.contract) {
            if let Proof::Check(command) = &row.proof
                && !ticket.checks_with(command)
                && self.passes_already(row)?
            {
                faults.push(tr!(
                    language,
                    "the check `{command}` already passes, so it is no evidence",
                    "检查 `{command}` 已经能通过，因此不构成证据"
                ));
            }
        }
        if faults.is_empty() {
            Ok(Outcome::Planned { slices })
        } else {
            Err(refused(faults).into())
        }
    }

    fn passes_already(&mut self, row: &Row) -> Attempt<bool> {
        let Proof::Check(command) = &row.proof else { return Ok(false) };
        Ok(self
            .prover
            .run(&self.shop.commit(&self.job.head)?, Purpose::Before, None, command)?
            .passed)
    }

    pub(super) fn design(&mut self) -> Attempt<Outcome> {
        let (shop, job, language) = (self.shop, self.job, self.language());
        let mut worktree = shop.pool.lease(Kind::Work, None);
        self.prover.prepare(&mut worktree, &shop.commit(&job.head)?)?;
        let report = self.consult(&worktree, &self.dispatch(&job.head)?);
        // A prototype's code never enters the product.
        worktree.check_out(&shop.git, &job.head)?;
        drop(worktree);
        let report = self.finished_or(report?, Fault::DesignRefused)?;
        let open: Vec<_> = report
            .open_questions
            .iter()
            .map(|question| question.trim())
            .filter(|q| !q.is_empty())
            .collect();
        if !open.is_empty() {
            return Ok(Outcome::Question {
                question: Question::new(Wants::Decision, open.join(" ")),
            });
        }
        let refused = |why: String| {
            Failure::new(
                Fault::DesignRefused,
                tr!(language, "the design was refused: {why}", "设计被拒绝：{why}"),
            )
        };
        if report.design.trim().is_empty() {
            return Err(refused(tr!(language, "`design` is empty", "`design` 为空")).into());
        }
        let sources = self.sources();
        let (sourced, unsourced): (Vec<_>, Vec<_>) =
            report.invariants.iter().partition(|row| sources.hold(&row.source));
        let mut invariants = Vec::new();
        for draft in sourced {
            for mut row in plans::rows(draft, &shop.masker, language).map_err(refused)? {
                if self.passes_already(&row)? {
                    row.proof = row.proof.already_true();
                }
                invariants.push(row);
            }
        }
        let withdrawn = unsourced.into_iter().map(|row| row.requirement.clone()).collect();
        let observations =
            Some(report.observations.trim().to_owned()).filter(|text| !text.is_empty());
        Ok(Outcome::Designed {
            design: Design { design: report.design, invariants, withdrawn, observations },
        })
    }

    /// The design moves the branch like any other commit: only once the gates pass on it.
    pub(super) fn commit_design(&mut self) -> Attempt<Outcome> {
        let (shop, job) = (self.shop, self.job);
        let design = job.slice.design.as_ref().ok_or_else(|| self.out_of_order())?;
        let name = Place::usable_name(&format!("{}-{}", shop.layout.name, job.slice.id));
        let file = |folder: &str, text: &String| {
            let path = Path::new(&shop.layout.place.prefix).join(folder).join(format!("{name}.md"));
            (path, Content::Text(format!("{}\n", text.trim_end())))
        };
        let mut edits = vec![file("docs/design", &design.design)];
        edits.extend(design.observations.as_ref().map(|text| file("docs/observations", text)));
        let message =
            format!("Design: {}", super::implement::commit_message(&shop.layout.name, &job.slice));
        let commit = shop.git.derive(
            &job.head,
            &edits,
            &message,
            &shop.layout.kept_ref(format_args!("{}-design", job.action)),
        )?;
        self.prover.require(&commit, &[], &job.gates)?;
        Ok(Outcome::DesignCommitted { commit: commit.id })
    }
}
