use std::path::PathBuf;

use hayward_skills::lock::Verdict;
use hayward_skills::scan::scan_path;
use hayward_store::Result;

use super::text;
use crate::context::Context;
use crate::reply::{Fields, Reply, plain};

/// Scan the skills in a folder for hazards, without installing them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills scan ./downloaded-skills
  hayward skills scan .agents/skills --fields name,verdict")]
pub struct Args {
    /// A skill's folder, or a folder with skills at any depth
    path: PathBuf,
    #[command(flatten)]
    fields: Fields,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (items, problems) = scan_path(&context.cwd.join(&self.path))?;
        let mut shown = String::new();
        for item in &items {
            shown += &format!("{}: {}\n", plain(&item.name), text::verdict(&item.report));
            if !item.report.findings.is_empty() {
                shown += &format!("  in {}\n{}", plain(&item.path), text::findings(&item.report));
            }
        }
        shown += &text::problems(&problems);
        let [safe, caution, dangerous] = [Verdict::Safe, Verdict::Caution, Verdict::Dangerous]
            .map(|verdict| items.iter().filter(|item| item.report.verdict == verdict).count());
        let all = text::count(items.len());
        shown += &format!("Scanned {all}: {safe} safe, {caution} caution, {dangerous} dangerous");
        Ok(Reply::new(shown).with_items(items, &self.fields).with("problems", problems))
    }
}
