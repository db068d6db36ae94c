//! What a call would destroy. It knows no host's JSON, changes nothing, and runs no part of a line.
//!
//! The shell crate follows the line and shows each command to a `Judge`, which plays it on a model
//! of the disk. Only then is git asked which of the files that went could not be brought back.

mod code;
mod databases;
mod disk;
mod effects;
mod files;
mod find;
pub mod git;
mod judge;
mod judgement;
mod make;
mod output;
mod places;
mod protection;
mod reckon;
pub mod regenerable;
mod rules;
mod runs;
mod sql;
mod tools;
mod transfers;

use std::path::{Path, PathBuf};

use hayward_shell::{Command, Line};
use hayward_store::{Env, Home};

use judge::Judge;
pub use judgement::{FileState, Judgement, Loss, Lost, Verdict};
pub use runs::RunRuling;
pub use tools::judge_tool;

/// Where a call is made.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub cwd: &'a Path,
    pub env: &'a Env,
    pub home: &'a Home,
}

/// What a shell line would lose. A line that only reads is answered without touching the disk.
pub fn judge(line: &Line, setting: &Setting) -> Judgement {
    if line.unread().is_empty() && !line.commands().iter().any(judge::may_matter) {
        return Judgement::default();
    }
    let mut judge = Judge::new(*setting);
    line.follow(&setting.cwd.to_string_lossy(), &mut judge);
    judge.finish()
}

/// A host's own write, edit or patch tool. That is ordinary work, unless it is aimed at Hayward.
pub fn judge_edit(paths: &[PathBuf], setting: &Setting) -> Judgement {
    let mut judge = Judge::new(*setting);
    let cwd = setting.cwd.to_string_lossy().into_owned();
    for path in paths.iter().map(|path| path.to_string_lossy()) {
        let words = vec!["edit".to_owned(), path.to_string()];
        judge
            .edit(&Command { words, cwd: cwd.clone(), certain: true, ..Command::default() }, &path);
    }
    judge.finish()
}

/// What an agent or a row command may do inside a run, where the `own` folders are its own.
pub fn in_run(line: &Line, setting: &Setting, own: &[PathBuf]) -> RunRuling {
    judge(line, setting).in_run(own)
}
