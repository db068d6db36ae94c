//! The routes in the ledger: writing them, importing them, and reading which were borne out.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hayward_gates::grants;
use hayward_skills::{Library, evidence, slug};
use hayward_store::ledger::{Kind, Ledger, Record};
use hayward_store::mask::Masker;
use hayward_store::{Env, Error, Home, Project, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Choice, Router};

/// How a prompt came by its skill.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    /// The router chose it for a prompt.
    Suggested,
    /// As `Suggested`, and the skill joined the prompt.
    Loaded,
    /// The router chose it for a slice of a run.
    Slice,
    /// The user asked for it.
    Named,
    Imported,
}

/// What a past prompt is known to need.
#[derive(Debug, Clone, PartialEq)]
pub enum Need {
    Unknown,
    Nothing,
    /// By key.
    Skill(String),
}

#[derive(Debug, Clone)]
pub struct Past {
    pub prompt: String,
    /// The skill that it was routed to.
    pub routed: Option<String>,
    pub need: Need,
    pub imported: bool,
}

/// The ledger's record of a route. A prompt that got no skill is kept with the calls that passed.
pub fn record(prompt: &str, choice: Option<&Choice>, how: How) -> Record {
    Record {
        prompt: Some(prompt.to_owned()),
        skill: choice.map(|choice| choice.name.clone()),
        hash: choice.map(|choice| choice.hash.clone()),
        data: choice.map(|_| json!({ "how": how })),
        ..Record::new(if choice.is_some() { Kind::Routed } else { Kind::Passed })
    }
}

/// Routes a slice of a run, within its implementer's grants, and records that under `session`.
pub fn route_slice(
    home: &Home,
    project: &Project,
    env: &Env,
    session: &str,
    text: &str,
) -> Result<Option<Choice>> {
    let router = Router::open(home, project, &Library::new(project, env, home))?;
    let granted = grants::list(home, project)?;
    let choice = router.choice(&router.route(text))?;
    let choice = choice.filter(|choice| grants::allow(&granted, "implement", &choice.skill));
    let record = record(text, choice.as_ref(), How::Slice);
    let ledger = if choice.is_some() { Ledger::new(home) } else { Ledger::passed(home) };
    let session = Some(session.to_owned());
    ledger.append(Record { project: project.id(), session, ..record }, &Masker::new(env))?;
    Ok(choice)
}

/// Each distinct prompt once, oldest first. A need is known if the user named or imported the
/// skill, or if good evidence followed the route.
pub fn past(home: &Home, project: &Project) -> Result<Vec<Past>> {
    let mut records = Vec::new();
    for ledger in [Ledger::new(home), Ledger::passed(home)] {
        for record in ledger.records(Some(&project.id()))? {
            let record = record?;
            if record.prompt.is_some() && matches!(record.kind, Kind::Routed | Kind::Passed) {
                records.push(record);
            }
        }
    }
    records.sort_by_key(|record| record.at);
    let verdicts = verdicts(&records, &evidence::outcomes(home, project)?);

    let (mut found, mut places) = (Vec::<Past>::new(), HashMap::new());
    for (number, record) in records.into_iter().enumerate() {
        let (how, verdict) = (how(&record), verdicts.get(&number).copied());
        let borne_out = verdict.unwrap_or(matches!(how, Some(How::Named | How::Imported)));
        let need = match &record.skill {
            Some(skill) if borne_out => Need::Skill(slug(skill)),
            None if borne_out => Need::Nothing,
            _ => Need::Unknown,
        };
        let (prompt, imported) = (record.prompt.unwrap_or_default(), how == Some(How::Imported));
        let place = *places.entry(prompt.clone()).or_insert(found.len());
        let mut past = Past { prompt, routed: record.skill, need, imported };
        match found.get_mut(place) {
            Some(earlier) if past.need == Need::Unknown && verdict.is_none() => {
                past.need = std::mem::replace(&mut earlier.need, Need::Unknown);
                *earlier = past;
            }
            Some(earlier) => *earlier = past,
            None => found.push(past),
        }
    }
    Ok(found)
}

