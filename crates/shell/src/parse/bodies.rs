//! Long bodies of groups, loops and functions. The parser's tree for one is ninety times its size,
//! so its statements are set aside, and read a piece at a time when they are followed.

use std::ops::Range;
use std::sync::Mutex;

use super::{PIECE, is_taken, next_cut, on_a_fitting_stack, whole_statements};
use crate::syntax::{Part, Script};

/// Stands for statements that have been set aside, with their number.
pub const MARK: &str = "\0statements";

const STRETCH: usize = 2 << 10;
/// How many lines further the end of a stretch is looked for.
const TRIES: usize = 32;
/// The search may parse this many times the text that it has passed.
const EFFORT: usize = 10;

/// `None` if nothing can be set aside. The parser confirms that each mark stands where a statement
/// may, so the text means what it would if it were read whole.
pub fn script(text: &str) -> Option<Script> {
    let mut stretches = stretches(text);
    for _ in 0..2 {
        let (mut shorter, mut bodies, mut done) = (String::new(), Vec::new(), 0);
        for &Range { start, end } in &stretches {
            shorter += &format!("{} {MARK}{}", &text[done..start], bodies.len());
            bodies.push(Mutex::new(Some(Part::Quoted(text[start..end].into()))));
            // The separator at its end stays.
            done = end - 1;
        }
        if bodies.is_empty() {
            break;
        }
        let script = on_a_fitting_stack(&(shorter + &text[done..]), false, &bodies).ok()?;
        if bodies.iter().all(is_taken) {
            return Some(script);
        }
        // One that is left only looked like statements, as inside quotation marks.
        let mut taken = bodies.iter().map(is_taken);
        stretches.retain(|_| taken.next() == Some(true));
    }
    None
}

/// Parts of the text that are whole statements when they are read alone.
fn stretches(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut at, mut spent) = (Vec::<Range<usize>>::new(), 0, 0);
    while spent < EFFORT * (at + 8 * PIECE)
        && let Some(first) = next_cut(&text[at..], STRETCH)
    {
        let (rest, separator) = (&text[at..], text.as_bytes()[at + first - 1]);
        let mut cuts = memchr::memchr_iter(separator, &rest.as_bytes()[first - 1..]).take(TRIES);
        let is_whole = |length: &usize| {
            spent += length;
            whole_statements(&rest[..*length]).is_some()
        };
        let Some(length) = cuts.by_ref().map(|further| first + further).find(is_whole) else {
            // The next line end would begin a here-document's body.
            if separator == b';' && rest[..first].contains("<<") {
                break;
            }
            // One line on, the next try starts in another part of a statement.
            at += next_cut(rest, 0).unwrap_or(first);
            continue;
        };
        match found.last_mut().filter(|last| last.end == at && last.len() + length < PIECE) {
            Some(last) => last.end += length,
            None => found.push(at..at + length),
        }
        at += length;
    }
    found
}
