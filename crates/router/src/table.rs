//! Sorted tables of hashes, as the lexicon and the index store them.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// FNV-1a with its high bits mixed. `kind` keeps the keys of different tables apart.
pub fn hash(kind: u8, bytes: impl AsRef<[u8]>) -> u64 {
    let step = |sum: u64, byte: &u8| (sum ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    mix(bytes.as_ref().iter().fold(step(0xcbf2_9ce4_8422_2325, &kind), step))
}

pub fn mix(value: u64) -> u64 {
    (value ^ value >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The first row whose leading `u64` is at least `wanted`. Hashes are spread evenly, so the place
/// is computed: a binary search would touch a page of the file at each step.
pub fn seek<const N: usize>(rows: &[[u8; N]], wanted: u64) -> usize {
    let Some(last) = rows.len().checked_sub(1) else { return 0 };
    let key = |at: usize| u64_at(&rows[at], 0);
    let share = |hash: u64| ((u128::from(hash) * rows.len() as u128) >> 64) as usize;
    let mut at = share(wanted);
    for _ in 0..2 {
        at = (at + share(wanted)).saturating_sub(share(key(at))).min(last);
    }
    while at > 0 && key(at - 1) >= wanted {
        at -= 1;
    }
    while at <= last && key(at) < wanted {
        at += 1;
    }
    at
}

/// Zero past the end, so that a damaged file cannot cause a panic.
pub fn u64_at(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub fn u32_at(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_le_bytes(*bytes))
}

/// A map whose keys are hashes already.
pub type ByHash<T> = HashMap<u64, T, BuildHasherDefault<Hashed>>;

#[derive(Default)]
pub struct Hashed(u64);

impl Hasher for Hashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = u64_at(bytes, 0);
    }

    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeks_as_a_binary_search_would() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [0, 1, 2, 7, 1000] {
            let mut keys: Vec<u64> = (0..size).map(|_| random.u64(..)).collect();
            keys.sort();
            let rows: Vec<_> = keys.iter().map(|key| key.to_le_bytes()).collect();
            let absent = (0..200).map(|_| random.u64(..)).chain([0, u64::MAX]);
            for wanted in keys.iter().copied().chain(absent) {
                assert_eq!(seek(&rows, wanted), keys.partition_point(|key| *key < wanted));
            }
        }
    }
}
