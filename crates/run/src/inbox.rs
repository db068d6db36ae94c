//! Messages for whoever holds a run: answers, and the word to stop. One file each.

use std::fs;
use std::path::PathBuf;

use hayward_store::{AtPath, Result, files};
use serde::{Deserialize, Serialize};

use crate::place::Layout;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "message", rename_all = "lowercase")]
pub enum Message {
    Answer {
        slice: String,
        text: String,
        rollback: Option<String>,
    },
    /// Given on a terminal for a destructive ticket, before its question is asked.
    Confirm {
        slice: String,
        rollback: String,
    },
    Stop,
}

/// Returns the message's file, which is removed once the message is acted on.
pub fn post(layout: &Layout, message: &Message) -> Result<PathBuf> {
    let folder = layout.place.home.ensure(layout.workshop().join("inbox"))?;
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let path = folder.join(format!("{now}-{}.json", std::process::id()));
    files::write_durably(&path, serde_json::to_vec(message).at(&path)?)?;
    Ok(path)
}

/// Hands over each message, oldest first. One for which `act` returns false stays.
pub fn drain(layout: &Layout, mut act: impl FnMut(Message) -> Result<bool>) -> Result<()> {
    for (path, message) in waiting(layout)? {
        if act(message)? {
            fs::remove_file(&path).at(&path)?;
        }
    }
    Ok(())
}

fn waiting(layout: &Layout) -> Result<Vec<(PathBuf, Message)>> {
    let entries = fs::read_dir(layout.workshop().join("inbox")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|p| p.extension().is_some_and(|e| e == "json"))
        .collect();
    paths.sort();
    paths
        .into_iter()
        .map(|path| {
            Ok((path.clone(), serde_json::from_slice(&fs::read(&path).at(&path)?).at(&path)?))
        })
        .collect()
}
