use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &Context) -> Result<Reply> {
        match self {}
    }
}
