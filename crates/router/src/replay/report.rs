//! What a replay found, and whether that is a loss.

use serde::Serialize;

use crate::Route;
use crate::history::{Need, Past};

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub prompts: usize,
    /// How many of them have a known need, and so count towards `before` and `after`.
    pub judged: usize,
    pub before: Score,
    pub after: Score,
    pub differences: Vec<Difference>,
}

#[derive(Debug, Default, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    /// The needed skill was the primary.
    pub right: usize,
    /// Another skill was.
    pub wrong: usize,
    /// The needed skill led the ranking, whether or not the router was sure of it.
    pub ranked_first: usize,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub prompt: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub effect: Effect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Loss,
    Gain,
    /// Nothing says which is better.
    Change,
    /// The skill would join the prompt unasked.
    Loaded,
}

impl Report {
    /// Fewer prompts get their skill, or rank it first, or the wrong routes grow by more than the
    /// right ones do.
    pub fn loses(&self) -> bool {
        let (before, after) = (self.before, self.after);
        let loads_wrongly =
            |found: &Difference| found.effect == Effect::Loss && found.before == found.after;
        after.right < before.right
            || after.ranked_first < before.ranked_first
            || after.right + before.wrong < before.right + after.wrong
            || self.differences.iter().any(loads_wrongly)
    }

    pub(super) fn add(&mut self, past: &Past, before: &Route, after: &Route) {
        self.prompts += 1;
        self.judged += usize::from(past.need != Need::Unknown);
        let change = self.after.add(&past.need, after) - self.before.add(&past.need, before);
        let [before, after] =
            [before, after].map(|route| Some(route.primary.as_ref()?.name.clone()));
        if before != after {
            let effect = match change {
                ..0 => Effect::Loss,
                0 => Effect::Change,
                1.. => Effect::Gain,
            };
            self.differences.push(Difference {
                prompt: past.prompt.clone(),
                before,
                after,
                effect,
            });
        }
    }
}

impl Score {
    /// Counts the route, and returns 1 if it is right, -1 if it is wrong, and otherwise 0.
    fn add(&mut self, need: &Need, route: &Route) -> i32 {
        let is_needed = |pick: &crate::Pick| matches!(need, Need::Skill(key) if *key == pick.key);
        let right = route.primary.as_ref().is_some_and(is_needed);
        let wrong = !right && route.primary.is_some() && *need != Need::Unknown;
        self.right += usize::from(right);
        self.wrong += usize::from(wrong);
        self.ranked_first += usize::from(route.ranking.first().is_some_and(is_needed));
        i32::from(right) - i32::from(wrong)
    }
}
