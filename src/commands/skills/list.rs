use hayward_skills::Library;
use hayward_store::Result;
use unicode_width::UnicodeWidthStr;

use super::text::{self, About};
use crate::reply::{Fields, Reply, plain};

/// List every skill that the hosts see, and those that are disabled or in quarantine
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills list
  hayward skills list --json --fields name,trust")]
pub struct Args {
    /// Also list the skills that are built into Hayward
    #[arg(long)]
    builtin: bool,
    #[command(flatten)]
    fields: Fields,
}

impl Args {
    pub fn run(self, library: &Library) -> Result<Reply> {
        let inventory = library.inventory()?;
        let inventory = if self.builtin { inventory.with_builtin() } else { inventory };
        let skills = inventory.skills.iter().filter(|known| !known.is_only_a_problem());
        let items: Vec<_> = skills.map(text::about).collect();
        let mut shown = match items.as_slice() {
            [] => "No skills. Install some with `hayward skills add SOURCE`.\n".to_owned(),
            skills => table(skills),
        };
        shown += &text::problems(&inventory.problems);
        Ok(Reply::new(shown).with_items(items, &self.fields).with("problems", &inventory.problems))
    }
}

fn table(skills: &[About]) -> String {
    let row = |About { name, description, trust, state, promotion, .. }: &About| {
        let tags = if promotion.is_empty() { "-".to_owned() } else { promotion.join(", ") };
        let cut =
            description.char_indices().nth(60).map(|(end, _)| format!("{}…", &description[..end]));
        [name, trust.as_str(), state, &tags, cut.as_deref().unwrap_or(description)].map(plain)
    };
    let header = ["Name", "Trust", "State", "Promotion", "Description"].map(String::from);
    let rows: Vec<_> = [header].into_iter().chain(skills.iter().map(row)).collect();
    let widths = [0, 1, 2, 3]
        .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(40));
    let mut table = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths) {
            table.extend([cell.as_str(), &" ".repeat(width.saturating_sub(cell.width()) + 2)]);
        }
        table.extend([&row[4], "\n"]);
    }
    table
}
