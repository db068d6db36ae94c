//! Routes past prompts again under a proposed change, and says whether that loses anything.

use std::collections::HashSet;

use hayward_skills::parallel::map;
use hayward_skills::{Library, Skill, slug};
use hayward_store::{Error, Home, Project, Result};

use crate::card::{Card, Filed};
use crate::history::{self, Need, Past};
use crate::index::{self, Entry};
use crate::learned::{Examples, Learned};
use crate::{Route, Router};
pub use report::{Difference, Effect, Report, Score};

mod report;

/// Learning is judged on prompts that it has not seen: each fifth by what the rest teach.
const FOLDS: usize = 5;
/// A skill learns from its newest prompts, and from this much of each.
const MOST_EXAMPLES: usize = 30;
const EXAMPLE_LIMIT: usize = 600;

pub struct Replay<'a> {
    /// Over the skills as they are.
    router: Router<'a>,
    learned: Learned<'a>,
    adopted: Examples,
    past: Vec<Past>,
}

impl<'a> Replay<'a> {
    /// Takes every past prompt whose need is known, and the `last` of the others.
    pub fn new(
        home: &'a Home,
        project: &Project,
        library: &'a Library,
        last: usize,
    ) -> Result<Self> {
        let past = history::past(home, project, last)?;
        let (router, learned) =
            (Router::open(home, project, library)?, Learned::new(home, project));
        Ok(Self { router, adopted: learned.examples()?, learned, past })
    }

    /// How today's skills route each prompt, against how it was routed then.
    pub fn as_things_are(&self) -> Report {
        let mut report = Report::default();
        for (past, now) in self.past.iter().zip(self.routes(&self.router)) {
            let then = past.routed.clone().map(|name| crate::Pick {
                key: slug(&name),
                name,
                score: 0.0,
                document: 0,
            });
            let then = Route {
                ranking: then.iter().cloned().collect(),
                primary: then,
                ..Route::default()
            };
            report.add(past, if past.imported { &now } else { &then }, &now);
        }
        report
    }

    /// With some skills added, or put in the place of those of their names, and some left out.
    pub fn with_skills(&self, added: &[Skill], removed: &[String]) -> Result<Report> {
        let removed = removed.iter().map(|name| self.find(name)).collect::<Result<Vec<_>>>()?;
        let gone: HashSet<_> = added.iter().chain(&removed).map(|skill| &*skill.key).collect();
        let index = &self.router.index;
        let kept: Vec<_> = Card::all(index).filter(|(_, card)| !gone.contains(card.key)).collect();
        // As the catalog would take in the change: a large index is patched.
        let older = index.can_absorb(gone.len()).then_some(index);
        let (kept, read) = kept.split_at(if older.is_some() { kept.len() } else { 0 });
        let mut filed = map(read, |(_, card)| card.refiled(&self.adopted));
        filed.extend(added.iter().map(|skill| Filed::new(skill, 0, &self.adopted)));
        let kept = kept.iter().map(|(number, _)| Entry::Kept(*number));
        let entries: Vec<_> = kept.chain(filed.iter().map(Filed::entry)).collect();
        let proposed = Router::with_index(self.router.library, index::build(older, &entries, &[]));
        let (before, after) = (self.routes(&self.router), self.routes(&proposed));
        let mut report = Report::default();
        for (past, (before, after)) in self.past.iter().zip(before.iter().zip(&after)) {
            report.add(past, before, after);
        }
        Ok(report)
    }

    /// The prompts that the skill would join unasked. One that needs something else is a loss.
    pub fn promoting(&self, name: &str) -> Result<Report> {
        let (skill, library) = (&self.find(name)?, self.router.library);
        let would_load = !library.is_destructive(skill)
            && !library.loads_unasked(skill, &library.hash_of(skill)?);
        let mut report = Report::default();
        for (past, route) in self.past.iter().zip(self.routes(&self.router)) {
            report.add(past, &route, &route);
            let is_chosen = route.primary.is_some_and(|pick| pick.key == skill.key);
            if would_load && is_chosen && !hayward_label::prompt_is_destructive(&past.prompt) {
                let fits = [Need::Unknown, Need::Skill(skill.key.clone())].contains(&past.need);
                let (name, effect) =
                    (Some(skill.name.clone()), if fits { Effect::Loaded } else { Effect::Loss });
                report.differences.push(Difference {
                    prompt: past.prompt.clone(),
                    before: name.clone(),
                    after: name,
                    effect,
                });
            }
        }
        Ok(report)
    }

