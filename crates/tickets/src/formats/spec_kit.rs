//! spec-kit: the checklist in `specs/NNN-name/tasks.md`, ordered by its phases.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use hayward_store::{Error, Result};

use crate::State;
use crate::blockers::{Declared, Draft, Unlinked, number};
use crate::edit::Edit;
use crate::markdown::fields::fields;
use crate::markdown::lines::{Kind, Line, lines, list_item};
use crate::markdown::{Document, SIZE_LIMIT, span};

/// Each task names all of the phase before, so the cost grows with the square of this.
const MOST_TASKS: usize = 2_000;

#[derive(Default)]
struct Phase<'a> {
    heading: &'a str,
    level: usize,
    /// Its prose, such as the goal and the independent test.
    notes: Vec<&'a str>,
    tasks: Vec<Task<'a>>,
}

struct Task<'a> {
    id: &'a str,
    tick: &'a str,
    ticked: bool,
    text: String,
    /// Nested lines, which may hold a scope or checks.
    details: Vec<&'a str>,
}

/// A text that is too long to tell counts, so that reading it names the cause.
pub fn has_tasks(text: &str) -> bool {
    text.len() > SIZE_LIMIT || !phases(text).is_empty()
}

fn task(line: &str) -> Option<Task<'_>> {
    let item = list_item(line)?;
    let text = item.text.trim_start_matches(['*', '`', '[', '~']);
    let (id, text) = text.split_at(
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.')
            .unwrap_or(text.len()),
    );
    let id = id.trim_end_matches('.');
    id.strip_prefix(['T', 't'])
        .filter(|digits| !digits.starts_with(char::is_alphabetic))
        .and_then(number)?;
    let text = text.trim_start_matches(['*', ']', '~', ':', '：']);
    let text = text.strip_prefix('`').unwrap_or(text).trim().to_owned();
    Some(Task { id, tick: item.tick?, ticked: item.ticked(), text, details: Vec::new() })
}

fn is_phase(heading: &str) -> bool {
    let heading = heading.trim_start_matches(|letter: char| !letter.is_alphabetic()).to_lowercase();
    ["phase", "阶段", "第", "fase"].iter().any(|word| heading.starts_with(word))
        && !heading.starts_with("phase dependencies")
}

/// Sections that explain the file. A task in one is an example.
fn is_guide(heading: &str) -> bool {
    let heading = heading.to_lowercase();
    let words = [
        "format",
        "example",
        "dependencies",
        "notes",
        "strategy",
        "convention",
        "usage",
        "how to",
        "legend",
        "格式",
        "示例",
    ];
    !is_phase(&heading)
        && !heading.starts_with("tasks")
        && words.iter().any(|word| heading.contains(word))
}

fn is_wrapped(line: &Line) -> bool {
    line.kind == Kind::Text && list_item(line.text).is_none() && fields(line.text).is_empty()
}

fn phases(text: &str) -> Vec<Phase<'_>> {
    let lines = lines(text);
    let phase_level = lines.iter().find_map(|line| match line.kind {
        Kind::Heading(level) if level > 1 && is_phase(line.text) => Some(level),
        _ => None,
    });
    let (mut phases, mut task_indent) = (vec![Phase::default()], None);
    for line in &lines {
        if let Kind::Heading(level) = line.kind
            && level <= phase_level.unwrap_or(2)
        {
            phases.push(Phase { heading: line.text, level, ..Phase::default() });
            task_indent = None;
            continue;
        }
        let Some(phase) = phases.last_mut() else { break };
        let nested = task_indent.is_some_and(|indent| line.indent > indent);
        match (task(line.text).filter(|_| line.kind == Kind::Text), phase.tasks.last_mut()) {
            (Some(task), _) => {
                phase.tasks.push(task);
                task_indent = Some(line.indent);
            }
            (_, Some(task)) if nested && task.details.is_empty() && is_wrapped(line) => {
                task.text += &format!(" {}", line.text);
            }
            (_, Some(task)) if nested => task.details.push(line.raw),
            _ if line.kind == Kind::Text => {
                phase.notes.push(line.text);
                task_indent = None;
            }
            _ => {}
        }
    }
    phases.retain(|phase| !phase.tasks.is_empty() && !is_guide(phase.heading));
    // Above the phases, under the file's title, a task is an example too.
    if phase_level.is_some() && phases.iter().any(|phase| phase.level > 1) {
        phases.retain(|phase| phase.level > 1);
    }
    phases
}

