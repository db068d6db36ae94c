use hayward_skills::Library;
use hayward_skills::lock::Contract;
use hayward_skills::manage::Managed;
use hayward_store::Result;

use super::Global;
use crate::context::Context;
use crate::reply::Reply;

/// Declare a skill's contract in the lock; an empty text takes a part back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills set pdf --inputs 'A PDF' --outputs 'Its text' --verification 'Pages are counted'
  hayward skills set deploy --rollback 'Run `helm rollback`'")]
#[command(group(clap::ArgGroup::new("parts").required(true).multiple(true)))]
pub struct Args {
    name: String,
    /// What the skill needs
    #[arg(long, value_name = "TEXT", group = "parts")]
    inputs: Option<String>,
    /// What it produces
    #[arg(long, value_name = "TEXT", group = "parts")]
    outputs: Option<String>,
    /// How its result is checked
    #[arg(long, value_name = "TEXT", group = "parts")]
    verification: Option<String>,
    /// How its effects are reversed
    #[arg(long, value_name = "TEXT", group = "parts")]
    rollback: Option<String>,
    #[command(flatten)]
    global: Global,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        context.refuse_inside_run("declare a skill's contract")?;
        let Self { name, inputs, outputs, verification, rollback, global } = self;
        let mut skill = Managed::open(library, &name, global.scope())?;
        let changed = skill.set_contract(Contract { inputs, outputs, verification, rollback })?;
        let standing = library.examine(std::slice::from_ref(&skill.known))?.remove(0).standing;
        let key = &skill.known.key;
        let mut shown = format!("Set the contract of {key}");
        if let Some(missing) = standing.as_ref().map(|it| &it.missing).filter(|it| !it.is_empty()) {
            shown += &format!(". To be promoted it still needs:\n- {}", missing.join("\n- "));
        }
        Ok(Reply::new(shown).with("name", key).with("changed", changed).with_all(standing))
    }
}
