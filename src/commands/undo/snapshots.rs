use hayward_snapshots::{Origin, Retention, Snapshot, Store};
use hayward_store::{Result, now_ms};
use serde_json::{Value, json};

use super::{count, local_time, size};
use crate::context::Context;
use crate::reply::{Brake, Fields, Reply, note, plain};

pub const EXAMPLES: &str = "Examples:
  hayward snapshots list                  This project's snapshots, newest first
  hayward snapshots show 3fa9c01b77       What one holds, and what it skipped
  hayward snapshots checkpoint            Save what git could not bring back, now";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List this project's snapshots, newest first
    #[command(after_help = "Examples:
  hayward snapshots list
  hayward snapshots list --all            Also of other projects, and of those that are gone")]
    List {
        /// List every project's
        #[arg(long)]
        all: bool,
        /// List at most this many [default: 50, or all with --json]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Show what a snapshot holds, and what it skipped
    #[command(after_help = "Examples:\n  hayward snapshots show 3fa9c01b77")]
    Show { id: String },
    /// Save all in the project that git could not bring back, as every prompt does
    #[command(
        after_help = "Examples:\n  hayward snapshots checkpoint --label 'before the migration'"
    )]
    Checkpoint {
        /// Why it is taken
        #[arg(long, default_value = "by hand")]
        label: String,
        /// Started by the hook for this session, with the mark of a pending checkpoint as stdin
        #[arg(long, hide = true)]
        session: Option<String>,
    },
    /// Remove the snapshots that are past the size and age limits, but never a project's newest
    #[command(after_help = "Examples:
  hayward snapshots prune                           Show what would go
  hayward snapshots prune --max-days 7 --execute")]
    Prune {
        /// The age limit [default: $HAYWARD_STORE_MAX_DAYS, or 30]
        #[arg(long, value_name = "N")]
        max_days: Option<u32>,
        /// The size limit [default: $HAYWARD_STORE_MAX_MB, or 10240]
        #[arg(long, value_name = "N")]
        max_mb: Option<u32>,
        #[command(flatten)]
        brake: Brake,
    },
    /// Prune if the limits call for it; the hook starts this
    #[command(hide = true, after_help = "Examples:\n  hayward snapshots tidy")]
    Tidy,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = Store::new(&context.home, &context.env);
        match self {
            Self::List { all, limit, fields } => list(context, &store, all, limit, &fields),
            Self::Show { id } => show(&store, &id),
            Self::Checkpoint { label, session } => checkpoint(context, &store, &label, session),
            Self::Prune { max_days, max_mb, brake } => {
                context.refuse_inside_run("prune snapshots")?;
                let usual = store.retention()?;
                let limits = Retention {
                    max_bytes: max_mb.map_or(usual.max_bytes, |mb| u64::from(mb) << 20),
                    max_age_ms: max_days
                        .map_or(usual.max_age_ms, |days| u64::from(days) * 86_400_000),
                };
                prune(&store, limits, &brake)
            }
            Self::Tidy => store.prune_if_due().map(|()| Reply::default()),
        }
    }
}

fn summary(snapshot: &Snapshot) -> Value {
    json!({
        "id": snapshot.id,
        "kind": snapshot.kind,
        "createdAt": snapshot.created_at,
        "project": snapshot.project.to_string_lossy(),
        "label": snapshot.label,
        "session": snapshot.session,
        "fileCount": snapshot.files,
        "bytes": snapshot.bytes,
        "skipped": snapshot.skipped,
        "skippedCount": snapshot.skipped_count,
    })
}

fn line(snapshot: &Snapshot) -> String {
    let Snapshot { id, kind, files, bytes, skipped_count, .. } = snapshot;
    let (time, kind, files) =
        (local_time(snapshot.created_at), kind.name(), count(*files as usize, "file"));
    let label: String = plain(&snapshot.label).chars().take(60).collect();
    let skipped =
        if *skipped_count > 0 { format!(" ({skipped_count} skipped)") } else { String::new() };
    format!("{id}  {time}  {kind:<10} {files:>11} {:>9}  {label}{skipped}", size(*bytes))
}

fn skipped_lines(snapshot: &Snapshot) -> String {
    let named = snapshot.skipped.iter();
    let mut text: String =
        named.map(|path| format!("  skipped {}: {}\n", plain(&path.path), path.reason)).collect();
    let more = snapshot.skipped_count - snapshot.skipped.len() as u64;
    if more > 0 {
        text += &format!("  skipped {more} more\n");
    }
    text
}

