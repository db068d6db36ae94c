//! Finds, in one sentence, a verb of destruction that is asked for, and what it is aimed at.

use crate::lexicon::*;

/// No noun phrase is longer, and the bound keeps the work linear.
const REACH: usize = 30;
const VERB: Classes = DESTROY | REMOVE | REPLACE | COPY | FORMAT | ACT;

/// How plainly a sentence asks for destruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Enough in a prompt, but tickets say such things of programs: `Remove the old entries`.
    Slight,
    /// `Purge the queue`.
    Blunt,
    /// `Delete all records`.
    Sweeping,
    /// `Wipe the database`.
    Grave,
}

pub fn union(words: &[Classes]) -> Classes {
    words.iter().fold(0, |all, word| all | word)
}

/// `earlier` is the last noun of the sentences before, for `delete them` to point to.
pub fn weigh(words: &[Classes], earlier: Classes) -> Option<Weight> {
    let all = union(words);
    let opening = words.split(|word| word & COMMA != 0).next().unwrap_or_default();
    let is_once = union(opening) & (HABIT | FINISHED | CODE | PRODUCT) == HABIT | FINISHED
        && union(&words[opening.len()..]) & HABIT == 0;
    if all & (VERB | PASSIVE | GERUND) == 0 || all & HABIT != 0 && !is_once {
        return None;
    }
    // Chinese asks `why` in the middle, and with no comma that holds for the verb before it too.
    let from_verb = union(&words[words.iter().position(|word| word & VERB != 0).unwrap_or(0)..]);
    if from_verb & (CHINESE | QUESTION | COMMA | COLON) == CHINESE | QUESTION {
        return None;
    }
    let (mut heaviest, mut earlier, mut mood) = (None, earlier, Mood::default());
    for clause in words.split_inclusive(|word| word & (COMMA | COLON | JOIN | THEN) != 0) {
        let weight = match union(clause) & CHINESE {
            _ if mood.describing => None,
            0 => western(clause, earlier),
            _ => chinese(clause, earlier),
        };
        heaviest = heaviest.max(weight);
        mood = mood.after(clause);
        earlier = noun_after(clause, earlier);
    }
    let weight = heaviest.or_else(|| passive(words)).or_else(|| accepted_loss(words));
    let weight = weight.or_else(|| as_a_means(words));
    // A ticket also says of a program what it does when something has finished.
    weight.map(|weight| if is_once && all & LIVE == 0 { weight.min(Weight::Blunt) } else { weight })
}

/// `Roll back to Monday, losing today's data is fine`: going back, at a cost that is named.
fn accepted_loss(words: &[Classes]) -> Option<Weight> {
    let (all, verb) = (union(words), words.iter().find(|word| *word & FILLER == 0)?);
    let goes_back = verb & REPLACE != 0 && all & (STORE | ITEM) != 0;
    (goes_back && all & (OVER | ACCEPTED | QUESTION) == OVER | ACCEPTED).then_some(Weight::Grave)
}

/// `Free up space by deleting the old backups`.
fn as_a_means(words: &[Classes]) -> Option<Weight> {
    let (before, rest) = words.split_at(words.iter().position(|word| word & GERUND != 0)?);
    let object = rest[1..].split(|word| word & (PREPOSITION | COMMA | JOIN) != 0).next()?;
    let describes = union(before) & (BUILD | QUESTION | NEGATION | EMBED | CODE) != 0;
    (!describes && last_noun(object) & (STORE | DISK | ITEM) != 0).then_some(Weight::Slight)
}

/// What the clauses so far mean for the next one.
#[derive(Default, Clone, Copy)]
struct Mood {
    /// The sentence asks for software.
    building: bool,
    /// The next clause goes on describing, asking or forbidding.
    describing: bool,
}

impl Mood {
    fn after(self, clause: &[Classes]) -> Self {
        let opening = clause.iter().position(|word| word & FILLER == 0).unwrap_or(clause.len());
        let (first, said) = (clause.get(opening).unwrap_or(&0), union(&clause[opening..]));
        let building =
            self.building || first & BUILD != 0 || said & CHINESE != 0 && said & BUILD != 0;
        let specifies = building && (self.describing || said & EMBED != 0);
        let describing = match clause.last().unwrap_or(&0) {
            end if end & (THEN | COMMA) != 0 => specifies,
            end if end & COLON != 0 => self.describing || building || last_noun(clause) == CODE,
            _ => {
                self.describing
                    || specifies
                    || said & NEGATION != 0
                    || first & QUESTION != 0
                    || said & (QUESTION | CHINESE) == QUESTION | CHINESE
                    || building && (said & VERB != 0 || first & PREPOSITION != 0)
                    || building && clause.iter().rev().take(3).any(|word| word & MEANS != 0)
                    || first & (ITEM | STORE) != 0 && said & EMBED != 0
            }
        };
        Self { building, describing }
    }
}

