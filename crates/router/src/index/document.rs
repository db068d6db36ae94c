//! What the index keeps of one text. It does not depend on the other texts.

use crate::lexicon::{DIMENSIONS, Vector, Word, normalise};
use crate::table::ByHash;
use crate::words::{self, Role, Token};

pub const FIELDS: usize = 4;
const BODY: usize = 2;
pub const EXAMPLES: usize = 3;
/// The weight of each field (name, description, body, examples) in BM25F, and in the vector.
pub const TERM_WEIGHTS: [f32; FIELDS] = [1.5, 1.0, 0.12, 0.7];
const VECTOR_WEIGHTS: [f32; EXAMPLES] = [0.3, 1.0, 0.8];
/// In the vector, a skill's own text counts as this many examples.
const OWN_TEXT: f32 = 1.5;
/// The usual cosine between two prompts for one skill.
const USUAL_LIKENESS: f32 = 0.45;
/// Bytes of a field that are read.
const FIELD_LIMIT: usize = 16_000;

#[derive(Default)]
pub struct Fields<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub body: &'a str,
    /// Past prompts that needed it.
    pub examples: &'a [String],
}

#[derive(Clone)]
pub struct Document {
    pub(super) counts: Vec<(u64, [f32; FIELDS])>,
    pub(super) lengths: [f32; FIELDS],
    pub(super) vector: Vector,
    /// Finds the document through [`super::Index::with_label`], and adds to no score.
    pub label: Option<u64>,
}

impl Document {
    pub fn new(fields: &Fields) -> Self {
        let mut counts = ByHash::<[f32; FIELDS]>::default();
        let (mut lengths, mut vector) = ([0.0; FIELDS], [0.0; DIMENSIONS]);
        let mut read = |field: usize, text: &str| {
            let (text, is_body) = (&text[..text.floor_char_boundary(FIELD_LIMIT)], field == BODY);
            let tokens = if is_body { words::plain_tokens(text) } else { words::tokens(text) };
            counts.reserve(tokens.len() / 2);
            for token in &tokens {
                counts.entry(token.term).or_default()[field] += token.weight;
                lengths[field] += token.weight;
            }
            // Pairs from bodies would triple the index, and gain nothing.
            for (term, weight) in pairs(if is_body { &[] } else { &tokens }) {
                counts.entry(term).or_default()[field] += weight;
            }
            for term in words::phrases(if field == EXAMPLES { text } else { "" }) {
                counts.entry(term).or_default()[field] += 1.0;
            }
            meaning(tokens.iter().filter_map(|t| Some((t.word?, t.weight, t.word?.salience()))))
        };
        for (field, text) in [fields.name, fields.description, fields.body].into_iter().enumerate()
        {
            add(&mut vector, &read(field, text), VECTOR_WEIGHTS[field]);
        }
        normalise(&mut vector);
        if !fields.examples.is_empty() {
            vector = centre(&vector, fields.examples.iter().map(|prompt| read(EXAMPLES, prompt)));
        }
        Self { counts: counts.into_iter().collect(), lengths, vector, label: None }
    }
}

fn add(sum: &mut Vector, part: &Vector, weight: f32) {
    sum.iter_mut().zip(part).for_each(|(sum, x)| *sum += x * weight);
}

/// The direction of the mean of a text and its examples. The next prompt for a broad skill will lie
/// further from it than that for a narrow one, so the more they scatter, the longer the vector is.
fn centre(own: &Vector, examples: impl ExactSizeIterator<Item = Vector>) -> Vector {
    let count = examples.len() as f32;
    let mut sum = own.map(|x| x * OWN_TEXT);
    examples.for_each(|example| add(&mut sum, &example, 1.0));
    let (alone, together) = (OWN_TEXT.powi(2) + count, (OWN_TEXT + count).powi(2));
    let usual = (alone + USUAL_LIKENESS * (together - alone)).sqrt();
    let breadth = (usual / normalise(&mut sum)).clamp(0.8, 1.25);
    sum.map(|x| x * breadth)
}

/// The terms for each two neighbouring words.
pub(super) fn pairs(tokens: &[Token]) -> impl Iterator<Item = (u64, f32)> {
    let main = tokens.iter().filter(|token| token.role == Role::Main);
    main.clone()
        .zip(main.skip(1))
        .map(|(a, b)| (words::pair(a.term, b.term), a.weight.min(b.weight)))
}

/// The unit vector for some words, each with its weight as a token and its importance.
pub(super) fn meaning(words: impl Iterator<Item = (Word, f32, f32)>) -> Vector {
    let mut words: Vec<_> = words.collect();
    words.sort_unstable_by_key(|(word, ..)| *word);
    let mut vector = [0.0; DIMENSIONS];
    for uses in words.chunk_by(|a, b| a.0 == b.0) {
        let count: f32 = uses.iter().map(|(_, weight, _)| weight).sum();
        let importance = uses.iter().map(|(.., importance)| *importance).fold(0.0, f32::max);
        let word = uses[0].0;
        // Repeats count for less and less.
        let weight = if count > 1.0 { count.powf(0.7) } else { count };
        word.add_to(&mut vector, weight * importance);
    }
    normalise(&mut vector);
    vector
}
