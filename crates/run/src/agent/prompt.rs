//! Words a dispatch as a prompt that needs nothing else.

use std::fmt::Display;

use super::Dispatch;
use crate::Language;
use crate::model::{Focus, Proof};

/// A longer ticket is given only as a file.
const INLINE_LIMIT: usize = 16_000;

macro_rules! role {
    ($name:literal) => {
        (
            include_str!(concat!("prompts/", $name, ".md")),
            include_str!(concat!("prompts/", $name, ".report.md")),
        )
    };
}

#[derive(Default)]
struct Prompt(String);

impl Prompt {
    fn section(&mut self, heading: &str, body: Option<impl Display>) {
        if let Some(body) = body {
            self.0 += &format!("\n## {heading}\n{}\n", body.to_string().trim_end());
        }
    }

    fn list(&mut self, heading: &str, items: impl IntoIterator<Item: Display>) {
        let items: String = items.into_iter().map(|item| format!("- {item}\n")).collect();
        self.section(heading, Some(items).filter(|items| !items.is_empty()));
    }
}

/// Text from elsewhere, in a fence that it cannot close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// `reports_by_file` is for a `command` agent; a host reports in its reply.
pub fn prompt(dispatch: &Dispatch, ticket: &str, reports_by_file: bool) -> String {
    let (task, report) = match dispatch.role {
        "plan" => role!("plan"),
        "design" => role!("design"),
        "review" => role!("review"),
        "diagnose" => role!("diagnose"),
        "audit" => role!("audit"),
        _ => role!("implement"),
    };
    let mut prompt = Prompt(task.to_owned());
    what_is_asked(&mut prompt, dispatch, ticket);
    what_has_happened(&mut prompt, dispatch);
    let skill = dispatch.skill.as_ref();
    prompt.section(
        "Skill for this work",
        skill.map(|skill| format!("From {}:\n{}", skill.path.display(), fenced(&skill.text))),
    );
    prompt.section("Memory", dispatch.memory.as_ref());
    let files = serde_json::json!(dispatch.files);
    let files = files.as_object().into_iter().flatten();
    prompt.list(
        "Files that you can read",
        files.filter_map(|(name, path)| Some(format!("{name}: {}", path.as_str()?))),
    );
    let checkpoint = dispatch.checkpoint.map(|seconds| {
        let span = jiff::SignedDuration::from_secs(seconds as i64);
        format!("After about {span:#}, finish the step that you are on and report `INCOMPLETE` with what you have. The goal stays open.")
    });
    prompt.section("Checkpoint", checkpoint);
    let how = if reports_by_file {
        "Write one JSON object to the file that $HAYWARD_REPORT names:"
    } else {
        "Give one JSON object, as structured output if you have a tool for that, else at the end of your last message:"
    };
    let language = match dispatch.language {
        Language::English => "",
        Language::Chinese => {
            " Write its prose in Chinese (请用中文撰写); keep keys, statuses and quotes as they are."
        }
    };
    let ask = "Nobody is watching. Only for a business choice, a real change of scope, a write to an outside system, a \
               destructive step or sources that conflict, use `READY_FOR_HUMAN` with one `question`.";
    prompt.section("Report", Some(format!("{how}\n\n{report}\n{ask}{language}")));
    prompt.0
}

fn what_is_asked(prompt: &mut Prompt, dispatch: &Dispatch, ticket: &str) {
    prompt.section("Focus", dispatch.focus.map(|focus| match focus {
        Focus::Contract => "The contract: does the change meet each row as its source means it, and do its tests really test that?",
        Focus::FailureModes => "Failure modes: errors, partial failure, concurrency, recovery and permissions, against the design.",
        Focus::Closure => "Closure: is each finding below mended, and has the repair broken no row?",
    }));
    prompt.section(
        "Slice",
        dispatch
            .slice
            .as_ref()
            .zip(dispatch.title.as_ref())
            .map(|(id, title)| format!("{id}: {title}")),
    );
    prompt.section(
        "Ticket",
        (!ticket.is_empty() && ticket.len() < INLINE_LIMIT).then(|| fenced(ticket)),
    );
    prompt.list("Criteria to cover", &dispatch.criteria);
    prompt.list("Slices of this ticket that stand, and need no plan", &dispatch.other_slices);
    prompt.list(
        "Contract",
        dispatch.contract.iter().map(|row| {
            let (Proof::Check(proof) | Proof::Holds(proof) | Proof::Observe(proof)) = &row.proof;
            let kind = match row.proof {
                Proof::Check(_) => "check",
                Proof::Holds(_) => "holds",
                Proof::Observe(_) => "observe",
            };
            format!("{}: {}\n  {kind}: {proof}", row.id, row.requirement)
        }),
    );
    prompt.list("Scope", &dispatch.scope);
    prompt.list("Old tests whose meaning may change", &dispatch.rewrites);
    prompt.list("Gates", &dispatch.gates);
    prompt.section("Mechanism", dispatch.mechanism.as_ref());
    prompt.list(
        "The user's answers",
        dispatch
            .asked
            .iter()
            .zip(&dispatch.answers)
            .map(|(asked, answer)| format!("{asked}\n  Answer: {answer}")),
    );
    prompt.section("The user's rollback condition", dispatch.rollback.as_ref());
}

fn what_has_happened(prompt: &mut Prompt, dispatch: &Dispatch) {
    let failures = &dispatch.failures;
    // A diagnosis compares the attempts; the others need only the last in full.
    let in_full = failures.len().saturating_sub(if dispatch.role == "diagnose" { 3 } else { 1 });
    prompt.list(
        "Attempts that were not accepted, oldest first",
        failures.iter().enumerate().map(|(at, failure)| {
            if at < in_full || failure.detail.is_empty() {
                failure.message.clone()
            } else {
                format!("{}\n{}", failure.message, fenced(&failure.detail))
            }
        }),
    );
    prompt.list("Resolve the conflicts with newly accepted work in these files, keeping both sides' behaviour", &dispatch.conflicts);
    prompt.list(
        "Findings",
        dispatch.findings.iter().map(|finding| {
            format!(
                "{}: {}\n  Counterexample: {}",
                finding.contract, finding.problem, finding.counterexample
            )
        }),
    );
    prompt.list(
        "The change alters these tests or gates, and their old versions fail on it. Unless the ticket requires that, it is a finding",
        &dispatch.old_tests,
    );
    prompt.section("Guidance from a diagnosis", dispatch.guidance.as_ref());
    prompt.section("Question", dispatch.question.as_ref());
}
