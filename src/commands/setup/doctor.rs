use hayward_hosts::wiring::{Obstacle, Scope, Wiring};
use hayward_hosts::{Host, hook};
use hayward_store::{Error, Project, Result};
use serde::Serialize;

use super::checks::{self, Check, Status};
use super::{all_hosts, short};
use crate::context::Context;
use crate::reply::Reply;
use crate::wording::local_time;

/// Say whether each host runs the hook, and check Hayward's own files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward doctor           Exits 1 if something is broken
  hayward doctor --json")]
pub struct Args {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HostState {
    host: Host,
    installed: bool,
    wired: bool,
    /// Wired, and nothing that is known keeps the host from running it.
    trusted: bool,
    fired: bool,
    last_fired: Option<u64>,
    files: Vec<String>,
    problems: Vec<Obstacle>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let project = context.project();
        let wirings = all_hosts(context, &project)?;
        let hosts: Vec<_> = wirings.iter().map(|w| HostState::of(w, context, &project)).collect();
        let checks = checks::all(context, &project, hosts.iter().any(|host| host.wired));
        let rows: Vec<_> = hosts.iter().flat_map(HostState::rows).collect();
        let rows = || rows.iter().chain(&checks);
        let text: Vec<_> = rows().map(Check::line).collect();
        let problems = rows().filter(|row| row.status == Status::Problem).map(|row| row.name);
        let mut problems: Vec<_> = problems.collect();
        problems.dedup();
        let reply = Reply::new(text.join("\n")).with("hosts", &hosts).with("checks", &checks);
        if problems.is_empty() {
            return Ok(reply);
        }
        let error =
            Error::new("UNHEALTHY", format!("there are problems with: {}", problems.join(", ")));
        Ok(reply.failing(error.hint("do what each problem says, then run `hayward doctor` again")))
    }
}

impl HostState {
    fn of(wiring: &Wiring, context: &Context, project: &Project) -> Self {
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for scope in [Scope::Global, Scope::Shared, Scope::Local] {
            let file = short(context, wiring.file(scope));
            if files.contains(&file) {
                continue;
            }
            let examined = wiring.is_wired(scope).and_then(|wired| {
                files.extend(wired.then_some(file));
                if wired { wiring.obstacles(scope) } else { Ok(Vec::new()) }
            });
            let unreadable = |error: Error| vec![Obstacle::new(error.message, "mend that file")];
            for obstacle in examined.unwrap_or_else(unreadable) {
                if !problems.contains(&obstacle) {
                    problems.push(obstacle);
                }
            }
        }
        let last_fired = hook::last_fired(&context.home, project, wiring.host);
        Self {
            host: wiring.host,
            installed: wiring.is_found(),
            wired: !files.is_empty(),
            trusted: !files.is_empty() && problems.is_empty(),
            fired: last_fired.is_some(),
            last_fired,
            files,
            problems,
        }
    }

    fn rows(&self) -> Vec<Check> {
        let wired = format!("wired in {}", self.files.join(" and "));
        let trust = if self.trusted { "trusted" } else { "not trusted or not enabled" };
        let summary = match (self.wired, self.last_fired) {
            (false, _) if !self.installed => (Status::Ok, "not installed".to_owned()),
            (false, _) => (Status::Note, "not wired: run `hayward init`".to_owned()),
            (true, None) => (Status::Note, format!("{wired}, {trust}, has not fired here yet")),
            (true, Some(at)) => {
                let status = if self.trusted { Status::Ok } else { Status::Note };
                (status, format!("{wired}, {trust}, last fired {}", local_time(at)))
            }
        };
        let problems = self.problems.iter().map(|problem| (Status::Problem, problem.to_string()));
        let row = |(status, detail)| Check { name: self.host.title(), status, detail };
        std::iter::once(summary).chain(problems).map(row).collect()
    }
}