pub fn read(text: &str, path: Option<&Path>) -> Result<Unlinked> {
    let shown = path.unwrap_or(Path::new("the input"));
    if text.len() > SIZE_LIMIT {
        return Err(Error::too_large(shown, SIZE_LIMIT as u64));
    }
    let phases = phases(text);
    if phases.iter().map(|phase| phase.tasks.len()).sum::<usize>() > MOST_TASKS {
        let message = format!("{} is over the limit of {MOST_TASKS} tasks", shown.display());
        return Err(Error::new("TOO_LARGE", message).hint("split it into several features"));
    }
    let (mut drafts, mut phase_before) = (Vec::new(), Vec::new());
    let mut earlier_stories = HashSet::new();
    for (phase, place) in phases.iter().zip(1..) {
        let tags: HashSet<_> =
            phase.tasks.iter().filter_map(|task| split_tags(&task.text).0).collect();
        let only_tag = tags.iter().next().copied().filter(|_| tags.len() == 1);
        let (mut last_of_story, mut previous) = (HashMap::new(), None);
        for task in &phase.tasks {
            // A story that spans phases would wait for itself, so each phase has its own.
            let story = match split_tags(&task.text).0.or(only_tag) {
                Some(tag) if earlier_stories.contains(tag) => format!("{tag}-phase-{place}"),
                Some(tag) => tag.to_owned(),
                None => format!("phase-{place}"),
            };
            let mut draft = draft(task, phase);
            draft.blocker_ids.clone_from(&phase_before);
            if !task.ticked {
                // `[P]` tasks sometimes share a file, so each task follows another.
                let before = last_of_story.insert(story.clone(), task.id).or(previous);
                draft.ticket.after.extend(before.map(str::to_owned));
                previous = Some(task.id);
            }
            (draft.ticket.path, draft.ticket.story) = (path.map(Path::to_owned), Some(story));
            drafts.push(draft);
        }
        earlier_stories.extend(tags.into_iter().map(str::to_owned));
        phase_before = phase.tasks.iter().map(|task| task.id.to_owned()).collect();
    }
    let spec = path.and_then(Path::parent).map(super::spec_in).transpose()?.flatten();
    Ok(Unlinked { spec, drafts, ..Unlinked::default() })
}

/// The story among a task's tags, and the text after them.
fn split_tags(mut text: &str) -> (Option<&str>, &str) {
    let mut story = None;
    while let Some((tag, rest)) = text.strip_prefix('[').and_then(|tagged| tagged.split_once(']'))
        && !rest.starts_with('(')
    {
        story = story.or((tag.starts_with("US") && number(tag).is_some()).then_some(tag));
        text = rest.trim_start();
    }
    (story, text)
}

fn draft(task: &Task, phase: &Phase) -> Draft {
    let (_, mut title) = split_tags(&task.text);
    let mut declared = Vec::new();
    let lower = title.to_ascii_lowercase();
    if let Some((at, mark)) = ["(depends on", "（depends on", "(依赖", "（依赖"]
        .iter()
        .find_map(|mark| Some((lower.rfind(mark)?, mark)))
    {
        let rest = title[at + mark.len()..].trim_start_matches([':', '：', '于', ' ']);
        let (blockers, after) = rest.split_once([')', '）']).unwrap_or((rest, ""));
        declared.push(Declared::inline(blockers));
        title = if after.contains(char::is_alphanumeric) { title } else { title[..at].trim_end() };
    }
    let (details, notes) = (task.details.join("\n"), phase.notes.join("\n\n"));
    let text =
        format!("# {} {}\n\n{details}\n\n## {}\n\n{notes}\n", task.id, task.text, phase.heading);
    let mut draft = Draft::from_document(Document::parse(&text), &text);
    draft.declared = declared;
    let ticket = &mut draft.ticket;
    ticket.criteria.retain(|criterion| !criterion.proofs.is_empty());
    (ticket.id, ticket.title) = (task.id.to_owned(), title.to_owned());
    let (state, status) =
        if task.ticked { (State::Finished, "done") } else { (State::Ready, "open") };
    (ticket.state, ticket.status) = (state, status.to_owned());
    draft
}

pub fn finish(text: &str, ids: &HashSet<&str>) -> Vec<Edit> {
    let tasks: Vec<_> = phases(text).into_iter().flat_map(|phase| phase.tasks).collect();
    let tick = tasks.iter().find(|task| task.ticked).map_or("X", |task| task.tick);
    let mut left = ids.clone();
    let finished = tasks.iter().filter(|task| left.remove(task.id));
    finished.map(|task| Edit { range: span(text, task.tick), text: tick.to_owned() }).collect()
}
