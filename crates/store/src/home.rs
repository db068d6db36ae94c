//! Hayward's home: where state lives that must outlive a project.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::{AtPath, Env, Error, Result};

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `$HAYWARD_HOME`, else the platform's data folder. Touches no file.
    pub fn locate(env: &Env, cwd: &Path) -> Result<Self> {
        let data_folder = || match env.path("HOME") {
            Some(user) if cfg!(target_os = "macos") => {
                Some(user.join("Library/Application Support"))
            }
            user => env
                .path("XDG_DATA_HOME")
                .filter(|path| path.is_absolute())
                .or(user.map(|user| user.join(".local/share"))),
        };
        let root = env.path("HAYWARD_HOME").or_else(|| Some(data_folder()?.join("hayward")));
        root.map(|root| Self(cwd.join(root))).ok_or_else(|| {
            Error::new("NO_HOME", "neither HAYWARD_HOME nor HOME is set")
                .hint("set HAYWARD_HOME to a folder where Hayward may keep its state")
        })
    }

    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    /// A folder inside the home, made with mode 0700 if it is missing.
    pub fn ensure(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.0.join(folder);
        DirBuilder::new().recursive(true).mode(0o700).create(&path).at(&path)?;
        Ok(path)
    }
}
