//! What a command learns from its surroundings, read once and passed down.

use std::path::PathBuf;

use hayward_store::{Env, Error, Home, Project, Result, action};

pub struct Context {
    pub cwd: PathBuf,
    pub env: Env,
    pub home: Home,
    pub json: bool,
}

impl Context {
    pub fn from_process(json: bool) -> Result<Self> {
        let env: Env = std::env::vars_os().collect();
        // The shell's folder may be the very one that `undo` is to bring back.
        let remembered = || env.path("PWD").filter(|path| path.is_absolute());
        let cwd = std::env::current_dir().ok().or_else(remembered).unwrap_or_else(|| "/".into());
        Ok(Self { home: Home::locate(&env, &cwd)?, cwd, env, json })
    }

    pub fn project(&self) -> Project {
        Project::discover(&self.cwd)
    }

    /// The user's own home folder, where the hosts keep their settings and skills.
    pub fn user_home(&self) -> Option<PathBuf> {
        self.env.path("HOME")
    }

    /// Refuses what only a person may do, such as answering or loosening a rule, inside a run.
    pub fn refuse_inside_run(&self, what: &str) -> Result<()> {
        if self.env.os(action::VARIABLE).is_none() {
            return Ok(());
        }
        Err(Error::new("INSIDE_RUN", format!("an agent inside a run cannot {what}"))
            .hint("report READY_FOR_HUMAN with a question"))
    }
}