    /// With what the confirmed prompts teach. If `adopt`, and nothing is lost, that takes effect.
    pub fn learning(&self, adopt: bool) -> Result<Report> {
        let proposed = self.lessons()?;
        let mut folds: [Vec<&Past>; FOLDS] = Default::default();
        let mut dealt: Vec<_> = self.past.iter().collect();
        dealt.sort_by_key(|past| if let Need::Skill(key) = &past.need { Some(key) } else { None });
        dealt.into_iter().enumerate().for_each(|(number, past)| folds[number % FOLDS].push(past));

        let cards: Vec<_> = Card::all(&self.router.index).map(|(_, card)| card).collect();
        let untaught = map(&cards, |card| card.refiled(&Examples::new()));
        let mut report = Report::default();
        for fold in folds.iter().filter(|fold| !fold.is_empty()) {
            let unseen: HashSet<_> = fold.iter().map(|past| example(&past.prompt)).collect();
            let [before, after] = [&self.adopted, &proposed].map(|examples| {
                let mut examples = examples.clone();
                examples
                    .values_mut()
                    .for_each(|prompts| prompts.retain(|prompt| !unseen.contains(&**prompt)));
                let taught = map(&cards, |card| {
                    examples.contains_key(card.key).then(|| card.refiled(&examples))
                });
                let filed = taught.iter().zip(&untaught);
                let entries =
                    filed.map(|(taught, untaught)| taught.as_ref().unwrap_or(untaught).entry());
                let index = index::build(None, &Vec::from_iter(entries), &[]);
                let router = Router::with_index(self.router.library, index);
                map(fold, |past| router.route(&past.prompt))
            });
            for (past, (before, after)) in fold.iter().zip(before.iter().zip(&after)) {
                report.add(past, before, after);
            }
        }
        if adopt && !report.loses() {
            self.learned.adopt(&proposed)?;
        }
        Ok(report)
    }

    /// What is adopted already, brought up to date by the ledger, which forgets old prompts.
    fn lessons(&self) -> Result<Examples> {
        let in_ledger: HashSet<_> = self.past.iter().map(|past| example(&past.prompt)).collect();
        let mut lessons = self.adopted.clone();
        lessons
            .values_mut()
            .for_each(|prompts| prompts.retain(|prompt| !in_ledger.contains(&**prompt)));
        let installed: HashSet<_> = self.enabled().map(|card| card.key).collect();
        let mut any = false;
        for past in &self.past {
            if let Need::Skill(key) = &past.need
                && installed.contains(&**key)
            {
                let prompts = lessons.entry(key.clone()).or_default();
                prompts.push(example(&past.prompt).to_owned());
                prompts.drain(..prompts.len().saturating_sub(MOST_EXAMPLES));
                any = true;
            }
        }
        any.then_some(lessons).ok_or_else(|| {
            Error::new("NOTHING_TO_LEARN", "the ledger has no prompt that is known to need an installed skill")
                .hint("confirm a route with `hayward skills feedback`, or add prompts with `hayward replay --import FILE`")
        })
    }

    fn routes(&self, router: &Router) -> Vec<Route> {
        map(&self.past, |past| router.route(&past.prompt))
    }

    /// The skills that can be chosen.
    fn enabled(&self) -> impl Iterator<Item = Card<'_>> {
        let cards = (0..self.router.index.len()).filter_map(|number| self.router.card(number));
        cards.filter(Card::wins_its_name)
    }

    fn find(&self, name: &str) -> Result<Skill> {
        let key = slug(name);
        let card = self.enabled().find(|card| card.key == key).ok_or_else(|| {
            Error::new("SKILL_NOT_FOUND", format!("no enabled skill is named `{name}`"))
                .suggest(name, self.enabled().map(|card| card.name))
                .hint("run `hayward skills list`")
        })?;
        Skill::read(card.file, card.scope)
    }
}

fn example(prompt: &str) -> &str {
    &prompt[..prompt.floor_char_boundary(EXAMPLE_LIMIT)]
}
