//! The way back, and the person's say: `undo`, `snapshots`, `approve` and `allow`.

mod allow;
mod approve;
mod restore;
mod snapshots;

use std::path::{Component, Path, PathBuf};

use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;
use crate::wording::{count, local_time};

#[derive(clap::Subcommand)]
pub enum Command {
    Undo(restore::Args),
    /// List, inspect and prune the snapshots that `undo` restores
    #[command(subcommand, after_help = snapshots::EXAMPLES)]
    Snapshots(snapshots::Command),
    Approve(approve::Args),
    /// Let a destructive command or path through for good
    #[command(subcommand, after_help = allow::EXAMPLES)]
    Allow(allow::Command),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Undo(args) => args.run(context),
            Self::Snapshots(command) => command.run(context),
            Self::Approve(args) => args.run(context),
            Self::Allow(command) => command.run(context),
        }
    }
}

/// An absolute path with the links above it resolved. It need not exist.
fn resolved(cwd: &Path, path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in cwd.join(path).components() {
        whole = whole.canonicalize().unwrap_or(whole);
        if part == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    whole
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{} KB", bytes >> 10),
        _ => format!("{:.1} MB", bytes as f64 / f64::from(1 << 20)),
    }
}
