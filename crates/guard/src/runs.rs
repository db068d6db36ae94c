//! The policy inside a run, where nobody is there to be asked.

use std::path::{Path, PathBuf};

use hayward_store::Project;

use crate::{Judgement, Lost};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunRuling {
    Free,
    /// Nobody can allow it: the agent must find another way.
    Refused(String),
    NeedsPerson(String),
}

impl Judgement {
    /// Anything goes inside the `own` folders, but for what worktrees share.
    pub fn in_run(&self, own: &[PathBuf]) -> RunRuling {
        let is_own = |path: &Path| {
            own.iter().any(|own| {
                path.starts_with(own) || own.canonicalize().is_ok_and(|own| path.starts_with(own))
            })
        };
        let is_shared = |folder: &Path| {
            Project::discover(folder).git_common_dir.is_some_and(|git| !is_own(&git))
        };
        if let Some((_, command)) = self.shared_refs.iter().find(|(folder, _)| is_shared(folder)) {
            return RunRuling::Refused(format!(
                "`{command}` changes the stash or refs, which all worktrees share; commit or copy files instead"
            ));
        }
        let escapes = |what: &Lost| match what {
            Lost::File { path, .. } | Lost::GitDir { path } => !is_own(path),
            Lost::Ref { repo, .. } | Lost::Stash { repo, .. } => !is_own(repo),
            Lost::Unknown { within, .. } => !within.as_deref().is_some_and(is_own),
            Lost::Outside { .. } | Lost::Tampering { .. } => true,
        };
        if let Some(loss) = self.losses.iter().find(|loss| escapes(&loss.what)) {
            let reason = format!("`{}` would lose {loss}", loss.command);
            return match loss.what {
                Lost::Tampering { .. } => RunRuling::Refused(reason),
                _ => RunRuling::NeedsPerson(reason),
            };
        }
        if let Some(command) = self.outside_writes.first() {
            return RunRuling::NeedsPerson(format!(
                "`{command}` writes to something outside this run"
            ));
        }
        match self.changes.iter().find(|path| !is_own(path)) {
            Some(path) => RunRuling::NeedsPerson(format!(
                "it changes {}, which is outside this run",
                path.display()
            )),
            None => RunRuling::Free,
        }
    }
}
