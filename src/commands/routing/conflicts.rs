//! `skills conflicts`.

use hayward_router::{Conflict, Router};
use hayward_store::Result;
use serde_json::json;

use crate::context::Context;
use crate::reply::{Fields, Reply, plain};

/// Show the skills that compete for a name or for the same prompts, and which one wins
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills conflicts
  hayward skills conflicts --fields kind,skills,winner")]
pub struct Args {
    #[command(flatten)]
    fields: Fields,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let library = super::library(context);
        let listing = library.list();
        let (mut lines, mut items) = (Vec::new(), Vec::new());
        let winners: std::collections::HashMap<_, _> =
            listing.skills.iter().map(|skill| (&skill.key, skill)).collect();
        for (loser, winner) in
            listing.shadowed.iter().filter_map(|loser| Some((loser, winners.get(&loser.key)?)))
        {
            let [won, lost] = [winner, loser].map(|skill| skill.folder.to_string_lossy());
            lines.push(format!("Same name, {}: {won} wins over {lost}", winner.name));
            let skills = [&winner.name, &loser.name];
            items.push(json!({"kind": "name", "skills": skills, "winner": winner.name, "paths": [won, lost]}));
        }
        let router = Router::open(&context.home, &context.project(), &library)?;
        for Conflict { skills, winner, similarity, terms } in router.conflicts(&listing.skills) {
            let ([first, second], words) = (&skills, terms.join(" "));
            lines.push(format!(
                "Same prompts, {first} and {second} ({similarity:.2}): {winner} wins \"{words}\""
            ));
            items.push(json!({"kind": "prompts", "skills": skills, "winner": winner, "similarity": similarity, "terms": terms}));
        }
        lines.push(if items.is_empty() {
            "No skills compete".to_owned()
        } else {
            "Sharpen a description, or see what dropping one would change: hayward replay --remove NAME".to_owned()
        });
        let lines: Vec<_> = lines.iter().map(|line| plain(line)).collect();
        Ok(Reply::new(lines.join("\n")).with_items(items, &self.fields))
    }
}
