//! Finds the tickets that a path means.

use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Env, Error, Result, files};

use crate::detect::from_text;
use crate::formats::{backlog, entries, github, spec_kit, stem, tracker};
use crate::{Format, State, TicketSet};

/// Where a feature or a repository keeps its tickets.
const PLACES: &str = "issues tickets tasks.md prd.json ralph/prd.json scripts/ralph/prd.json \
    issues.json issues.jsonl .beads/issues.jsonl tasks backlog/tasks .backlog/tasks";

/// Reads a file of tickets, a folder that holds or leads to some, or `github:[OWNER/REPO]`.
pub fn read(path: &Path, cwd: &Path, env: &Env) -> Result<TicketSet> {
    let full: PathBuf = cwd.join(path).components().collect();
    if let Some(repository) = path.to_str().and_then(github_repository).filter(|_| !full.exists()) {
        return from_github(repository, cwd, env);
    }
    let full = match full.file_name() {
        Some(_) if full.exists() => full,
        _ => full
            .canonicalize()
            .at(path)
            .map_err(|error| error.hint("pass a folder or a file of tickets"))?,
    };
    if !full.is_dir() {
        return from_file(&full);
    }
    match sources(&full)?.as_slice() {
        [] if full.join(".git").exists() && env.which("gh", cwd).is_some() => {
            from_github("", &full, env)
                .map_err(|error| no_tickets(path).hint(format!("none are local, and {error}")))
        }
        [] => Err(no_tickets(path)),
        [source] if source.is_dir() => from_folder(source),
        [source] => from_file(source),
        several => {
            let shown = |source: &PathBuf| {
                let source = tracker::feature_of(source);
                let source = if source == full { &full.join("issues") } else { source };
                source.strip_prefix(cwd).unwrap_or(source).display().to_string()
            };
            let choices: Vec<_> = several.iter().map(shown).collect();
            let message =
                format!("{} holds several sets of tickets: {}", path.display(), choices.join(", "));
            let hint = format!("name one of them, such as {}", choices[0]);
            Err(Error::new("SEVERAL_FEATURES", message).hint(hint).detail("choices", choices))
        }
    }
}

/// Reads tickets that have no file, such as the output of `gh issue list --json`.
pub fn read_text(text: &str) -> Result<TicketSet> {
    from_text(text, None)
}

pub fn no_tickets(path: &Path) -> Error {
    Error::new("NO_TICKETS", format!("no tickets in {}", path.display())).hint(
        "write one as .scratch/FEATURE/issues/01-title.md with `Status: ready-for-agent`; \
         `hayward tickets --help` lists the other formats",
    )
}

fn github_repository(source: &str) -> Option<&str> {
    let prefixes = ["github:", "gh:", "https://github.com/"];
    let repository = prefixes.iter().find_map(|prefix| source.strip_prefix(prefix))?;
    Some(repository.trim_end_matches('/').trim_end_matches("/issues").trim_end_matches(".git"))
}

fn from_github(repository: &str, folder: &Path, env: &Env) -> Result<TicketSet> {
    let set = from_text(&github::fetch(repository, folder, env)?, None)?;
    Ok(TicketSet { name: name_of(&folder.join(repository)), ..set })
}

fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_numbered =
        |path: &PathBuf| tracker::id_in(&stem(path)).is_some() || backlog::is_task_file(path);
    let own_files = tracker::ticket_files(folder)?;
    let is_inner = tracker::feature_of(folder) != folder;
    if is_inner && !own_files.is_empty() {
        return Ok(vec![folder.to_owned()]);
    }
    let mut found = sources_at(folder);
    for features in
        [".scratch", "specs"].map(|name| folder.join(name)).iter().filter(|path| path.is_dir())
    {
        found.extend(entries(features)?.iter().flat_map(|feature| sources_at(feature)));
    }
    if found.is_empty() && own_files.iter().any(is_numbered) {
        found.push(folder.to_owned());
    }
    if found.is_empty() {
        let inside = entries(folder)?;
        found.extend(inside.iter().flat_map(|feature| sources_at(feature)));
        let is_json =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "json" || end == "jsonl");
        let has_tickets = |path: &PathBuf| {
            from_file(path)
                .is_ok_and(|set| set.tickets.iter().any(|ticket| !ticket.status.is_empty()))
        };
        found.extend(inside.into_iter().filter(is_json).filter(has_tickets));
        if found.is_empty() && own_files.iter().any(|path| is_ready_ticket(path)) {
            found.push(folder.to_owned());
        }
    }
    Ok(found)
}

