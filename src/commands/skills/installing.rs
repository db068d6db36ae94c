//! What `add`, `release`, `sync`, `update` and `import` share: progress, the snapshot and the result.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use hayward_skills::install::{Install, Item, Progress, Status};
use hayward_store::{Error, Result};
use serde_json::json;

use super::{Global, text};
use crate::context::Context;
use crate::reply::{Reply, note, plain};

/// Says nothing about a quick install, and about a long one a line a second.
pub fn progress() -> impl Fn(Progress) + Sync {
    let last = Mutex::new(Instant::now());
    move |progress| match progress {
        Progress::Fetching(source) => note(format_args!("Fetching {}", plain(&source.to_string()))),
        Progress::Scanned { done, of } => {
            if let Ok(mut last) = last.lock()
                && last.elapsed() >= Duration::from_secs(1)
            {
                *last = Instant::now();
                note(format_args!("Scanned {done} of {of}"));
            }
        }
    }
}

pub struct Done {
    pub items: Vec<Item>,
    pub snapshot: Option<String>,
}

impl Done {
    pub fn commit(install: Install, context: &Context, command: &str) -> Result<Self> {
        let losses = install.losses();
        let snapshot = (!losses.is_empty())
            .then(|| super::save_before(context, &losses, command))
            .transpose()?;
        Ok(Self { items: install.commit()?, snapshot })
    }

    pub fn with(&self, statuses: &[Status]) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| statuses.contains(&item.status))
    }

    pub fn names(&self, statuses: &[Status]) -> Vec<&str> {
        self.with(statuses).map(|item| item.name.as_str()).collect()
    }

    /// `lead` comes before the account of each skill.
    pub fn reply(&self, lead: &str, global: &Global) -> Reply {
        use Status::*;
        let mut shown: String = lead.to_owned();
        shown.extend(self.items.iter().map(|item| account(item, global)));
        let counts = [Installed, Updated, Restored, Unchanged, Quarantined, Skipped]
            .map(|status| (self.with(&[status]).count(), word(status).to_lowercase()));
        let counts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}"))
            .collect();
        shown += &if counts.is_empty() { "Nothing to do".to_owned() } else { counts.join(", ") };
        if let Some(id) = &self.snapshot {
            shown += &format!("\n`hayward undo {id}` brings back what was replaced");
        }
        let skipped = self
            .with(&[Skipped])
            .map(|item| json!({"name": item.name, "path": item.path, "reason": item.reason}));
        let incomplete = self.items.iter().filter(|item| !item.absent.is_empty());
        Reply::new(shown)
            .with("installed", self.names(&[Installed, Updated, Restored, Unchanged]))
            .with("updated", self.names(&[Updated]))
            .with("restored", self.names(&[Restored]))
            .with("incomplete", Vec::from_iter(incomplete.map(|item| &item.name)))
            .with("quarantined", self.names(&[Quarantined]))
            .with("skipped", skipped.collect::<Vec<_>>())
            .with("snapshot", &self.snapshot)
            .with("items", &self.items)
    }

    /// Fails the reply if any skill has one of these statuses. `missed` completes "was not ...".
    pub fn failing_on(&self, reply: Reply, statuses: &[Status], missed: &str) -> Reply {
        let Some(first) = self.with(statuses).next() else { return reply };
        let reason = first
            .reason
            .as_deref()
            .filter(|_| first.status == Status::Skipped)
            .unwrap_or("it waits in quarantine");
        let others = match self.with(statuses).count() - 1 {
            0 => String::new(),
            more => format!(" (nor {} more)", text::count(more)),
        };
        let message = plain(&format!("{} was not {missed}{others}: {reason}", label(first)));
        reply.failing(
            Error::new("SKILLS_INCOMPLETE", message)
                .hint("deal with each reason, then repeat the command"),
        )
    }
}

fn label(item: &Item) -> &str {
    if item.name.is_empty() { &item.path } else { &item.name }
}

fn word(status: Status) -> String {
    format!("{status:?}")
}

fn account(item: &Item, global: &Global) -> String {
    let lead = format!("{} {}", word(item.status), plain(label(item)));
    let reason =
        item.reason.iter().map(|reason| format!(": {}", plain(reason))).collect::<String>();
    match (&item.report, item.status) {
        (_, Status::Unchanged) if item.reason.is_none() => String::new(),
        (None, _) | (_, Status::Unchanged | Status::Skipped) => format!("{lead}{reason}\n"),
        (Some(report), status) => {
            let mut shown =
                format!("{lead}: {}{reason}\n{}", text::verdict(report), text::findings(report));
            if !item.absent.is_empty() {
                shown += &format!(
                    "  Incomplete: {} must come from a submodule or Git LFS. Clone the source with them, and add the clone instead\n",
                    plain(&item.absent.join(", "))
                );
            }
            if status == Status::Quarantined {
                shown += &format!(
                    "  Review it with `hayward skills release {}{}`\n",
                    item.name,
                    global.flag()
                );
            }
            shown
        }
    }
}

/// The diff of each skill that changes.
pub fn diffs(items: &[Item]) -> String {
    let diff = |item: &Item| {
        Some(format!("Changes to {}:\n{}\n", item.name, text::lines(item.diff.as_ref()?)))
    };
    items.iter().filter_map(diff).collect()
}
