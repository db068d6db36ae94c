use std::path::PathBuf;

use hayward_consent::{AllowList, Allowance, Subject};
use hayward_store::{Error, Result};
use serde_json::{Value, json};

use super::resolved;
use crate::context::Context;
use crate::reply::{Brake, Fields, Reply, plain};

pub const EXAMPLES: &str = "Examples:
  hayward allow add --command 'docker compose down -v'
  hayward allow add --command 'prisma migrate reset *' --global
  hayward allow add --path data/scratch
  hayward allow list";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stop asking about a command, or about losses at a path. Snapshots are still taken
    #[command(after_help = EXAMPLES, group = clap::ArgGroup::new("subject").required(true))]
    Add {
        /// One simple command, or an MCP tool's name; a last word `*` stands for any more words
        #[arg(long, group = "subject")]
        command: Option<String>,
        /// A file, or a folder with all in it
        #[arg(long, group = "subject")]
        path: Option<PathBuf>,
        /// In every project
        #[arg(long)]
        global: bool,
    },
    /// List what is allowed in this project
    #[command(after_help = "Examples:\n  hayward allow list --all")]
    List {
        /// List every project's
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        fields: Fields,
    },
    /// Ask about it again
    #[command(after_help = "Examples:\n  hayward allow rm 9c2e41aa --execute")]
    Rm {
        /// An id from `hayward allow list`
        id: String,
        #[command(flatten)]
        brake: Brake,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let project = context.project();
        match self {
            Self::Add { command, path, global } => {
                context.refuse_inside_run("loosen the guard")?;
                let subject = match command {
                    Some(command) => Subject::command(&command)?,
                    None => {
                        // Kept relative, so that it holds in each of the project's worktrees.
                        let path = resolved(&context.cwd, &path.unwrap_or_default());
                        let inside = path.strip_prefix(&project.root).ok().filter(|_| !global);
                        Subject::Path(inside.unwrap_or(&path).to_owned())
                    }
                };
                let allowance = Allowance { subject, project: (!global).then_some(project.main) };
                AllowList::edit(&context.home, |allowed| {
                    allowed.retain(|other| *other != allowance);
                    allowed.push(allowance.clone());
                    Ok(())
                })?;
                Ok(Reply::new(format!("Allowed {}", line(&allowance))).with_all(keys(&allowance)))
            }
            Self::List { all, fields } => {
                let mut allowed = AllowList::load(&context.home)?.allowed;
                allowed.retain(|allowance| all || allowance.applies_in(&project));
                let lines: Vec<_> = allowed.iter().map(line).collect();
                let text =
                    if lines.is_empty() { "Nothing is allowed".into() } else { lines.join("\n") };
                Ok(Reply::new(text).with_items(allowed.iter().map(keys), &fields))
            }
            Self::Rm { id, brake } => {
                let allowed = AllowList::load(&context.home)?.allowed;
                let ids: Vec<_> = allowed.iter().map(Allowance::id).collect();
                let found =
                    allowed.iter().find(|allowance| allowance.id() == id).ok_or_else(|| {
                        Error::new(
                            "ALLOWANCE_NOT_FOUND",
                            format!("nothing is allowed under the id `{id}`"),
                        )
                        .hint("run `hayward allow list --all`")
                        .suggest(&id, ids.iter().map(String::as_str))
                    })?;
                brake.check(&format!("remove {}", line(found)), keys(found))?;
                AllowList::edit(&context.home, |allowed| {
                    allowed.retain(|other| other != found);
                    Ok(())
                })?;
                Ok(Reply::new(format!("Removed {}", line(found))).with_all(keys(found)))
            }
        }
    }
}

fn line(allowance: &Allowance) -> String {
    let subject = match &allowance.subject {
        Subject::Command(command) => format!("command `{command}`"),
        Subject::Path(path) => format!("path {}", PathBuf::from(".").join(path).display()),
    };
    let place = allowance.project.as_ref().map(|main| main.display().to_string());
    plain(&format!(
        "{}  {subject} in {}",
        allowance.id(),
        place.as_deref().unwrap_or("every project")
    ))
}

fn keys(allowance: &Allowance) -> Value {
    let mut keys = json!(allowance);
    keys["id"] = allowance.id().into();
    keys
}
