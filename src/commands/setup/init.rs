use hayward_hosts::Host;
use hayward_hosts::wiring::{Editor, Scope, Wiring};
use hayward_store::{Error, Project, Result};
use serde_json::json;

use super::{all_hosts, changed, checks, defaults, host_parser, short};
use crate::context::Context;
use crate::reply::Reply;

/// Wire the hook into the hosts that are installed, and write defaults for runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward init                 This project, for you alone
  hayward init --shared        This project, in files to commit for the team
  hayward init --global        All your projects
  hayward init --host codex    One host, whether or not it is installed")]
pub struct Args {
    /// Wire this host and no others; may be repeated
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', ignore_case = true, value_parser = host_parser())]
    hosts: Vec<Host>,
    /// Wire your own settings, for every project, and write nothing in this one
    #[arg(long)]
    global: bool,
    /// Wire the project's committed settings, for the whole team
    #[arg(long, conflicts_with = "global")]
    shared: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("change a host's settings")?;
        let project = context.project();
        let scope = self.scope(context, &project);
        let mut hosts = all_hosts(context, &project)?;
        hosts.retain(|wiring| match self.hosts.as_slice() {
            [] => wiring.is_found(),
            named => named.contains(&wiring.host),
        });
        if hosts.is_empty() {
            return Err(Error::new("NO_HOST", "found none of claude, codex, gemini and opencode")
                .hint("install one, or name it: `hayward init --host claude`"));
        }
        let mut editor = Editor::open(&context.home)?;
        // Every file is read before the first is written, so that a bad one changes nothing.
        let scopes = hosts.iter().map(|wiring| wiring.plan(scope)).collect::<Result<Vec<_>>>()?;
        let needs_tiers = scope != Scope::Global && defaults::lacks_tiers(&project)?;

        let (mut closing, mut items) = (Vec::new(), Vec::new());
        let mut steps = Vec::from_iter(checks::path_problem(context));
        for (wiring, scope) in hosts.iter().zip(scopes) {
            wiring.wire(scope, &mut editor)?;
            defaults::install_skill(wiring, scope, &project, &mut editor)?;
            let (title, file) = (wiring.host.title(), wiring.file(scope));
            closing.push(format!("{title} is wired in {}", short(context, file)));
            let obstacles = wiring.obstacles(scope)?;
            steps.extend(obstacles.iter().map(|obstacle| format!("{title}: {obstacle}")));
            let file = file.to_string_lossy();
            items.push(
                json!({"host": wiring.host, "scope": scope, "file": file, "steps": obstacles}),
            );
        }
        if needs_tiers {
            defaults::write_tiers(&project, &workers(&hosts), &mut editor)?;
        }
        if scope != Scope::Global {
            defaults::remove_drafts(&project)?;
            steps.extend(defaults::write_config(&project, &mut editor)?);
            let offer = checks::export_offer(context, &project);
            steps.extend(offer.unwrap_or_else(|error| Some(error.message)));
        }
        if editor.changes.is_empty() {
            closing.push("Nothing had to change".to_owned());
        }
        if !steps.is_empty() {
            closing.push("\nLeft for you:".to_owned());
            closing.extend(steps.iter().map(|step| format!("- {step}")));
        }
        Ok(changed(context, &editor.changes, &closing).with("hosts", items).with("steps", steps))
    }

    fn scope(&self, context: &Context, project: &Project) -> Scope {
        match (self.global || is_users_home(context, project), self.shared) {
            (true, _) => Scope::Global,
            (false, true) => Scope::Shared,
            (false, false) => Scope::Local,
        }
    }
}

/// There the project's settings are the global ones.
pub fn is_users_home(context: &Context, project: &Project) -> bool {
    context.user_home().and_then(|home| home.canonicalize().ok()).as_ref() == Some(&project.root)
}

/// The hosts for the tier table: those that can be started, if there are any.
fn workers(hosts: &[Wiring]) -> Vec<Host> {
    let any_starts = hosts.iter().any(|wiring| wiring.program().is_some());
    let usable = hosts.iter().filter(|wiring| !any_starts || wiring.program().is_some());
    usable.map(|wiring| wiring.host).collect()
}
