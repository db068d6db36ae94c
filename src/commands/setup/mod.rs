mod checks;
mod defaults;
mod doctor;
mod init;
mod uninit;

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hayward_hosts::Host;
use hayward_hosts::wiring::{Change, Wiring};
use hayward_store::{Project, Result};
use serde_json::json;

use crate::context::Context;
use crate::reply::{Reply, plain};

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Args),
    Uninit(uninit::Args),
    Doctor(doctor::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Init(args) => args.run(context),
            Self::Uninit(args) => args.run(context),
            Self::Doctor(args) => args.run(context),
        }
    }
}

fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::name))
        .try_map(|name| Host::from_name(&name.to_lowercase()).ok_or("not a host"))
}

fn all_hosts<'a>(context: &'a Context, project: &'a Project) -> Result<Vec<Wiring<'a>>> {
    Host::ALL
        .into_iter()
        .map(|host| Wiring::new(host, &context.env, project, &context.cwd))
        .collect()
}

/// A path as people read it: from the current folder, or from `~`.
fn short(context: &Context, path: &Path) -> String {
    let in_home = || Some(Path::new("~").join(path.strip_prefix(context.user_home()?).ok()?));
    let near = path.strip_prefix(&context.cwd).ok().map(Path::to_owned).or_else(in_home);
    plain(&near.as_deref().unwrap_or(path).to_string_lossy())
}

/// The reply of `init` and `uninit`: one line for each file that changed, then `closing`.
fn changed(context: &Context, changes: &[Change], closing: &[String]) -> Reply {
    let mut lines = Vec::new();
    for change in changes {
        let line = format!("{} {}", change.verb.word(), short(context, &change.path));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    let gap = (!lines.is_empty() && !closing.is_empty()).then(String::new);
    lines.extend(gap.into_iter().chain(closing.iter().cloned()));
    let items = changes.iter().map(|Change { verb, path, what }| {
        json!({"change": verb.word(), "path": path.to_string_lossy(), "what": what})
    });
    Reply::new(lines.join("\n")).with("changes", items.collect::<Vec<_>>())
}
