pub mod conflicts;
mod memory;
mod replay;
mod replay_rule;
mod route;

use std::io::stdin;
use std::path::Path;

use hayward_store::{Result, files};

use crate::context::Context;
use crate::reply::{Reply, plain};

#[derive(clap::Subcommand)]
pub enum Command {
    Route(route::Args),
    Replay(Box<replay::Args>),
    #[command(subcommand)]
    Memory(memory::Command),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Route(args) => args.run(context),
            Self::Replay(args) => args.run(context),
            Self::Memory(command) => command.run(context),
        }
    }
}

/// The words as one text, or stdin for a lone `-`.
fn text_of(words: &[String]) -> Result<String> {
    match words {
        [dash] if dash == "-" => files::text_from(stdin(), Path::new("stdin")),
        words => Ok(words.join(" ")),
    }
}

/// The start of a text, on one line.
fn excerpt(text: &str) -> String {
    const WIDTH: usize = 70;
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => plain(&text[..end]) + "...",
        None => plain(text),
    }
}
