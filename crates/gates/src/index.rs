//! Rules compiled into bytes that are searched in place: a call reads only those that could match.
//!
//! Each matcher is filed under keys, which are hashes of words or literals that a call must hold.
//! The layout is the count of keys, a table of literal lengths, the sorted pairs of key and rule
//! offset, and then the rules as lines of JSON.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::literals::{self, AnyOf};
use crate::{Matcher, Rule, paths, words};

/// For the hash of each three bytes, a bit for each length of literal that starts with them.
const SLOTS: usize = 2048;
const SHORTEST: usize = 3;
const LONGEST: usize = SHORTEST + u16::BITS as usize - 1;
const PAIRS_AT: usize = 4 + 2 * SLOTS;

#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// Matchers that no word or literal can rule out.
    Always,
    /// Filed once for each rule that has a glob, so that paths are resolved only if one does.
    HasPath,
    /// Disabled rules are filed under this key alone.
    Id(&'a str),
    /// A program, and a word that follows it or `""`.
    Command(&'a str, &'a str),
    Literal(&'a [u8]),
}

impl Key<'_> {
    fn hash(self) -> u32 {
        let (kind, first, second): (u32, &[u8], &[u8]) = match self {
            Key::Always => (1, &[], &[]),
            Key::HasPath => (2, &[], &[]),
            Key::Id(id) => (3, id.as_bytes(), &[]),
            Key::Command(program, word) => (4, program.as_bytes(), word.as_bytes()),
            Key::Literal(text) => (5, text, &[]),
        };
        let fnv = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
        first.iter().chain(second).fold(kind.wrapping_mul(0x811c_9dc5), fnv)
    }
}

/// A rule with what was worked out from it ahead of time.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub id: String,
    pub skill: Option<String>,
    pub disabled: bool,
    pub exempt: bool,
    pub tests: Vec<Test>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Test {
    pub matcher: Matcher,
    pub value: String,
    /// For a command matcher.
    pub words: Vec<String>,
    pub literals: Vec<AnyOf>,
}

impl Compiled {
    fn new(rule: &Rule) -> Self {
        let test = |(matcher, value): (Matcher, &str)| {
            let (mut words, mut literals) = (Vec::new(), Vec::new());
            match matcher {
                Matcher::Command | Matcher::CommandPrefix => {
                    words = words::of_matcher(value).unwrap_or_default();
                }
                Matcher::Tool | Matcher::ToolPrefix => {
                    literals.push(vec![value.to_ascii_lowercase()]);
                }
                Matcher::Path => literals = paths::literals(value),
                _ => literals = literals::required(value),
            }
            Test { matcher, value: value.to_owned(), words, literals }
        };
        let (id, skill, tests) =
            (rule.id.clone(), rule.skill.clone(), rule.matchers.iter().map(test));
        Self { id, skill, disabled: rule.disabled, exempt: rule.exempt, tests: tests.collect() }
    }

    pub fn rule(self) -> Rule {
        let Self { id, skill, disabled, exempt, tests } = self;
        let mut rule = Rule { id, skill, disabled, exempt, ..Rule::default() };
        tests.iter().for_each(|test| rule.matchers.set(test.matcher, Some(&test.value)));
        rule
    }
}

fn slot(start: &[u8]) -> usize {
    let three = u32::from_le_bytes([start[0], start[1], start[2], 0]);
    (three.wrapping_mul(0x9e37_79b1) >> 16) as usize % SLOTS
}

/// The end of a long literal tells more than its start: think of paths and numbered names.
fn filed_part(literal: &str) -> &[u8] {
    &literal.as_bytes()[literal.len().saturating_sub(LONGEST)..]
}

