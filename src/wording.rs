//! Times, counts and long texts as every command shows them.

use crate::reply::plain;

/// A stored time in the user's zone, to the second.
pub fn local_time(epoch_ms: u64) -> String {
    let time = jiff::Timestamp::from_millisecond(epoch_ms as i64).unwrap_or_default();
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One line of at most `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => plain(&text[..end]) + "…",
        None => plain(text),
    }
}
