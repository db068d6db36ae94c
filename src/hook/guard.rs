//! The guard's part in each event.

use hayward_hosts::hook::{Call, Reply};
use hayward_store::Result;

use super::Hook;

/// Speaks first on every tool call. `None` lets the gates decide.
pub fn before_tool(_hook: &Hook, _call: &Call) -> Result<Option<Reply>> {
    Ok(None)
}

/// A gate refused a call that [`before_tool`] let through, so it will come again.
pub fn refused_later(_hook: &Hook, _call: &Call) -> Result<()> {
    Ok(())
}

pub fn after_tool(_hook: &Hook, _call: &Call, _failed: bool) -> Result<()> {
    Ok(())
}

/// Text to add to the prompt.
pub fn prompt(_hook: &Hook, _text: &str) -> Result<Option<String>> {
    Ok(None)
}

/// A skill that asks for a checkpoint is being loaded.
pub fn start_checkpoint(_hook: &Hook) -> Result<()> {
    Ok(())
}

/// The last resort, for an event that cannot be read or judged. It must not need the home.
pub fn looks_destructive(_payload: &str) -> bool {
    false
}
