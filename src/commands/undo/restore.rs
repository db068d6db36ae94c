use std::path::PathBuf;

use hayward_snapshots::{Kind, Store, Undone};
use hayward_store::{Error, Result};

use super::{count, local_time, resolved};
use crate::context::Context;
use crate::reply::{Reply, plain};

const MOST_SHOWN: usize = 40;

/// Reverse the last destructive call, or restore a snapshot
///
/// With no destructive call to reverse, it brings back the files that are missing since a
/// checkpoint. It first saves what it replaces, so it can itself be undone.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward undo                            Reverse the last destructive call
  hayward undo 3fa9c01b77                 Restore all of a snapshot
  hayward undo 3fa9c01b77 src/main.rs     Restore one file from it")]
pub struct Args {
    /// A snapshot, from `hayward snapshots list`
    id: Option<String>,
    /// Restore only these files or folders
    paths: Vec<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("restore a snapshot")?;
        let store = Store::new(&context.home, &context.env);
        let undone = match &self.id {
            None => store.undo_last(&context.project(), &context.cwd)?,
            Some(id) => {
                store.await_checkpoints()?;
                let snapshot = store.find(id)?;
                // From outside the project, as when it is gone, a path is as the snapshot shows it.
                let locate = |path: &PathBuf| {
                    let here = resolved(&context.cwd, path);
                    let from_top = !here.starts_with(&snapshot.project)
                        && !context.cwd.starts_with(&snapshot.project);
                    if from_top { resolved(&snapshot.project, path) } else { here }
                };
                let paths: Vec<_> = self.paths.iter().map(locate).collect();
                store.undo(snapshot, &paths)?
            }
        };
        let reply = Reply::new(describe(&undone))
            .with("snapshot", &undone.snapshot.id)
            .with("kind", undone.snapshot.kind)
            .with("project", undone.snapshot.project.to_string_lossy())
            .with("restored", &undone.restored)
            .with("removed", &undone.removed)
            .with("differ", &undone.differ)
            .with("failed", &undone.failed)
            .with("savedAs", &undone.saved_as);
        if undone.failed.is_empty() {
            return Ok(reply);
        }
        let message = format!("{} could not be restored", count(undone.failed.len(), "path"));
        let hint = format!("mend the cause, then run `hayward undo {}`", undone.snapshot.id);
        Ok(reply.failing(Error::new("UNDO_INCOMPLETE", message).hint(hint)))
    }
}

fn describe(undone: &Undone) -> String {
    let Undone { snapshot, restored, removed, differ, failed, saved_as } = undone;
    let (id, time) = (&snapshot.id, local_time(snapshot.created_at));
    let mut text = match snapshot.kind {
        Kind::Checkpoint => format!("Checkpoint {id}, taken {time}\n"),
        _ => format!("Snapshot {id}, taken {time} before: {}\n", plain(&snapshot.label)),
    };
    let failed: Vec<_> =
        failed.iter().map(|path| format!("{}: {}", path.path, path.reason)).collect();
    let lists =
        [("restored", restored), ("removed", removed), ("differs", differ), ("failed", &failed)];
    for (verb, names) in lists {
        for name in names.iter().take(MOST_SHOWN) {
            text += &format!("  {verb:<9}{}\n", plain(name));
        }
        if names.len() > MOST_SHOWN {
            text += &format!("  {verb:<9}{} more (--json lists all)\n", names.len() - MOST_SHOWN);
        }
    }
    if lists.iter().all(|(_, names)| names.is_empty()) {
        text += "Everything is already as the snapshot has it.\n";
    }
    if !differ.is_empty() {
        text += &format!(
            "What differs was left alone; `hayward undo {id} [PATH]...` restores files.\n"
        );
    }
    if let Some(saved_as) = saved_as {
        text += &format!("To reverse this undo, run `hayward undo {saved_as}`.\n");
    }
    text
}
