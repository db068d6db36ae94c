use hayward_skills::Library;
use hayward_skills::manage::Managed;
use hayward_store::Result;
use serde_json::json;

use super::{Global, text};
use crate::context::Context;
use crate::reply::{Brake, Reply, plain};

/// Remove a skill, its links and its lock entry; `hayward undo` brings them back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills rm pdf              Show what would go
  hayward skills rm pdf --execute")]
pub struct Args {
    name: String,
    #[command(flatten)]
    global: Global,
    #[command(flatten)]
    brake: Brake,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        let mut skill = Managed::open(library, &self.name, self.global.scope())?;
        let (paths, key) = (skill.plan_removal()?, skill.known.key.clone());
        let shown: Vec<_> = paths.iter().map(|path| plain(&path.to_string_lossy())).collect();
        let would = format!("remove {key} from\n  {}", shown.join("\n  "));
        self.brake.check(&would, json!({"name": key, "paths": shown}))?;
        let snapshot = super::save_before(context, &paths, &format!("rm {key}"))?;
        skill.remove()?;
        let shown = format!("Removed {key}; `hayward undo {snapshot}` brings it back");
        Ok(Reply::new(shown + &text::namesake(&skill))
            .with("removed", [key])
            .with("snapshot", snapshot))
    }
}
