//! Git's commands, and the questions that are put to git to judge them. No question writes to a
//! repository, not even to refresh its index.

mod aliases;
mod commands;
mod head;
mod output;
mod process;
mod refs;
mod saving;
mod selection;
mod status;
mod submodules;
mod worktree;

pub(crate) use commands::only_reads;
pub use process::{Repository, fields, git_folder};
pub(crate) use saving::Saving;
pub use status::{Entry, Overlooked, Status};
