//! The `hayward` binary: arguments, output and exit codes. The rules live in `crates/`.

mod cli;
mod commands;
mod context;
mod hook;
mod reply;
mod wording;

use std::process::ExitCode;

fn main() -> ExitCode {
    // The hook runs before every tool call, and building clap's command tree would double its time.
    hook::intercept().unwrap_or_else(cli::run)
}
