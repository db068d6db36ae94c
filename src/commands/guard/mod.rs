mod check;

use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Ask the guard what a command would lose
    #[command(subcommand, after_help = "Examples:\n  hayward guard check 'git reset --hard'")]
    Guard(Guard),
}

#[derive(clap::Subcommand)]
pub enum Guard {
    Check(check::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Guard(Guard::Check(args)) => args.run(context),
        }
    }
}
