//! The guard in the hook, snapshots and undo, through the binary.

mod agent;
mod approval;
mod checkpoints;
#[cfg(target_os = "linux")]
mod crashes;
mod faults;
mod in_run;
mod own_work;
mod pruning;
mod repositories;
mod restoring;
