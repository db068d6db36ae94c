use hayward_consent::approvals::{Approvals, LASTS_MINUTES, Request};
use hayward_store::ledger::{Kind, Ledger, Record};
use hayward_store::mask::Masker;
use hayward_store::{Error, Result};
use serde_json::{Value, json};

use super::local_time;
use crate::context::Context;
use crate::reply::{Fields, Reply, note, plain};

/// Let a call that the guard refused run once
///
/// For hosts that cannot ask. Typing `approve ID` as your prompt does the same.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward approve 5be1c0de      Approve the call whose refusal named this id
  hayward approve               Approve the call that was refused last in this project
  hayward approve --list        Show the calls that wait")]
pub struct Args {
    /// The id from the refusal
    id: Option<String>,
    /// Approve nothing: list the refused calls of every project
    #[arg(long, conflicts_with = "id")]
    list: bool,
    #[command(flatten)]
    fields: Fields,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let approvals = Approvals(&context.home);
        if self.list {
            let waiting = approvals.waiting()?;
            let line = |request: &Request| {
                let time = local_time(request.requested_at);
                format!("{}  {time}  {}\n", request.id, plain(&request.call))
            };
            let text: String = waiting.iter().map(line).collect();
            let text = if text.is_empty() { "No call waits for approval".into() } else { text };
            return Ok(Reply::new(text).with_items(waiting.iter().map(keys), &self.fields));
        }
        context.refuse_inside_run("approve a call")?;
        let request = match &self.id {
            Some(id) => approvals.find(id)?,
            None => last_refused(&approvals, context)?,
        };
        if request.comes_from_its_agent(&context.env) {
            return Err(Error::new(
                "AGENT_CANNOT_APPROVE",
                "this shell was started by the agent's host",
            )
            .hint(format!(
                "type `approve {}` as your prompt, or use another terminal",
                request.id
            )));
        }
        let request = approvals.approve(request)?;
        let record = Record {
            project: request.project.clone(),
            reason: Some(request.call.clone()),
            data: Some(json!({"approval": request.id, "by": "command"})),
            ..Record::new(Kind::Approved)
        };
        if let Err(cause) = Ledger::new(&context.home).append(record, &Masker::new(&context.env)) {
            note(format_args!("warning: cannot write the ledger: {cause}"));
        }
        let reason: Vec<_> = request.reason.lines().skip(1).map(plain).collect();
        let text = format!(
            "Approved once, for {LASTS_MINUTES} minutes: {}\n{}\nTell the agent to make the call again.",
            plain(&request.call),
            reason.join("\n")
        );
        Ok(Reply::new(text).with_all(keys(&request)))
    }
}

fn last_refused(approvals: &Approvals, context: &Context) -> Result<Request> {
    let project = context.project().id();
    approvals.waiting()?.into_iter().find(|request| request.project == project).ok_or_else(|| {
        Error::new("APPROVAL_NOT_FOUND", "no refused call waits in this project")
            .hint("run `hayward approve --list` to see every project's")
    })
}

fn keys(request: &Request) -> Value {
    let Request { id, call, reason, host, requested_at, expires_at, .. } = request;
    json!({"id": id, "call": call, "reason": reason, "host": host,
           "requestedAt": requested_at, "expiresAt": expires_at})
}
