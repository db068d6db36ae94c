//! Parses the arguments, runs the command, and reports a usage error in either form.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use hayward_store::Error;

use crate::commands::Command;
use crate::context::Context;
use crate::reply;

/// Leave your coding agent alone. Come back to proven work, with nothing lost.
#[derive(Parser)]
#[command(name = "hayward", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    /// Print one JSON object on stdout
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  hayward init                  Wire the hosts that are installed, and write defaults
  hayward run .scratch/calc     Work through a folder of tickets
  hayward undo                  Reverse the last destructive call";

pub fn run() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    let json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
    let mut root = Cli::command();
    let parsed =
        root.try_get_matches_from_mut(&args).and_then(|found| Cli::from_arg_matches(&found));
    let (op, named) = named_command(&root, &args);
    let result = match parsed {
        Ok(cli) => reply::caught(|| cli.command.run(&Context::from_process(json)?)),
        Err(shown)
            if !json
                || matches!(shown.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) =>
        {
            shown.exit()
        }
        Err(refused) if refused.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            Err(Error::usage("a subcommand is required"))
        }
        Err(refused) => {
            let text = refused.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            Err(Error::usage(cause.split_whitespace().collect::<Vec<_>>().join(" ")))
        }
    };
    reply::print(&op, json, result.map_err(|error| with_usage(error, &op, named)))
}

/// The deepest command that the arguments name, such as `skill-gates rm`.
fn named_command<'a>(root: &'a clap::Command, args: &[OsString]) -> (String, &'a clap::Command) {
    let (mut names, mut command) = (Vec::new(), root);
    for word in args.iter().skip(1).filter(|word| *word != "--json") {
        let Some(inner) = command.find_subcommand(word) else { break };
        names.push(inner.get_name());
        command = inner;
    }
    (names.join(" "), command)
}

fn with_usage(mut error: Error, op: &str, command: &clap::Command) -> Error {
    if error.code != "USAGE_ERROR" {
        return error;
    }
    let flags =
        command.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(|arg| arg.get_long());
    let positionals = command.get_positionals().map(|arg| format!("<{}>", arg.get_id()));
    error.hint.get_or_insert_with(|| format!("run `hayward {op} --help`").replace("  ", " "));
    error
        .detail("usage", command.clone().render_usage().to_string())
        .detail("acceptedFlags", flags.map(|flag| format!("--{flag}")).collect::<Vec<_>>())
        .detail("acceptedPositionals", positionals.collect::<Vec<_>>())
}
