use hayward_run::verify::{Verified, verify};
use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;

/// Check a delivered run's hashes and run its proofs again, with no agent
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward verify calc")]
pub struct Args {
    name: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let layout = super::existing_run(context, Some(&self.name))?;
        let Verified { commit, files, commands } = verify(&layout, &*super::stop_flag()?)?;
        Ok(Reply::new(format!("Verified {commit}: {files} evidence files are unaltered, and {commands} proofs give the recorded results."))
            .with("commit", commit)
            .with("files", files)
            .with("proofs", commands))
    }
}
