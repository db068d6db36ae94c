//! Puts the hook into a host's settings, takes it out, and says whether the host will run it.

mod edit;
mod git;
pub(crate) mod hook_file;
mod tiers;

use std::path::{Path, PathBuf};

use hayward_store::{Env, Error, Project, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};

pub use self::edit::{Change, Editor, Verb};
pub use self::tiers::tier_table;
use crate::{Host, claude, codex, gemini, hook, opencode};

/// The files that hold the hook or can switch it off, relative to a project or to the user's home.
pub const SETTINGS_FILES: &str = ".claude/settings.json\n.claude/settings.local.json\n\
    .codex/hooks.json\n.codex/config.toml\n.gemini/settings.json\n\
    .opencode/plugins/hayward.js\n.config/opencode/plugins/hayward.js";

/// A hook that times out lets the call run, and the guard may need minutes for a snapshot.
pub(crate) const TIMEOUT_SECONDS: u32 = 180;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// This project, for this user: in files that git does not track, where the host has any.
    Local,
    /// This project, in files to commit.
    Shared,
    /// Every project of this user.
    Global,
}

/// Something that keeps a host from running a hook that is wired.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Obstacle {
    pub problem: String,
    pub fix: String,
}

impl Obstacle {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.problem, self.fix)
    }
}

/// Shell built-ins alone, so no process is added. It succeeds where `hayward` is absent, since
/// Gemini CLI and Copilot CLI refuse every call when a hook fails.
pub(crate) fn command(host: Host) -> String {
    format!("command -v hayward >/dev/null || exit 0; exec hayward hook {}", host.name())
}

/// The `hooks` object that wires a command to each event that Hayward needs.
pub(crate) fn hooks(host: Host, command: &str) -> Map<String, Value> {
    let groups = |event: &&str| {
        let mut hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
        match host {
            Host::Codex => codex::wiring::adapt(event, &mut hook),
            Host::Gemini => gemini::wiring::adapt(&mut hook),
            Host::Claude | Host::OpenCode => {}
        }
        (event.to_string(), json!([{"hooks": [hook]}]))
    };
    hook::events(host).iter().map(groups).collect()
}

/// A folder in the user's home, unless a variable moves it.
pub(crate) fn user_path(env: &Env, variable: &str, default: &str) -> Result<PathBuf> {
    env.path(variable).or_else(|| Some(env.path("HOME")?.join(default))).ok_or_else(|| {
        Error::new("NO_HOME", "HOME is not set, so the hosts' settings cannot be found")
            .hint("set HOME")
    })
}

/// Where one host keeps things.
pub(crate) struct Places {
    pub local: PathBuf,
    pub shared: PathBuf,
    pub global: PathBuf,
    pub user_folder: PathBuf,
    pub project_skills: PathBuf,
    pub user_skills: PathBuf,
}

/// One host, as seen from one project.
pub struct Wiring<'a> {
    pub host: Host,
    env: &'a Env,
    project: &'a Project,
    /// Where the user is, and so may start the host.
    cwd: &'a Path,
    places: Places,
}

impl<'a> Wiring<'a> {
    pub fn new(host: Host, env: &'a Env, project: &'a Project, cwd: &'a Path) -> Result<Self> {
        let places = match host {
            Host::Claude => claude::wiring::places(env, project),
            Host::Codex => codex::wiring::places(env, project),
            Host::Gemini => gemini::wiring::places(env, project),
            Host::OpenCode => opencode::wiring::places(env, project),
        }?;
        Ok(Self { host, env, project, cwd, places })
    }

    pub fn program(&self) -> Option<PathBuf> {
        self.env.which(self.host.name(), &self.project.root)
    }

    /// A host that is used only through an editor or an app has settings, but no program on `PATH`.
    pub fn is_found(&self) -> bool {
        self.program().is_some() || self.places.user_folder.is_dir()
    }

    pub fn file(&self, scope: Scope) -> &Path {
        match scope {
            Scope::Local => &self.places.local,
            Scope::Shared => &self.places.shared,
            Scope::Global => &self.places.global,
        }
    }

