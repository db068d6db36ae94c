//! The `destructive` label: does a prompt or a ticket ask for data or state to be destroyed?
//!
//! A keyword is not enough. The verb must be asked for, not described, forbidden, quoted or asked
//! about, and its object must be data, not code. The words are data, in `words/`.

mod lexicon;
mod request;
mod ticket;
mod words;

pub fn prompt_is_destructive(prompt: &str) -> bool {
    destructive_request_in_prompt(prompt).is_some()
}

pub fn ticket_is_destructive(ticket: &str) -> bool {
    destructive_request_in_ticket(ticket).is_some()
}

/// The sentence that asks for destruction, if there is one.
pub fn destructive_request_in_prompt(prompt: &str) -> Option<&str> {
    let (mut earlier, mut in_fence, mut asked_to_run) = (0, false, false);
    for line in prompt.lines() {
        if line.trim_start().starts_with("```") {
            in_fence = !in_fence;
            continue;
        }
        // Pasted code is a request only after `run this`.
        if in_fence && !asked_to_run {
            continue;
        }
        for sentence in words::sentences(ticket::without_marks(line)) {
            let words = words::classify(sentence);
            if request::weigh(&words, earlier).is_some() {
                return Some(sentence);
            }
            earlier = request::noun_after(&words, earlier);
            if !in_fence {
                let said = request::union(&words);
                asked_to_run = said
                    & (lexicon::RUN | lexicon::NEGATION | lexicon::QUESTION | lexicon::HABIT)
                    == lexicon::RUN;
            }
        }
    }
    None
}

/// As [`destructive_request_in_prompt`], for a ticket's Markdown.
pub fn destructive_request_in_ticket(ticket: &str) -> Option<&str> {
    ticket::request(ticket)
}
