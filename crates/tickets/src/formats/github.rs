//! GitHub issues, as `gh issue list --json` prints them.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Stdio};

use hayward_store::{AtPath, Env, Error, Result};
use serde_json::Value;

use super::json::{self, list, text};
use crate::blockers::{Declared, Draft, Unlinked};
use crate::markdown::lines::{Kind, lines};
use crate::{Problem, State, status};

const FIELDS: &str = "number,title,body,state,stateReason,labels,url";
const MOST_ISSUES: usize = 10_000;

/// The issues of `repository`, or of the one that `folder` belongs to.
pub fn fetch(repository: &str, folder: &Path, env: &Env) -> Result<String> {
    let gh = env.which("gh", folder).ok_or_else(|| {
        Error::new("GH_FAILED", "fetching GitHub issues needs `gh`, which is not on PATH").hint(
            format!(
                "install it, or pass the output of `gh issue list --state all --json {FIELDS}`"
            ),
        )
    })?;
    let list = |fields: &str| {
        let mut command = Command::new(&gh);
        command.env_clear().envs(env.iter()).current_dir(folder).stdin(Stdio::null());
        command.args(["issue", "list", "--state", "all", "--limit", &MOST_ISSUES.to_string()]);
        command.args(["--json", fields]);
        command.args((!repository.is_empty()).then(|| format!("--repo={repository}")));
        command.output().at(&gh)
    };
    let mut output = list(&format!("{FIELDS},blockedBy"))?;
    // Older versions of gh do not know native links.
    if !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("blockedBy") {
        output = list(FIELDS)?;
    }
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new("GH_FAILED", format!("`gh issue list` failed: {}", cause.trim()))
            .hint("check `gh auth status`, or pass a folder or file of tickets"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn read(issues: &[&Value], path: Option<&Path>) -> Unlinked {
    let mut found = Unlinked::default();
    let mut report = |reason: String| {
        found.problems.push(Problem { ticket: None, path: path.map(Path::to_owned), reason });
    };
    for (field, lost) in [("labels", "which are ready"), ("body", "their criteria and blockers")] {
        if issues.iter().all(|issue| issue.get(field).is_none()) && !issues.is_empty() {
            report(format!(
                "the issues have no `{field}`, so {lost} cannot be told: use `--json {FIELDS}`"
            ));
        }
    }
    if path.is_none() && issues.len() == MOST_ISSUES {
        report(format!(
            "only the newest {MOST_ISSUES} issues were fetched: narrow them with `gh issue list \
             --label`, and pass its output"
        ));
    }
    let (mut specs, mut mentioned) = (Vec::new(), HashSet::new());
    for (place, issue) in issues.iter().enumerate() {
        let mut draft = draft(issue);
        if draft.ticket.id.is_empty() {
            report(format!("issue {} of the list has no `number`", place + 1));
        } else if is_spec(&draft) {
            specs.push(draft.ticket);
        } else if issue.get("pull_request").is_none() {
            if draft.ticket.state == State::Ready {
                mentioned.extend(numbers_in(&draft.ticket.text));
                mentioned.insert(text(&issue["parent"]["number"]));
            }
            draft.ticket.path = path.map(Path::to_owned);
            found.drafts.push(draft);
        }
        let closed = list(&issue["blockedBy"]).iter().filter(|node| is_closed(node));
        found.finished.extend(closed.map(|node| (text(&node["number"]), text(&node["number"]))));
    }
    let closed = specs.iter().filter(|spec| spec.state == State::Finished);
    found.finished.extend(closed.map(|spec| (spec.id.clone(), spec.id.clone())));
    // A repository has a spec for each feature; only those that ready issues point to apply.
    if specs.len() > 1 {
        specs.retain(|spec| mentioned.contains(&spec.id));
    }
    let specs: Vec<_> = specs.into_iter().map(|spec| spec.text).collect();
    found.spec = (!specs.is_empty()).then(|| super::spec(specs.join("\n"), None));
    found.drafts.sort_by_key(|draft| draft.ticket.id.parse::<u64>().ok());
    found
}

fn is_closed(issue: &Value) -> bool {
    text(&issue["state"]).eq_ignore_ascii_case("closed")
}

fn numbers_in(text: &str) -> impl Iterator<Item = String> {
    let after_marks = text.split('#').skip(1).chain(text.split("/issues/").skip(1));
    after_marks.map(|rest| rest.chars().take_while(char::is_ascii_digit).collect())
}

fn draft(issue: &Value) -> Draft {
    let comments: Vec<_> =
        list(&issue["comments"]).iter().map(|comment| text(&comment["body"])).collect();
    // Quoted, so that a heading in a comment does not end the section.
    let quoted = comments
        .iter()
        .filter(|body| !body.is_empty())
        .map(|body| format!("> {}", body.replace('\n', "\n> ")));
    let comments = [("Comments", quoted.collect::<Vec<_>>().join("\n\n"))];
    let mut draft = json::draft(
        text(&issue["number"]),
        text(&issue["title"]),
        &text(&issue["body"]),
        &comments,
    );
    let names: Vec<_> = list(&issue["labels"])
        .iter()
        .map(|label| text(label.get("name").unwrap_or(label)))
        .collect();
    let labels = || names.iter().flat_map(|names| names.split(',')).map(str::trim);
    // Anyone can write a body, and only maintainers can label, so a body's `Status` does not count.
    let label = status::among_labels(labels()).unwrap_or("open");
    let reason = text(issue.get("stateReason").unwrap_or(&issue["state_reason"])).to_lowercase();
    let (state, word) = match status::state(label).unwrap_or_default() {
        State::Dropped => (State::Dropped, label),
        _ if is_closed(issue) && status::state(&reason) == Some(State::Dropped) => {
            (State::Dropped, &*reason)
        }
        _ if is_closed(issue) => (State::Finished, "closed"),
        state => (state, label),
    };
    (draft.ticket.state, draft.ticket.status) = (state, word.to_owned());
    let url = text(issue.get("html_url").unwrap_or(&issue["url"]));
    draft.repository = url.rsplit_once("/issues/").map(|(repository, _)| repository.to_owned());
    let links = list(&issue["blockedBy"]);
    for node in links {
        match node["url"].as_str() {
            Some(url) => draft.declared.insert(0, Declared::inline(url)),
            None => draft.blocker_ids.push(text(node.get("number").unwrap_or(node))),
        }
    }
    let unresolved = &mut draft.ticket.unresolved_blockers;
    if issue["blockedBy"]["totalCount"].as_u64().is_some_and(|total| total > links.len() as u64) {
        unresolved.push("more linked issues than the list shows".to_owned());
    }
    let names_none = links.is_empty()
        && draft.declared.iter().all(|line| crate::blockers::means_nothing(&line.text));
    if state == State::Ready
        && names_none
        && labels().any(|label| label.eq_ignore_ascii_case("blocked"))
    {
        unresolved.push("the label `blocked`, with no blocker named".to_owned());
    }
    draft.ticket.after =
        list(&issue["subIssues"]).iter().map(|node| text(&node["number"])).collect();
    draft
}

fn is_spec(draft: &Draft) -> bool {
    let (mut problem, mut stories, mut work) = (false, false, false);
    for line in lines(&draft.ticket.text)
        .iter()
        .skip(1)
        .filter(|line| matches!(line.kind, Kind::Heading(_)))
    {
        match line.text.to_lowercase().as_str() {
            "problem statement" | "问题陈述" => problem = true,
            "user stories" | "用户故事" => stories = true,
            "what to build" | "parent" => work = true,
            _ => {}
        }
    }
    let title = draft.ticket.title.to_lowercase();
    let titled = ["prd:", "spec:", "[prd]", "[spec]"].iter().any(|mark| title.starts_with(mark));
    !work
        && (problem && stories
            || titled && (problem || stories || draft.ticket.criteria.is_empty()))
}
