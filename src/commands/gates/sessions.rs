//! `sessions visibility`.

use std::collections::HashMap;

use hayward_gates::loads::Loading;
use hayward_gates::session::{self, Load};
use hayward_store::Result;
use serde_json::{Value, json};

use super::view;
use crate::context::Context;
use crate::reply::{Fields, Reply, plain};
use crate::wording::local_time;

pub const EXAMPLES: &str = "Examples:
  hayward sessions visibility
  hayward sessions visibility 1a0e04ae --json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the skills that this project's sessions and subagents have, the latest first
    #[command(after_help = EXAMPLES)]
    Visibility {
        /// Only the session whose id starts with this
        session: Option<String>,
        /// How many sessions to show
        #[arg(long, default_value_t = 20)]
        limit: usize,
        #[command(flatten)]
        fields: Fields,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self::Visibility { session: wanted, limit, fields } = self;
        let mut sessions = session::list(&context.home, &context.project().id())?;
        let wanted = wanted.unwrap_or_default();
        sessions
            .retain(|found| found.reader.session.starts_with(&wanted) && !found.loads.is_empty());
        sessions.truncate(limit);

        let (library, mut digests) = (view::library(context), HashMap::new());
        let mut state = |load: &Load| {
            let read =
                || Loading::Named(load.skill.clone()).skill(&library).map(|s| session::digest(&s));
            let now = digests.entry(load.skill.clone()).or_insert_with(read);
            match load {
                _ if load.stale || now.as_ref().is_some_and(|now| *now != load.digest) => "stale",
                Load { partial: Some(_), .. } => "partial",
                _ => "loaded",
            }
        };
        let (mut text, mut items) = (String::new(), Vec::new());
        for found in &sessions {
            let session::Reader { host, session, subagent } = &found.reader;
            let sub = subagent.as_ref().map_or_else(String::new, |id| format!(", subagent {id}"));
            text += &(plain(&format!("{host} {session}{sub}")) + "\n");
            let (mut skills, mut loaded): (Vec<Value>, Vec<&str>) = Default::default();
            for load in &found.loads {
                let (state, source) = (state(load), json!(load.source));
                let (time, by) = (local_time(load.at), source.as_str().unwrap_or_default());
                text += &format!("  {state:<8}{time}  {} (by {by})\n", plain(&load.skill));
                loaded.extend((state == "loaded").then_some(load.skill.as_str()));
                skills.push(json!({
                    "id": load.skill, "state": state, "source": source, "loadedAt": load.at,
                }));
            }
            items.push(json!({
                "session": session, "host": host, "subagent": subagent,
                "loadedSkills": loaded, "skills": skills, "updatedAt": found.updated_at,
            }));
        }
        if text.is_empty() {
            text = "No session has loaded a skill here".into();
        }
        Ok(Reply::new(text).with_items(items, &fields))
    }
}
