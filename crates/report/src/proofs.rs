//! Which of a run's actions and results speak for each slice and each row of its contract.

use std::collections::HashMap;

use hayward_run::model::{Evidence, Outcome, Purpose, Review, Row, Task};
use hayward_run::state::Slice;
use hayward_run::view::{Action, History};

pub struct Dossier<'a> {
    pub slice: &'a Slice,
    pub actions: Vec<&'a Action>,
    /// Oldest first. Until the slice is accepted, that of its last proof, even if that failed.
    evidence: Vec<&'a Evidence>,
}

impl<'a> Dossier<'a> {
    /// One for each slice, and last one for the final proof and the audit.
    pub fn all(history: &'a History) -> Vec<Self> {
        let mut actions: HashMap<&str, Vec<&Action>> = HashMap::new();
        for action in &history.actions {
            if let Some(owner) = history.owner(action) {
                actions.entry(&owner.id).or_default().push(action);
            }
        }
        let slices = history.state.active().chain([&history.state.closing]);
        slices
            .map(|slice| Self::new(slice, actions.remove(&*slice.id).unwrap_or_default()))
            .collect()
    }

    fn new(slice: &'a Slice, actions: Vec<&'a Action>) -> Self {
        let is_proof = |action: &&Action| action.task == Task::Prove && action.finished.is_some();
        let evidence = match actions.iter().rposition(is_proof).filter(|_| !slice.is_accepted()) {
            Some(last) => (actions[last..].iter().flat_map(|action| &action.finished))
                .flat_map(|finished| &finished.evidence)
                .collect(),
            None => slice.evidence.iter().collect(),
        };
        Self { slice, actions, evidence }
    }

    pub fn result(&self, row: &Row, purpose: Purpose) -> Option<&'a Evidence> {
        self.evidence.iter().copied().rfind(|evidence| {
            evidence.purpose == purpose
                && evidence.row.as_ref() == Some(&row.id)
                && row.proof.command() == Some(&evidence.command)
        })
    }

    /// The last result of each gate, with the new tests and with the old.
    pub fn gates(&self) -> Vec<&'a Evidence> {
        let mut gates: Vec<&Evidence> = Vec::new();
        for new in &self.evidence {
            if matches!(new.purpose, Purpose::Gate | Purpose::OldTests) {
                gates.retain(|old| old.purpose != new.purpose || old.command != new.command);
                gates.push(new);
            }
        }
        gates
    }

    /// Where a reviewer of the present candidate saw what an `observe` row asks for.
    pub fn sighting(&self, row: &Row) -> Option<&'a str> {
        let reviews = self.slice.reviews.of(self.slice.candidate.as_ref()?);
        let citations = reviews.flat_map(|given| &given.review.citations);
        citations.filter(|citation| citation.contract == row.id).last().map(|found| &*found.seen)
    }

    pub fn reviews(&self) -> impl Iterator<Item = (&'a Action, &'a Review)> {
        self.actions.iter().filter_map(|action| match &action.finished.as_ref()?.outcome {
            Outcome::Reviewed { review } => Some((*action, review)),
            _ => None,
        })
    }

    pub fn rejections(&self) -> impl Iterator<Item = &'a Action> {
        self.actions.iter().copied().filter(|action| action.failure.is_some())
    }

    /// The base and the commit of what was accepted, or else of the files so far.
    pub fn change(&self) -> Option<(&'a str, &'a str)> {
        match (&self.slice.candidate, &self.slice.work) {
            (Some(candidate), _) if self.slice.is_accepted() => {
                Some((&candidate.base, &candidate.commit))
            }
            (_, work) => work.as_ref().map(|work| (&*work.base, &*work.commit)),
        }
    }
}