fn is_ready_ticket(path: &Path) -> bool {
    files::read_text(path).is_ok_and(|text| tracker::parse(&text, "").ticket.state == State::Ready)
}

/// A place that cannot be read counts, so that reading it names the cause.
fn sources_at(folder: &Path) -> Vec<PathBuf> {
    let holds_tickets = |place: &PathBuf| match stem(place).as_str() {
        _ if !place.exists() => false,
        "tasks" if place.is_dir() => tracker::ticket_files(place).map_or(true, |files| {
            files
                .iter()
                .any(|file| backlog::is_task_file(file) || tracker::id_in(&stem(file)).is_some())
        }),
        "tasks" => files::read_text(place).map_or(true, |text| spec_kit::has_tasks(&text)),
        _ if place.is_dir() => tracker::ticket_files(place).map_or(true, |files| !files.is_empty()),
        _ => true,
    };
    PLACES.split(' ').map(|place| folder.join(place)).filter(holds_tickets).collect()
}

/// The nearest name in the path that is not a format's own.
pub fn name_of(folder: &Path) -> String {
    let generic = [
        "issues", "tickets", "tasks", "backlog", ".backlog", ".beads", "ralph", "scripts",
        ".scratch", "..", "/",
    ];
    let name = folder
        .iter()
        .rev()
        .map(|part| part.to_string_lossy())
        .find(|part| !generic.contains(&&**part));
    name.map_or_else(|| "issues".to_owned(), Into::into)
}

fn from_folder(folder: &Path) -> Result<TicketSet> {
    let is_backlog = folder.ends_with("tasks")
        && (folder.with_file_name("config.yml").exists()
            || tracker::ticket_files(folder)?.iter().any(|file| backlog::is_task_file(file)));
    Ok(match is_backlog {
        true => backlog::read(folder)?.link(name_of(folder), Format::Backlog),
        false => tracker::read(folder)?.link(name_of(folder), Format::Markdown),
    })
}

fn from_file(path: &Path) -> Result<TicketSet> {
    let text = files::read_text(path)?;
    let folder = path.parent().unwrap_or(path);
    let is_task_list = || {
        tracker::feature_of(folder) == folder
            && !backlog::is_task_file(path)
            && spec_kit::has_tasks(&text)
    };
    if !tracker::is_markdown(path) || is_task_list() {
        return from_text(&text, Some(path));
    }
    if tracker::ticket_files(folder)?.iter().any(|file| file == path) {
        return Ok(only(from_folder(folder)?, path));
    }
    Err(Error::new("NO_TICKETS", format!("{} is not a ticket", path.display()))
        .hint(format!("pass its folder, {}", folder.display())))
}

/// Narrows a folder's set to one file. Its other tickets still block it.
fn only(mut set: TicketSet, path: &Path) -> TicketSet {
    let (mut kept, others): (Vec<_>, Vec<_>) =
        set.tickets.into_iter().partition(|ticket| ticket.path.as_deref() == Some(path));
    set.problems.retain(|problem| problem.path.as_deref() == Some(path));
    for ticket in &mut kept {
        for other in others.iter().filter(|other| ticket.blocked_by.contains(&other.id)) {
            ticket.absent_blockers.push(other.id.clone());
            if other.state != State::Finished {
                let phrase = format!("{} (not finished; pass the folder to include it)", other.id);
                let reason = format!("unresolved blocker: {phrase}");
                set.problems.push(crate::Problem {
                    ticket: Some(ticket.id.clone()),
                    path: ticket.path.clone(),
                    reason,
                });
                ticket.unresolved_blockers.push(phrase);
            }
        }
        ticket.blocked_by.retain(|id| *id == ticket.id);
        ticket.after.clear();
    }
    TicketSet { tickets: kept, ..set }
}
