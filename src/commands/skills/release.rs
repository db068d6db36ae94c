use hayward_skills::Library;
use hayward_skills::install::Install;
use hayward_store::Result;
use serde_json::json;

use super::installing::{Done, diffs, progress};
use super::{Global, text};
use crate::context::Context;
use crate::reply::{Brake, Reply};

/// Review a quarantined skill, and install it despite its findings
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skills release deploy              Show its findings, and where to read it
  hayward skills release deploy --execute    Install it")]
pub struct Args {
    name: String,
    #[command(flatten)]
    global: Global,
    #[command(flatten)]
    brake: Brake,
}

impl Args {
    pub fn run(self, context: &Context, library: &Library) -> Result<Reply> {
        context.refuse_inside_run("release a skill from quarantine")?;
        let progress = progress();
        let mut install = Install::begin(library, self.global.scope(), &progress)?;
        let folder = install.release(&self.name)?;
        let item = &install.items[0];
        let findings = item.report.as_ref().map(text::findings).unwrap_or_default();
        let review =
            format!("{}{findings}Its files are in {}", diffs(&install.items), folder.display());
        let would = format!("install {} despite its scan\n{review}", item.name);
        self.brake.check(&would, json!({"skill": item, "folder": folder.to_string_lossy()}))?;
        Ok(Done::commit(install, context, "release")?.reply("", &self.global))
    }
}
