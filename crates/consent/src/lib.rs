//! What happens once a call has been judged: a snapshot, silence, a question, or a refusal.
//!
//! It knows the user's allow list, their approvals, and which files are the session's own. Nothing
//! here turns a failure into a pass: a loss that could not be saved or looked up is asked about.

mod allow;
pub mod approvals;
mod decision;
mod message;
mod ownership;
mod suspicion;

pub use allow::{AllowList, Allowance, Subject};
pub use decision::{Call, Decision, Guard, Outcome};
pub use suspicion::looks_destructive;
