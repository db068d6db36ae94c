//! Scores documents for a text: the cosine of their vectors, plus BM25F on a comparable scale.

use super::document::{meaning, pairs};
use super::{
    IMPACT_BITS, IMPACT_MASK, IMPACT_STEP, Index, Part, SKETCH, VECTOR_SCALE, sketch, unpack,
};
use crate::lexicon::{DIMENSIONS, Vector, Word};
use crate::table::ByHash;
use crate::words::{self, Role, Token};

const TERMS_AGAINST_VECTOR: f32 = 0.5;
/// The worth of a neighbouring pair of words, and of a word of like meaning, beside a word itself.
const PAIR: f32 = 0.25;
const RELATED: f32 = 0.75;
/// The worth of a phrase that a past prompt also has.
const PHRASE: f32 = 0.3;
/// A request is at the start of a long prompt, or else at its end. Between them is pasted matter.
const OPENING: usize = 2_000;
const ENDING: usize = 500;
/// A pasted log says the same words on every line.
const MOST_REPEATS: usize = 3;
const MOST_TERMS: usize = 48;
const MOST_PAIRS: usize = 24;
const MOST_EXPANDED: usize = 16;
/// In an index larger than this, only the likeliest documents get their exact cosine.
const ALL_EXACT: usize = 512;
const LIKELIEST: usize = 24;
/// They are taken from at least this many, whose terms match best.
const CONTENDERS: usize = 128;
/// Of a score for terms.
const UNIT: f32 = 1.0 / 8192.0;
/// Imagined further documents, without which every term of a tiny index would look common.
const PRIOR_DOCUMENTS: f32 = 16.0;
/// An imagined further term, without which one word that matches would be a certain match.
const PRIOR_WEIGHT: f32 = 1.0;
/// Once every skill has examples: the power that a word's salience loses, and its rarity gains.
const SALIENCE_UNLEARNED: f32 = 0.75;
const RARITY_LEARNED: f32 = 1.25;

pub struct Query<'a> {
    opening: &'a str,
    terms: Vec<Term>,
    /// Of the vector of term weights.
    length: f32,
    /// Each word, with its weight and the emphasis of its place.
    words: Vec<(Word, f32, f32)>,
}

struct Term {
    term: u64,
    weight: f32,
    /// Whose related words may stand in for it.
    word: Option<Word>,
}

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub document: usize,
    /// About 0 for an unrelated text, and about 1 for a clear match.
    pub score: f32,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Self {
        let (opening, rest) = text.split_at(text.floor_char_boundary(OPENING));
        let mut tokens = words::tokens(opening);
        tokens.extend(words::tokens(
            &rest[rest.floor_char_boundary(rest.len().saturating_sub(ENDING))..],
        ));
        let placed = with_emphasis(&tokens);
        let words = placed.iter().filter_map(|(t, emphasis)| Some((t.word?, t.weight, *emphasis)));
        let words = words.collect();

        let mut by_term = placed;
        by_term.sort_by_key(|(token, _)| token.term);
        let (mut terms, mut squares) = (Vec::new(), PRIOR_WEIGHT);
        for uses in by_term.chunk_by(|a, b| a.0.term == b.0.term) {
            let Token { term, word, role, .. } = uses[0].0;
            let count: f32 = uses.iter().map(|(token, _)| token.weight).sum();
            let emphasis = uses.iter().map(|(_, emphasis)| *emphasis).fold(0.0, f32::max);
            let salience = word.map_or(0.8, Word::salience).sqrt().sqrt();
            let weight = count.min(count.sqrt()) * emphasis * salience;
            squares += if role == Role::Original { 0.0 } else { weight * weight };
            terms.push(Term { term, weight, word });
        }
        terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        terms.truncate(MOST_TERMS);
        terms.iter_mut().skip(MOST_EXPANDED).for_each(|term| term.word = None);
        for (term, weight) in pairs(&tokens).take(MOST_PAIRS) {
            if terms.iter().all(|known| known.term != term) {
                terms.push(Term { term, weight: weight * PAIR, word: None });
            }
        }
        Self { opening, terms, length: squares.sqrt(), words }
    }

    fn phrases(&self) -> Vec<Term> {
        let mut phrases: Vec<_> = words::phrases(self.opening).take(MOST_TERMS).collect();
        phrases.sort_unstable();
        phrases.dedup();
        phrases.into_iter().map(|term| Term { term, weight: PHRASE, word: None }).collect()
    }
}

/// Words count for less the further they are from either end of the text.
fn with_emphasis(tokens: &[Token]) -> Vec<(Token, f32)> {
    let words = tokens.iter().filter(|token| token.role == Role::Main).count();
    let fading = |distance: usize| 1.0 / (1.0 + 0.03 * distance as f32);
    let mut place = 0;
    let mut uses = ByHash::<usize>::default();
    let placed = tokens.iter().filter_map(|token| {
        let emphasis = fading(place).max(0.6 * fading(words - place));
        place += usize::from(token.role == Role::Main);
        let uses = uses.entry(token.term).or_default();
        *uses += 1;
        (*uses <= MOST_REPEATS).then_some((*token, emphasis))
    });
    placed.collect()
}

impl Index {
    /// The best documents, best first.
    pub fn search(&self, query: &Query, most: usize) -> Vec<Hit> {
        let (scores, vector) = (self.term_scores(query), self.meaning_of(query));
        let mut hits = if self.len() > ALL_EXACT {
            let likeliest = self.likeliest(&vector, &scores, LIKELIEST.max(most));
            self.exact(likeliest.iter().map(|hit| hit.document), &vector, &scores)
        } else {
            self.exact(0..self.len(), &vector, &scores)
        };
        keep_best(&mut hits, most);
        hits
    }

