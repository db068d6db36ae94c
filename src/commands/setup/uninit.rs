use hayward_hosts::Host;
use hayward_hosts::wiring::{Editor, Scope, Wiring};
use hayward_store::{Project, Result};

use super::{all_hosts, changed, defaults, host_parser, init};
use crate::context::Context;
use crate::reply::Reply;

/// Take back what `init` wrote
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward uninit                 This project
  hayward uninit --global        What `init --global` wrote
  hayward uninit --host codex    One host")]
pub struct Args {
    /// Unwire this host and no others; may be repeated
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true, value_parser = host_parser())]
    hosts: Vec<Host>,
    /// Unwire your own settings instead of the project's
    #[arg(long)]
    global: bool,
    /// Accepted as by `init`; a project's shared wiring is removed with or without it
    #[arg(long, hide = true, conflicts_with = "global")]
    shared: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("change a host's settings")?;
        let project = context.project();
        let global = self.global || init::is_users_home(context, &project);
        let scopes: &[Scope] =
            if global { &[Scope::Global] } else { &[Scope::Shared, Scope::Local] };
        let (going, mut staying): (Vec<_>, Vec<_>) = all_hosts(context, &project)?
            .into_iter()
            .partition(|wiring| self.hosts.is_empty() || self.hosts.contains(&wiring.host));
        staying.retain(|wiring| scopes.iter().any(|scope| wiring.is_wired(*scope).unwrap_or(true)));

        let mut editor = Editor::open(&context.home)?;
        let mut results = Vec::new();
        if !global && staying.is_empty() {
            results.push(defaults::take_back(&project, &mut editor));
        }
        // In the reverse order of `init`, since hosts share files. One bad file stops no other.
        for wiring in going.iter().rev() {
            results.push(unwire(wiring, scopes, &staying, &project, &mut editor));
        }
        let mut closing = Vec::new();
        if editor.changes.is_empty() {
            closing.push("Nothing was changed".to_owned());
        }
        if !global && going.iter().any(|wiring| wiring.is_wired(Scope::Global).unwrap_or(false)) {
            closing.push("The hook still runs here until `hayward uninit --global`".to_owned());
        }
        let reply = changed(context, &editor.changes, &closing);
        Ok(match results.into_iter().find_map(Result::err) {
            Some(error) => reply.failing(error),
            None => reply,
        })
    }
}

fn unwire(
    wiring: &Wiring,
    scopes: &[Scope],
    staying: &[Wiring],
    project: &Project,
    editor: &mut Editor,
) -> Result<()> {
    let skills = wiring.skills_folder(scopes[0]);
    if staying.iter().all(|other| other.skills_folder(scopes[0]) != skills) {
        defaults::remove_skill(skills, project, editor)?;
    }
    scopes.iter().try_for_each(|scope| wiring.unwire(*scope, editor))
}
