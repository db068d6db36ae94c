//! Git, through the `git` program: objects and refs, and the worktrees that actions borrow.

mod git;
mod pool;
mod saving;
pub mod submodules;
mod worktree;

pub use git::{Change, Commit, Content, Entry, Git};
pub use pool::{Kind, Lease, Pool, remove_folder};
pub use saving::lockfile_manifests;
pub use worktree::Worktree;
