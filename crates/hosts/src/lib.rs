//! All that differs between hosts: hook events and replies, wiring, and headless launch.
//! One folder per host. It never knows why a call is refused.

mod claude;
mod codex;
mod gemini;
pub mod headless;
pub mod hook;
mod opencode;
pub mod wiring;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Host {
    pub const ALL: [Host; 4] = [Host::Claude, Host::Codex, Host::Gemini, Host::OpenCode];

    /// The name on the command line and in the tier table, which is also the host's program.
    pub fn name(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Codex => "codex",
            Host::Gemini => "gemini",
            Host::OpenCode => "opencode",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Host::Claude => "Claude Code",
            Host::Codex => "Codex",
            Host::Gemini => "Gemini CLI",
            Host::OpenCode => "OpenCode",
        }
    }

    pub fn from_name(name: &str) -> Option<Host> {
        Host::ALL.into_iter().find(|host| host.name() == name)
    }
}
