//! The commands and paths that the user has allowed for good. The list is kept in the home, so
//! nothing in a cloned project can add to it.

use std::path::{Path, PathBuf};

use hayward_guard::{Judgement, Loss, Lost};
use hayward_store::{AtPath, Error, Home, Project, Result, files};
use serde::{Deserialize, Serialize};

const FILE: &str = "allow.json";
const VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// One simple command word by word, or an MCP tool's name. A last word `*` is any more words.
    Command(String),
    /// A file or folder: absolute, or relative to the top of the project.
    Path(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    #[serde(flatten)]
    pub subject: Subject,
    /// The project's main worktree; `None` is every project.
    pub project: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct AllowList {
    version: u64,
    #[serde(default)]
    pub allowed: Vec<Allowance>,
}

impl Subject {
    pub fn command(text: &str) -> Result<Self> {
        let line = hayward_shell::Line::parse(text);
        let words =
            shlex::split(text).filter(|words| words.first().is_some_and(|word| word != "*"));
        let is_operator =
            |word: &String| word.ends_with(';') || ["&&", "||", "|"].contains(&&**word);
        if !line.unread().is_empty() || words.is_none_or(|words| words.iter().any(is_operator)) {
            return Err(Error::usage(format!("`{text}` is not one simple command")).hint(
                "allow each command of a line by itself, as `hayward guard check` shows it",
            ));
        }
        // Of `sudo make reset`, a loss names the command inside the wrapper.
        let inner = line.commands().last().map(|inner| inner.words.join(" "));
        Ok(Self::Command(inner.unwrap_or_else(|| text.trim().to_owned())))
    }
}

impl Allowance {
    pub fn id(&self) -> String {
        blake3::hash(format!("{:?}{:?}", self.subject, self.project).as_bytes()).to_hex()[..8]
            .into()
    }

    pub fn applies_in(&self, project: &Project) -> bool {
        self.project.as_ref().is_none_or(|main| *main == project.main)
    }

    fn covers(&self, loss: &Loss, root: &Path) -> bool {
        match (&self.subject, &loss.what) {
            (_, Lost::Tampering { .. }) => false,
            (Subject::Path(allowed), Lost::File { path, .. }) => {
                path.starts_with(root.join(allowed))
            }
            (Subject::Path(_), _) => false,
            (Subject::Command(allowed), _) => {
                let (allowed, command) = (by_base_name(allowed), by_base_name(&loss.command));
                let rest = allowed.strip_suffix(" *").and_then(|start| command.strip_prefix(start));
                command == allowed
                    || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            }
        }
    }
}

/// The command without its program's folder.
fn by_base_name(command: &str) -> &str {
    let program = command.split(' ').next().unwrap_or_default();
    &command[program.rfind('/').map_or(0, |slash| slash + 1)..]
}

impl AllowList {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.root().join(FILE);
        let Some(text) = files::read_text_if_present(&path)? else {
            return Ok(Self { version: VERSION, allowed: Vec::new() });
        };
        let list: Self = serde_json::from_str(&text).at(&path)?;
        if list.version > VERSION {
            return Err(Error::newer_format(&path, list.version, VERSION));
        }
        Ok(list)
    }

    /// Changes the list under a lock, and writes it unless `change` fails.
    pub fn edit<T>(
        home: &Home,
        change: impl FnOnce(&mut Vec<Allowance>) -> Result<T>,
    ) -> Result<T> {
        let path = home.ensure("")?.join(FILE);
        let _lock = files::lock(&path.with_extension("lock"))?;
        let mut list = Self::load(home)?;
        let result = change(&mut list.allowed)?;
        files::write_durably(&path, serde_json::to_string_pretty(&list).at(&path)? + "\n")?;
        Ok(result)
    }

    pub fn allows(&self, project: &Project, loss: &Loss) -> bool {
        let mut here = self.allowed.iter().filter(|allowance| allowance.applies_in(project));
        here.any(|allowance| allowance.covers(loss, &project.root))
    }

    /// Drops the losses that the user has allowed.
    pub fn waive(&self, project: &Project, judgement: &mut Judgement) {
        judgement.losses.retain(|loss| !self.allows(project, loss));
    }
}
