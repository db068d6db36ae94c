use hayward_skills::Library;
use hayward_skills::inventory::Presence;
use hayward_store::{Error, Result};

use super::text;
use crate::context::Context;
use crate::reply::{Reply, plain};

/// Print a skill, whole
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills show pdf
  hayward skills show pdf --json    With its scan and its promotion fields")]
pub struct Args {
    name: String,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        let known = library.known(&self.name)?;
        if known.presence == Presence::Quarantined {
            // An agent that ran this would have loaded the skill.
            let key = &known.key;
            return Err(Error::new("SKILL_QUARANTINED", format!("{key} is in quarantine"))
                .hint(format!("a person can review it with `hayward skills release {key}`")));
        }
        let skill = known.read()?;
        let (name, trust, state) = (plain(&skill.name), known.trust.as_str(), known.state());
        let mut shown = format!("Skill: {name} ({trust}, {state})\n");
        if !known.folder.as_os_str().is_empty() {
            shown += &format!("Folder: {}\n", plain(&known.folder.to_string_lossy()));
        }
        if !context.json {
            return Ok(Reply::new(format!("{shown}\n{}", text::lines(&skill.text))));
        }
        let examined = library.examine(std::slice::from_ref(&known))?.remove(0);
        Ok(Reply::default()
            .with_all(super::audit::item(&known, &examined))
            .with("metadata", skill.metadata())
            .with("text", &skill.text))
    }
}
