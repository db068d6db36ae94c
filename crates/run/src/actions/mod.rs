//! Actions: a commit and a dispatch go in, an outcome with its evidence comes out.
//! None of them changes the run's state or moves its branch.

mod accept;
mod briefing;
mod implement;
mod plan;
mod review;

use std::sync::Arc;
use std::time::Instant;

use hayward_store::{AtPath, Result};

pub use implement::salvage;

use crate::agent::report::{Claim, Report};
use crate::agent::{Consultation, Dispatch, Heard};
use crate::config::tiers::Seat;
use crate::model::{Failure, Fault, Finished, Outcome, Plan, Question, Spec, Task, Ticket, Wants};
use crate::proof::Prover;
use crate::repo::{Kind, Lease, Worktree};
use crate::state::{Answer, Slice, State};
use crate::workshop::{Attempt, Halt, Workshop};
use crate::{Language, tr};

/// All that an action needs of the state, fixed before it starts.
pub struct Job {
    pub action: u32,
    pub task: Task,
    pub seat: Option<Seat>,
    /// Where the run began, and its head now.
    pub first: String,
    pub head: String,
    pub slice: Slice,
    pub spec: Option<Arc<Spec>>,
    /// The slice's ticket; for the closing slice and for repairs, all that were worked on.
    pub tickets: Vec<Arc<Ticket>>,
    /// For the closing slice, every slice; for the others, those of the same ticket.
    pub others: Vec<Slice>,
    pub answers: Vec<Answer>,
    pub gates: Vec<String>,
}

impl Job {
    pub fn new(state: &State, slice: &Slice, task: Task, seat: Option<Seat>) -> Self {
        let is_closing = slice.id == state.closing.id;
        let is_source = |id: &&String| {
            **id == slice.ticket || (is_closing || slice.is_repair) && state.has_any_slice(id)
        };
        let others = state
            .active()
            .filter(|other| is_closing || other.ticket == slice.ticket && other.id != slice.id);
        // A diagnosis looks for its answer in all that the user has said.
        let from = state
            .with_closing()
            .filter(|other| other.id == slice.id || task == Task::Diagnose || is_closing);
        let mut answers: Vec<_> = from.flat_map(|other| other.answers.iter().cloned()).collect();
        answers.dedup();
        Self {
            action: state.actions,
            task,
            seat,
            first: state.base.clone(),
            head: state.head.clone(),
            slice: slice.clone(),
            spec: state.spec.clone(),
            tickets: state
                .order
                .iter()
                .filter(is_source)
                .filter_map(|id| state.tickets.get(id).cloned())
                .collect(),
            others: others.cloned().collect(),
            answers,
            gates: state.gates_for(slice, task),
        }
    }
}

/// One action under way.
struct Doing<'a> {
    shop: &'a Workshop<'a>,
    job: &'a Job,
    prover: Prover<'a>,
    heard: Heard,
    finished: Finished,
}

/// `worktree` is the worker's, which the caller holds until the result is recorded.
pub fn perform(shop: &Workshop, job: &Job, worktree: Option<&mut Worktree>) -> Result<Finished> {
    let began = Instant::now();
    let mut prover = Prover::new(shop, job.action);
    prover.gates = &job.gates;
    prover.confirmed =
        job.others.iter().chain([&job.slice]).flat_map(|slice| slice.confirmed.clone()).collect();
    let worker =
        job.seat.as_ref().filter(|_| job.task == Task::Implement).or(job.slice.worker.as_ref());
    let own_wrap = worker.and_then(|seat| shop.agents.get(&seat.agent)).map(|agent| &agent.wrap);
    prover.wrap = own_wrap.filter(|wrap| !wrap.is_empty()).unwrap_or(&shop.settings.wrap);
    let finished = Finished::new(job.action, &job.slice.id, Outcome::Interrupted);
    let mut doing = Doing { shop, job, prover, heard: Heard::default(), finished };
    let result = match (job.task, worktree) {
        (Task::Implement, Some(worktree)) => doing.implement(worktree),
        (Task::Implement, None) => Ok(Outcome::Interrupted),
        (Task::Snapshot, _) => doing.snapshot(),
        (Task::Plan, _) => doing.plan(),
        (Task::Design, _) => doing.design(),
        (Task::CommitDesign, _) => doing.commit_design(),
        (Task::Prove, _) => doing.prove(),
        (Task::Review(focus), _) => doing.review(focus),
        (Task::Integrate, _) => doing.integrate(),
        (Task::Diagnose, _) => doing.diagnose(),
        (Task::FinalProof, _) => doing.final_proof(),
        (Task::Audit, _) => doing.audit(),
    };
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(Halt::With(outcome)) => *outcome,
        Err(Halt::Broken(error)) => return Err(error),
    };
    Ok(Finished {
        outcome,
        millis: began.elapsed().as_millis() as u64,
        evidence: doing.prover.evidence,
        usage: doing.heard.usage,
        session: doing.heard.session.filter(|_| job.task == Task::Implement),
        ..doing.finished
    })
}

