//! `skill-gates export` and `import`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use hayward_gates::{EXPORT_FILE, export, table};
use hayward_store::{Error, Result, files};
use serde_json::json;

use super::Reach;
use super::set::warn_of_absent_skills;
use super::view::{self, RowView};
use crate::context::Context;
use crate::reply::{Brake, Reply, note};
use crate::wording::count;

/// Write this project's rules to a file that a team can share
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skill-gates export              Write hayward-gates.json, to commit
  hayward skill-gates export --global     Print your global rules")]
pub struct Export {
    /// Where to write, or `-` for stdout [default: hayward-gates.json at the project's top]
    file: Option<PathBuf>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    brake: Brake,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let entries = table::entries(&context.home, self.reach.project(context).as_ref())?;
        let rows = entries.into_iter().filter_map(|entry| entry.row);
        let rows = rows.filter(|row| row.global == self.reach.global);
        let rules: Vec<_> = rows.map(|row| row.rule).collect();
        let document = export::to_json(&rules);
        let text = format!("{document:#}\n");
        let is_bare = self.file.is_none();
        let Some(path) = place(context, self.file).filter(|_| !(is_bare && self.reach.global))
        else {
            return Ok(Reply::new(text).with_all(document));
        };
        // A teammate's rules that were never imported here would go with the old file.
        let old = files::read_text_if_present(&path)?.filter(|old| !old.trim().is_empty());
        match old.map(|old| export::parse_unchecked(&old, &path)) {
            Some(Ok(mut dropped)) => {
                dropped.retain(|old| rules.binary_search_by(|rule| rule.id.cmp(&old.id)).is_err());
                let ids: Vec<_> = dropped.into_iter().map(|rule| rule.id).collect();
                if !ids.is_empty() {
                    let would = format!("drop {} from {}", ids.join(", "), path.display());
                    self.brake.check(&would, json!({"path": path, "drops": ids}))?;
                }
            }
            Some(Err(_)) => {
                let would = format!("overwrite {}, which is not an export", path.display());
                self.brake.check(&would, json!({"path": path}))?;
            }
            None => {}
        }
        files::write_durably(&path, &text)?;
        note(format_args!("Wrote {} to {}", count(rules.len(), "rule"), path.display()));
        // So that `export > FILE` and `export | ...` do what they look like.
        let is_piped = is_bare && !std::io::stdout().is_terminal();
        let reply = Reply::new(if is_piped { text } else { String::new() });
        Ok(reply.with("path", path).with_all(document))
    }
}

/// Add the rules of an export. Replacing a rule that differs here needs --execute
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skill-gates import              Read hayward-gates.json
  hayward skill-gates import mine.json --global")]
pub struct Import {
    /// What to read, or `-` for stdin [default: hayward-gates.json at the project's top]
    file: Option<PathBuf>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    brake: Brake,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let stdin = Path::new("stdin");
        let rules = match place(context, self.file) {
            None => export::parse(&files::text_from(std::io::stdin(), stdin)?, stdin)?,
            Some(path) => {
                let missing = Error::new("NO_EXPORT", format!("{} does not exist", path.display()))
                    .hint("write one with `hayward skill-gates export`");
                export::parse(&files::read_text_if_present(&path)?.ok_or(missing)?, &path)?
            }
        };
        let (mut added, mut replaced) = (Vec::new(), Vec::new());
        table::change(&context.home, self.reach.project(context).as_ref(), |table| {
            let mut discards = Vec::new();
            for rule in &rules {
                match table.own_row(&rule.id)? {
                    Some(row) if row.rule == *rule => continue,
                    Some(row) => {
                        replaced.push(&rule.id);
                        discards.push(RowView::from(row));
                    }
                    None => added.push(&rule.id),
                }
                table.put(rule.clone())?;
            }
            if replaced.is_empty() {
                return Ok(());
            }
            let ids: Vec<_> = replaced.iter().map(|id| id.as_str()).collect();
            let plan = json!({"add": added, "replace": replaced, "discards": discards});
            self.brake.check(&format!("replace your own {}", ids.join(", ")), plan)
        })?;
        let warnings = warn_of_absent_skills(&rules, &view::library(context));
        let unchanged = rules.len() - added.len() - replaced.len();
        let (new, changed) = (count(added.len(), "rule"), replaced.len());
        let reply = Reply::new(format!("Added {new}, replaced {changed}, {unchanged} unchanged"));
        let reply = reply.with("added", added).with("replaced", replaced);
        Ok(reply.with("unchanged", unchanged).with("warnings", warnings))
    }
}

/// `None` is the standard stream.
fn place(context: &Context, given: Option<PathBuf>) -> Option<PathBuf> {
    match given {
        Some(path) => (path != Path::new("-")).then(|| context.cwd.join(path)),
        None => Some(context.project().root.join(EXPORT_FILE)),
    }
}
