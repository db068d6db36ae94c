//! What `doctor` checks besides the hosts.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use hayward_gates::{EXPORT_FILE, Rules, delivery, export, table};
use hayward_run::config::Config;
use hayward_run::config::tiers::Tiers;
use hayward_skills::Library;
use hayward_store::ledger::{Kind, Ledger};
use hayward_store::{AtPath, Error, Project, Result, db, files, now_ms};
use serde::Serialize;

use super::short;
use crate::context::Context;
use crate::reply::plain;
use crate::wording::{count, local_time};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    Problem,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
}

impl Check {
    pub fn line(&self) -> String {
        let (word, colour) = match self.status {
            Status::Ok => ("ok", anstyle::AnsiColor::Green),
            Status::Note => ("note", anstyle::AnsiColor::Yellow),
            Status::Problem => ("problem", anstyle::AnsiColor::Red),
        };
        let style = colour.on_default();
        format!("{style}{word:<7}{style:#}  {:<11}  {}", self.name, plain(&self.detail))
    }
}

pub fn all(context: &Context, project: &Project, is_wired: bool) -> Vec<Check> {
    let program = match path_problem(context) {
        None => (Status::Ok, "`hayward` is on PATH".to_owned()),
        Some(problem) => (if is_wired { Status::Problem } else { Status::Note }, problem),
    };
    let mut checks =
        vec![("program", Ok(program)), ("home", home(context)), ("database", database(context))];
    // These would only repeat a fault of the database.
    if matches!(checks[2].1, Ok((Status::Ok, _))) {
        checks.extend([("caches", caches(context, project)), ("gates", gates(context, project))]);
    }
    checks.extend([("ledger", ledger(context, project)), ("runs", runs(context, project))]);
    let check = |(name, found): (_, Found)| {
        let (status, detail) = found.unwrap_or_else(|error| (Status::Problem, with_hint(error)));
        Check { name, status, detail }
    };
    checks.into_iter().map(check).collect()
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

/// A cloned project is not trusted, so its rules are offered and never imported unasked.
pub fn export_offer(context: &Context, project: &Project) -> Result<Option<String>> {
    let pending = export::pending(&context.home, project)?;
    let (rules, fix) = (count(pending, "rule"), "read it, then run `hayward skill-gates import`");
    Ok((pending > 0).then(|| format!("{EXPORT_FILE} has {rules} not in force: {fix}")))
}

type Found = Result<(Status, String)>;

fn home(context: &Context) -> Found {
    let hint = |error: Error| error.hint("make it writable, or set HAYWARD_HOME");
    let root = context.home.ensure("").map_err(hint)?;
    let probe = tempfile::tempfile_in(&root)
        .and_then(|mut file| std::io::Write::write_all(&mut file, b"."));
    probe.at(&root).map_err(hint)?;
    let name = short(context, context.home.root());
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

/// Reading a cache makes it again if it is damaged or out of date.
fn caches(context: &Context, project: &Project) -> Found {
    let load = || Ok::<_, Error>(Rules::load(&context.home, project)?.trouble);
    let mended = load()?.is_some();
    if let Some(lasting) = load()? {
        let folder = short(context, &context.home.root().join("cache"));
        return Err(lasting.hint(format!("delete {folder}")));
    }
    Library::new(project, &context.env, &context.home).states()?;
    let detail = if mended { "a damaged one was made again" } else { "up to date" };
    Ok((Status::Ok, detail.to_owned()))
}

fn gates(context: &Context, project: &Project) -> Found {
    let entries = table::entries(&context.home, Some(project))?;
    let rules = entries.iter().filter(|entry| !entry.sleeps()).map(table::Entry::merged);
    let skills: BTreeSet<_> = rules.filter(|rule| !rule.disabled).filter_map(|r| r.skill).collect();
    let library = Library::new(project, &context.env, &context.home);
    for name in skills {
        if let Some(problem) = delivery::absence(&name, delivery::find_surely(&name, &library)) {
            return Ok((Status::Problem, format!("{problem}: see `hayward skill-gates list`")));
        }
    }
    Ok(match export_offer(context, project)? {
        Some(offer) => (Status::Note, offer),
        None => (Status::Ok, "every active rule has its skill".to_owned()),
    })
}

/// Failures of the hook itself in the last day.
fn ledger(context: &Context, project: &Project) -> Found {
    let since = now_ms().saturating_sub(24 * 3600 * 1000);
    let errors = Ledger::new(&context.home).of_kind(Kind::Error).since(since);
    for record in errors.newest_first(Some(&project.id()))? {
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
