//! Skill gates, and the commands that show what the hook sees and did.

mod change;
mod export;
mod list;
mod log;
mod sessions;
mod set;
mod test;
mod tools;
mod view;

use hayward_hosts::Host;
use hayward_store::{Project, Result};

use crate::context::Context;
use crate::reply::Reply;

pub use set::MatcherArgs;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Tie tool calls to the skills that an agent must read first
    #[command(subcommand, after_help = EXAMPLES)]
    SkillGates(Box<Gates>),
    /// Show the names by which rules match tools
    #[command(subcommand, after_help = tools::EXAMPLES)]
    Tools(tools::Command),
    /// Show which skills each session has loaded
    #[command(subcommand, after_help = sessions::EXAMPLES)]
    Sessions(sessions::Command),
    Log(log::Args),
    /// Answer one hook event from stdin; `init` has the hosts call this
    #[command(after_help = "Examples:\n  hayward hook claude < event.json")]
    Hook {
        /// claude, codex, gemini or opencode
        #[arg(value_parser = host)]
        host: Host,
    },
}

const EXAMPLES: &str = "Examples:
  hayward skill-gates set issues github --command-prefix 'gh issue'
  hayward skill-gates test 'cd app && gh issue list'
  hayward skill-gates list";

#[derive(clap::Subcommand)]
pub enum Gates {
    List(list::List),
    Show(list::Show),
    Set(set::Args),
    Enable(change::Enable),
    Disable(change::Disable),
    Rm(change::Rm),
    Reset(change::Reset),
    Test(test::Args),
    Export(export::Export),
    Import(export::Import),
}

#[derive(clap::Args)]
struct Reach {
    /// The rules for all projects, not this project's own
    #[arg(long)]
    global: bool,
}

impl Reach {
    fn project(&self, context: &Context) -> Option<Project> {
        (!self.global).then(|| context.project())
    }
}

fn host(name: &str) -> Result<Host, &'static str> {
    Host::from_name(name).ok_or("it must be claude, codex, gemini or opencode")
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::SkillGates(command) => command.run(context),
            Self::Tools(command) => command.run(context),
            Self::Sessions(command) => command.run(context),
            Self::Log(args) => args.run(context),
            // Only with further flags, and stdout is the host's: no envelope may follow the reply.
            Self::Hook { host } => {
                crate::hook::run(host);
                std::process::exit(0)
            }
        }
    }
}

impl Gates {
    fn run(self, context: &Context) -> Result<Reply> {
        if !matches!(self, Self::List(_) | Self::Show(_) | Self::Test(_) | Self::Export(_)) {
            context.refuse_inside_run("change a skill gate")?;
        }
        match self {
            Self::List(args) => args.run(context),
            Self::Show(args) => args.run(context),
            Self::Set(args) => args.run(context),
            Self::Enable(args) => args.run(context),
            Self::Disable(args) => args.run(context),
            Self::Rm(args) => args.run(context),
            Self::Reset(args) => args.run(context),
            Self::Test(args) => args.run(context),
            Self::Export(args) => args.run(context),
            Self::Import(args) => args.run(context),
        }
    }
}
