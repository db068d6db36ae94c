use hayward_gates::grants;
use hayward_skills::{Found, Library};
use hayward_store::Result;

use crate::context::Context;
use crate::reply::{Reply, note, plain};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let an agent load a skill; an agent with any grant may load only what it was granted
    #[command(
        after_help = "Examples:\n  hayward skills grant review pdf\n  hayward skills grant codex deploy"
    )]
    Grant(Args),
    /// Take a grant back; an agent with none left may load any skill
    #[command(after_help = "Examples:\n  hayward skills revoke review pdf")]
    Revoke(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// A role in a run, a subagent type or a host's name
    agent: String,
    skill: String,
}

impl Command {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        context.refuse_inside_run("change a grant")?;
        let (home, project) = (&context.home, &context.project());
        let (Self::Grant(Args { agent, skill }) | Self::Revoke(Args { agent, skill })) = &self;
        let changed = match self {
            Self::Grant(_) => {
                if let Ok(Found::Missing) = library.find_afresh(skill) {
                    note(format_args!("warning: no skill named {skill:?} is installed"));
                }
                grants::grant(home, project, agent, skill)?
            }
            Self::Revoke(_) => grants::revoke(home, project, agent, skill)?,
        };
        let all = grants::list(home, project)?;
        let own = all.iter().filter(|grant| grant.agent.eq_ignore_ascii_case(agent.trim()));
        let granted: Vec<_> = own.map(|grant| grant.skill.as_str()).collect();
        let shown = match granted.as_slice() {
            [] => format!("{agent} has no grants, so it may load any skill"),
            _ => format!("{agent} may load only the built-in skills and {}", granted.join(", ")),
        };
        Ok(Reply::new(plain(&shown))
            .with("agent", agent)
            .with("changed", changed)
            .with("granted", granted))
    }
}
