//! `skill-gates enable`, `disable`, `rm` and `reset`.

use hayward_gates::table::{self, Table};
use hayward_gates::{Rule, defaults};
use hayward_store::Result;
use serde_json::json;

use super::Reach;
use super::view::RowView;
use crate::context::Context;
use crate::reply::{Brake, Reply, plain};

#[derive(clap::Args)]
struct Target {
    /// The rule
    id: String,
    #[command(flatten)]
    reach: Reach,
}

impl Target {
    fn change(
        &self,
        context: &Context,
        work: impl FnOnce(&Table, &str) -> Result<Reply>,
    ) -> Result<Reply> {
        let project = self.reach.project(context);
        table::change(&context.home, project.as_ref(), |table| work(table, self.id.trim()))
    }
}

/// Turn a disabled rule back on
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hayward skill-gates enable github")]
pub struct Enable {
    #[command(flatten)]
    target: Target,
}

impl Enable {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.target.change(context, |table, id| {
            let Some(row) = table.row(id)? else {
                let rows = table.rows()?;
                let mut error = table::not_found(id, rows.iter().map(|row| row.rule.id.as_str()));
                if defaults::find(id).is_some() {
                    error.message = format!("{id} has no row to enable: it is a default, and on");
                }
                return Err(error);
            };
            let row = if row.rule.disabled {
                table.put(Rule { disabled: false, ..row.rule })?
            } else {
                row
            };
            Ok(Reply::new(format!("Enabled {id}")).with("rule", RowView::from(row)))
        })
    }
}

/// Pause one rule and keep it. Other rules still apply to what it matched
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hayward skill-gates disable github")]
pub struct Disable {
    #[command(flatten)]
    target: Target,
}

impl Disable {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.target.change(context, |table, id| {
            let row = table.put(Rule { disabled: true, ..table.rule(id)? })?;
            Ok(Reply::new(format!("Disabled {id}")).with("rule", RowView::from(row)))
        })
    }
}

/// Delete a custom rule, or disable a default
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skill-gates rm issues            Show what would go
  hayward skill-gates rm issues --execute")]
pub struct Rm {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    brake: Brake,
}

impl Rm {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.target.change(context, |table, id| {
            let rule = table.rule(id)?;
            if defaults::find(id).is_some() {
                let plan = json!({"id": id, "action": "disable-default"});
                self.brake.check(&format!("disable the default rule {id}"), plan)?;
                let row = table.put(Rule { disabled: true, ..rule })?;
                let reply = Reply::new(format!("Disabled the default rule {id}"));
                return Ok(reply
                    .with("action", "disabled-default")
                    .with("rule", RowView::from(row)));
            }
            let Some(row) = table.own_row(id)? else {
                let mut error = table::not_found(id, []).hint(format!(
                    "add --global, or pause it here with `hayward skill-gates disable {id}`"
                ));
                error.message = format!("{id} is a global rule, not this project's");
                return Err(error);
            };
            let plan = json!({"id": id, "action": "delete-custom", "discards": RowView::from(row)});
            self.brake.check(&format!("delete the rule {id}"), plan)?;
            table.delete(id)?;
            let reply = Reply::new(format!("Deleted {id}"));
            Ok(reply.with("action", "deleted-custom").with("deleted", true))
        })
    }
}

/// Delete a rule's row: an override gives way to its default, and a custom rule is gone
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hayward skill-gates reset github --execute")]
pub struct Reset {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    brake: Brake,
}

impl Reset {
    pub fn run(self, context: &Context) -> Result<Reply> {
        self.target.change(context, |table, id| {
            let Some(row) = table.own_row(id)? else {
                let text = match table.row(id)? {
                    Some(_) => format!("{id} has only a global row; add --global to reset that"),
                    None => format!("{} has no row to reset", plain(id)),
                };
                return Ok(Reply::new(text).with("deleted", false));
            };
            let restores = defaults::find(id).is_some();
            let kind = if restores { "override of" } else { "custom rule" };
            let plan = json!({
                "id": id, "discards": RowView::from(row),
                "configuredRulePresent": true, "restoresDefault": restores,
            });
            self.brake.check(&format!("delete the {kind} {id}"), plan)?;
            table.delete(id)?;
            Ok(Reply::new(format!("Deleted the {kind} {id}")).with("deleted", true))
        })
    }
}
