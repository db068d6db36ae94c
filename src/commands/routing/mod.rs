pub mod conflicts;
mod memory;
mod replay;
mod replay_rule;
mod route;

use std::io::stdin;
use std::path::Path;

use hayward_skills::Library;
use hayward_store::{Error, Result, files};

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

/// A text that is given quoted, as several words, or on stdin.
#[derive(clap::Args)]
pub struct Text {
    /// The text, or `-` to read it from stdin
    // A list or a remark about a flag starts with a hyphen.
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[arg(hide = true)]
    more: Vec<String>,
}

impl Text {
    fn read(mut self) -> Result<String> {
        let is_one_word = !self.text.contains(char::is_whitespace);
        match self.text.strip_prefix('-') {
            Some("") if self.more.is_empty() => files::text_from(stdin(), Path::new("stdin")),
            Some(flag) if is_one_word && !flag.is_empty() => {
                Err(Error::usage(format!("unexpected flag -{}", plain(flag))))
            }
            _ => {
                self.more.insert(0, self.text);
                Ok(self.more.join(" "))
            }
        }
    }
}

fn library(context: &Context) -> Library {
    Library::new(&context.project(), &context.env, &context.home).seen_from(&context.cwd)
}

/// The start of a text, on one line.
fn excerpt(text: &str) -> String {
    const WIDTH: usize = 70;
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => plain(&text[..end]) + "...",
        None => plain(text),
    }
}