pub fn compile(rules: &[Rule]) -> Vec<u8> {
    let rules: Vec<_> = rules.iter().map(Compiled::new).collect();
    let mut uses: HashMap<&[u8], usize> = HashMap::new();
    let tests = rules.iter().flat_map(|rule| &rule.tests);
    for literal in tests.flat_map(|test| test.literals.iter().flatten()) {
        *uses.entry(filed_part(literal)).or_default() += 1;
    }
    let commonness = |any: &&AnyOf| {
        let shared: usize = any.iter().map(|literal| uses[filed_part(literal)]).sum();
        (shared, usize::MAX - literals::shortest(any))
    };

    let (mut lengths, mut pairs, mut bodies) = ([0u16; SLOTS], Vec::new(), Vec::new());
    for rule in &rules {
        let offset = bodies.len() as u32;
        let mut file = |key: Key| pairs.push((key.hash(), offset));
        if crate::defaults::find(&rule.id).is_some() {
            file(Key::Id(&rule.id));
        }
        for test in rule.tests.iter().filter(|_| !rule.disabled) {
            if test.matcher == Matcher::Path {
                file(Key::HasPath);
            }
            let usable = test.literals.iter().filter(|any| literals::shortest(any) >= SHORTEST);
            if let Some((program, rest)) = test.words.split_first() {
                file(Key::Command(program, words::filed_word(rest)));
            } else if let Some(rarest) = usable.min_by_key(commonness) {
                for text in rarest.iter().map(|literal| filed_part(literal)) {
                    lengths[slot(text)] |= 1 << (text.len() - SHORTEST);
                    file(Key::Literal(text));
                }
            } else {
                file(Key::Always);
            }
        }
        let Compiled { id, skill, disabled, exempt, tests } = rule;
        let tests: Vec<_> =
            tests.iter().map(|t| (t.matcher, &t.value, &t.words, &t.literals)).collect();
        // As arrays, which serde reads back into the structs, rules take half the bytes.
        serde_json::to_writer(&mut bodies, &(id, skill, disabled, exempt, tests))
            .expect("plain values are always written to memory");
        bodies.push(b'\n');
    }
    pairs.sort_unstable();
    let mut bytes = (pairs.len() as u32).to_le_bytes().to_vec();
    bytes.extend(lengths.iter().flat_map(|bits| bits.to_le_bytes()));
    bytes.extend(pairs.iter().flat_map(|(key, at)| [key, at]).flat_map(|word| word.to_le_bytes()));
    bytes.extend(bodies);
    bytes
}

#[derive(Default)]
pub struct Index<'a> {
    lengths: &'a [[u8; 2]],
    pairs: &'a [[u8; 8]],
    bodies: &'a [u8],
}

impl<'a> Index<'a> {
    /// Empty bytes are an index of no rules.
    pub fn new(bytes: &'a [u8]) -> Self {
        let split = || {
            let (head, rest) = bytes.split_at_checked(PAIRS_AT)?;
            let (count, lengths) = head.split_first_chunk()?;
            let (pairs, bodies) = rest.split_at_checked(8 * u32::from_le_bytes(*count) as usize)?;
            Some(Self { lengths: lengths.as_chunks().0, pairs: pairs.as_chunks().0, bodies })
        };
        split().unwrap_or_default()
    }

    /// The offsets of the rules that are filed under a key. Offsets are in the order of ids.
    pub fn filed(&self, key: Key) -> impl Iterator<Item = u32> + use<'a> {
        let unpack = |pair: &[u8; 8]| {
            let both = u64::from_le_bytes(*pair);
            (both as u32, (both >> 32) as u32)
        };
        let hash = key.hash();
        let first = self.pairs.partition_point(|pair| unpack(pair).0 < hash);
        let pairs = self.pairs[first..].iter().map(unpack);
        pairs.take_while(move |(key, _)| *key == hash).map(|(_, offset)| offset)
    }

    /// Every piece of the text, in ASCII lower case, that a rule is filed under.
    pub fn literals_in<'t>(&self, lower: &'t str) -> Vec<&'t [u8]> {
        let (text, mut found) = (lower.as_bytes(), std::collections::BTreeSet::new());
        for (at, start) in text.windows(SHORTEST).enumerate() {
            let Some(bits) = self.lengths.get(slot(start)) else { break };
            let mut bits = u16::from_le_bytes(*bits);
            while bits != 0 {
                let piece = text.get(at..at + SHORTEST + bits.trailing_zeros() as usize);
                found
                    .extend(piece.filter(|piece| self.filed(Key::Literal(piece)).next().is_some()));
                bits &= bits - 1;
            }
        }
        found.into_iter().collect()
    }

    pub fn rule(&self, offset: u32) -> Option<Compiled> {
        let rest = self.bodies.get(offset as usize..)?;
        serde_json::from_slice(rest.split(|byte| *byte == b'\n').next()?).ok()
    }

    pub fn rules(&self) -> impl Iterator<Item = Compiled> {
        let lines = self.bodies.split(|byte| *byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok())
    }
}
