//! Finds the skills that compete for the same prompts.

use std::collections::{BTreeMap, HashMap, HashSet};

use hayward_skills::Skill;
use hayward_skills::parallel::map;

use crate::Router;
use crate::card::{Card, Standing, uses};
use crate::index::Query;
use crate::words::{runs, tokens};

/// Two skills compete if, for the description of one, the other scores this share of its score.
const RIVALRY: f64 = 0.55;
const MOST_RIVALS: usize = 4;
const MOST_TERMS: usize = 8;

#[derive(Debug, Clone)]
pub struct Conflict {
    pub skills: [String; 2],
    /// The one that is chosen for a prompt made of `terms`.
    pub winner: String,
    /// From 0 to 1.
    pub similarity: f64,
    /// Words of both descriptions.
    pub terms: Vec<String>,
}

struct Described<'a> {
    name: &'a str,
    uses: String,
    /// Each by its document, with its similarity.
    rivals: Vec<(usize, f64)>,
}

impl Router<'_> {
    /// The closest pairs first. A skill's description stands in for the prompts that it is for.
    pub fn conflicts(&self, skills: &[Skill]) -> Vec<Conflict> {
        let cards = Card::all(&self.index).filter(|(_, card)| card.standing == Standing::Routed);
        let documents: HashMap<_, _> = cards.map(|(number, card)| (card.key, number)).collect();
        let routed = skills.iter().filter_map(|skill| Some((*documents.get(&*skill.key)?, skill)));
        let routed: Vec<_> = routed.collect();
        let described = map(&routed, |(document, skill)| {
            let uses = uses(&skill.description);
            (
                *document,
                Described { name: &skill.name, rivals: self.rivals(*document, &uses), uses },
            )
        });
        let described: HashMap<_, _> = described.into_iter().collect();
        let mut pairs = BTreeMap::<[usize; 2], f64>::new();
        for (&own, Described { rivals, .. }) in &described {
            for &(rival, similarity) in rivals.iter().filter(|(it, _)| described.contains_key(it)) {
                let known = pairs.entry([own.min(rival), own.max(rival)]).or_default();
                *known = known.max(similarity);
            }
        }
        let mut conflicts = map(&Vec::from_iter(pairs), |(pair, similarity)| {
            let [first, second] = pair.map(|document| &described[&document]);
            let terms = shared_words(&first.uses, &second.uses);
            let prompt = match terms.is_empty() {
                true => format!("{} {}", first.uses, second.uses),
                false => terms.join(" "),
            };
            let winner =
                described[&self.index.best_of(&Query::new(&prompt), *pair)].name.to_owned();
            let skills = [first.name, second.name].map(str::to_owned);
            Conflict { skills, winner, similarity: *similarity, terms }
        });
        conflicts.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        conflicts
    }

    fn rivals(&self, own: usize, uses: &str) -> Vec<(usize, f64)> {
        let picks = self.scored(uses, 1 + MOST_RIVALS);
        let Some(best) = picks.first().map(|pick| pick.score) else { return Vec::new() };
        let rivals = picks.into_iter().filter(|pick| {
            pick.document != own && self.is_sure(pick) && pick.score >= best * RIVALRY
        });
        rivals.map(|pick| (pick.document, (pick.score / best * 100.0).round() / 100.0)).collect()
    }
}

fn shared_words(first: &str, second: &str) -> Vec<String> {
    let mut unmet: HashSet<_> = tokens(second).iter().map(|token| token.term).collect();
    let shared =
        runs(first).filter(|word| tokens(word).first().is_some_and(|t| unmet.remove(&t.term)));
    shared.take(MOST_TERMS).map(str::to_lowercase).collect()
}