fn how(record: &Record) -> Option<How> {
    How::deserialize(record.data.as_ref()?.get("how")?).ok()
}

/// Whether each route ended well, by its place in `records`. An outcome belongs to the last route
/// before it to that content; a run's outcome to the last one of the slice that its note names.
fn verdicts(records: &[Record], outcomes: &[evidence::Row]) -> HashMap<usize, bool> {
    let mut routes = HashMap::<_, Vec<usize>>::new();
    for (number, record) in records.iter().enumerate() {
        if let Some(hash) = &record.hash {
            routes.entry(hash).or_default().push(number);
        }
    }
    let mut verdicts = HashMap::new();
    for outcome in outcomes {
        let routes = routes.get(&outcome.hash).map_or(&[][..], Vec::as_slice);
        let earlier =
            &routes[..routes.partition_point(|number| records[*number].at as i64 <= outcome.at)];
        let is_its_slice = |record: &Record| {
            let mut names = record.session.iter().flat_map(|session| session.split('/'));
            how(record) == Some(How::Slice) && names.all(|name| has_phrase(&outcome.note, name))
        };
        let mut newest_first = earlier.iter().rev();
        let route = newest_first.find(|n| outcome.source != "run" || is_its_slice(&records[**n]));
        verdicts.extend(route.map(|number| (*number, outcome.good)));
    }
    verdicts
}

fn has_phrase(text: &str, phrase: &str) -> bool {
    let spaced = |text: &str| format!(" {} ", text.replace(',', " "));
    spaced(text).contains(&spaced(phrase))
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub added: usize,
    pub already_known: usize,
    /// The skills named that are not installed. Their prompts are kept for when they are.
    pub unknown_skills: Vec<String>,
}

/// Adds prompts with their skills to the ledger, from JSON lines. One bad line adds nothing.
pub fn import(
    home: &Home,
    project: &Project,
    env: &Env,
    text: &str,
    source: &Path,
) -> Result<Imported> {
    let lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let rows = lines.map(|(number, line)| {
        labelled(line).map_err(|reason| {
            Error::new("BAD_IMPORT", format!("{}, line {}: {reason}", source.display(), number + 1))
                .hint(r#"write one {"prompt": "...", "skill": "NAME"} on each line, with null for no skill"#)
        })
    });
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let mut known: HashMap<_, _> =
        past(home, project)?.into_iter().map(|past| (past.prompt, past.need)).collect();
    let installed = Library::new(project, env, home).list().skills;
    let mut seen: HashSet<_> = installed.into_iter().map(|skill| skill.key).collect();
    let (ledger, masker, mut imported) = (Ledger::new(home), Masker::new(env), Imported::default());
    for (prompt, skill) in rows {
        imported.unknown_skills.extend(skill.clone().filter(|skill| seen.insert(slug(skill))));
        let need = skill.as_deref().map_or(Need::Nothing, |skill| Need::Skill(slug(skill)));
        if known.insert(masker.mask(&prompt).into_owned(), need.clone()) == Some(need) {
            imported.already_known += 1;
            continue;
        }
        let (prompt, data) = (Some(prompt), Some(json!({ "how": How::Imported })));
        ledger.append(
            Record { project: project.id(), prompt, skill, data, ..Record::new(Kind::Routed) },
            &masker,
        )?;
        imported.added += 1;
    }
    Ok(imported)
}

fn labelled(line: &str) -> Result<(String, Option<String>), String> {
    let row: Value = serde_json::from_str(line).map_err(|cause| format!("not JSON ({cause})"))?;
    let prompt =
        row["prompt"].as_str().filter(|prompt| !prompt.trim().is_empty()).ok_or("no `prompt`")?;
    let skill =
        ["skill", "skills", "gold"].iter().find_map(|key| row.get(key)).ok_or("no `skill`")?;
    match skill.as_array().map_or(Some(skill), |list| list.first()) {
        None | Some(Value::Null) => Ok((prompt.to_owned(), None)),
        Some(Value::String(name)) => Ok((prompt.to_owned(), Some(name.clone()))),
        Some(_) => Err("`skill` is not a name".to_owned()),
    }
}