    /// The one that [`Index::search`] would put first.
    pub fn best_of(&self, query: &Query, documents: [usize; 2]) -> usize {
        let mut hits =
            self.exact(documents.into_iter(), &self.meaning_of(query), &self.term_scores(query));
        keep_best(&mut hits, 1);
        hits[0].document
    }

    fn exact(
        &self,
        documents: impl Iterator<Item = usize>,
        vector: &Vector,
        scores: &[u16],
    ) -> Vec<Hit> {
        let wanted: [i16; DIMENSIONS] = vector.map(|x| (x * VECTOR_SCALE).round() as i16);
        let hit = |document| {
            let products = self.vector(document).iter().zip(&wanted);
            let dot: i32 = products.map(|(a, b)| i32::from(*a as i8) * i32::from(*b)).sum();
            let cosine = dot as f32 / (VECTOR_SCALE * VECTOR_SCALE);
            Hit { document, score: f32::from(scores[document]) * UNIT + cosine }
        };
        documents.map(hit).collect()
    }

    /// Past prompts show which words tell these very skills apart. So the more skills have some, the
    /// more a word counts by its rarity among them, and the less by its salience in any text.
    fn meaning_of(&self, query: &Query) -> Vector {
        let taught = self.taught_share();
        let importance = |word: Word| {
            if taught == 0.0 {
                return word.salience();
            }
            let documents = self.postings_of(word.term()).map_or(0.0, |(documents, _)| documents);
            word.salience().powf(1.0 - SALIENCE_UNLEARNED * taught)
                * self.rarity(documents).powf(RARITY_LEARNED * taught)
        };
        let words = query.words.iter().copied();
        meaning(words.map(|(word, weight, emphasis)| (word, weight, emphasis * importance(word))))
    }

    /// Of a term that so many documents have.
    fn rarity(&self, documents: f32) -> f32 {
        let total = self.len() as f32 + PRIOR_DOCUMENTS;
        (1.0 + (total - documents + 0.5).max(0.0) / (documents + 0.5)).ln()
    }

    /// In units of [`UNIT`]: each page of memory that is touched costs the hook time.
    fn term_scores(&self, query: &Query) -> Vec<u16> {
        let scale = TERMS_AGAINST_VECTOR / (self.rarity(0.0) * query.length * UNIT);
        let mut scores = vec![0u16; self.len()];
        // A word and its related words are one piece of evidence: the best of them counts.
        let (mut best, mut lists) = (vec![0u16; self.len()], Vec::new());
        let phrases = if self.taught_share() > 0.0 { query.phrases() } else { Vec::new() };
        for term in query.terms.iter().chain(&phrases) {
            let related = term.word.into_iter().flat_map(Word::related).take(3);
            let related = related.map(|(term, cosine)| (term, cosine * RELATED));
            for (stand_in, likeness) in related.chain([(term.term, 1.0)]) {
                let Some((documents, postings)) = self.postings_of(stand_in) else { continue };
                let worth = term.weight * likeness * self.rarity(documents) * scale;
                // With 16 bits of fraction.
                let step = (worth * IMPACT_STEP * 65_536.0) as u64;
                for posting in postings.iter().map(|posting| u32::from_le_bytes(*posting)) {
                    if let Some(best) = best.get_mut((posting >> IMPACT_BITS) as usize) {
                        *best =
                            (*best).max(((u64::from(posting & IMPACT_MASK) * step) >> 16) as u16);
                    }
                }
                lists.push(postings);
            }
            for postings in lists.drain(..) {
                for (document, _) in postings.iter().map(|posting| unpack(*posting)) {
                    if let Some((score, best)) =
                        scores.get_mut(document).zip(best.get_mut(document))
                    {
                        *score = score.saturating_add(std::mem::take(best));
                    }
                }
            }
        }
        scores
    }

    /// Among the documents whose terms match well, estimates each cosine from how many signs the
    /// two vectors share.
    fn likeliest(&self, vector: &Vector, scores: &[u16], most: usize) -> Vec<Hit> {
        let words = |bits: &[u8; SKETCH]| -> [u64; SKETCH / 8] {
            std::array::from_fn(|at| u64::from_le_bytes(bits.as_chunks().0[at]))
        };
        let wanted = words(&sketch(vector.iter().map(|x| *x < 0.0)));
        let sketches = self.part(Part::Sketches).as_chunks().0;
        let mut floor = scores.iter().copied().max().unwrap_or(0);
        let enough = CONTENDERS.max(most).min(scores.len()) as u32;
        while scores.iter().map(|score| u32::from(*score >= floor)).sum::<u32>() < enough {
            floor -= floor.div_ceil(4);
        }
        let contenders =
            sketches.iter().zip(scores).enumerate().filter(|(_, (_, score))| **score >= floor);
        let estimated = contenders.map(|(document, (signs, score))| {
            let differing: u32 =
                words(signs).iter().zip(wanted).map(|(a, b)| (a ^ b).count_ones()).sum();
            let score = f32::from(*score) * UNIT - differing as f32 * (2.7 / DIMENSIONS as f32);
            Hit { document, score }
        });
        let mut hits: Vec<_> = estimated.collect();
        keep_best(&mut hits, most);
        hits
    }
}

/// Leaves them best first.
fn keep_best(hits: &mut Vec<Hit>, most: usize) {
    let order = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.document.cmp(&b.document));
    if hits.len() > most {
        hits.select_nth_unstable_by(most, order);
        hits.truncate(most);
    }
    hits.sort_unstable_by(order);
}
