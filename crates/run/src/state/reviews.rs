//! Which reviews a candidate still needs, given those that its slice has had.

use crate::model::{Candidate, Focus, Review, Route};

#[derive(Debug, Clone, PartialEq)]
pub struct Given {
    pub focus: Focus,
    pub of: Candidate,
    pub review: Review,
}

/// Valid reviews under the present contract, oldest first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reviews(pub Vec<Given>);

impl Reviews {
    pub fn due(&self, route: Route, candidate: &Candidate) -> Option<Focus> {
        let contract = route >= Route::B || candidate.old_tests.is_some();
        let needed = [(Focus::Contract, contract), (Focus::FailureModes, route == Route::C)];
        let mut carried_over = false;
        for focus in needed.into_iter().filter_map(|(focus, needed)| needed.then_some(focus)) {
            match self.0.iter().rfind(|given| given.focus == focus) {
                Some(given) if given.of.tree == candidate.tree => {}
                Some(given) if given.survives_repair(candidate) => carried_over = true,
                _ => return Some(focus),
            }
        }
        (carried_over && !self.of(candidate).any(|given| given.focus == Focus::Closure))
            .then_some(Focus::Closure)
    }

    pub fn of<'a>(&'a self, candidate: &'a Candidate) -> impl Iterator<Item = &'a Given> {
        self.0.iter().filter(|given| given.of.tree == candidate.tree)
    }

    /// The review, if any, that has already rejected these very files.
    pub fn rejection<'a>(&'a self, candidate: &'a Candidate) -> Option<&'a Review> {
        self.of(candidate).map(|given| &given.review).find(|review| !review.findings.is_empty())
    }
}

impl Given {
    /// A repair voids a review when it reaches code that the review never saw, and a contract
    /// review when it breaks old tests in a way that the review did not clear.
    fn survives_repair(&self, repaired: &Candidate) -> bool {
        let cleared = |now: &crate::model::OldTests| {
            let same = self
                .of
                .old_tests
                .as_ref()
                .is_some_and(|then| then.rewritten_as == now.rewritten_as);
            same && self.review.findings.is_empty()
        };
        repaired.sources.iter().all(|file| self.of.sources.binary_search(file).is_ok())
            && (self.focus != Focus::Contract || repaired.old_tests.as_ref().is_none_or(cleared))
    }
}
