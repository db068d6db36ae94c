//! Work on many skills at once.

use rayon::prelude::*;

/// In order. Starting threads costs more than a little work, so a few items get none.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < 64 {
        items.iter().map(work).collect()
    } else {
        items.par_iter().map(work).collect()
    }
}
