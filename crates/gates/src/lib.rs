//! Skill gates: the rules, which skills a call needs, and what each agent has read.
//! It knows no host's JSON.

mod cache;
pub mod defaults;
pub mod delivery;
pub mod export;
pub mod grants;
mod index;
mod line;
mod literals;
pub mod loads;
mod paths;
mod resolve;
mod rule;
pub mod session;
mod subject;
pub mod table;
mod words;

pub use cache::Rules;
pub use export::EXPORT_FILE;
pub use resolve::{Match, Outcome, Request};
pub use rule::{Matcher, Matchers, Rule};
