//! The shipped word data, read in place: nothing is loaded at start-up. `lexicon/build.py` makes it.
//!
//! Little-endian: the counts of keys and of words (`u32`); the sorted keys (48 bits of hash, then
//! 16 of row); one row for each English word; one row of links for each foreign word.

use crate::table::{hash, mix, seek, u32_at, u64_at};

static DATA: &[u8] = include_bytes!("../lexicon/lexicon.bin");

pub const DIMENSIONS: usize = 256;
const PACKED: usize = DIMENSIONS / 2;
/// Four English words (`u16`), each with a weight (`u8`).
const LINKS: usize = 12;
/// The vector in nibbles, the term (`u16`), the salience (`u8`), a spare byte, and related words.
const ROW: usize = PACKED + 4 + LINKS;
const STOP: u16 = u16::MAX;

pub type Vector = [f32; DIMENSIONS];

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Table {
    English = b'e',
    EnglishStem = b'E',
    /// Without accents, as is `PortugueseStem`.
    Portuguese = b'p',
    PortugueseStem = b'P',
    Chinese = b'z',
}

#[derive(Clone, Copy)]
pub enum Entry {
    /// A word that says nothing about the task.
    Stop,
    English(Word),
    Foreign(Links),
}

/// An English word. The commoner it is, the lower its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word(pub u16);

#[derive(Clone, Copy)]
pub struct Links(&'static [u8]);

/// Differs between builds of the lexicon, so that an index made with another is not used.
pub fn fingerprint() -> u64 {
    mix(u64_at(DATA, 0)) ^ DATA.len() as u64
}

pub fn find(table: Table, text: &str) -> Option<Entry> {
    let keys = DATA[8..words_start()].as_chunks::<8>().0;
    let wanted = hash(table as u8, text) >> 16;
    let key = u64::from_le_bytes(*keys.get(seek(keys, wanted << 16))?);
    (key >> 16 == wanted).then(|| match (key as u16, table) {
        (STOP, _) => Entry::Stop,
        (row, Table::English | Table::EnglishStem) => Entry::English(Word(row)),
        (row, _) => {
            let glosses = words_start() + u32_at(DATA, 4) as usize * ROW;
            Entry::Foreign(Links(&DATA[glosses + usize::from(row) * LINKS..][..LINKS]))
        }
    })
}

fn words_start() -> usize {
    8 + u32_at(DATA, 0) as usize * 8
}

impl Word {
    fn row(self) -> &'static [u8] {
        &DATA[words_start() + usize::from(self.0) * ROW..][..ROW]
    }

    /// The same for all words of one stem.
    pub fn term(self) -> u64 {
        hash(b't', &self.row()[PACKED..PACKED + 2])
    }

    /// From 0 to 1: how much the word says about the subject of a text.
    pub fn salience(self) -> f32 {
        f32::from(self.row()[PACKED + 2]) / 255.0
    }

    /// The terms nearest in meaning, with their cosines.
    pub fn related(self) -> impl Iterator<Item = (u64, f32)> {
        // These links name the first word of a stem, so its row need not be read.
        let links = Links(&self.row()[PACKED + 4..]).words();
        links.map(|(word, cosine)| (hash(b't', word.0.to_le_bytes()), cosine))
    }

    pub fn add_to(self, sum: &mut Vector, weight: f32) {
        let (low, high) = sum.split_at_mut(PACKED);
        for ((byte, low), high) in self.row()[..PACKED].iter().zip(low).zip(high) {
            *low += (f32::from(byte & 15) - 7.5) * weight;
            *high += (f32::from(byte >> 4) - 7.5) * weight;
        }
    }
}

impl Links {
    /// Best first.
    pub fn words(self) -> impl Iterator<Item = (Word, f32)> {
        let links = self.0.as_chunks::<3>().0.iter().take_while(|link| link[2] > 0);
        links.map(|&[low, high, weight]| {
            (Word(u16::from_le_bytes([low, high])), f32::from(weight) / 255.0)
        })
    }
}

/// Scales the vector to length one, unless it is zero, and returns the length that it had.
pub fn normalise(vector: &mut Vector) -> f32 {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|x| *x /= length);
    length
}
