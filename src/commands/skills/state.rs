//! The commands that switch one of a skill's states, which the lock shares with the team.

use hayward_skills::Library;
use hayward_skills::manage::Managed;
use hayward_store::Result;

use super::{Global, text};
use crate::context::Context;
use crate::reply::Reply;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let a skill with good evidence be loaded without being asked for
    #[command(after_help = "Examples:\n  hayward skills promote pdf")]
    Promote(Args),
    /// Take a promotion back
    #[command(after_help = "Examples:\n  hayward skills demote pdf")]
    Demote(Args),
    /// Pin a skill's content against updates and agents' edits
    #[command(after_help = "Examples:\n  hayward skills freeze pdf")]
    Freeze(Args),
    /// Let a frozen skill change again
    #[command(after_help = "Examples:\n  hayward skills unfreeze pdf")]
    Unfreeze(Args),
    /// Hide a skill from the hosts and the router, and keep it
    #[command(after_help = "Examples:\n  hayward skills disable pdf")]
    Disable(Args),
    /// Bring a disabled skill back
    #[command(after_help = "Examples:\n  hayward skills enable pdf")]
    Enable(Args),
}

#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[command(flatten)]
    global: Global,
}

impl Command {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        type Switch = fn(&mut Managed) -> Result<bool>;
        let (args, now, switch): (_, _, Switch) = match self {
            Self::Promote(args) => (args, "promoted", |skill| skill.promote()),
            Self::Demote(args) => (args, "not promoted", |skill| skill.demote()),
            Self::Freeze(args) => (args, "frozen", |skill| skill.freeze()),
            Self::Unfreeze(args) => (args, "not frozen", |skill| skill.unfreeze()),
            Self::Disable(args) => (args, "disabled", |skill| skill.set_disabled(true)),
            Self::Enable(args) => (args, "enabled", |skill| skill.set_disabled(false)),
        };
        context.refuse_inside_run("change a skill's state")?;
        let mut skill = Managed::open(library, &args.name, args.global.scope())?;
        let changed = switch(&mut skill)?;
        let key = &skill.known.key;
        let mut shown = format!("{key} is {} {now}", if changed { "now" } else { "already" });
        if now == "promoted" && library.is_destructive(&skill.known.read()?) {
            shown += "; being destructive, it is still never loaded unasked";
        }
        if now == "disabled" {
            shown += &text::namesake(&skill);
        }
        Ok(Reply::new(shown).with("name", key).with("changed", changed))
    }
}
