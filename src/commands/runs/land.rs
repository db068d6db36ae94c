use hayward_run::land::{Landed, land};
use hayward_store::Result;

use crate::context::Context;
use crate::reply::Reply;

/// Merge a delivered run into your branch, gate the result, and mark its tickets done
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward land calc")]
pub struct Args {
    name: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("land a run")?;
        let layout = super::existing_run(context, Some(&self.name))?;
        let Landed { branch, commit, was_there, marked } = land(&layout, &*super::stop_flag()?)?;
        let mut text = if was_there {
            format!("{branch} holds the run already.")
        } else {
            format!("Landed: {branch} is at {commit}.")
        };
        if !marked.is_empty() {
            text += "\nMarked done, and not committed:";
            for path in &marked {
                text +=
                    &format!("\n  {}", path.strip_prefix(&context.cwd).unwrap_or(path).display());
            }
        }
        Ok(Reply::new(text).with("branch", branch).with("commit", commit).with("marked", marked))
    }
}
