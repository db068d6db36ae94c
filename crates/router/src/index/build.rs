//! Makes an index from documents, copying from an older one those that have not changed.

use rayon::prelude::*;

use super::document::{Document, EXAMPLES, FIELDS, TERM_WEIGHTS};
use super::{
    HEADER, IMPACT_BITS, IMPACT_MASK, Index, PARTS, Part, SATURATION, SKETCH, VECTOR_SCALE,
};
use super::{checksum, sketch, tag, unpack};
use crate::table::u32_at;

/// BM25's b: how much a long field is marked down.
const LENGTH_PENALTY: f32 = 0.85;
/// A term keeps only the documents in which it matters most, which bounds the cost of a search.
const MOST_POSTINGS: usize = 256;
/// An index of no more documents than this is quick to make afresh.
const SMALL: usize = 512;
/// Starting threads costs more than sorting fewer postings than this.
const WORTH_THREADS: usize = 200_000;

pub enum Entry<'a> {
    /// The document with this number in the older index.
    Kept(usize),
    New {
        document: &'a Document,
        payload: &'a [u8],
    },
}

impl Index {
    /// Whether [`build`] may keep documents of this index. Those keep the mean lengths of its day,
    /// so it is made afresh once much has changed, and whenever that is quick.
    pub fn can_absorb(&self, changes: usize) -> bool {
        changes == 0 || self.len() > SMALL && self.changes() + changes <= self.len() / 8
    }

    fn changes(&self) -> usize {
        u32_at(self.part(Part::Statistics), 4 * FIELDS) as usize
    }

    pub(super) fn taught_share(&self) -> f32 {
        f32::from_bits(u32_at(self.part(Part::Statistics), 4 * FIELDS + 4))
    }
}

pub fn build(older: Option<&Index>, entries: &[Entry], note: &[u8]) -> Index {
    let new = || {
        entries.iter().enumerate().filter_map(|(number, entry)| match entry {
            Entry::New { document, .. } => Some((number, *document)),
            Entry::Kept(_) => None,
        })
    };
    let means: [f32; FIELDS] = std::array::from_fn(|field| match older {
        Some(older) => f32::from_bits(u32_at(older.part(Part::Statistics), 4 * field)),
        None => {
            let lengths = new().map(|(_, document)| document.lengths[field]).filter(|n| *n > 0.0);
            let (sum, count) = lengths.fold((0.0, 0.0), |(sum, count), n| (sum + n, count + 1.0));
            (sum / f32::max(count, 1.0)).max(1.0)
        }
    });
    let changes = older.map_or(0, |older| older.changes() + new().count()) as u32;
    let taught = new().filter(|(_, document)| document.lengths[EXAMPLES] > 0.0).count();
    let taught = older.map_or(taught as f32 / entries.len().max(1) as f32, Index::taught_share);

    let mut parts: [Vec<u8>; PARTS] = Default::default();
    parts[Part::Note as usize] = note.to_vec();
    parts[Part::Statistics as usize] =
        [means.map(f32::to_le_bytes).as_flattened(), &changes.to_le_bytes(), &taught.to_le_bytes()]
            .concat();
    let mut renumbered = vec![None; older.map_or(0, Index::len)];
    for (number, entry) in entries.iter().enumerate() {
        let (vector, signs, payload) = match (entry, older) {
            (Entry::New { document, payload }, _) => {
                let vector = document.vector.map(|x| (x * VECTOR_SCALE).round() as i8 as u8);
                (&{ vector }[..], &sketch(document.vector.iter().map(|x| *x < 0.0))[..], *payload)
            }
            (Entry::Kept(was), Some(older)) => {
                renumbered[*was] = Some(number as u32);
                let signs = &older.part(Part::Sketches)[was * SKETCH..][..SKETCH];
                (older.vector(*was), signs, older.payload(*was))
            }
            (Entry::Kept(_), None) => unreachable!("a kept document needs the index that has it"),
        };
        parts[Part::Vectors as usize].extend(vector);
        parts[Part::Sketches as usize].extend(signs);
        parts[Part::Payloads as usize].extend(payload);
        let end = parts[Part::Payloads as usize].len() as u32;
        parts[Part::PayloadEnds as usize].extend(end.to_le_bytes());
    }

    let mut fresh = Vec::with_capacity(new().map(|(_, document)| document.counts.len() + 1).sum());
    new().for_each(|(number, document)| fresh.extend(postings(number, document, &means)));
    if fresh.len() < WORTH_THREADS {
        fresh.sort_unstable();
    } else {
        fresh.par_sort_unstable();
    }
    (parts[Part::Terms as usize], parts[Part::Postings as usize]) =
        merge(older, &renumbered, &fresh);

    let mut bytes = Vec::with_capacity(HEADER + parts.iter().map(Vec::len).sum::<usize>());
    bytes.extend([tag(), 0].map(u64::to_le_bytes).as_flattened());
    let mut end = HEADER;
    for part in &parts {
        end += part.len();
        bytes.extend((end as u64).to_le_bytes());
    }
    parts.into_iter().for_each(|part| bytes.extend(part));
    let sum = checksum(&bytes[16..]);
    bytes[8..16].copy_from_slice(&sum.to_le_bytes());
    Index::Built(bytes)
}

