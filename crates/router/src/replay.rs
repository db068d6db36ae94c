//! Routes past prompts again under a proposed change, and says whether that loses anything.

use std::collections::HashSet;

use hayward_skills::{Library, Skill, slug};
use hayward_store::{Error, Home, Project, Result};
use serde::Serialize;

use crate::catalog::{Filed, map};
use crate::history::{self, Need, Past};
use crate::learned::{Examples, Learned};
use crate::{Route, Router};

/// Learning is judged on prompts that it has not seen: each fifth by what the rest teach.
const FOLDS: usize = 5;
/// A skill learns from its newest prompts, and from this much of each.
const MOST_EXAMPLES: usize = 30;
const EXAMPLE_LIMIT: usize = 600;

pub struct Replay {
    home: Home,
    project: Project,
    library: Library,
    skills: Vec<Skill>,
    adopted: Examples,
    past: Vec<Past>,
}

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

impl Replay {
    /// Takes every past prompt whose need is known, and the `last` of the others.
    pub fn new(home: &Home, project: &Project, library: Library, last: usize) -> Result<Self> {
        let mut past = history::past(home, project)?;
        let mut surplus =
            past.iter().filter(|past| past.need == Need::Unknown).count().saturating_sub(last);
        past.retain(|past| {
            let dropped = past.need == Need::Unknown && surplus > 0;
            surplus -= usize::from(dropped);
            !dropped
        });
        let (skills, adopted) = (library.list().skills, Learned::new(home, project).examples()?);
        Ok(Self { home: home.clone(), project: project.clone(), library, skills, adopted, past })
    }

    /// How today's skills route each prompt, against how it was routed then.
    pub fn as_things_are(&self) -> Report {
        let mut report = Report::default();
        for (past, now) in self.past.iter().zip(self.routes(&self.skills)) {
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
        let gone: HashSet<_> = added.iter().chain(removed).map(|skill| &skill.key).collect();
        let proposed = self.skills.iter().filter(|skill| !gone.contains(&skill.key)).chain(added);
        let (before, after) = (self.routes(&self.skills), self.routes(proposed));
        let mut report = Report::default();
        for (past, (before, after)) in self.past.iter().zip(before.iter().zip(&after)) {
            report.add(past, before, after);
        }
        Ok(report)
    }

    /// The prompts that the skill would join unasked. One that needs something else is a loss.
    pub fn promoting(&self, name: &str) -> Result<Report> {
        let skill = self.find(name)?;
        let would_load = !self.library.is_destructive(skill) && !self.library.loads_unasked(skill);
        let mut report = Report::default();
        for (past, route) in self.past.iter().zip(self.routes(&self.skills)) {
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

        let untaught = map(&self.skills, |skill| Filed::new(skill, 0, &Examples::new()));
        let mut report = Report::default();
        for fold in folds.iter().filter(|fold| !fold.is_empty()) {
            let unseen: HashSet<_> = fold.iter().map(|past| example(&past.prompt)).collect();
            let [before, after] = [&self.adopted, &proposed].map(|examples| {
                let mut examples = examples.clone();
                examples
                    .values_mut()
                    .for_each(|prompts| prompts.retain(|prompt| !unseen.contains(&**prompt)));
                let taught = map(&self.skills, |skill| {
                    examples.contains_key(&skill.key).then(|| Filed::new(skill, 0, &examples))
                });
                let filed = taught
                    .iter()
                    .zip(&untaught)
                    .map(|(taught, untaught)| taught.as_ref().unwrap_or(untaught));
                let router = Router::over(&self.library, filed);
                map(fold, |past| router.route(&past.prompt))
            });
            for (past, (before, after)) in fold.iter().zip(before.iter().zip(&after)) {
                report.add(past, before, after);
            }
        }
        if adopt && !report.loses() {
            Learned::new(&self.home, &self.project).adopt(&proposed)?;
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
        let installed: HashSet<_> = self.skills.iter().map(|skill| &skill.key).collect();
        let mut any = false;
        for past in &self.past {
            if let Need::Skill(key) = &past.need
                && installed.contains(key)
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

    fn routes<'a>(&self, skills: impl IntoIterator<Item = &'a Skill>) -> Vec<Route> {
        let skills: Vec<_> = skills.into_iter().filter(|_| !self.past.is_empty()).collect();
        let filed = map(&skills, |skill| Filed::new(skill, 0, &self.adopted));
        let router = Router::over(&self.library, filed.iter());
        map(&self.past, |past| router.route(&past.prompt))
    }

    fn find(&self, name: &str) -> Result<&Skill> {
        let key = slug(name);
        self.skills.iter().find(|skill| skill.key == key).ok_or_else(|| {
            Error::new("SKILL_NOT_FOUND", format!("no enabled skill is named `{name}`"))
                .suggest(name, self.skills.iter().map(|skill| &*skill.name))
                .hint("run `hayward skills list`")
        })
    }
}

fn example(prompt: &str) -> &str {
    &prompt[..prompt.floor_char_boundary(EXAMPLE_LIMIT)]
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

    fn add(&mut self, past: &Past, before: &Route, after: &Route) {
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
