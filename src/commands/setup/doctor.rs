use std::os::unix::fs::PermissionsExt;

use hayward_hosts::wiring::{Obstacle, Scope, Wiring};
use hayward_hosts::{Host, hook};
use hayward_run::config::Config;
use hayward_run::config::tiers::Tiers;
use hayward_store::ledger::{Kind, Ledger};
use hayward_store::{AtPath, Error, Project, Result, db, files, now_ms};
use serde::Serialize;

use super::{all_hosts, short};
use crate::context::Context;
use crate::reply::{Reply, plain};

/// Say whether each host runs the hook, and check Hayward's own files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward doctor           Exits 1 if something is broken
  hayward doctor --json")]
pub struct Args {}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Note,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    detail: String,
}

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
        let path = match path_problem(context) {
            None => Ok((Status::Ok, "`hayward` is on PATH".to_owned())),
            Some(problem) if hosts.iter().any(|host| host.wired) => Ok((Status::Problem, problem)),
            Some(problem) => Ok((Status::Note, problem)),
        };
        let checks = [
            ("program", path),
            ("home", home(context)),
            ("database", database(context)),
            ("ledger", ledger(context, &project)),
            ("runs", runs(context, &project)),
        ]
        .map(|(name, found)| {
            let (status, detail) =
                found.unwrap_or_else(|error| (Status::Problem, with_hint(error)));
            Check { name, status, detail }
        });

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

impl Check {
    fn line(&self) -> String {
        let (word, colour) = match self.status {
            Status::Ok => ("ok", anstyle::AnsiColor::Green),
            Status::Note => ("note", anstyle::AnsiColor::Yellow),
            Status::Problem => ("problem", anstyle::AnsiColor::Red),
        };
        let style = colour.on_default();
        format!("{style}{word:<7}{style:#}  {:<11}  {}", self.name, plain(&self.detail))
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
        let trust = if self.trusted { "trusted" } else { "not run by the host" };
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

fn local_time(at: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(at as i64).unwrap_or_default();
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %R").to_string()
}

fn with_hint(error: Error) -> String {
    match error.hint.filter(|hint| !hint.contains("hayward doctor")) {
        Some(hint) => format!("{}: {hint}", error.message),
        None => error.message,
    }
}

pub fn path_problem(context: &Context) -> Option<String> {
    if context.env.which("hayward", &context.cwd).is_some() {
        return None;
    }
    let own = std::env::current_exe().ok();
    let folder = own.as_deref().and_then(|own| own.parent()).map(|folder| short(context, folder));
    let folder = folder.unwrap_or_else(|| "its folder".to_owned());
    Some(format!("`hayward` is not on PATH, so a wired hook does nothing: add {folder} to PATH"))
}

pub fn export_offer(_context: &Context, _project: &Project) -> Option<String> {
    None
}

type Found = Result<(Status, String)>;

fn home(context: &Context) -> Found {
    let hint = |error: Error| error.hint("make it writable, or set HAYWARD_HOME");
    let root = context.home.ensure("").map_err(hint)?;
    let probe = tempfile::tempfile_in(&root)
        .and_then(|mut file| std::io::Write::write_all(&mut file, b"."));
    probe.at(&root).map_err(hint)?;
    let name = short(context, &root);
    Ok(match root.metadata().at(&root)?.permissions().mode() & 0o077 {
        0 => (Status::Ok, name),
        _ => (Status::Note, format!("other users can list {name}: run `chmod 700` on it")),
    })
}

fn database(context: &Context) -> Found {
    let check = || -> Result<String> {
        Ok(db::open(&context.home)?.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?)
    };
    let path = short(context, &context.home.root().join(db::FILE));
    let cause = match check() {
        Ok(verdict) if verdict == "ok" => return Ok((Status::Ok, path)),
        Ok(verdict) => format!("{path} is damaged ({verdict})"),
        Err(error) if error.code == "DATABASE_ERROR" => error.message,
        Err(error) => return Err(error),
    };
    let fix =
        format!("restore {path} from a backup, or move it away to start with no rules or memory");
    Ok((Status::Problem, format!("{cause}: {fix}")))
}

/// Failures of the hook itself in the last day.
fn ledger(context: &Context, project: &Project) -> Found {
    let since = now_ms().saturating_sub(24 * 3600 * 1000);
    for record in Ledger::new(&context.home).newest_first(Some(&project.id()))? {
        let record = record?;
        if record.at < since {
            break;
        }
        if record.kind == Kind::Error {
            let (at, reason) = (local_time(record.at), record.reason.unwrap_or_default());
            return Ok((
                Status::Note,
                format!("the hook failed at {at}: {reason}; see `hayward log`"),
            ));
        }
    }
    Ok((Status::Ok, "no failure of the hook in the last day".to_owned()))
}

fn runs(context: &Context, project: &Project) -> Found {
    let config = Config::read(&project.root)?;
    let agents = files::read_text_if_present(&project.root.join("AGENTS.md"))?.unwrap_or_default();
    let Some(tiers) = Tiers::parse(&agents)? else {
        return Ok((Status::Note, "AGENTS.md has no tier table: run `hayward init`".to_owned()));
    };
    let is_missing = |agent: &&String| {
        !config.agents.contains_key(*agent) && context.env.which(agent, &project.root).is_none()
    };
    Ok(match tiers.all_seats().map(|seat| &seat.agent).find(is_missing) {
        Some(agent) => {
            (Status::Note, format!("the tier table names `{agent}`, which is not on PATH"))
        }
        None => (Status::Ok, "the settings and the tier table can be used".to_owned()),
    })
}
