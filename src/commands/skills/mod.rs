//! `hayward skills`: reading, installing and governing skills.

mod add;
mod audit;
mod feedback;
mod grant;
mod import;
mod installing;
mod list;
mod release;
mod rm;
mod scan;
mod set;
mod show;
mod state;
mod sync;
mod text;
mod trust;
mod update;

use std::path::PathBuf;

use hayward_skills::{Library, Scope};
use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install, scan, lock and promote skills
    #[command(subcommand, after_help = EXAMPLES)]
    Skills(Action),
}

const EXAMPLES: &str = "Examples:
  hayward skills add anthropics/skills --skill pdf   Scan, install and lock a skill
  hayward skills sync                                Restore what hayward.lock lists
  hayward skills audit                               Report drift, danger and grades";

#[derive(clap::Subcommand)]
pub enum Action {
    List(list::Args),
    Show(show::Args),
    Scan(scan::Args),
    Audit(audit::Args),
    Conflicts(super::routing::conflicts::Args),
    Add(add::Args),
    Release(release::Args),
    Sync(sync::Args),
    Update(update::Args),
    Rm(rm::Args),
    Import(import::Args),
    Trust(trust::Args),
    Set(set::Args),
    Feedback(feedback::Args),
    #[command(flatten)]
    State(state::Command),
    #[command(flatten)]
    Grant(grant::Command),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self::Skills(action) = self;
        let library =
            &Library::new(&context.project(), &context.env, &context.home).seen_from(&context.cwd);
        match action {
            Action::List(args) => args.run(library),
            Action::Show(args) => args.run(context, library),
            Action::Scan(args) => args.run(context),
            Action::Audit(args) => args.run(library),
            Action::Conflicts(args) => args.run(context),
            Action::Add(args) => args.run(context, library),
            Action::Release(args) => args.run(context, library),
            Action::Sync(args) => args.run(context, library),
            Action::Update(args) => args.run(context, library),
            Action::Rm(args) => args.run(context, library),
            Action::Import(args) => args.run(context, library),
            Action::Trust(args) => args.run(context, library),
            Action::Set(args) => args.run(context, library),
            Action::Feedback(args) => args.run(context, library),
            Action::Grant(command) => command.run(context, library),
            Action::State(command) => command.run(context, library),
        }
    }
}

/// The flag of every command that changes skills or their lock.
#[derive(clap::Args)]
pub struct Global {
    /// Act on the skills in your home folder, which every project sees
    #[arg(long, short)]
    global: bool,
}

impl Global {
    fn scope(&self) -> Scope {
        if self.global { Scope::User } else { Scope::Project }
    }

    /// What a suggested command needs to mean the same skills.
    fn flag(&self) -> &'static str {
        if self.global { " --global" } else { "" }
    }
}

/// Saves what a command is about to discard, and gives the id for `hayward undo`.
fn save_before(context: &Context, paths: &[PathBuf], command: &str) -> Result<String> {
    let store = hayward_snapshots::Store::new(&context.home, &context.env);
    store.save_before(&context.project(), paths, &format!("hayward skills {command}"))
}
