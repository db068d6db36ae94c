//! Keeps the files that `init` makes for one user out of `git status`.

use std::path::{Path, PathBuf};

use hayward_store::{Project, Result};

use super::{Editor, Scope};

impl Editor {
    /// Hides a file that is about to be made for this user alone, and shows one that is to be
    /// shared. Once the file is there, a second try could not tell who made it.
    pub fn set_visibility(&mut self, project: &Project, file: &Path, scope: Scope) -> Result<()> {
        match (scope, Exclusion::of(project, file)) {
            (Scope::Local, Some(rule)) if !file.exists() => self.add(
                &rule.list,
                &rule.what(),
                |text| Ok(rule.added_to(text)),
                |text| Ok(rule.cut_from(text)),
            ),
            (Scope::Shared, _) => self.unhide(project, file),
            _ => Ok(()),
        }
    }

    pub fn unhide(&mut self, project: &Project, file: &Path) -> Result<()> {
        let Some(rule) = Exclusion::of(project, file) else { return Ok(()) };
        self.remove(&rule.list, &rule.what(), |text| Ok(rule.cut_from(text)))
    }
}

/// One entry of `.git/info/exclude`. Its comment tells it from the same line of the user's.
struct Exclusion {
    list: PathBuf,
    pattern: String,
}

impl Exclusion {
    fn of(project: &Project, file: &Path) -> Option<Self> {
        let inside = file.strip_prefix(&project.root).or(file.strip_prefix(&project.main)).ok()?;
        let list = project.git_common_dir.as_ref()?.join("info/exclude");
        Some(Self { list, pattern: format!("/{}", inside.display()) })
    }

    fn what(&self) -> String {
        format!("ignore {}", self.pattern)
    }

    fn lines(&self) -> String {
        format!("# hayward init\n{}\n", self.pattern)
    }

    fn added_to(&self, text: &str) -> String {
        match text {
            _ if text.contains(&self.lines()) => text.to_owned(),
            _ if text.is_empty() || text.ends_with('\n') => format!("{text}{}", self.lines()),
            _ => format!("{text}\n{}", self.lines()),
        }
    }

    fn cut_from(&self, text: &str) -> String {
        text.replace(&self.lines(), "")
    }
}
