//! How far a skill is believed. It comes from where the skill came from, never from what it says.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    Builtin,
    Trusted,
    Community,
    AgentCreated,
    #[default]
    Local,
}
