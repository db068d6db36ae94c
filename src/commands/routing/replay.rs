//! `replay`, for prompts. `replay_rule` has the part for calls.

use std::io::stdin;
use std::path::{Path, PathBuf};

use hayward_router::replay::{Effect, Replay, Report};
use hayward_router::{Learned, history};
use hayward_skills::{Scope, Skill};
use hayward_store::{Error, Result, files};

use super::{excerpt, replay_rule};
use crate::context::Context;
use crate::reply::{Reply, plain};

/// How many differences are shown without `--json`.
pub const SHOWN: usize = 20;

/// Decide past prompts and calls again under a proposed change, and show what would differ
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward replay                                  What today's skills and rules would change
  hayward replay --add ../skills/sql-tuning       Try a new or edited skill
  hayward replay --promote sql-tuning
  hayward replay --rule issues --skill github --command-prefix 'gh issue'
  hayward replay --import past.jsonl --learn --adopt
  hayward replay --rollback")]
pub struct Args {
    /// Try the skill in this folder, as new or in place of the one with its name
    #[arg(long, value_name = "FOLDER", conflicts_with = "proposal")]
    add: Vec<PathBuf>,
    /// Try doing without this skill
    #[arg(long, value_name = "NAME", conflicts_with = "proposal")]
    remove: Vec<String>,
    /// Show the prompts that this skill would join unasked
    #[arg(long, value_name = "NAME", group = "proposal")]
    promote: Option<String>,
    /// Try learning from the prompts whose skill is known
    #[arg(long, group = "proposal")]
    learn: bool,
    /// Adopt what --learn finds, if the replay shows no loss
    #[arg(long, requires = "learn")]
    adopt: bool,
    /// Undo the last adoption
    #[arg(long, group = "proposal", conflicts_with = "import")]
    rollback: bool,
    /// First add past prompts to the ledger: lines of {"prompt": TEXT, "skill": NAME or null}
    #[arg(long, value_name = "FILE")]
    import: Option<PathBuf>,
    /// Replay this many calls, and this many prompts beside those whose skill is known
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    last: usize,
    #[command(flatten, next_help_heading = "A proposed rule")]
    rule: replay_rule::RuleArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (home, project) = (&context.home, &context.project());
        if self.adopt || self.rollback || self.import.is_some() {
            context.refuse_inside_run("change what the router learns")?;
        }
        if self.rollback {
            Learned::new(home, project).roll_back()?;
            return Ok(Reply::new("Rolled back the last adoption").with("rolledBack", true));
        }
        let rule = self.rule.proposed(context)?;
        let added = self
            .add
            .iter()
            .map(|path| read_skill(&context.cwd.join(path)))
            .collect::<Result<Vec<_>>>()?;
        let mut lines = Vec::new();
        let imported =
            self.import.as_deref().map(|path| import(context, path, &mut lines)).transpose()?;

        let changes_skills = !added.is_empty() || !self.remove.is_empty();
        let changes_routing = changes_skills || self.learn || self.promote.is_some();
        let library = super::library(context);
        let replay = || Replay::new(home, project, &library, self.last);
        let prompts = match &self.promote {
            Some(name) => Some(replay()?.promoting(name)?),
            None if self.learn => Some(replay()?.learning(self.adopt)?),
            None if changes_skills => Some(replay()?.with_skills(&added, &self.remove)?),
            None if rule.is_none() => Some(replay()?.as_things_are()),
            None => None,
        };
        let calls = (!changes_routing)
            .then(|| replay_rule::replay(context, rule, self.last))
            .transpose()?;
        let prompts = prompts.map(|mut report| {
            report.differences.sort_by_key(|difference| difference.effect);
            lines.extend(describe(&report));
            report
        });
        lines.extend(calls.iter().flat_map(replay_rule::Report::describe));

        let loses = prompts.as_ref().is_some_and(Report::loses);
        match (self.learn && !loses, self.adopt) {
            (true, true) => {
                lines.push("No loss: adopted. Undo it with `hayward replay --rollback`".into())
            }
            (true, false) => {
                lines.push("No loss. Adopt it with `hayward replay --learn --adopt`".into())
            }
            _ => {}
        }
        let reply = Reply::new(lines.join("\n"))
            .with("imported", imported)
            .with("prompts", prompts)
            .with("calls", calls)
            .with("loss", loses)
            .with("adopted", self.adopt && !loses);
        if !(loses && changes_routing) {
            return Ok(reply);
        }
        let outcome = if self.adopt { ", so nothing was adopted" } else { "" };
        Ok(reply.failing(
            Error::new("REPLAY_LOSS", format!("this change would route past prompts worse{outcome}"))
                .hint("look at a lost prompt with `hayward route PROMPT`, and at `hayward skills conflicts`"),
        ))
    }
}

fn read_skill(path: &Path) -> Result<Skill> {
    let file =
        ["SKILL.md", "skill.md"].map(|name| path.join(name)).into_iter().find(|file| file.exists());
    let file =
        file.unwrap_or_else(|| if path.is_dir() { path.join("SKILL.md") } else { path.to_owned() });
    Skill::read(&file, Scope::Project)
}

fn import(context: &Context, path: &Path, lines: &mut Vec<String>) -> Result<history::Imported> {
    let text = match path.to_str() {
        Some("-") => files::text_from(stdin(), Path::new("stdin"))?,
        _ => files::read_text(&context.cwd.join(path))?,
    };
    let imported = history::import(&context.home, &context.project(), &context.env, &text, path)?;
    lines.push(format!(
        "Prompts imported: {} ({} known already)",
        imported.added, imported.already_known
    ));
    if !imported.unknown_skills.is_empty() {
        lines.push(format!("Not installed: {}", excerpt(&imported.unknown_skills.join(", "))));
    }
    Ok(imported)
}

fn describe(report: &Report) -> Vec<String> {
    let Report { prompts, judged, before, after, differences } = report;
    let mut lines =
        vec![format!("Prompts replayed: {prompts}; would differ: {}", differences.len())];
    for difference in differences.iter().take(SHOWN) {
        let [was, now] = [&difference.before, &difference.after]
            .map(|name| plain(name.as_deref().unwrap_or("none")));
        let change = if was == now { format!("{now} unasked") } else { format!("{was} -> {now}") };
        let effect = match difference.effect {
            Effect::Loss => "loss",
            Effect::Gain => "gain",
            Effect::Change => "change",
            Effect::Loaded => "loads",
        };
        lines.push(format!("  {effect:6}  {change}  \"{}\"", excerpt(&difference.prompt)));
    }
    if differences.len() > SHOWN {
        lines.push(format!("  and {} more; --json has them all", differences.len() - SHOWN));
    }
    if *judged > 0 {
        lines.push(format!(
            "Of {judged} whose need is known: right {} -> {}, wrong {} -> {}, ranked first {} -> {}",
            before.right, after.right, before.wrong, after.wrong, before.ranked_first, after.ranked_first
        ));
    }
    lines
}
