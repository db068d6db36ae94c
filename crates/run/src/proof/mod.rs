//! Proof: what Hayward runs and reads for itself before it accepts anything.

mod doctests;
mod harness;
mod inspect;
mod old_tests;
mod overlay;
mod prover;
mod rust_tests;
mod steps;
mod tally;
mod turns;

pub use harness::{DEFAULT_TESTS, Scripts};
pub use prover::{Prover, vet};
pub use turns::Turns;
