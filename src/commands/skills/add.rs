use hayward_skills::install::{Install, Status};
use hayward_skills::{Library, Source};
use hayward_store::{Error, Result, action};

use super::installing::{Done, diffs, progress};
use super::{Global, text};
use crate::context::Context;
use crate::reply::Reply;

/// Scan skills from a source, then install and lock those that pass
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills add anthropics/skills --skill pdf docx
  hayward skills add https://git.example.com/team/skills.git --ref v2 --path review --all
  hayward skills add ./my-skills --all --global")]
pub struct Args {
    /// A folder, a git URL or owner/repo
    source: String,
    /// Add every skill in the source
    #[arg(long, conflicts_with = "skill")]
    all: bool,
    /// Add these skills
    #[arg(long, short, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    skill: Vec<String>,
    /// A branch, tag or commit
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "FOLDER")]
    path: Option<String>,
    /// Record that an agent wrote these skills
    #[arg(long)]
    agent_created: bool,
    #[command(flatten)]
    global: Global,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        let source = Source::parse(&self.source, &context.cwd)?
            .narrowed(self.reference.as_deref(), self.path.as_deref())?;
        let progress = progress();
        let mut install = Install::begin(library, self.global.scope(), &progress)?;
        if !self.all && self.skill.is_empty() {
            let names = install.offered(&source)?;
            let has = format!("{source} has {}: {}", text::count(names.len()), names.join(", "));
            return Err(Error::usage(format!("say which skills to add; {has}"))
                .detail("available", names)
                .hint("repeat the command with --all, or with --skill NAME"));
        }
        let is_agents_work = context.env.os(action::VARIABLE).is_some() && !source.is_url();
        install.add(&source, &self.skill, self.agent_created || is_agents_work)?;
        let done = Done::commit(install, context, "add")?;
        let reply = done.reply(&diffs(&done.items), &self.global);
        // One odd skill does not fail a whole collection; a skill that was asked for by name does.
        let got_some = done.items.iter().any(|item| item.status != Status::Skipped);
        Ok(if self.all && got_some {
            reply
        } else {
            done.failing_on(reply, &[Status::Skipped], "added")
        })
    }
}
