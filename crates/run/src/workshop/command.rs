//! Sets a program to run in a worktree, so that it finds that worktree's code and no other.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hayward_store::files;

use super::Workshop;
use crate::place::Place;
use crate::repo::Worktree;

/// Prints the folders from which Python imports, those of editable installs among them.
const IMPORT_PATH: &str = "import os, sys
finders = [module for name, module in sys.modules.items() if name.startswith('__editable__')]
mapped = [os.path.dirname(path) for it in finders for path in getattr(it, 'MAPPING', {}).values()]
for path in sys.path + mapped:
    if path and not path.startswith(sys.prefix + os.sep): print(os.path.realpath(path))";

/// The ways in which the user's environment would lead a worktree's commands out of it.
pub struct Detours {
    /// Worktrees that shared Cargo's folder would run each other's stale builds.
    shared_cargo_target: bool,
    /// Folders of the user's checkout from which Python imports, as after `pip install -e`.
    python_folders: Vec<PathBuf>,
}

impl Detours {
    fn find(place: &Place) -> Self {
        let env = &place.env;
        let cargo = env.path("CARGO_HOME").or_else(|| Some(env.path("HOME")?.join(".cargo")));
        let config = cargo.and_then(|home| files::read_text(&home.join("config.toml")).ok());
        Self {
            shared_cargo_target: config.is_some_and(|text| text.contains("target-dir"))
                || env.os("CARGO_TARGET_DIR").or(env.os("CARGO_BUILD_TARGET_DIR")).is_some(),
            python_folders: python_folders(place).unwrap_or_default(),
        }
    }
}

fn python_folders(place: &Place) -> Option<Vec<PathBuf>> {
    let is_package = ["pyproject.toml", "setup.py"].iter().any(|it| place.folder.join(it).exists());
    if !is_package && place.env.os("PYTHONPATH").is_none() {
        return None;
    }
    let mut python = Command::new(place.env.which("python3", &place.folder)?);
    python.args(["-c", IMPORT_PATH]).current_dir(&place.folder).env_clear().envs(place.env.iter());
    let printed = String::from_utf8(python.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
    let inside = |line| Some(Path::new(line).strip_prefix(&place.project.root).ok()?.to_owned());
    Some(printed.lines().filter_map(inside).collect())
}

impl Workshop<'_> {
    /// A program set to run in a worktree, behind `wrap`, with the caller's environment.
    pub fn command(
        &self,
        worktree: &Worktree,
        wrap: &[String],
        action: u32,
        argv: Vec<OsString>,
    ) -> Command {
        let (place, folder) = (&self.layout.place, self.action_folder(action));
        let git_dir = place.project.git_common_dir.clone().unwrap_or_default();
        let paths = [
            ("{worktree}", &worktree.root),
            ("{tmp}", &worktree.tmp),
            ("{action}", &folder),
            ("{git}", &git_dir),
        ];
        let fill = |word: &String| {
            paths.iter().fold(word.clone(), |word, (name, path)| {
                word.replace(name, &path.to_string_lossy())
            })
        };
        let mut words = wrap.iter().map(|word| OsString::from(fill(word))).chain(argv);
        let program = words.next().unwrap_or_default();
        let found = program.to_str().and_then(|name| place.env.which(name, &place.folder));
        let mut command = Command::new(found.map_or(program, Into::into));
        command
            .args(words)
            .current_dir(&worktree.folder)
            .stdin(Stdio::null())
            .env_clear()
            .envs(place.env.iter())
            .env("PWD", &worktree.folder)
            .env("TMPDIR", &worktree.tmp)
            .env("HAYWARD_SLOT", worktree.slot.to_string());
        let Detours { shared_cargo_target, python_folders } =
            self.detours.get_or_init(|| Detours::find(place));
        if *shared_cargo_target {
            command.env("CARGO_TARGET_DIR", worktree.folder.join("target"));
        }
        if !python_folders.is_empty() {
            let own = python_folders.iter().map(|folder| worktree.root.join(folder).into());
            let path: Vec<OsString> =
                own.chain(place.env.os("PYTHONPATH").map(Into::into)).collect();
            command.env("PYTHONPATH", path.join(":".as_ref()));
        }
        command
    }
}
