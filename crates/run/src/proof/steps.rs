//! Steps 1 to 4 of acceptance, on one candidate.

use std::path::PathBuf;

use super::Prover;
use super::inspect::inspect;
use super::overlay::{Edits, Overlays};
use crate::model::{Candidate, Evidence, Failure, Fault, Plan, Proof, Purpose};
use crate::process::last_lines;
use crate::repo::{Change, Commit};
use crate::tr;
use crate::workshop::Attempt;

impl Prover<'_> {
    /// `tried` is what [`Prover::try_ahead`] gave for this work, if it has been called.
    pub fn prove(
        &mut self,
        base: &Commit,
        commit: &Commit,
        plan: &Plan,
        tried: &[Evidence],
    ) -> Attempt<Candidate> {
        let shop = self.shop;
        let changes = shop.git.changes(&base.id, &commit.id)?;
        if !plan.already_met
            && let Some(failure) =
                inspect(shop, &base.id, &commit.id, &changes, &shop.scope(&plan.scope))?
        {
            return Err(failure.into());
        }

        let overlays = Overlays { git: &shop.git, changes: &changes, tests: &shop.tests };
        let mut old_tests = self.both(
            |prover| prover.require(commit, &plan.contract, prover.gates),
            |prover| {
                if tried.is_empty() {
                    prover.try_without_change(base, plan, &overlays)?;
                }
                prover.evidence.extend_from_slice(tried);
                prover.checks_failed_before()?;
                prover.old_tests_that_fail(base, commit, plan, &overlays)
            },
        )?;
        if old_tests.is_none() && self.counts_no_more_tests_than(base) {
            old_tests = self.old_tests_that_new_ones_hide(base, commit, plan, &overlays)?;
        }
        let sources = changes.iter().filter(|change| !shop.tests.contains(&change.path));
        let mut sources: Vec<_> = sources.map(|change| change.path.display().to_string()).collect();
        sources.sort();
        Ok(Candidate {
            commit: commit.id.clone(),
            tree: commit.tree.clone(),
            base: base.id.clone(),
            sources,
            old_tests,
        })
    }

    /// Runs step 3 ahead of the rest, while an earlier candidate has the turn. It is judged later.
    pub fn try_ahead(&mut self, base: &str, changes: &[Change], plan: &Plan) -> Attempt<()> {
        let overlays = Overlays { git: &self.shop.git, changes, tests: &self.shop.tests };
        self.try_without_change(&self.shop.commit(base)?, plan, &overlays)
    }

    fn try_without_change(
        &mut self,
        base: &Commit,
        plan: &Plan,
        overlays: &Overlays,
    ) -> Attempt<()> {
        let checks: Vec<_> =
            plan.contract.iter().filter(|row| matches!(row.proof, Proof::Check(_))).collect();
        if checks.is_empty() {
            return Ok(());
        }
        let new = overlays.new_tests()?;
        let before =
            self.mixed(base, &new.edits, "before", "The base with the candidate's tests")?;
        let (language, files) = (self.language(), listed(&new.inseparable).join(", "));
        let note = (!files.is_empty()).then(|| {
            tr!(
                language,
                "The tests inside {files} could not be split from their new code.",
                "{files} 内的测试无法与其新代码分离。"
            )
        });
        for (row, command) in checks.iter().filter_map(|row| Some((&row.id, row.proof.command()?)))
        {
            self.run(&before, Purpose::Before, Some(row), command)?;
            self.evidence.last_mut().into_iter().for_each(|last| last.note.clone_from(&note));
        }
        Ok(())
    }

    fn checks_failed_before(&self) -> Attempt<()> {
        let Some(passed) =
            self.evidence.iter().find(|it| it.purpose == Purpose::Before && it.passed)
        else {
            return Ok(());
        };
        let command = &passed.command;
        let message = tr!(
            self.language(),
            "`{command}` passes without the change, so it proves nothing",
            "`{command}` 在没有该改动时也能通过，因此不能证明任何事"
        );
        let printed = self.shop.output(&passed.output);
        Err(Failure::new(Fault::CheckPassesWithoutChange, message)
            .with_detail(last_lines(&printed))
            .into())
    }

    pub(super) fn mixed(
        &self,
        from: &Commit,
        edits: &Edits,
        name: &str,
        message: &str,
    ) -> Attempt<Commit> {
        if edits.is_empty() {
            return Ok(from.clone());
        }
        let name = self.shop.layout.kept_ref(format_args!("{}-{name}", self.action));
        Ok(self.shop.git.derive(&from.id, edits, message, &name)?)
    }
}

pub(super) fn listed(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
