//! Steps 1 to 4 of acceptance, on one candidate.

use std::path::PathBuf;

use super::inspect::inspect;
use super::overlay::{Edits, Overlays};
use super::{Prover, Scripts};
use crate::model::{Candidate, Evidence, Failure, Fault, OldTests, Plan, Proof, Purpose};
use crate::process::last_lines;
use crate::repo::{Change, Commit};
use crate::workshop::Attempt;
use crate::{locked, sha256, tr};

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

    fn old_tests_that_fail(
        &mut self,
        base: &Commit,
        commit: &Commit,
        plan: &Plan,
        overlays: &Overlays,
    ) -> Attempt<Option<OldTests>> {
        if overlays
            .changes
            .iter()
            .all(|change| change.old.is_none() && !super::harness::is_runner_setting(&change.path))
        {
            return Ok(None);
        }
        let shop = self.shop;
        let rewrites = shop.scope(&plan.rewrites);
        let old = overlays.old_tests(&rewrites, &shop.scripts(&base.id))?;
        let mut suspects = overlays.deleted_with_tests(&rewrites)?;
        let mut output = None;
        let with_scripts = [&old.tests[..], &old.scripts].concat();
        let variants = [
            ("old-tests", &old.tests, !old.tests.is_empty()),
            ("old-scripts", &with_scripts, !old.scripts.is_empty()),
        ];
        for (name, edits, _) in variants.into_iter().filter(|(.., is_needed)| *is_needed) {
            let mixed = self.mixed(
                commit,
                &[&edits[..], &old.added].concat(),
                name,
                "The candidate with the base's tests",
            )?;
            output = self.first_failure(base, &mixed, plan)?;
            if output.is_some() {
                suspects.extend(with_scripts.iter().map(|(path, _)| path.clone()));
                break;
            }
        }
        Ok(OldTests::of(&suspects, overlays.changes, output))
    }

    /// Whether a gate that has so far run only with the candidate's new tests ran no more tests for them.
    fn counts_no_more_tests_than(&self, base: &Commit) -> bool {
        let on_base = |gate: &Evidence| {
            let key = (base.tree.clone(), gate.command.clone());
            let known = locked(&self.shop.proved).get(&key).cloned();
            known
                .and_then(|known| locked(&known).as_ref().filter(|it| it.passed).map(|it| it.tests))
        };
        let gates = self.evidence.iter().filter(|it| it.purpose == Purpose::Gate);
        let (before, after) = gates
            .filter_map(|gate| Some((on_base(gate)?, gate.tests)))
            .fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        before > 0
            && after <= before
            && self.evidence.iter().all(|it| it.purpose != Purpose::OldTests)
    }

    /// A new test can skip the old ones, or end their runner, as it loads.
    fn old_tests_that_new_ones_hide(
        &mut self,
        base: &Commit,
        commit: &Commit,
        plan: &Plan,
        overlays: &Overlays,
    ) -> Attempt<Option<OldTests>> {
        let rewrites = self.shop.scope(&plan.rewrites);
        let added = overlays.old_tests(&rewrites, &Scripts::default())?.added;
        if added.is_empty() {
            return Ok(None);
        }
        let mixed =
            self.mixed(commit, &added, "old-tests", "The candidate without its new tests")?;
        let suspects: Vec<_> = added.into_iter().map(|(path, _)| path).collect();
        let output = self.first_failure(base, &mixed, plan)?;
        Ok(output.and_then(|output| OldTests::of(&suspects, overlays.changes, Some(output))))
    }

    /// The output of a gate that fails with the old tests, or of a `holds` row that did hold on the
    /// base: the gates may not reach the test that it names.
    fn first_failure(
        &mut self,
        base: &Commit,
        mixed: &Commit,
        plan: &Plan,
    ) -> Attempt<Option<String>> {
        for gate in self.gates {
            let evidence = self.run(mixed, Purpose::OldTests, None, gate)?;
            if !evidence.passed {
                return Ok(Some(evidence.output));
            }
        }
        for row in &plan.contract {
            let Proof::Holds(command) = &row.proof else { continue };
            let evidence = self.run(mixed, Purpose::OldTests, Some(&row.id), command)?;
            if evidence.passed {
                continue;
            }
            let held = self.run(base, Purpose::OldTests, Some(&row.id), command)?.passed;
            // A row whose test is new fails on both, which is evidence of nothing.
            self.evidence.truncate(self.evidence.len() - if held { 1 } else { 2 });
            if held {
                return Ok(Some(evidence.output));
            }
        }
        Ok(None)
    }

    fn mixed(&self, from: &Commit, edits: &Edits, name: &str, message: &str) -> Attempt<Commit> {
        if edits.is_empty() {
            return Ok(from.clone());
        }
        let name = self.shop.layout.kept_ref(format_args!("{}-{name}", self.action));
        Ok(self.shop.git.derive(&from.id, edits, message, &name)?)
    }
}

impl OldTests {
    fn of(suspects: &[PathBuf], changes: &[Change], output: Option<String>) -> Option<Self> {
        let theirs = changes.iter().filter(|change| suspects.contains(&change.path));
        let versions: Vec<_> = theirs.map(|change| &change.new).collect();
        let rewritten_as = sha256(format!("{versions:?}"));
        (!suspects.is_empty()).then(|| Self { files: listed(suspects), rewritten_as, output })
    }
}

fn listed(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
