use hayward_run::control;
use hayward_store::Result;

use crate::context::Context;
use crate::reply::{Brake, Reply};

/// Remove a run's journal, evidence and kept attempts, and its branch once that is merged
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward clean calc
  hayward clean calc --execute")]
pub struct Args {
    name: String,
    #[command(flatten)]
    brake: Brake,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("clean up a run")?;
        let layout = super::existing_run(context, Some(&self.name))?;
        let plan = control::plan_cleaning(&layout)?;
        let mut what = format!("the journal and evidence of {}", self.name);
        if !plan.unfinished_slices.is_empty() {
            what += &format!(", with the unfinished work on {}", plan.unfinished_slices.join(", "));
        }
        what += &if plan.removes_branch {
            format!(", and the merged branch {}", plan.branch)
        } else {
            format!("; the branch {} stays", plan.branch)
        };
        self.brake.check(&format!("remove {what}"), &plan)?;
        control::clean(&layout, &plan)?;
        Ok(Reply::new(format!("Removed {what}.")).with("removed", plan))
    }
}
