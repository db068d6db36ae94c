//! Decides a gated call from the skills that it needs and what the agent has read, and words the
//! refusal.

use std::ops::Range;

use hayward_skills::{Found, Library, Scope, Skill};

use crate::Match;
use crate::session::{Load, Mark, Session, Source};

const REQUIRED: &str = "HAYWARD_SKILL_REQUIRED";
pub const CONFIG_ERROR: &str = "HAYWARD_SKILL_GATE_CONFIG_ERROR";

const OPENING: &str = "this call did not run. Read what follows, then make the same call again, \
    changed only if a skill tells you to.";
/// Kept free for the lines about skills that come later.
const ROOM_FOR_NOTES: usize = 1000;

/// A skill that a call needs, with the first rule that asks for it.
pub struct Need {
    pub rule: String,
    pub name: String,
    /// The error says why it cannot be had, and what mends that.
    pub skill: Result<Skill, String>,
}

/// Looks up the skills of the rules that matched, each once. A sleeping rule with no skill drops out.
pub fn needs(matches: &[Match], library: &Library) -> Vec<Need> {
    let mut needs: Vec<Need> = Vec::new();
    for (found, name) in matches.iter().filter_map(|found| Some((found, found.skill.as_ref()?))) {
        let rule = &found.rule;
        let looked_up = if found.sleeps { library.find(name) } else { find_surely(name, library) };
        let or_drop = format!("or turn the rule off with `hayward skill-gates disable {rule}`");
        let skill = match looked_up {
            Ok(Found::Skill(skill)) => Ok(skill),
            _ if found.sleeps => continue,
            Ok(Found::Missing) => Err(format!(
                "is not installed. Install it with `hayward skills add SOURCE --skill {}`, {or_drop}",
                hayward_skills::slug(name)
            )),
            Ok(Found::Disabled) => Err(format!(
                "is disabled. Enable it with `hayward skills enable {}`, {or_drop}",
                hayward_skills::slug(name)
            )),
            Err(error) => Err(format!("cannot be read ({error}). Mend the file, {or_drop}")),
        };
        let name = skill.as_ref().map_or(name, |skill| &skill.name).clone();
        if !needs.iter().any(|need| need.name == name) {
            needs.push(Need { rule: rule.clone(), name, skill });
        }
    }
    needs
}

/// A warning for the user, if a rule's skill cannot be had.
pub fn absence(name: &str, found: hayward_store::Result<Found>) -> Option<String> {
    let fault = match found {
        Ok(Found::Skill(_)) => return None,
        Ok(Found::Missing) => "is not installed".to_owned(),
        Ok(Found::Disabled) => "is disabled".to_owned(),
        Err(error) => format!("cannot be read ({error})"),
    };
    Some(format!("the skill {name} {fault}, so calls that need it are refused"))
}

/// Looks through every skill's file before it says that one is missing.
pub fn find_surely(name: &str, library: &Library) -> hayward_store::Result<Found> {
    match library.find(name) {
        Ok(Found::Missing) => library.find_afresh(name),
        found => found,
    }
}

/// Completes "the skill ...".
pub fn not_granted(agent: &str, skill: &Skill) -> String {
    format!(
        "is not granted to the agent {agent}. Grant it with `hayward skills grant {agent} {}`",
        skill.key
    )
}

pub struct Turn {
    pub mark: Mark,
    /// The most bytes of a refusal that reach the model.
    pub limit: usize,
}

pub struct Refusal<'a> {
    pub text: String,
    /// What became of each skill that stands in the call's way.
    pub steps: Vec<(&'a Need, Step)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// These bytes of the skill are in the refusal.
    Sent(Range<usize>),
    /// It was sent earlier in this turn.
    Unread,
    /// It did not fit, and comes on the next try.
    Later,
    Misconfigured(String),
}

/// `None` lets the call run. `denial` says why the agent may not load a skill, if it may not.
pub fn decide<'a>(
    needs: &'a [Need],
    session: &mut Session,
    turn: &Turn,
    denial: impl Fn(&Skill) -> Option<String>,
) -> Option<Refusal<'a>> {
    let (mut due, mut faults) = (Vec::new(), Vec::new());
    for need in needs {
        match &need.skill {
            Ok(skill) if session.load_of(skill).is_some_and(Load::is_read) => {}
            Ok(skill) => match denial(skill) {
                Some(fault) => faults.push((need, fault)),
                None => due.push((need, skill)),
            },
            Err(fault) => faults.push((need, fault.clone())),
        }
    }
    if !faults.is_empty() {
        return Some(misconfigured(faults));
    }
    (!due.is_empty()).then(|| deliver(&due, session, turn))
}