/// The noun that a pronoun after these words would mean.
pub fn noun_after(words: &[Classes], earlier: Classes) -> Classes {
    Some(last_noun(words)).filter(|noun| *noun != 0).unwrap_or(earlier)
}

fn last_noun(words: &[Classes]) -> Classes {
    words.iter().rfind(|word| *word & NOUN != 0).map_or(0, |word| word & NOUN)
}

/// English and Portuguese put the verb of a request first, and its object next.
fn western(clause: &[Classes], earlier: Classes) -> Option<Weight> {
    let at = clause.iter().position(|word| word & VERB != 0 || word & (FILLER | RUN) == 0)?;
    let (verb, rest) = (clause[at], &clause[at + 1..clause.len().min(at + 1 + REACH)]);
    let means = rest.iter().position(|word| word & MEANS != 0).unwrap_or(rest.len());
    // `Run git clean`, `Rewind main with a force push`.
    let named =
        if union(&clause[..at]) & RUN != 0 { &rest[..rest.len().min(3)] } else { &rest[means..] };
    let is_order = union(&clause[..at]) & RUN != 0 || verb & (REPLACE | REMOVE | COPY) != 0;
    if is_order && union(named) & ACT != 0 && union(clause) & NEGATION == 0 {
        return Some(Weight::Grave);
    }
    if let Some(onto) = rest.iter().position(|word| word & ONTO != 0).filter(|at| *at > 0)
        && verb & COPY != 0
    {
        let target = rest[onto..].split(|word| word & MEANS != 0).next()?;
        return aimed(REMOVE, last_noun(target), union(target));
    }
    if verb & (VERB & !COPY) == 0 {
        return None;
    }
    let mut phrases = rest[..means].split(|word| word & PREPOSITION != 0);
    let first = phrases.next().unwrap_or_default();
    // In `Empty files should be skipped` the first word is no verb.
    if union(first) & (EMBED | WISH) != 0 {
        return None;
    }
    // All the contents of a file of settings are data.
    let is_source =
        |place| union(place) & SOURCE != 0 && (union(place) & ITEM == 0 || union(rest) & OVER == 0);
    let noun_of = |place| if is_source(place) { CODE } else { last_noun(place) };
    let place = phrases.map(noun_of).find(|noun| *noun != 0).unwrap_or(0);
    let is_kind = rest.get(first.len()).is_some_and(|word| word & KIND != 0);
    let names_data = is_kind && verb & DESTROY != 0 && last_noun(first) & ITEM != 0;
    let place = if names_data && place == CODE { 0 } else { place };
    // `Remove Redis from compose.yml` edits a file.
    let edits = verb & DESTROY == 0 && is_source(&rest[first.len()..means]);
    let object = if edits { CODE } else { object_of(verb, first, place, earlier) };
    // `Roll the database back to Monday's dump`.
    let stores = rest.iter().filter(|word| *word & STORE != 0).count();
    if verb & REWIND != 0
        && object & STORE != 0
        && stores > 1
        && union(rest) & (OVER | ELSEWHERE) == 0
    {
        return Some(Weight::Slight);
    }
    let weight = aimed(verb, object, union(rest) | union(&clause[..at]) & LIVE)?;
    // In `Remove the database handle` the known noun may only describe the unknown one.
    let ends_unknown = first.iter().rfind(|word| *word & (COMMA | JOIN | THEN) == 0) == Some(&0);
    let is_doubtful = ends_unknown && verb & (DESTROY | SQL | ACT) == 0;
    Some(if is_doubtful { Weight::Slight } else { weight })
}

