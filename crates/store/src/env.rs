//! The process environment as a value, so that libraries never read the real one.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default)]
pub struct Env(Vec<(OsString, OsString)>);

impl Env {
    /// The variable's value; an empty one counts as unset.
    pub fn os(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.0.iter().rfind(|(key, _)| key == name)?;
        (!value.is_empty()).then_some(value)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.os(name)?.to_str()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.os(name).map(PathBuf::from)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(key, value)| (key.as_os_str(), value.as_os_str()))
    }

    /// The hosts whose agents started this process, by the variable that each sets for its commands.
    pub fn calling_hosts(&self) -> impl Iterator<Item = &'static str> {
        const MARKS: &str =
            "claude CLAUDECODE\ncodex CODEX_THREAD_ID\ngemini GEMINI_CLI\nopencode OPENCODE";
        let marks = MARKS.lines().filter_map(|line| line.split_once(' '));
        marks.filter_map(|(host, mark)| self.os(mark).map(|_| host))
    }

    /// Finds a program as a shell in `cwd` would.
    pub fn which(&self, program: &str, cwd: &Path) -> Option<PathBuf> {
        let runnable = |path: &PathBuf| {
            path.metadata()
                .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
        };
        if program.contains('/') {
            return Some(cwd.join(program)).filter(runnable);
        }
        std::env::split_paths(self.os("PATH")?)
            .map(|dir| cwd.join(dir).join(program))
            .find(runnable)
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}
