//! Every command, in the order that `--help` lists them. One folder per part of the product.

mod completions;
mod gates;
mod guard;
mod routing;
mod runs;
mod setup;
mod skills;
mod tickets;
mod undo;

use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Tickets(tickets::Command),
    #[command(flatten)]
    Runs(runs::Command),
    #[command(flatten)]
    Gates(gates::Command),
    #[command(flatten)]
    Guard(guard::Command),
    #[command(flatten)]
    Undo(undo::Command),
    #[command(flatten)]
    Skills(skills::Command),
    #[command(flatten)]
    Routing(routing::Command),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Setup(command) => command.run(context),
            Self::Tickets(command) => command.run(context),
            Self::Runs(command) => command.run(context),
            Self::Gates(command) => command.run(context),
            Self::Guard(command) => command.run(context),
            Self::Undo(command) => command.run(context),
            Self::Skills(command) => command.run(context),
            Self::Routing(command) => command.run(context),
            Self::Completions(args) => Ok(args.run()),
        }
    }
}
