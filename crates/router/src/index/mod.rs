//! A search index in one file that is used in place: BM25F over terms, plus one vector for each
//! document. Skills and notes both use it. It is a cache, so a file that is unfit is made again.
//!
//! The layout is a header (a tag, a checksum, the end of each [`Part`]) and then the parts.

mod build;
mod document;
mod search;

use std::fs::{self, File};
use std::time::Duration;

use hayward_store::{Home, files};
use memmap2::Mmap;

pub use build::{Entry, build};
pub use document::{Document, Fields};
pub use search::Query;

use crate::lexicon::{self, DIMENSIONS};
use crate::table::{hash, seek, u32_at, u64_at};

/// Raise it whenever the layout, the weights or the reading of words change.
const FORMAT: u8 = 4;
const FOLDER: &str = "cache/router";
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const PARTS: usize = 8;
const HEADER: usize = 16 + 8 * PARTS;
const SKETCH: usize = DIMENSIONS / 8;
/// A term's hash (`u64`), the end of its postings (`u32`) and how many documents have it (`f32`).
const TERM: usize = 16;
/// BM25's k1: how soon repeats of a term stop adding to the score.
const SATURATION: f32 = 3.0;
/// A posting is a `u32`: the document above these bits, and the term's impact on it in them.
const IMPACT_BITS: u32 = 10;
const IMPACT_MASK: u32 = (1 << IMPACT_BITS) - 1;
const IMPACT_STEP: f32 = (SATURATION + 1.0) / IMPACT_MASK as f32;
/// A vector's components are stored as `i8`, times this.
const VECTOR_SCALE: f32 = 480.0;

#[derive(Clone, Copy)]
enum Part {
    /// Whatever the owner needs to tell that the index is current.
    Note,
    /// The mean length of each field (`f32`), how many documents changed since (`u32`), and the
    /// share of the documents that have examples (`f32`).
    Statistics,
    /// The sign bits of each vector.
    Sketches,
    Terms,
    Postings,
    Vectors,
    PayloadEnds,
    Payloads,
}

pub enum Index {
    Mapped(Mmap),
    Built(Vec<u8>),
}

impl Index {
    /// `None` if it is missing, cut short or of another format.
    pub fn load(home: &Home, name: &str) -> Option<Self> {
        let file = File::open(home.root().join(FOLDER).join(name)).ok()?;
        // SAFETY: the file is only ever replaced by a rename, never changed in place.
        let bytes = unsafe { Mmap::map(&file) }.ok()?;
        let fits = u64_at(&bytes, 0) == tag() && u64_at(&bytes, HEADER - 8) == bytes.len() as u64;
        fits.then_some(Self::Mapped(bytes))
    }

    /// A cache only saves time, so a home that cannot be written is no error.
    pub fn save(&self, home: &Home, name: &str) {
        let Ok(folder) = home.ensure(FOLDER) else { return };
        let _ = files::write_atomically(&folder.join(name), self.bytes());
        // Worktrees come and go, and each leaves an index behind.
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let age = entry.metadata().ok().and_then(|meta| meta.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > UNUSED_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// Reads the whole file, so it is too slow for the hook.
    pub fn is_whole(&self) -> bool {
        u64_at(self.bytes(), 8) == checksum(&self.bytes()[16..])
    }

    pub fn len(&self) -> usize {
        self.part(Part::Sketches).len() / SKETCH
    }

    pub fn note(&self) -> &[u8] {
        self.part(Part::Note)
    }

    pub fn payload(&self, document: usize) -> &[u8] {
        let end = |document: usize| u32_at(self.part(Part::PayloadEnds), 4 * document) as usize;
        let start = document.checked_sub(1).map_or(0, end);
        self.part(Part::Payloads).get(start..end(document)).unwrap_or_default()
    }

    /// The first document with this [`Document::label`].
    pub fn with_label(&self, label: u64) -> Option<usize> {
        Some(self.postings_of(label)?.1.first().map(|posting| unpack(*posting))?.0)
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            Self::Built(bytes) => bytes,
        }
    }

    fn part(&self, part: Part) -> &[u8] {
        let end = |part: usize| u64_at(self.bytes(), 16 + 8 * part) as usize;
        let start = (part as usize).checked_sub(1).map_or(HEADER, end);
        self.bytes().get(start..end(part as usize)).unwrap_or_default()
    }

    fn terms(&self) -> &[[u8; TERM]] {
        self.part(Part::Terms).as_chunks().0
    }

    /// How many documents have the term, and the postings of those in which it matters most.
    fn postings_of(&self, term: u64) -> Option<(f32, &[[u8; 4]])> {
        let row = seek(self.terms(), term);
        (u64_at(self.terms().get(row)?, 0) == term).then(|| self.postings_at(row))
    }

    fn postings_at(&self, row: usize) -> (f32, &[[u8; 4]]) {
        let end = |row: usize| u32_at(&self.terms()[row], 8) as usize;
        let all = self.part(Part::Postings).as_chunks().0;
        let postings = all.get(row.checked_sub(1).map_or(0, end)..end(row));
        (f32::from_bits(u32_at(&self.terms()[row], 12)), postings.unwrap_or_default())
    }

    fn vector(&self, document: usize) -> &[u8] {
        let start = document * DIMENSIONS;
        self.part(Part::Vectors).get(start..start + DIMENSIONS).unwrap_or_default()
    }
}

/// The document, and the term's impact on it.
fn unpack(posting: [u8; 4]) -> (usize, f32) {
    let posting = u32::from_le_bytes(posting);
    let impact = (posting & IMPACT_MASK) as f32 * IMPACT_STEP;
    ((posting >> IMPACT_BITS) as usize, impact)
}

fn sketch(negative: impl Iterator<Item = bool>) -> [u8; SKETCH] {
    let mut bits = [0; SKETCH];
    negative.enumerate().for_each(|(at, negative)| bits[at / 8] |= u8::from(negative) << (at % 8));
    bits
}

fn tag() -> u64 {
    hash(FORMAT, env!("CARGO_PKG_VERSION")) ^ lexicon::fingerprint()
}

fn checksum(bytes: &[u8]) -> u64 {
    u64_at(blake3::hash(bytes).as_bytes(), 0)
}
