//! Step 4: the base's tests still pass on the candidate.

use std::path::PathBuf;

use super::Prover;
use super::overlay::Overlays;
use super::steps::listed;
use crate::model::{Evidence, OldTests, Plan, Proof, Purpose};
use crate::repo::{Change, Commit};
use crate::workshop::Attempt;
use crate::{locked, sha256};

impl Prover<'_> {
    pub(super) fn old_tests_that_fail(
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
        let added = overlays.without_added_tests(&rewrites);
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
                &[&edits[..], &added].concat(),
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
    pub(super) fn counts_no_more_tests_than(&self, base: &Commit) -> bool {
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
    pub(super) fn old_tests_that_new_ones_hide(
        &mut self,
        base: &Commit,
        commit: &Commit,
        plan: &Plan,
        overlays: &Overlays,
    ) -> Attempt<Option<OldTests>> {
        let added = overlays.without_added_tests(&self.shop.scope(&plan.rewrites));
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
}

impl OldTests {
    fn of(suspects: &[PathBuf], changes: &[Change], output: Option<String>) -> Option<Self> {
        let theirs = changes.iter().filter(|change| suspects.contains(&change.path));
        let versions: Vec<_> = theirs.map(|change| &change.new).collect();
        let rewritten_as = sha256(format!("{versions:?}"));
        (!suspects.is_empty()).then(|| Self { files: listed(suspects), rewritten_as, output })
    }
}
