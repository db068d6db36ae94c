//! What a person does to a run from outside: answer it, stop it, clean it up.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use hayward_store::mask::Masker;
use hayward_store::{AtPath, Error, Result, files};
use serde::Serialize;

use crate::engine::{off_the_first_thread, take_over};
use crate::inbox::{self, Message};
use crate::journal::{self, Journal};
use crate::model::{Event, Wants};
use crate::place::Layout;
use crate::repo::remove_folder;
use crate::view;
use crate::workshop::Workshop;

const PATIENCE: Duration = Duration::from_secs(60);

/// Records an answer, through the live run if there is one. `rollback` makes it a confirmation.
pub fn answer(layout: &Layout, id: &str, text: &str, rollback: Option<&str>) -> Result<()> {
    let (state, name) = (journal::fold(layout)?, &layout.name);
    let asking =
        || state.with_closing().filter(|slice| slice.question.is_some()).map(|slice| &*slice.id);
    let slice = state.slice(id).ok_or_else(|| {
        Error::new("SLICE_NOT_FOUND", format!("the run `{name}` has no slice `{id}`"))
            .suggest(id, state.active().map(|slice| &*slice.id))
            .hint(format!("`hayward status {name}` lists them"))
    })?;
    let question = slice.question.as_ref().ok_or_else(|| {
        Error::new("NO_QUESTION", format!("slice {id} is not waiting for an answer"))
            .suggest(id, asking())
            .hint(format!("`hayward status {name}` shows what is"))
    })?;
    if question.wants == Wants::Confirmation && rollback.is_none() {
        return Err(Error::new(
            "CONFIRMATION_REQUIRED",
            format!("slice {id} needs a confirmation with a rollback condition"),
        )
        .hint(format!("run `{}`", view::answer_command(name, id, question))));
    }
    let (slice, text, rollback) = (id.to_owned(), text.to_owned(), rollback.map(str::to_owned));
    let posted = inbox::post(layout, &Message::Answer { slice, text, rollback })?;
    wait_for(layout, || {
        if posted.exists()
            && !journal::is_live(layout)
            && let Ok(mut journal) = Journal::hold(layout)
        {
            let masker = Masker::new(&layout.place.env);
            inbox::drain(layout, |message| match message {
                Message::Answer { slice, text, rollback } => journal
                    .record(&Event::Answered { slice, text, rollback }, &masker)
                    .and_then(|_| journal.sync().map(|()| true)),
                Message::Confirm { .. } | Message::Stop => Ok(false),
            })?;
            files::write_atomically(&layout.brief(), view::brief(&journal.state, layout))?;
        }
        Ok(!posted.exists())
    })
}

/// Leaves the confirmation of a destructive ticket for the run to find when it starts.
pub fn confirm(layout: &Layout, slice: &str, rollback: &str) -> Result<()> {
    let (slice, rollback) = (slice.to_owned(), rollback.to_owned());
    inbox::post(layout, &Message::Confirm { slice, rollback }).map(drop)
}

/// Ends the run, and any agents that a killed one left. Returns whether it was live.
pub fn stop(layout: &Layout) -> Result<bool> {
    if journal::is_live(layout) {
        // A message needs no process id, which might have been reused.
        let mut posted = inbox::post(layout, &Message::Stop)?;
        return wait_for(layout, || {
            // A run that is still starting takes the message for an old one.
            if !posted.exists() {
                posted = inbox::post(layout, &Message::Stop)?;
            }
            Ok(!journal::is_live(layout))
        })
        .map(|()| true);
    }
    settle(layout).map(|_| false)
}

/// Takes a run that is not live, saves what its agents left and removes its worktrees.
fn settle(layout: &Layout) -> Result<Journal> {
    let (mut journal, stop) = (Journal::hold(layout)?, AtomicBool::new(false));
    let shop = Workshop::new(layout, layout.place.git()?, journal.state.settings.clone(), &stop)?;
    off_the_first_thread(|| take_over(&shop, &mut journal))?;
    Ok(journal)
}

fn wait_for(layout: &Layout, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !is_done()? {
        if began.elapsed() > PATIENCE {
            return Err(Error::new(
                "RUN_BUSY",
                format!(
                    "the run `{}` has not acted on the message yet; it will when it can",
                    layout.name
                ),
            )
            .hint("check that HAYWARD_HOME is the same as the run's")
            .retryable());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// What `clean` removes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cleaning {
    pub records: Vec<PathBuf>,
    /// These keep the attempts that were not accepted.
    pub refs: Vec<String>,
    pub unfinished_slices: Vec<String>,
    pub branch: String,
    /// The branch goes only once `HEAD` holds it.
    pub removes_branch: bool,
}

pub fn plan_cleaning(layout: &Layout) -> Result<Cleaning> {
    let (journal, git) = (Journal::hold_unchanged(layout)?, layout.place.git()?);
    let (state, branch) = (&journal.state, layout.branch_ref());
    let in_use = git.text(&["for-each-ref", "--format=%(worktreepath)", &branch])?;
    Ok(Cleaning {
        records: vec![layout.journal(), layout.brief(), layout.evidence()],
        refs: git
            .text(&["for-each-ref", "--format=%(refname)", &layout.kept_ref("")])?
            .lines()
            .map(str::to_owned)
            .collect(),
        unfinished_slices: state
            .active()
            .filter(|slice| !slice.is_accepted())
            .map(|slice| slice.id.clone())
            .collect(),
        branch: state.branch(),
        removes_branch: in_use.is_empty()
            && git.resolve(&branch)?.is_some()
            && git.is_ancestor(&branch, "HEAD")?,
    })
}

pub fn clean(layout: &Layout, plan: &Cleaning) -> Result<()> {
    let (_held, git) = (settle(layout)?, layout.place.git()?);
    let mut script =
        git.text(&["for-each-ref", "--format=delete %(refname)", &layout.kept_ref("")])?;
    if plan.removes_branch {
        script += &format!("\ndelete {}", layout.branch_ref());
    }
    if !script.is_empty() {
        git.output(
            &["update-ref", "--no-deref", "--stdin"],
            format!("{}\n", script.trim()).as_bytes(),
            0,
        )?;
    }
    remove_folder(&layout.workshop())?;
    for file in layout.detached_files().iter().filter(|file| file.exists()) {
        std::fs::remove_file(file).at(file)?;
    }
    layout.remove_records()
}
