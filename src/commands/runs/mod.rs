//! The commands that start, watch and finish a run.

mod answer;
mod clean;
mod detach;
mod land;
mod logs;
mod progress;
mod report;
mod run;
mod status;
mod stop;
mod summary;
mod verify;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hayward_run::{Language, Layout, Place, journal};
use hayward_store::{AtPath, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::context::Context;
use crate::reply::Reply;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Status(status::Args),
    Logs(logs::Args),
    Answer(answer::Args),
    Stop(stop::Args),
    Report(report::Args),
    Verify(verify::Args),
    Land(land::Args),
    Clean(clean::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Run(args) => args.run(context),
            Self::Status(args) => args.run(context),
            Self::Logs(args) => args.run(context),
            Self::Answer(args) => args.run(context),
            Self::Stop(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Verify(args) => args.run(context),
            Self::Land(args) => args.run(context),
            Self::Clean(args) => args.run(context),
        }
    }
}

fn place(context: &Context) -> Result<Place> {
    Place::find(&context.cwd, &context.env, &context.home)
}

/// The run of that name, or with none the latest.
fn existing_run(context: &Context, name: Option<&str>) -> Result<Layout> {
    place(context)?.existing_run(name)
}

fn language(layout: &Layout) -> Result<Language> {
    Ok(journal::fold(layout)?.settings.language)
}

/// A flag that Ctrl-C sets, so that work is saved and processes are ended before the exit.
fn stop_flag() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    // SAFETY: sets a disposition, not a handler, and is put right below before any work starts.
    let is_under_nohup = unsafe { libc::signal(SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    for signal in [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup).then_some(SIGHUP)) {
        signal_hook::flag::register(signal, Arc::clone(&flag)).at("the signal handler")?;
    }
    Ok(flag)
}