fn postings(
    number: usize,
    document: &Document,
    means: &[f32; FIELDS],
) -> impl Iterator<Item = (u64, u32)> {
    let weights: [f32; FIELDS] = std::array::from_fn(|field| {
        let relative_length = document.lengths[field] / means[field];
        TERM_WEIGHTS[field] / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length)
    });
    let base = (number as u32) << IMPACT_BITS;
    let scored = document.counts.iter().map(move |(term, counts)| {
        let frequency: f32 = counts.iter().zip(weights).map(|(count, weight)| count * weight).sum();
        (*term, base | (frequency / (frequency + SATURATION) * IMPACT_MASK as f32).round() as u32)
    });
    scored.chain(document.label.map(|label| (label, base)))
}

/// The terms and postings of the older index that are kept, joined with the `fresh` ones.
fn merge(
    older: Option<&Index>,
    renumbered: &[Option<u32>],
    fresh: &[(u64, u32)],
) -> (Vec<u8>, Vec<u8>) {
    // A passing mention deep in a body counts as only part of a document that has the term.
    let presence = |posting: u32| (unpack(posting.to_le_bytes()).1 * 1.75).min(1.0);
    let old_terms =
        older.map_or(&[][..], Index::terms).iter().map(|row| crate::table::u64_at(row, 0));
    let mut old_terms = old_terms.enumerate().peekable();
    let mut fresh = fresh.chunk_by(|a, b| a.0 == b.0).peekable();
    let (mut terms, mut postings, mut list) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let next = [old_terms.peek().map(|(_, term)| *term), fresh.peek().map(|group| group[0].0)];
        let Some(term) = next.into_iter().flatten().min() else { return (terms, postings) };
        let mut documents = 0.0;
        list.clear();
        if let Some((older, (row, _))) = older.zip(old_terms.next_if(|(_, old)| *old == term)) {
            let old;
            (documents, old) = older.postings_at(row);
            for posting in old.iter().map(|posting| u32::from_le_bytes(*posting)) {
                match renumbered[(posting >> IMPACT_BITS) as usize] {
                    Some(number) => list.push(number << IMPACT_BITS | posting & IMPACT_MASK),
                    None => documents -= presence(posting),
                }
            }
        }
        for (_, posting) in fresh.next_if(|group| group[0].0 == term).unwrap_or_default() {
            list.push(*posting);
            documents += presence(*posting);
        }
        if list.len() > MOST_POSTINGS {
            list.select_nth_unstable_by_key(MOST_POSTINGS, |posting| {
                (!posting & IMPACT_MASK, *posting)
            });
            list.truncate(MOST_POSTINGS);
        }
        if !list.is_empty() {
            postings.extend(list.iter().flat_map(|posting| posting.to_le_bytes()));
            terms.extend(term.to_le_bytes());
            terms.extend((postings.len() as u32 / 4).to_le_bytes());
            terms.extend(documents.max(0.0).to_le_bytes());
        }
    }
}
