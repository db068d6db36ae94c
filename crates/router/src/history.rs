//! The routes in the ledger: writing them, importing them, and reading which were borne out.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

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
    let library = Library::new(project, env, home);
    let router = Router::open(home, project, &library)?;
    let granted = grants::list(home, project)?;
    let choice = router.choice(&router.route(text))?;
    let choice = choice.filter(|choice| grants::allow(&granted, "implement", &choice.skill));
    let record = record(text, choice.as_ref(), How::Slice);
    let ledger = if choice.is_some() { Ledger::new(home) } else { Ledger::passed(home) };
    let session = Some(session.to_owned());
    ledger.append(Record { project: project.id(), session, ..record }, &Masker::new(env))?;
    Ok(choice)
}

/// One route in the ledger. There may be a million, so each text is kept once.
struct Row {
    at: u64,
    prompt: Rc<str>,
    skill: Option<Rc<str>>,
    hash: Option<Rc<str>>,
    /// `RUN/SLICE`, for the route of a slice.
    slice: Option<Rc<str>>,
    how: Option<How>,
}

/// Oldest first.
fn rows(home: &Home, project: &Project) -> Result<Vec<Row>> {
    let (mut rows, mut texts) = (Vec::new(), HashSet::<Rc<str>>::new());
    let mut shared = |text: String| {
        texts.get(&*text).cloned().unwrap_or_else(|| {
            let text = Rc::from(text);
            texts.insert(Rc::clone(&text));
            text
        })
    };
    for ledger in [Ledger::new(home), Ledger::passed(home)] {
        let ledger = ledger.having("prompt");
        for record in ledger.records(Some(&project.id()))? {
            let Record { at, kind, prompt, skill, hash, session, data, .. } = record?;
            let (Kind::Routed | Kind::Passed, Some(prompt)) = (kind, prompt) else { continue };
            let how = data.and_then(|data| How::deserialize(data.get("how")?).ok());
            let slice = session.filter(|_| how == Some(How::Slice));
            let [skill, hash, slice] = [skill, hash, slice].map(|text| text.map(&mut shared));
            rows.push(Row { at, prompt: shared(prompt), skill, hash, slice, how });
        }
    }
    rows.sort_by_key(|row| row.at);
    Ok(rows)
}

/// Each distinct prompt once, oldest first: all whose need is known, and the `last` of the others.
/// A need is known if the user named or imported the skill, or if good evidence followed the route.
pub fn past(home: &Home, project: &Project, last: usize) -> Result<Vec<Past>> {
    let rows = rows(home, project)?;
    let verdicts = verdicts(&rows, &evidence::outcomes(home, project)?);
    let (mut found, mut met) = (Vec::<Past>::new(), HashMap::<&str, (&Row, Option<Need>)>::new());
    let mut newest_first = Vec::new();
    for (number, row) in rows.iter().enumerate().rev() {
        let (_, need) = met.entry(&row.prompt).or_insert_with(|| {
            newest_first.push(&*row.prompt);
            (row, None)
        });
        let is_chosen = matches!(row.how, Some(How::Named | How::Imported));
        // The newest route that says anything decides.
        if let (None, Some(good)) = (&need, verdicts.get(&number).or(is_chosen.then_some(&true))) {
            let skill =
                row.skill.as_deref().map_or(Need::Nothing, |skill| Need::Skill(slug(skill)));
            *need = Some(if *good { skill } else { Need::Unknown });
        }
    }
    let mut unknown = 0;
    for (row, need) in newest_first.into_iter().filter_map(|prompt| met.remove(prompt)) {
        let need = need.unwrap_or(Need::Unknown);
        unknown += usize::from(need == Need::Unknown);
        if need != Need::Unknown || unknown <= last {
            let (prompt, routed) =
                (row.prompt.to_string(), row.skill.as_deref().map(str::to_owned));
            found.push(Past { prompt, routed, need, imported: row.how == Some(How::Imported) });
        }
    }
    found.reverse();
    Ok(found)
}

/// Whether each route ended well, by its place in `rows`. An outcome belongs to the last route
/// before it to that content; a run's outcome to the last one of the slice that its note names.
fn verdicts(rows: &[Row], outcomes: &[evidence::Row]) -> HashMap<usize, bool> {
    let mut routes = HashMap::<(&str, bool), Vec<usize>>::new();
    for (number, row) in rows.iter().enumerate() {
        let Some(hash) = &row.hash else { continue };
        routes.entry((hash, false)).or_default().push(number);
        if row.slice.is_some() {
            routes.entry((hash, true)).or_default().push(number);
        }
    }
    let verdict = |outcome: &evidence::Row| {
        let of_run = outcome.source == "run";
        let routes = routes.get(&(&*outcome.hash, of_run))?;
        let earlier = &routes[..routes.partition_point(|n| rows[*n].at as i64 <= outcome.at)];
        let is_its_slice = |row: &Row| {
            let mut names = row.slice.iter().flat_map(|slice| slice.split('/'));
            names.all(|name| has_phrase(&outcome.note, name))
        };
        let number = earlier.iter().rfind(|number| !of_run || is_its_slice(&rows[**number]))?;
        Some((*number, outcome.good))
    };
    outcomes.iter().filter_map(verdict).collect()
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
        past(home, project, 0)?.into_iter().map(|past| (past.prompt, past.need)).collect();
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
