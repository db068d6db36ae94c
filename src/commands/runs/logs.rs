use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anstyle::Style;
use hayward_report::{text, words};
use hayward_run::view::{Action, History};
use hayward_run::{Language, journal, tr};
use hayward_store::{Error, Result};
use serde_json::{Value, json};

use super::status::POLL;
use crate::context::Context;
use crate::reply::{Fields, Reply, note};

/// Show what a run's agents printed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward logs calc
  hayward logs calc 03 --follow")]
pub struct Args {
    /// [default: the latest run]
    name: Option<String>,
    /// Show each agent of this slice in turn [default: the agent that started last]
    slice: Option<String>,
    /// Go on, one agent at a time, until the slice is accepted or the run ends
    #[arg(long, short)]
    follow: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let layout = super::existing_run(context, self.name.as_deref())?;
        let mut history = History::read(&layout)?;
        let language = history.state.settings.language;
        // The position of the action that is being shown, and how much of its log has been.
        let (mut at, mut shown) = (self.first_action(&history)?, None);
        let (mut items, mut has_shown_any) = (Vec::<Value>::new(), false);
        loop {
            let live = self.follow && journal::is_live(&layout);
            history.catch_up(&layout, |_, _| {})?;
            while let Some(action) = history.actions.get(at) {
                if self.wants(action) {
                    // An agent that a killed run left has no end in the journal.
                    let running =
                        history.state.slice(&action.slice).and_then(|it| it.running.as_ref());
                    let goes_on =
                        live && running.is_some_and(|running| running.action == action.id);
                    let log = layout.agent_file(action.id, "log");
                    if !context.json && print(language, action, &log, &mut shown).is_err() {
                        return Ok(Reply::default());
                    }
                    has_shown_any = true;
                    if goes_on {
                        break;
                    }
                    items.extend(context.json.then(|| item(action, &log)));
                }
                (at, shown) = (at + 1, None);
            }
            let is_accepted = |id: &String| match history.state.slice(id) {
                Some(slice) => slice.is_accepted(),
                None => history.state.has_delivered(id),
            };
            if !live || self.slice.as_ref().is_some_and(is_accepted) {
                break;
            }
            std::thread::sleep(POLL);
        }
        if !has_shown_any {
            note(tr!(language, "No agent has worked on this yet.", "还没有代理处理过它。"));
        }
        Ok(Reply::default().with_items(items, &Fields::default()))
    }

    /// A ticket's id stands for all the slices that it was cut into.
    fn wants(&self, action: &Action) -> bool {
        action.agent.is_some()
            && self.slice.as_ref().is_none_or(|id| *id == action.slice || *id == action.ticket)
    }

    fn first_action(&self, History { state, actions, .. }: &History) -> Result<usize> {
        match &self.slice {
            None => {
                let at_work =
                    actions.iter().rposition(|it| self.wants(it) && it.finished.is_none());
                Ok(at_work.or_else(|| actions.iter().rposition(|it| self.wants(it))).unwrap_or(0))
            }
            Some(id) if state.slice(id).is_some() || state.has_any_slice(id) => Ok(0),
            Some(id) => {
                let name = &state.name;
                Err(Error::new("SLICE_NOT_FOUND", format!("the run `{name}` has no slice `{id}`"))
                    .suggest(id, state.active().map(|slice| &*slice.id))
                    .hint(format!("`hayward status {name}` lists them")))
            }
        }
    }
}

/// Prints the action's heading if nothing is `shown` yet, and then the new lines of its log.
fn print(
    language: Language,
    action: &Action,
    log: &Path,
    shown: &mut Option<u64>,
) -> std::io::Result<()> {
    let mut stdout = anstream::stdout();
    if shown.is_none() {
        let heading = text::one_line(&words::joined([
            action.slice.clone(),
            words::task(language, action.task),
            action.agent.clone().unwrap_or_default(),
            tr!(language, "attempt {}", "第 {} 次尝试", action.attempt),
        ]));
        let bold = Style::new().bold();
        writeln!(stdout, "{bold}── {heading}{bold:#}")?;
    }
    let lines = new_lines(log, shown.get_or_insert(0));
    if lines.is_empty() { Ok(()) } else { writeln!(stdout, "{}", text::printed(&lines)) }
}

/// The whole lines past `offset`, which moves on. There is no log until the agent has started.
fn new_lines(log: &Path, offset: &mut u64) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(log).and_then(|mut file| {
        file.seek(SeekFrom::Start(*offset))?;
        file.read_to_end(&mut bytes)
    });
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1));
    *offset += bytes.len() as u64;
    String::from_utf8_lossy(&bytes).into_owned()
}

fn item(action: &Action, log: &Path) -> Value {
    json!({
        "slice": action.slice,
        "role": action.task.name(),
        "agent": action.agent,
        "attempt": action.attempt,
        "path": log.to_string_lossy(),
        "text": text::printed(&new_lines(log, &mut 0)),
    })
}