fn list(
    context: &Context,
    store: &Store,
    all: bool,
    limit: Option<usize>,
    fields: &Fields,
) -> Result<Reply> {
    store.await_checkpoints()?;
    let handles =
        if all { store.list_all()? } else { store.list(&context.project(), &context.cwd)? };
    let limit = limit.unwrap_or(if context.json { usize::MAX } else { 50 });
    let (mut items, mut problems, mut text) = (Vec::new(), Vec::new(), String::new());
    for handle in handles.iter().take(limit) {
        match handle.read() {
            Ok(snapshot) => {
                let project = format!("  in {}", plain(&snapshot.project.to_string_lossy()));
                text += &format!("{}{}\n", line(&snapshot), if all { &project } else { "" });
                items.push(summary(&snapshot));
            }
            Err(cause) => {
                note(format_args!("warning: {cause}"));
                problems.push(json!({"id": handle.id, "reason": cause.message}));
            }
        }
    }
    if handles.is_empty() {
        text += if all {
            "No snapshots"
        } else {
            "No snapshots of this project; --all lists every project's"
        };
    } else if handles.len() > limit {
        text += &format!("and {} older; see --limit", handles.len() - limit);
    }
    Ok(Reply::new(text)
        .with_items(items, fields)
        .with("total", handles.len())
        .with("problems", problems))
}

fn show(store: &Store, id: &str) -> Result<Reply> {
    store.await_checkpoints()?;
    let snapshot = store.find(id)?;
    let (files, git) = (store.contents(&snapshot)?, store.git_summary(&snapshot)?);
    let mut text =
        format!("{}\nin {}\n", line(&snapshot), plain(&snapshot.project.to_string_lossy()));
    for (path, bytes) in &files {
        text += &format!("  {:>9}  {}\n", size(*bytes), plain(path));
    }
    if let Some(git) = &git {
        let history = if git.whole_history { ", a copy of .git" } else { "" };
        let (branches, stashes) = (git.branches.join(" "), git.stashes.len());
        text += &format!("  git: the index{history}; stashes: {stashes}; branches: {branches}\n");
    }
    text += &skipped_lines(&snapshot);
    let files: Vec<_> =
        files.iter().map(|(path, bytes)| json!({"path": path, "bytes": bytes})).collect();
    Ok(Reply::new(text).with_all(summary(&snapshot)).with("files", files).with("git", git))
}

fn checkpoint(
    context: &Context,
    store: &Store,
    label: &str,
    session: Option<String>,
) -> Result<Reply> {
    let project = context.project();
    let turn = session.is_some().then(|| store.begin_checkpoint(&project.root)).transpose();
    let taken = turn.and_then(|_turn| {
        let origin = Origin { label, at: now_ms(), session: session.as_deref(), call: None };
        store.checkpoint_from(&project, &origin)
    });
    if session.is_some() {
        hayward_snapshots::pending::end_checkpoint(std::io::stdin(), taken.as_ref().err());
    }
    let snapshot = taken?;
    store.prune_if_due()?;
    let text = format!("{}\n{}", line(&snapshot), skipped_lines(&snapshot));
    Ok(Reply::new(text).with_all(summary(&snapshot)))
}

fn prune(store: &Store, limits: Retention, brake: &Brake) -> Result<Reply> {
    let keys = |pruned: &hayward_snapshots::Pruned| {
        let removed: Vec<_> = pruned.removed.iter().map(|handle| &handle.id).collect();
        json!({"removed": removed, "kept": pruned.kept, "freedBytes": pruned.freed_bytes,
               "keptBytes": pruned.kept_bytes, "damaged": pruned.damaged})
    };
    let pruned = store.prune(limits, brake.check("", ()).is_ok())?;
    let (snapshots, freed) = (count(pruned.removed.len(), "snapshot"), size(pruned.freed_bytes));
    brake.check(&format!("remove {snapshots} and free {freed}"), keys(&pruned))?;
    for path in &pruned.damaged {
        note(format_args!("warning: no space is freed until the damaged {path} is removed"));
    }
    let text = format!(
        "Removed {snapshots} and freed {freed}; {} kept in {}",
        pruned.kept,
        size(pruned.kept_bytes)
    );
    Ok(Reply::new(text).with_all(keys(&pruned)))
}
