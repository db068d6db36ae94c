use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::reply::Reply;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward completions bash > ~/.local/share/bash-completion/completions/hayward
  hayward completions fish > ~/.config/fish/completions/hayward.fish")]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Reply {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hayward", &mut script);
        let script = String::from_utf8_lossy(&script);
        Reply::new(script.clone()).with("script", script)
    }
}
