//! `init`, `uninit` and `doctor`, with stand-ins for the hosts' programs.

mod defaults;
mod doctor;
#[cfg(target_os = "linux")]
mod faults;
mod wiring;

use std::collections::BTreeMap;
use std::path::PathBuf;

use hayward_testkit::{Sandbox, sandbox};

const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

fn with_hosts(hosts: &[&str]) -> Sandbox {
    let sandbox = sandbox!();
    for host in hosts {
        sandbox.write_executable(sandbox.bin.join(host), "#!/bin/sh\nexit 1\n");
    }
    sandbox.commit();
    sandbox
}

/// Every folder and file of the project and the user, but for git's own data.
fn everything(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<String>> {
    let entries =
        [&sandbox.project, &sandbox.user_home].into_iter().flat_map(walkdir::WalkDir::new);
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let git = sandbox.project.join(".git");
    let wanted = paths.filter(|path| !path.starts_with(&git) || path.ends_with("exclude"));
    let content = |path: &PathBuf| Some(std::fs::read(path).ok()?.escape_ascii().to_string());
    wanted.map(|path| (path.clone(), content(&path))).collect()
}
