//! The `destructive` label: does a prompt or a ticket ask for data or state to be destroyed?

pub fn prompt_is_destructive(prompt: &str) -> bool {
    destructive_request_in_prompt(prompt).is_some()
}

pub fn ticket_is_destructive(ticket: &str) -> bool {
    destructive_request_in_ticket(ticket).is_some()
}

/// The sentence that asks for destruction, if there is one.
pub fn destructive_request_in_prompt(_prompt: &str) -> Option<&str> {
    None
}

/// As [`destructive_request_in_prompt`], for a ticket's Markdown.
pub fn destructive_request_in_ticket(_ticket: &str) -> Option<&str> {
    None
}
