//! Work that the hook starts and does not wait for.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use hayward_store::{AtPath, Result};

use super::store;
use crate::hook::Hook;

/// The session's next call waits for it, so it is on disk before anything can be lost.
pub fn start_checkpoint(hook: &Hook) -> Result<()> {
    let (store, root) = (store(hook), &hook.rules_project().root);
    if hook.action.is_some() || !store.may_checkpoint(root) {
        return Ok(());
    }
    let Some(mark) = store.announce_checkpoint(root, &hook.event.session)? else { return Ok(()) };
    let session = format!("--session={}", hook.event.session);
    detach(hook, &["checkpoint", "--label=prompt", &session], root, mark.into())
}

pub fn prune_if_due(hook: &Hook) {
    if store(hook).pruning_is_due()
        && let Err(failure) = detach(hook, &["tidy"], Path::new("/"), Stdio::null())
    {
        hook.report(&failure);
    }
}

/// The child holds none of the host's pipes, and outlives a signal to the hook's process group.
fn detach(hook: &Hook, args: &[&str], cwd: &Path, stdin: Stdio) -> Result<()> {
    let program = std::env::current_exe().at("hayward")?;
    let mut child = Command::new(&program);
    child.arg("snapshots").args(args).current_dir(cwd).process_group(0);
    if hook.env.path("HAYWARD_HOME").is_some_and(|home| home.is_relative()) {
        child.env("HAYWARD_HOME", hook.home.root());
    }
    child.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop).at(program)
}
