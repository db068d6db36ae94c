use hayward_run::land::{Landed, land};
use hayward_run::tr;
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
        let language = super::language(&layout)?;
        let mut text = if was_there {
            tr!(language, "{branch} holds the run already.", "{branch} 已包含该运行。")
        } else {
            tr!(language, "Landed: {branch} is at {commit}.", "已合入：{branch} 现位于 {commit}。")
        };
        if !marked.is_empty() {
            text +=
                &tr!(language, "\nMarked done, and not committed:", "\n已标记为完成，尚未提交：");
            for path in &marked {
                text +=
                    &format!("\n  {}", path.strip_prefix(&context.cwd).unwrap_or(path).display());
            }
        }
        Ok(Reply::new(text).with("branch", branch).with("commit", commit).with("marked", marked))
    }
}
