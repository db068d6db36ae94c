//! What the user and the agent are told about a call that is stopped.

use std::path::Path;

use hayward_guard::{Loss, Lost};
use hayward_snapshots::Snapshot;
use hayward_store::Error;

use crate::approvals::Request;

const MOST_NAMED: usize = 12;

/// Names what would be lost, and the way back or that there is none.
pub fn reason(losses: &[&Loss], root: &Path, snapshot: Option<&str>, gaps: Option<&str>) -> String {
    let mut text = String::from("Hayward: this call needs the user's consent.\n");
    let inside = format!("{}/", root.display());
    // What cannot be undone comes first, so that a long list never hides it.
    let mut losses = losses.to_vec();
    losses.sort_by_key(|loss| matches!(loss.what, Lost::File { .. }));
    for loss in losses.iter().take(MOST_NAMED) {
        let sentence = shortened(&loss.to_string().replace(&inside, ""), 400);
        text += &format!("- {}\n", sentence.replace(char::is_control, " "));
    }
    if losses.len() > MOST_NAMED {
        text += &format!("- and {} more\n", losses.len() - MOST_NAMED);
    }
    let mut outside = losses.iter().filter_map(|loss| match &loss.what {
        Lost::Outside { backup, .. } => Some(backup.as_deref()),
        _ => None,
    });
    let local = losses.iter().any(|loss| !matches!(loss.what, Lost::Outside { .. }));
    let is_unknown = losses.iter().any(|loss| matches!(loss.what, Lost::Unknown { .. }));
    if outside.clone().next().is_some() {
        let backup = outside.find_map(|backup| backup).unwrap_or("a copy or export of it");
        let what = if local { "the part that is outside this machine's files" } else { "this" };
        text += &format!("Hayward cannot undo {what}. Take a backup first: {backup}.\n");
    }
    if let Some(gaps) = gaps {
        text += &format!(
            "Hayward cannot undo this: {gaps}. Take a backup first: copy the files to another \
             folder or disk (`cp -a`).\n"
        );
    } else if is_unknown {
        let reach = if snapshot.is_some() { "what it does beyond the snapshot" } else { "this" };
        text +=
            &format!("Hayward cannot undo {reach}. Name the target plainly, or take a backup.\n");
    }
    if let Some(id) = snapshot {
        let what = if gaps.is_some() { "what it holds" } else { "what is lost" };
        text += &format!("A snapshot was taken: `hayward undo {id}` brings {what} back.\n");
    }
    text.trim_end().to_owned()
}

pub fn skipped(snapshot: &Snapshot) -> Option<String> {
    let first = snapshot.skipped.first()?;
    let others = match snapshot.skipped_count - 1 {
        0 => String::new(),
        more => format!(", nor {more} more"),
    };
    Some(format!("the snapshot does not hold {} ({}){others}", first.path, first.reason))
}

pub fn refusal(request: &Request, not_stored: Option<Error>) -> String {
    let Request { id, reason, .. } = request;
    let next = match not_stored {
        None => format!(
            "If they agree, they type `approve {id}` as their next prompt, or run \
             `hayward approve {id}` in a terminal of their own; then make exactly the same call \
             again. You cannot approve it yourself."
        ),
        Some(cause) => format!(
            "It cannot be approved now ({cause}), so they must make the call themselves, or run \
             `hayward doctor`."
        ),
    };
    format!(
        "HAYWARD_APPROVAL_REQUIRED: the call was not run.\n{reason}\nTell the user this, and do \
         not reach the same end another way. {next}"
    )
}

pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
