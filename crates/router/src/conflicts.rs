//! Finds the skills that compete for the same prompts.

use std::collections::{BTreeMap, HashMap, HashSet};

use hayward_skills::Skill;
use hayward_skills::parallel::map;

use crate::Router;
use crate::card::uses;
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

impl Router<'_> {
    /// The closest pairs first. A skill's description stands in for the prompts that it is for.
    pub fn conflicts(&self, skills: &[Skill]) -> Vec<Conflict> {
        let numbers: HashMap<_, _> =
            skills.iter().zip(0..).map(|(skill, n)| (&skill.key, n)).collect();
        let mut pairs = BTreeMap::<[usize; 2], f64>::new();
        for (number, rivals) in map(skills, |skill| self.rivals(skill)).into_iter().enumerate() {
            for (rival, similarity) in
                rivals.iter().filter_map(|(key, s)| Some((*numbers.get(key)?, *s)))
            {
                let known = pairs.entry([number.min(rival), number.max(rival)]).or_default();
                *known = known.max(similarity);
            }
        }
        let pairs: Vec<_> = pairs.into_iter().collect();
        let mut conflicts =
            map(&pairs, |(pair, similarity)| self.conflict(pair.map(|n| &skills[n]), *similarity));
        conflicts.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        conflicts
    }

    fn rivals(&self, skill: &Skill) -> Vec<(String, f64)> {
        let picks = self.scored(&uses(&skill.description), 1 + MOST_RIVALS);
        let Some(best) = picks.first().map(|pick| pick.score) else { return Vec::new() };
        let is_routed = !skill.flag("disable-model-invocation");
        let rivals = picks.into_iter().filter(|pick| {
            is_routed && pick.key != skill.key && self.is_sure(pick) && pick.score >= best * RIVALRY
        });
        rivals.map(|pick| (pick.key, (pick.score / best * 100.0).round() / 100.0)).collect()
    }

    fn conflict(&self, pair: [&Skill; 2], similarity: f64) -> Conflict {
        let [first, second] = pair.map(|skill| uses(&skill.description));
        let mut unmet: HashSet<_> = tokens(&second).iter().map(|token| token.term).collect();
        let shared =
            runs(&first).filter(|word| tokens(word).first().is_some_and(|t| unmet.remove(&t.term)));
        let terms: Vec<_> = shared.take(MOST_TERMS).map(str::to_lowercase).collect();
        let prompt = if terms.is_empty() { format!("{first} {second}") } else { terms.join(" ") };
        let ranking = self.scored(&prompt, 32);
        let winner =
            ranking.iter().find_map(|pick| pair.into_iter().find(|skill| skill.key == pick.key));
        let winner = winner.unwrap_or(pair[0]).name.clone();
        Conflict { skills: pair.map(|skill| skill.name.clone()), winner, similarity, terms }
    }
}
