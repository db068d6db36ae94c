//! `memory add|search|list|rm`.

use std::path::PathBuf;

use hayward_router::memory::{self, ORDER};
use hayward_store::action::{self, Action};
use hayward_store::mask::Masker;
use hayward_store::memory::{Citation, Draft, Kind, Note, Notes, check_length};
use hayward_store::{Error, Project, Result};
use serde_json::{Value, json};

use crate::context::Context;
use crate::reply::{Brake, Fields, Reply, plain};

/// Keep short notes that every host and worktree of the project shares
#[derive(clap::Subcommand)]
#[command(after_help = "Examples:
  hayward memory add 'Integration tests need the VPN'
  hayward memory search vpn")]
pub enum Command {
    /// Add a note: policy if you write it, candidate advice if an agent does
    #[command(after_help = "Examples:
  hayward memory add 'Prices are whole cents: see src/money.rs'
  hayward memory add --agent reviewer --file db/schema.sql 'The orders table has no index on date'")]
    Add {
        #[command(flatten)]
        text: super::Text,
        /// Flag the note once this file changes. Paths in the text are cited without this
        #[arg(long, value_name = "PATH")]
        file: Vec<PathBuf>,
        /// The agent that writes it. A host's agent and a run's are recognised without this
        #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        agent: Option<String>,
    },
    /// Find notes by their words or meaning, best first
    #[command(after_help = "Examples:\n  hayward memory search flaky tests")]
    Search {
        #[command(flatten)]
        query: super::Text,
        /// Show at most this many
        #[arg(long, default_value_t = 10, value_name = "N")]
        limit: u16,
        #[command(flatten)]
        fields: Fields,
    },
    /// List every note, newest first
    #[command(after_help = "Examples:\n  hayward memory list --fields id,stale,text")]
    List {
        #[command(flatten)]
        fields: Fields,
    },
    /// Remove a note
    #[command(after_help = "Examples:\n  hayward memory rm 3 --execute")]
    Rm {
        id: String,
        #[command(flatten)]
        brake: Brake,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (home, project) = (&context.home, &context.project());
        let notes = Notes { home, project };
        let (verb, note) = match self {
            Self::List { fields } => return Ok(listing(&notes.all()?, project, &fields)),
            Self::Search { query, limit, fields } => {
                let found = memory::search(home, project, &query.read()?, limit.into())?;
                return Ok(listing(&found, project, &fields));
            }
            Self::Add { text, file, agent } => {
                let text = text.read()?;
                let given = file.iter().map(|file| Citation::new(project, &context.cwd.join(file)));
                let mut cites = given.collect::<Result<Vec<_>>>()?;
                // Before each of its words is looked up as a path.
                check_length(&text)?;
                cites.extend(Citation::in_text(project, &context.cwd, &text));
                let agent = calling_agent(context).or(agent);
                let draft = Draft { text: &text, agent: agent.as_deref(), cites };
                ("Noted", notes.add(draft, &Masker::new(&context.env))?)
            }
            Self::Rm { id, brake } => {
                let note = find(notes.all()?, &id)?;
                if note.kind == Kind::Policy && calling_agent(context).is_some() {
                    return Err(Error::new(
                        "USERS_NOTE",
                        format!("note {} is the user's, and an agent cannot remove it", note.id),
                    )
                    .hint(format!(
                        "ask the user to run `hayward memory rm {} --execute`",
                        note.id
                    )));
                }
                let would = format!("remove note {}: {}", note.id, super::excerpt(&note.text));
                brake.check(&would, view(&note, project))?;
                notes.remove(note.id)?;
                ("Removed", note)
            }
        };
        let text = format!("{verb}:\n{}\n{ORDER}", plain(&memory::describe(&note, project)));
        Ok(Reply::new(text)
            .with("id", note.id)
            .with("note", view(&note, project))
            .with("order", ORDER))
    }
}

/// The role in a run, or the host, of the agent that started this command.
fn calling_agent(context: &Context) -> Option<String> {
    if let Some(folder) = context.env.path(action::VARIABLE) {
        let scope = Action::at(folder).scope();
        return Some(
            scope
                .map_or("a run".to_owned(), |scope| format!("{} in run {}", scope.role, scope.run)),
        );
    }
    context.env.calling_hosts().next().map(str::to_owned)
}

fn find(notes: Vec<Note>, id: &str) -> Result<Note> {
    let ids: Vec<_> = notes.iter().map(|note| note.id.to_string()).collect();
    let wanted = id.trim().trim_start_matches('#').parse().ok();
    notes.into_iter().find(|note| Some(note.id) == wanted).ok_or_else(|| {
        Error::new("NOTE_NOT_FOUND", format!("this project has no note {}", plain(id)))
            .suggest(id, ids.iter().map(String::as_str))
            .hint("run `hayward memory list`")
    })
}

fn listing(notes: &[Note], project: &Project, fields: &Fields) -> Reply {
    let lines: Vec<_> = notes.iter().map(|note| plain(&memory::describe(note, project))).collect();
    let text = match lines.is_empty() {
        true => "No notes; add one with `hayward memory add TEXT`".to_owned(),
        false => format!("{ORDER}\n{}", lines.join("\n")),
    };
    Reply::new(text)
        .with("order", ORDER)
        .with_items(notes.iter().map(|note| view(note, project)), fields)
}

fn view(note: &Note, project: &Project) -> Value {
    let (files, changed) =
        (note.cites.iter().map(|cited| &cited.path), note.changed_files(project));
    json!({
        "id": note.id, "text": note.text, "kind": note.kind, "author": note.author, "at": note.at,
        "files": files.collect::<Vec<_>>(), "stale": !changed.is_empty(), "changedFiles": changed,
    })
}
