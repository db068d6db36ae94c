//! `skill-gates test`.

use hayward_gates::{Match, Request, Rules, delivery};
use hayward_shell::Line;
use hayward_store::Result;
use hayward_store::ledger::Call;

use super::view;
use crate::context::Context;
use crate::reply::{Reply, plain};
use crate::wording::shortened;

/// Say which rules would fire for a shell line, a tool or an edit, and why. Runs and marks nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward skill-gates test 'cd app && gh issue list'
  hayward skill-gates test --tool mcp__linear__create_issue
  hayward skill-gates test --path db/migrate/001.sql")]
pub struct Args {
    /// A shell line, quoted as one argument
    #[arg(required_unless_present_any = ["tool", "path", "command"])]
    line: Option<String>,
    /// The same as LINE
    #[arg(long, conflicts_with = "line", value_name = "LINE")]
    command: Option<String>,
    /// A tool, in any host's spelling
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// A file that the call writes or edits
    #[arg(long, value_name = "FILE")]
    path: Vec<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let (project, library) = (context.project(), view::library(context));
        let line = self.line.or(self.command);
        let tool = self.tool.unwrap_or_else(|| if line.is_some() { "Bash" } else { "Edit" }.into());
        let name = hayward_hosts::hook::mcp_name(&tool);
        let call =
            Call { tool, name, line, paths: self.path, cwd: context.cwd.display().to_string() };
        let line = call.line.as_deref().map(Line::parse);
        let request = Request { call: &call, line: line.as_ref(), project_root: &project.root };
        let outcome = Rules::load(&context.home, &project)?.resolve(&request);

        let needs = delivery::needs(&outcome.gates, &library);
        let (asleep, fired): (Vec<_>, Vec<_>) = outcome.gates.into_iter().partition(|found| {
            found.sleeps
                && !found.skill.as_ref().is_some_and(|name| view::has_skill(&library, name))
        });
        let faults = needs.iter().filter_map(|need| Some((&need.name, need.skill.as_ref().err()?)));
        let problems: Vec<_> =
            faults.map(|(name, fault)| format!("The skill {name} {fault}")).collect();

        let mut lines = Vec::from_iter(fired.is_empty().then(|| "No gate".to_owned()));
        lines.extend(fired.iter().map(|found| explain(found, "needs the skill")));
        lines.extend(asleep.iter().map(|found| explain(found, "is asleep until there is a skill")));
        lines.extend(outcome.exemptions.iter().map(|found| explain(found, "turns gates off")));
        let inspecting = outcome.inspecting.iter().map(|command| shortened(command, 80));
        lines.extend(
            inspecting.map(|command| format!("`{command}` only inspects, and is never gated")),
        );
        lines.extend(problems.iter().map(|problem| plain(problem)));
        Ok(Reply::new(lines.join("\n"))
            .with("gated", !fired.is_empty())
            .with("skills", needs.iter().map(|need| &need.name).collect::<Vec<_>>())
            .with("items", fired)
            .with("asleep", asleep)
            .with("exemptions", outcome.exemptions)
            .with("problems", problems))
    }
}

fn explain(found: &Match, effect: &str) -> String {
    let Match { rule, skill, source, matcher, value, matched, .. } = found;
    let head = format!("{rule} ({source}) {effect} {}", skill.as_deref().unwrap_or_default());
    let (flag, value, matched) = (matcher.flag(), plain(value), shortened(matched, 80));
    format!("{}\n  --{flag} '{value}' matches `{matched}`", plain(head.trim_end()))
}
