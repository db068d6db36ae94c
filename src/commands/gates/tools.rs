//! `tools list`.

use std::collections::BTreeMap;

use clap::CommandFactory;
use hayward_gates::Rules;
use hayward_hosts::{Host, hook};
use hayward_store::Result;
use hayward_store::ledger::{Call, Ledger};
use serde::Serialize;

use super::view;
use crate::cli::Cli;
use crate::context::Context;
use crate::reply::{Fields, Reply, plain};

pub const EXAMPLES: &str = "Examples:
  hayward tools list
  hayward tools list --json --fields name,skills";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the hosts' tools, those seen in this project and Hayward's commands, with their gates
    #[command(after_help = EXAMPLES)]
    List(Fields),
}

#[derive(Serialize)]
struct Tool {
    /// What `--tool` matches.
    name: String,
    /// What `--pattern` matches.
    group: String,
    hosts: Vec<String>,
    skills: Vec<String>,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let Self::List(fields) = self;
        let (project, library) = (context.project(), view::library(context));
        let rules = Rules::load(&context.home, &project)?;

        let mut hosts: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let mut add = |tool: String, host: String| {
            let known = hosts.entry(tool).or_default();
            known.extend((!known.contains(&host)).then_some(host));
        };
        for host in Host::ALL {
            hook::tools(host).for_each(|tool| add(tool.into(), host.name().into()));
        }
        for record in Ledger::passed(&context.home).records(Some(&project.id()))? {
            let record = record?;
            record.call.zip(record.host).into_iter().for_each(|(call, host)| add(call.tool, host));
        }

        let skills = |call| rules.skills_for(&call, &project, &library);
        let of_host = |(name, hosts): (String, _)| {
            let call = Call { tool: name.clone(), name: hook::mcp_name(&name), ..Call::default() };
            let group = call.name.clone().unwrap_or_else(|| name.to_lowercase());
            Tool { name, group, hosts, skills: skills(call) }
        };
        let own = |group: String| {
            let name = format!("hayward {}", group.replace('.', " "));
            let skills = skills(Call { line: Some(name.clone()), ..Call::default() });
            Tool { name, group, hosts: Vec::new(), skills }
        };
        let tools: Vec<_> =
            hosts.into_iter().map(of_host).chain(own_groups().into_iter().map(own)).collect();

        let row = |name: &str, group: &str, hosts: &str, skills: &str| {
            plain(format!("{name:<30} {group:<22} {hosts:<14} {skills}").trim_end()) + "\n"
        };
        let mut text = row("Tool", "Group", "Hosts", "Needs");
        for tool in &tools {
            text += &row(&tool.name, &tool.group, &tool.hosts.join(","), &tool.skills.join(", "));
        }
        Ok(Reply::new(text).with_items(tools, &fields))
    }
}

fn own_groups() -> Vec<String> {
    let mut groups = Vec::new();
    for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = command.get_name();
        let inner = command.get_subcommands().filter(|inner| !inner.is_hide_set());
        groups.extend(inner.map(|inner| format!("{name}.{}", inner.get_name())));
        groups.extend((!command.has_subcommands()).then(|| name.to_owned()));
    }
    groups
}
