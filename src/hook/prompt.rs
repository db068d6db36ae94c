//! What the router adds to a prompt.

use hayward_store::Result;

use super::Hook;

pub fn session_started(_hook: &Hook) -> Result<()> {
    Ok(())
}

pub fn context(_hook: &Hook, _prompt: &str) -> Result<Option<String>> {
    Ok(None)
}
