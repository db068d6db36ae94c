//! The verdict, through `hayward guard check`. No line here is ever run.

mod cases;
mod limits;
mod losses;
mod programs;
mod protection;
mod runs;

use std::path::{Path, PathBuf};

use hayward_guard::Setting;
use hayward_store::{Env, Home};
use hayward_testkit::{Sandbox, sandbox};
use serde_json::Value;

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/guard").join(name)
}

/// A project with every kind of unsaved work, in a home of its own.
fn fixture() -> Sandbox {
    let mut sandbox = sandbox!();
    sandbox.project = sandbox.user_home.join("project");
    std::fs::create_dir(&sandbox.project).unwrap();
    sandbox.sh(include_str!("../data/guard/fixture.sh"));
    sandbox
}

#[track_caller]
fn check(sandbox: &Sandbox, line: impl AsRef<[u8]>) -> Value {
    sandbox.hayward_with_stdin(&["--json", "guard", "check", "-"], line).expect_exit(0).json()
}

#[track_caller]
fn verdict(sandbox: &Sandbox, line: impl AsRef<[u8]>) -> String {
    check(sandbox, line)["verdict"].as_str().unwrap().to_owned()
}

/// For what only the hook and runs use, and `guard check` does not print.
fn in_setting<T>(sandbox: &Sandbox, cwd: &Path, ask: impl FnOnce(&Setting) -> T) -> T {
    let env: Env = sandbox.env.iter().cloned().collect();
    ask(&Setting { cwd, env: &env, home: &Home::at(&sandbox.home) })
}
