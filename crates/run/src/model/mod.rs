//! The plain data of a run: what is pinned, promised, proved and recorded.

mod contract;
mod event;
mod evidence;
mod pins;

pub use contract::{Plan, Proof, Route, Row, Scope, quotes, squash};
pub use event::{
    Ending, Event, Finished, Outcome, Question, Session, Status, Task, Usage, Wants, Work,
};
pub use evidence::{
    Candidate, Citation, Design, Evidence, Failure, Fault, Finding, Focus, OldTests, Purpose,
    Review, Routed,
};
pub use pins::{Criterion, Opened, Settings, Spec, Standing, Ticket};

/// For `skip_serializing_if`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
