use hayward_run::tr;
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
        let text = tr!(
            super::language(&layout)?,
            "Verified {commit}: {files} evidence files are unaltered, and {commands} proofs give the recorded results.",
            "已验证 {commit}：{files} 个证据文件未被改动，{commands} 项证明的结果与记录一致。"
        );
        Ok(Reply::new(text).with("commit", commit).with("files", files).with("proofs", commands))
    }
}
