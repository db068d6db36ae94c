//! The actions that need no agent: proving a candidate, integrating it, and the final proof.

use super::Doing;
use super::implement::commit_message;
use crate::model::{Failure, Fault, Outcome, Purpose, Row};
use crate::proof::Prover;
use crate::repo::Commit;
use crate::tr;
use crate::workshop::Attempt;

impl Doing<'_> {
    /// The candidate is made on the newest head, so that its proof is usually its integration too.
    pub(super) fn prove(&mut self) -> Attempt<Outcome> {
        let plan = self.plan_in_force()?;
        let head = self.shop.commit(&self.job.head)?;
        let commit = match &self.job.slice.work {
            Some(work) if !plan.already_met => self.onto_head(
                Commit { id: work.commit.clone(), tree: work.tree.clone() },
                &work.base,
                "candidate",
            )?,
            _ => head.clone(),
        };
        Ok(Outcome::Proved {
            candidate: self.prover.prove(&head, &commit, plan, &self.job.slice.tried_ahead)?,
        })
    }

    pub(super) fn integrate(&mut self) -> Attempt<Outcome> {
        let (shop, plan) = (self.shop, self.plan_in_force()?);
        let candidate = self.job.slice.candidate.as_ref().ok_or_else(|| self.out_of_order())?;
        let commit = Commit { id: candidate.commit.clone(), tree: candidate.tree.clone() };
        let result = if candidate.commit == candidate.base {
            shop.commit(&self.job.head)?
        } else if candidate.base == self.job.head {
            commit
        } else {
            // A true merge, so that the commit that was proved and reviewed is on the branch.
            let message = format!("Merge: {}", commit_message(&shop.layout.name, &self.job.slice));
            self.keep(
                &self.merged_tree(&commit)?,
                &[&self.job.head, &commit.id],
                &message,
                "merge",
            )?
        };
        self.prover.require(&result, &plan.contract, &self.job.gates)?;
        shop.remember(&result);
        Ok(Outcome::Integrated { commit: result.id })
    }

    fn onto_head(&self, commit: Commit, base: &str, name: &str) -> Attempt<Commit> {
        if base == self.job.head {
            return Ok(commit);
        }
        let message = commit_message(&self.shop.layout.name, &self.job.slice);
        self.keep(&self.merged_tree(&commit)?, &[&self.job.head], &message, name)
    }

    fn merged_tree(&self, commit: &Commit) -> Attempt<String> {
        let merged = self.shop.git.merge(&self.job.head, &commit.id)?;
        if merged.conflicts.is_empty() {
            return Ok(merged.tree);
        }
        let files = merged.conflicts.join(", ");
        let message = tr!(
            self.language(),
            "it conflicts with accepted work in {files}",
            "它与已接受的工作在 {files} 中冲突"
        );
        Err(Failure::new(Fault::Conflict, message).into())
    }

    fn keep(&self, tree: &str, parents: &[&str], message: &str, name: &str) -> Attempt<Commit> {
        let commit = self.shop.git.commit_tree(tree, parents, message)?;
        self.shop.git.set_ref(
            &self.shop.layout.kept_ref(format_args!("{}-{name}", self.job.action)),
            &commit.id,
        )?;
        Ok(commit)
    }

    /// Runs everything, even after a failure, so that one repair can see all that is wrong.
    pub(super) fn final_proof(&mut self) -> Attempt<Outcome> {
        let head = self.shop.commit(&self.job.head)?;
        let rows: Vec<_> = self.job.others.iter().flat_map(|slice| slice.rows()).collect();
        let run_all = |prover: &mut Prover, rows: &[&Row]| {
            let mut commands = rows.iter().filter_map(|row| Some((&*row.id, row.proof.command()?)));
            commands.try_for_each(|(row, command)| {
                prover.run(&head, Purpose::Row, Some(row), command).map(drop)
            })
        };
        let (earlier, later) = rows.split_at(rows.len() / 2);
        self.prover.both(|prover| run_all(prover, earlier), |prover| run_all(prover, later))?;
        for gate in &self.shop.settings.gates {
            self.prover.run(&head, Purpose::Gate, None, gate)?;
        }
        Ok(Outcome::FinalProved)
    }
}
