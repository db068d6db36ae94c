//! Any sequence of records folds to a state from which a decision can be made.
#![no_main]

use hayward_run::journal::Record;
use hayward_run::state::State;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut state = State::default();
    for record in text.lines().filter_map(|line| serde_json::from_str::<Record>(line).ok()) {
        state.apply(record.at, &record.event);
        state.decide(record.at);
        state.status();
    }
});