impl<'a> Doing<'a> {
    fn language(&self) -> Language {
        self.shop.settings.language
    }

    fn plan_in_force(&self) -> Attempt<&'a Plan> {
        self.job.slice.plan.as_ref().ok_or_else(|| self.out_of_order())
    }

    fn out_of_order(&self) -> Halt {
        let (task, slice) = (self.job.task.name(), &self.job.slice.id);
        hayward_store::Error::new(
            "BAD_JOURNAL",
            format!("the journal has nothing for slice {slice} to {task}"),
        )
        .into()
    }

    /// A checkout that the agent is not to change.
    fn reading_room(&self, commit: &str) -> Attempt<Lease<'a>> {
        let mut lease = self.shop.pool.lease(Kind::Read, None);
        self.prover.prepare(&mut lease, &self.shop.commit(commit)?)?;
        Ok(lease)
    }

    /// Gets the agent's report. A question ends the action, whatever the role.
    fn consult(&mut self, worktree: &Worktree, dispatch: &Dispatch) -> Attempt<Report> {
        let Job { action, task, seat, slice, tickets, .. } = self.job;
        let ticket = if let [only] = &tickets[..] { self.shop.as_written(&only.text) } else { "" };
        let seat = seat.as_ref().ok_or_else(|| self.out_of_order())?;
        let confirmed = &slice.confirmed;
        let consultation = Consultation {
            shop: self.shop,
            action: *action,
            task: *task,
            seat,
            worktree,
            dispatch,
            ticket,
            confirmed,
        };
        let report = consultation.consult(&mut self.heard)?;
        self.finished.summary =
            report.summary[..report.summary.floor_char_boundary(4_000)].to_owned();
        if report.status == Claim::ReadyForHuman {
            let text =
                if report.question.trim().is_empty() { &report.summary } else { &report.question };
            return Err(Outcome::Question {
                question: Question::new(Wants::Decision, text.trim().to_owned()),
            }
            .into());
        }
        Ok(report)
    }

    /// For roles that leave no files to go on from, an unfinished turn is a failed attempt.
    fn finished_or(&self, report: Report, fault: Fault) -> Attempt<Report> {
        if report.status != Claim::Incomplete {
            return Ok(report);
        }
        let role = self.job.task.name();
        let message =
            tr!(self.language(), "the {role} agent did not finish", "{role} 代理没有完成");
        Err(Failure::new(fault, message).with_detail(&self.finished.summary).into())
    }

    fn snapshot(&self) -> Attempt<Outcome> {
        let place = &self.shop.layout.place;
        let reason =
            format!("before ticket {} of run {}", self.job.slice.ticket, self.shop.layout.name);
        let snapshot = hayward_snapshots::Store::new(&place.home, &place.env)
            .checkpoint(&place.project, &reason)?;
        Ok(Outcome::Snapshotted { snapshot })
    }

    /// Writes a file that the agent can read, outside its worktree.
    fn hand_over(&self, name: &str, text: &str) -> Result<std::path::PathBuf> {
        let folder = self.shop.action_folder(self.job.action);
        let path = folder.join(name);
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, text)).at(&path)?;
        Ok(path)
    }
}