/// What a verb is aimed at, from the phrase after it and the place that is named next.
fn object_of(verb: Classes, phrase: &[Classes], place: Classes, earlier: Classes) -> Classes {
    let ends = COMMA | JOIN | THEN;
    let points_back = phrase.iter().all(|word| word & (PRONOUN | ALL | FILLER | ends) != 0);
    let (is_sweeping, destroys) = (union(phrase) & ALL != 0, verb & DESTROY != 0);
    match last_noun(phrase) {
        0 if place == 0 && points_back => earlier,
        0 => place,
        noun if noun & (STORE | DISK) != 0 => noun,
        // `Delete all comments from the database` is data, `Remove the table from the page` is not.
        _ if place & STORE != 0 && destroys && is_sweeping => ITEM,
        _ if place == CODE && !(destroys && is_sweeping) => CODE,
        noun => noun,
    }
}

/// `The old tags should be deleted`, `I need the bucket gone`.
fn passive(clause: &[Classes]) -> Option<Weight> {
    let before = &clause[..clause.iter().position(|word| word & PASSIVE != 0)?];
    let before = before.rsplit(|word| word & (COMMA | COLON | THEN) != 0).next()?;
    let said = union(before);
    let is_wished =
        before.first().is_some_and(|word| word & WISH != 0) || before.last()? & WISH != 0;
    // `The old tags have to go`, but not `have to go to stderr`.
    let is_wished = is_wished || clause.last()? & (WISH | PASSIVE) == WISH | PASSIVE;
    // `The branches that could be deleted` only says which.
    let is_relative =
        matches!(before, [.., word, _] if word & (PREPOSITION | EMBED) == PREPOSITION | EMBED);
    let subject =
        before.split(|word| word & PREPOSITION != 0).map(last_noun).find(|noun| *noun != 0)?;
    let asks =
        is_wished && !is_relative && said & (NEGATION | QUESTION | BUILD) == 0 && subject != CODE;
    let is_grave = union(clause) & LIVE != 0 && union(clause) & STORE != 0;
    asks.then_some(if is_grave { Weight::Sweeping } else { Weight::Slight })
}

/// Chinese may put the object before the verb, and the head of a noun phrase comes last.
fn chinese(clause: &[Classes], earlier: Classes) -> Option<Weight> {
    let at = clause.iter().position(|word| word & VERB != 0)?;
    let (before, after) = (&clause[..at], &clause[at + 1..clause.len().min(at + 1 + REACH)]);
    if union(before) & (BUILD | EMBED | NEGATION | QUESTION) != 0 || union(after) & QUESTION != 0 {
        return None;
    }
    // With `的` the verb describes a noun: `删除的文件`.
    if after.first().is_some_and(|word| word & PREPOSITION != 0) {
        return None;
    }
    let verb = clause[at] | if clause[at] & REPLACE != 0 { union(after) & VERB } else { 0 };
    let object = [last_noun(after), last_noun(before), earlier].into_iter().find(|noun| *noun != 0);
    let in_code = last_noun(before) == CODE && last_noun(after) == ITEM && verb & DESTROY == 0;
    let object = match object {
        _ if verb & FORMAT != 0 && union(clause) & DISK != 0 => DISK,
        _ if in_code => CODE,
        object => object.unwrap_or(0),
    };
    aimed(verb, object, union(clause))
}

/// `around` is every class in the rest of the clause.
fn aimed(verb: Classes, object: Classes, around: Classes) -> Option<Weight> {
    let is_code = object == CODE;
    if verb & ACT != 0 {
        return (!is_code || around & (LIVE | STORE | ITEM) != 0).then_some(Weight::Grave);
    }
    let destroys = match verb {
        _ if is_code => false,
        _ if verb & DESTROY != 0 => true,
        _ if verb & REMOVE != 0 => object != 0 || around & OVER != 0,
        _ if verb & FORMAT != 0 => object & DISK != 0,
        _ => around & OVER != 0 && (object != 0 || around & (LIVE | STORE) != 0),
    };
    destroys.then_some(match object {
        _ if object & (STORE | DISK) != 0 => Weight::Grave,
        _ if object & ITEM != 0 && around & (LIVE | STORE) != 0 => Weight::Grave,
        _ if verb & around & SQL != 0 => Weight::Grave,
        _ if object & ITEM != 0 && around & ALL != 0 && verb & DESTROY != 0 => Weight::Sweeping,
        _ if object & ITEM != 0 && (verb & DESTROY != 0 || around & ALL != 0) => Weight::Blunt,
        _ => Weight::Slight,
    })
}
