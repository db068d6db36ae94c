//! Tickets in every format, and the other text that a run reads or stores.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = hayward_tickets::read_text(text);
    hayward_tickets::fingerprint(text);
    hayward_label::ticket_is_destructive(text);
    hayward_label::prompt_is_destructive(text);
    hayward_run::defaults::has_tier_table(text);
    hayward_store::mask::Masker::default().mask(text);
});
