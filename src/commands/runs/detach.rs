//! `run --detach`: the same command again, in a session of its own.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use hayward_run::{Layout, journal};
use hayward_store::{AtPath, Error, Result};
use serde_json::Value;

use super::summary;
use crate::context::Context;
use crate::reply::Reply;

const DETACHED: &str = "HAYWARD_DETACHED";

/// In the background process, lets go of the terminal. Returns whether this is that process.
pub fn leave_terminal(context: &Context) -> bool {
    // The value is the starter's id, so that a program further down is not misled by it.
    let starter = rustix::process::getppid().map(|pid| pid.as_raw_pid().to_string());
    let is_detached = context.env.get(DETACHED).is_some_and(|id| Some(id) == starter.as_deref());
    if is_detached {
        let _ = rustix::process::setsid();
    }
    is_detached
}

/// Returns once the run has begun work, so that a failing gate is still reported here.
/// `None` if it found nothing that it could do, and has ended.
pub fn start(layout: &Layout, piped: Option<&str>) -> Result<Option<Reply>> {
    layout.place.home.ensure("runs")?;
    let [result_path, log] = layout.detached_files();
    let actions = || journal::fold(layout).map_or(0, |state| state.actions);
    let before = actions();
    let program = std::env::current_exe().at("this program")?;
    let mut child = Command::new(&program)
        .arg("--json")
        .args(std::env::args_os().skip(1).filter(|arg| arg != "--json"))
        .env(DETACHED, std::process::id().to_string())
        .stdin(Stdio::piped())
        .stdout(File::create(&result_path).at(&result_path)?)
        .stderr(File::options().create(true).append(true).open(&log).at(&log)?)
        .spawn()
        .at(&program)?;
    child
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(piped.unwrap_or_default().as_bytes()))
        .transpose()
        .at("stdin")?;
    loop {
        let exit = child.try_wait().at(&program)?;
        match exit.map(|exit| exit.code()) {
            None if actions() == before => std::thread::sleep(Duration::from_millis(25)),
            Some(Some(0 | 4 | 5)) if actions() == before => return Ok(None),
            None | Some(Some(0 | 4 | 5)) => break,
            Some(_) => return Err(failure_in(&fs::read(&result_path).at(&result_path)?)),
        }
    }
    let name = &layout.name;
    let next = format!(
        "The run goes on in the background: `hayward status {name} --watch`, `hayward stop {name}`."
    );
    Ok(Some(summary::status(layout, &next)?.with("log", log)))
}

fn failure_in(envelope: &[u8]) -> Error {
    let envelope: Value = serde_json::from_slice(envelope).unwrap_or_default();
    let text = |key: &str| envelope["error"][key].as_str().map(str::to_owned);
    let code = text("code").map_or("DETACH_FAILED", |code| code.leak());
    let message =
        text("message").unwrap_or_else(|| "the background process ended at once".to_owned());
    Error::new(code, message)
        .hint(text("suggestedAction").unwrap_or_else(|| "run it without --detach".to_owned()))
}