fn misconfigured(faults: Vec<(&Need, String)>) -> Refusal<'_> {
    let mut text =
        format!("{CONFIG_ERROR}: this call did not run, and will not until this is mended.");
    for (Need { rule, name, .. }, fault) in &faults {
        text += &format!("\nThe rule {rule} needs the skill {name}, which {fault}.");
    }
    text += "\nTell the user: it is for them to decide.";
    let steps = faults.into_iter().map(|(need, fault)| (need, Step::Misconfigured(fault)));
    Refusal { text, steps: steps.collect() }
}

fn deliver<'a>(due: &[(&'a Need, &Skill)], session: &mut Session, turn: &Turn) -> Refusal<'a> {
    let mut refusal = Refusal { text: format!("{REQUIRED}: {OPENING}"), steps: Vec::new() };
    let mut has_text = false;
    for &(need, skill) in due {
        let from = match session.load_of(skill) {
            // A second hook that sees the same call must give the same answer.
            Some(Load { unread: Some(mark), source: Source::Gate, .. })
                if mark.call.is_some() && mark.call == turn.mark.call =>
            {
                Some(mark.from)
            }
            Some(Load { unread: Some(_), .. }) => None,
            load => Some(load.and_then(|load| load.partial).unwrap_or(0)),
        };
        let room = turn.limit.saturating_sub(refusal.text.len() + ROOM_FOR_NOTES);
        let step = from.map_or(Step::Unread, |from| fit(need, skill, from, room, has_text));
        if let Step::Sent(part) = &step {
            has_text = true;
            refusal.text += &section(need, skill, part);
            let mark = Mark { from: part.start, ..turn.mark.clone() };
            let partial = Some(part.end).filter(|end| *end < skill.text.len());
            session.put(Load { partial, ..Load::new(skill, Source::Gate, Some(mark)) });
        }
        refusal.steps.push((need, step));
    }
    for (kind, note) in [
        (Step::Unread, "Sent in the result of another call of this turn; read it there"),
        (Step::Later, "Also needed, and sent on the next try"),
    ] {
        let named = refusal.steps.iter().filter(|(_, step)| *step == kind);
        let named: Vec<_> = named.map(|(n, _)| format!("{} (rule {})", n.name, n.rule)).collect();
        let named = named.join(", ");
        if !named.is_empty() {
            let named = &named[..named.floor_char_boundary(ROOM_FOR_NOTES / 3)];
            refusal.text += &format!("\n\n{note}: {named}.");
        }
    }
    refusal
}

/// A skill is cut only if it would not fit a refusal of its own, and then at the end of a line.
fn fit(need: &Need, skill: &Skill, from: usize, room: usize, has_text: bool) -> Step {
    let text = &skill.text;
    let room = room.saturating_sub(section(need, skill, &(from..from)).len() + 32);
    if text.len() - from <= room {
        return Step::Sent(from..text.len());
    }
    if has_text {
        return Step::Later;
    }
    let most = text.ceil_char_boundary(from + room.max(1));
    let line_end = text[from..most].rfind('\n').filter(|at| *at > room / 2);
    Step::Sent(from..line_end.map_or(most, |at| from + at + 1))
}

fn section(need: &Need, skill: &Skill, part: &Range<usize>) -> String {
    let Need { name, rule, .. } = need;
    let folder = match skill.scope {
        Scope::Builtin => "built in".to_owned(),
        _ => format!("folder {}", skill.folder.display()),
    };
    let (size, file) = (skill.text.len(), skill.file.display());
    let start = match part.start {
        0 => String::new(),
        start => format!(", from byte {start}"),
    };
    let end = match part.end {
        end if end == size => format!("End of the skill {name}"),
        end => format!(
            "The skill {name} is cut at byte {end} of {size}. Each try brings the next part \
             of {file}"
        ),
    };
    let text = &skill.text[part.clone()];
    format!("\n\n=== Skill {name} (rule {rule}, {folder}){start} ===\n{text}\n=== {end} ===")
}
