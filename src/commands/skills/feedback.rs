use hayward_skills::Library;
use hayward_skills::evidence::{self, By, Outcome, Tallies, Thresholds};
use hayward_store::Result;
use hayward_store::mask::Masker;

use crate::context::Context;
use crate::reply::Reply;

/// Record how a skill did, as evidence for its present content
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills feedback pdf good
  hayward skills feedback pdf bad --note 'It dropped the last page'")]
pub struct Args {
    name: String,
    #[arg(ignore_case = true)]
    outcome: Rating,
    /// What happened
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    note: String,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rating {
    #[value(aliases = ["positive", "success"])]
    Good,
    #[value(aliases = ["negative", "failure"])]
    Bad,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        context.refuse_inside_run("give evidence for a skill")?;
        let known = library.known(&self.name)?;
        let (skill, hash, project) =
            (&known.key, &library.hash_of(&known.read()?)?, context.project());
        let note = &Masker::new(&context.env).mask(&self.note);
        let good = self.outcome == Rating::Good;
        let outcome = Outcome { skill, hash, good, proof: None, by: By::Feedback, note };
        evidence::record(&context.home, &project, &outcome)?;
        let tally = Tallies::read(&context.home, &project)?.of(skill, hash);
        let all = tally.good + tally.bad;
        Ok(Reply::new(format!(
            "Recorded. {} of {all} outcomes are good for {skill} as it is now",
            tally.good
        ))
        .with("name", skill)
        .with("hash", hash)
        .with("evidence", tally)
        .with("grade", Thresholds::DEFAULT.grade(tally)))
    }
}
