//! The entry of `hayward hook HOST`.

use std::process::ExitCode;

/// Runs the hook if the arguments ask for it.
pub fn intercept() -> Option<ExitCode> {
    None
}