    pub fn skills_folder(&self, scope: Scope) -> &Path {
        if scope == Scope::Global { &self.places.user_skills } else { &self.places.project_skills }
    }

    /// Whether the file of this scope holds any of the hook.
    pub fn is_wired(&self, scope: Scope) -> Result<bool> {
        let text = edit::read(self.file(scope))?;
        Ok(self.without(scope, &text)? != text)
    }

    /// Whether the file of this scope holds the hook as this version writes it.
    fn is_current(&self, scope: Scope) -> Result<bool> {
        let text = edit::read(self.file(scope))?;
        Ok(self.with(scope, &text)? == text)
    }

    fn with(&self, scope: Scope, text: &str) -> Result<String> {
        match self.host {
            Host::OpenCode => opencode::wiring::with_plugin(self.file(scope), text),
            host => hook_file::with(host, self.file(scope), text),
        }
    }

    fn without(&self, scope: Scope, text: &str) -> Result<String> {
        match self.host {
            Host::OpenCode => Ok(opencode::wiring::without_plugin(text)),
            host => hook_file::without(host, self.file(scope), text),
        }
    }

    /// The scope to wire when this one is asked for, once its files are known to be readable.
    /// Where wider wiring already serves the user, a local copy would only run the hook twice.
    pub fn plan(&self, asked: Scope) -> Result<Scope> {
        let mut scope = asked;
        if asked == Scope::Local && !self.is_wired(asked)? {
            let is_wired = |wider: &Scope| self.is_wired(*wider).unwrap_or(false);
            scope = [Scope::Shared, Scope::Global].into_iter().find(is_wired).unwrap_or(asked);
        }
        self.obstacles(scope)?;
        Ok(scope)
    }

    pub fn wire(&self, scope: Scope, editor: &mut Editor) -> Result<()> {
        let file = self.file(scope);
        if scope == Scope::Shared && file != self.places.local {
            self.unwire(Scope::Local, editor)?;
        }
        editor.set_visibility(self.project, file, scope)?;
        editor.add(
            file,
            "hook",
            |text| self.with(scope, text),
            |text| self.without(scope, text),
        )?;
        if self.host == Host::Codex {
            codex::wiring::activate(self.env, self.project, file, editor)?;
        }
        Ok(())
    }

    pub fn unwire(&self, scope: Scope, editor: &mut Editor) -> Result<()> {
        let file = self.file(scope);
        if self.host == Host::Codex {
            codex::wiring::deactivate(self.env, self.project, file, editor)?;
        }
        // A file that never held the hook is no obstacle, even if it cannot be parsed.
        editor.remove(file, "hook", |text| {
            if text.contains("hayward") { self.without(scope, text) } else { Ok(text.to_owned()) }
        })?;
        editor.unhide(self.project, file)
    }

    /// What keeps the host from running the hook that is wired in this scope.
    pub fn obstacles(&self, scope: Scope) -> Result<Vec<Obstacle>> {
        let mut obstacles = match self.host {
            Host::Claude => claude::wiring::obstacles(&self.places, self.file(scope)),
            Host::Codex => codex::wiring::obstacles(self.env, self.project, self.file(scope)),
            Host::Gemini => gemini::wiring::obstacles(self.env, self.project, &self.places),
            Host::OpenCode => Ok(opencode::wiring::obstacles(self.env, scope)),
        }?;
        if self.host == Host::Gemini && scope != Scope::Global && !self.is_wired(Scope::Global)? {
            obstacles.extend(gemini::wiring::below_the_top(self.project, self.cwd));
        }
        if !self.is_current(scope)? {
            let flag = match scope {
                Scope::Global => " --global",
                Scope::Shared if self.places.shared != self.places.local => " --shared",
                _ => "",
            };
            let fix = format!("run `hayward init{flag} --host {}`", self.host.name());
            obstacles.push(Obstacle::new("the wiring is incomplete or out of date", fix));
        }
        Ok(obstacles)
    }
}
