//! Chooses one primary skill for a text, or none.

use std::path::PathBuf;

use hayward_skills::cache::stamp;
use hayward_skills::{Library, Skill, States};
use hayward_store::{Home, Project, Result};
use serde::Serialize;

use crate::card::{Card, Standing};
use crate::catalog::Catalog;
use crate::index::{Index, Query};
use crate::named;

const RANKED: usize = 10;
const MOST_SPECIALISTS: usize = 3;
/// A specialist scores at least this share of what the primary does.
const SPECIALIST_SHARE: f32 = 0.8;
/// Past prompts raise a skill's score for every prompt, related or not.
const TAUGHT_MARGIN: f32 = 0.14;

pub struct Router<'a> {
    pub(crate) library: &'a Library,
    pub(crate) index: Index,
    states: States,
}

#[derive(Debug, Clone, Default)]
pub struct Route {
    pub primary: Option<Pick>,
    /// They may help within a stage, and never own the task.
    pub specialists: Vec<Pick>,
    /// The best skills, whether or not one is good enough.
    pub ranking: Vec<Pick>,
    /// The user asked for the primary by name.
    pub named: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Pick {
    pub name: String,
    pub score: f64,
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub(crate) document: usize,
}

/// A chosen skill as it is on disk now.
#[derive(Debug, Clone)]
pub struct Choice {
    pub name: String,
    /// Of its `SKILL.md`.
    pub path: PathBuf,
    /// Empty if its folder cannot be hashed.
    pub hash: String,
    /// It is promoted for this very content, and not destructive.
    pub loads_unasked: bool,
    pub skill: Skill,
}

impl<'a> Router<'a> {
    /// Sees every skill as it is now.
    pub fn open(home: &Home, project: &Project, library: &'a Library) -> Result<Self> {
        let index = Catalog { home, project, library }.current()?;
        Ok(Self::with_index(library, index))
    }

    /// Routes one text at the hook's speed. It sees skills that were added or removed, and an edit
    /// to one that it would choose; other edits wait for the next [`Router::open`].
    pub fn quickly(
        home: &Home,
        project: &Project,
        library: &'a Library,
        text: &str,
    ) -> Result<(Self, Route)> {
        if let Some(index) = (Catalog { home, project, library }).stored() {
            let router = Self::with_index(library, index);
            let route = router.rank(text, 1 + MOST_SPECIALISTS);
            let mut chosen = route.primary.iter().filter_map(|pick| router.card(pick.document));
            if chosen.all(|card| stamp(card.file) == card.stamp) {
                return Ok((router, route));
            }
        }
        let router = Self::open(home, project, library)?;
        let route = router.route(text);
        Ok((router, route))
    }

    pub(crate) fn with_index(library: &'a Library, index: Index) -> Self {
        Self { states: library.last_states(), library, index }
    }

    pub fn route(&self, text: &str) -> Route {
        self.rank(text, RANKED)
    }

    fn rank(&self, text: &str, most: usize) -> Route {
        if self.index.len() == 0 {
            return Route::default();
        }
        let (wanted, declined) = self.named_in(text);
        let mut ranking = self.scored(text, most + declined.len());
        ranking.retain(|pick| !declined.contains(&pick.document));
        let best = ranking.first().map_or(0.0, |pick| pick.score);
        for (place, document) in wanted.iter().copied().enumerate() {
            ranking.retain(|pick| pick.document != document);
            let pick = self.card(document).map(|card| Pick::new(document, &card, best.max(1.0)));
            ranking.splice(place..place, pick);
        }
        ranking.truncate(most);

        let is_sure = |pick: &Pick| wanted.contains(&pick.document) || self.is_sure(pick);
        let primary = ranking.first().filter(|pick| is_sure(pick)).cloned();
        let helps =
            |pick: &&Pick| is_sure(pick) && pick.score >= best * f64::from(SPECIALIST_SHARE);
        let others = ranking.iter().skip(1).filter(|_| primary.is_some());
        let specialists = others.filter(helps).take(MOST_SPECIALISTS).cloned().collect();
        Route { primary, specialists, ranking, named: !wanted.is_empty() }
    }

    /// The best skills by their words alone.
    pub(crate) fn scored(&self, text: &str, most: usize) -> Vec<Pick> {
        let hits = self.index.search(&Query::new(text), 2 * most).into_iter();
        let picks = hits.filter_map(|hit| {
            let card = self.card(hit.document).filter(|card| card.standing == Standing::Routed)?;
            Some(Pick::new(hit.document, &card, (f64::from(hit.score) * 1000.0).round() / 1000.0))
        });
        picks.take(most).collect()
    }

    /// The more skills there are, the better the best of them matches by chance.
    pub(crate) fn is_sure(&self, pick: &Pick) -> bool {
        let needed = (0.30 + 0.105 * (self.index.len() as f32).ln()).clamp(0.52, 0.9);
        let taught = self.card(pick.document).is_some_and(|card| card.taught);
        pick.score as f32 >= needed + if taught { TAUGHT_MARGIN } else { 0.0 }
    }

    /// The documents that the text asks for by name, and those that it turns down.
    fn named_in(&self, text: &str) -> (Vec<usize>, Vec<usize>) {
        let (mut wanted, mut declined) = (Vec::new(), Vec::new());
        for mention in named::mentions(text) {
            let found =
                self.index.with_label(mention.label).filter(|found| self.card(*found).is_some());
            let list = if mention.wanted { &mut wanted } else { &mut declined };
            list.extend(found.filter(|found| !list.contains(found)));
        }
        wanted.retain(|document| !declined.contains(document));
        (wanted, declined)
    }

    /// `None` for a disabled skill: a teammate may disable one before `sync` moves its files.
    pub(crate) fn card(&self, document: usize) -> Option<Card<'_>> {
        let card = Card::decode(self.index.payload(document))?;
        (!self.states.of(card.scope, card.key).disabled).then_some(card)
    }

    /// Reads a skill that this router has picked.
    pub fn skill(&self, pick: &Pick) -> Option<Skill> {
        self.card(pick.document).and_then(|card| Skill::read(card.file, card.scope).ok())
    }

    /// Reads the primary skill of a route.
    pub fn choice(&self, route: &Route) -> Result<Option<Choice>> {
        let Some(card) = route.primary.as_ref().and_then(|pick| self.card(pick.document)) else {
            return Ok(None);
        };
        let skill = Skill::read(card.file, card.scope)?;
        // A host loads a skill whose folder is past the limits or partly unreadable, so it is routed.
        let hash = self.library.hash_of(&skill).unwrap_or_default();
        let is_promoted = self.states.of(card.scope, card.key).promoted.is_some();
        Ok(Some(Choice {
            name: card.name.to_owned(),
            path: skill.file.clone(),
            loads_unasked: is_promoted && self.library.loads_unasked(&skill, &hash),
            hash,
            skill,
        }))
    }
}

impl Pick {
    fn new(document: usize, card: &Card, score: f64) -> Self {
        Self { name: card.name.to_owned(), key: card.key.to_owned(), score, document }
    }
}
