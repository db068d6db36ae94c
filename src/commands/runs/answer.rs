use hayward_run::{control, journal, tr, view};
use hayward_store::mask::Masker;
use hayward_store::{Error, Result};

use super::summary;
use crate::context::Context;
use crate::reply::{Reply, note};

/// Answer a slice's question, or confirm a destructive step
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward answer calc 03 \"Round half to even\"
  hayward answer calc 04 --confirm --rollback \"If the import fails, restore last night's dump\"")]
pub struct Args {
    name: String,
    slice: String,
    #[arg(required_unless_present = "confirm", allow_hyphen_values = true)]
    text: Option<String>,
    /// Allow the destructive ticket or command that the question names
    #[arg(long, requires = "rollback")]
    confirm: bool,
    /// When and how to go back
    #[arg(long, requires = "confirm", value_name = "TEXT")]
    rollback: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("answer for the user")?;
        let text = self.text.as_deref().unwrap_or("Confirmed.").trim();
        if text.is_empty()
            || self.rollback.as_ref().is_some_and(|rollback| rollback.trim().is_empty())
        {
            return Err(Error::usage("the answer or the rollback condition is empty"));
        }
        let layout = super::existing_run(context, Some(&self.name))?;
        control::answer(&layout, &self.slice, text, self.rollback.as_deref())?;
        let state = journal::fold(&layout)?;
        let (language, again) = (state.settings.language, view::run_command(&state));
        if Masker::new(&context.env).mask(text) != text {
            note(tr!(
                language,
                "What looks like a secret in the answer is masked, for the agent too. Pass secrets in the environment or by `copy`.",
                "答复中疑似机密的内容已被遮蔽，代理也看不到。请通过环境变量或 `copy` 传递机密。"
            ));
        }
        let next = if journal::is_live(&layout) {
            tr!(language, "Recorded. The run is acting on it.", "已记录，运行正在据此继续。")
        } else {
            tr!(
                language,
                "Recorded. `{again}` goes on from here.",
                "已记录。运行 `{again}` 即可继续。"
            )
        };
        summary::status(&layout, &next)
    }
}
