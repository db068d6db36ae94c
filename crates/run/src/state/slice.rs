//! One slice: where it stands, and the task that it needs next.

use super::reviews::Reviews;
use crate::config::tiers::Seat;
use crate::model::{
    Candidate, Design, Evidence, Failure, Fault, Finding, Plan, Question, Route, Routed, Row,
    Session, Task, Usage, Work,
};

/// The furthest point of a slice's path that is still to be passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    #[default]
    Plan,
    Design,
    CommitDesign,
    Implement,
    Prove,
    /// Its reviews, if any are due, and then integration.
    Accept,
    Accepted,
    /// The run's own last steps, which only the closing slice takes.
    FinalProof,
    Audit,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Running {
    pub action: u32,
    pub task: Task,
    pub base: String,
    pub agent: Option<Seat>,
    pub since: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Diagnosis {
    Failures,
    Question(Question),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub question: Question,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Slice {
    pub id: String,
    pub ticket: String,
    pub title: String,
    pub step: Step,
    pub plan: Option<Plan>,
    /// The journal line that fixed the contract as it now stands.
    pub contract_line: usize,
    /// Slices of the same ticket that must be accepted first.
    pub after: Vec<String>,
    /// Mends what the final proof or the audit found.
    pub is_repair: bool,
    pub design: Option<Design>,
    pub work: Option<Work>,
    /// The checks without the change, if they were run as soon as `work` was submitted.
    pub tried_ahead: Vec<Evidence>,
    pub candidate: Option<Candidate>,
    /// The evidence for `candidate`, then that of its integration.
    pub evidence: Vec<Evidence>,
    pub reviews: Reviews,
    /// Binding findings that no review has closed.
    pub findings: Vec<Finding>,
    /// The run's head just after the slice was accepted, and its place in that order.
    pub accepted: Option<(String, usize)>,
    pub running: Option<Running>,
    /// Every failed attempt, oldest first.
    pub failures: Vec<Failure>,
    /// How many of `failures` came before the last diagnosis.
    pub diagnosed: usize,
    /// Attempts used up in this `hayward run`.
    pub spent: u32,
    /// Whether the attempt after the last failure has begun.
    pub attempting: bool,
    /// Turns that cost no attempt. Every tenth does, so that no loop is endless.
    pub free_turns: u32,
    pub diagnosis: Option<Diagnosis>,
    pub guidance: Vec<String>,
    /// Questions that a diagnosis has answered.
    pub self_answered: Vec<String>,
    pub question: Option<Question>,
    pub answers: Vec<Answer>,
    /// The rollback condition with which the user confirmed a destructive ticket.
    pub rollback: Option<String>,
    pub snapshot: Option<String>,
    /// Commands that the user has allowed.
    pub confirmed: Vec<String>,
    /// The worker's context, while there is reason to go on with it.
    pub session: Option<Session>,
    pub worker: Option<Seat>,
    pub skill: Option<Routed>,
    pub usage: Usage,
    pub millis: u64,
}

impl Slice {
    pub fn route(&self) -> Option<Route> {
        self.plan.as_ref().map(|plan| plan.route)
    }

    pub fn rows(&self) -> &[Row] {
        self.plan.as_ref().map_or(&[], |plan| &plan.contract)
    }

    pub fn is_accepted(&self) -> bool {
        self.step == Step::Accepted
    }

    /// The number of the attempt that is under way or comes next, from 1.
    pub fn attempt(&self) -> u32 {
        self.failures.len() as u32 + 1
    }

    pub fn attempts(&self) -> u32 {
        self.failures.len() as u32 + u32::from(self.attempting)
    }

    /// Takes on a plan, and numbers its rows.
    pub(super) fn adopt(&mut self, plan: Plan, line: usize) {
        self.title = plan.title.clone();
        self.step = match plan.route {
            _ if plan.already_met => Step::Prove,
            Route::C => Step::Design,
            Route::A | Route::B => Step::Implement,
        };
        self.plan = Some(plan);
        self.contract_changed(line);
    }

    /// Nothing that was proved or reviewed under another contract counts.
    pub(super) fn contract_changed(&mut self, line: usize) {
        for (at, row) in self.plan.iter_mut().flat_map(|plan| &mut plan.contract).enumerate() {
            row.id = format!("{}:R{}", self.id, at + 1);
        }
        self.contract_line = line;
        self.reviews = Reviews::default();
        self.candidate = None;
        self.evidence.clear();
        self.tried_ahead.clear();
    }

    pub fn next_task(&self) -> Option<Task> {
        if self.diagnosis.is_some() {
            return Some(Task::Diagnose);
        }
        Some(match self.step {
            Step::Accepted => return None,
            _ if self.rollback.is_some() && self.snapshot.is_none() => Task::Snapshot,
            Step::Plan => Task::Plan,
            Step::Design => Task::Design,
            Step::CommitDesign => Task::CommitDesign,
            Step::Implement => Task::Implement,
            Step::Prove => Task::Prove,
            Step::Accept => {
                let due = self.reviews.due(self.route()?, self.candidate.as_ref()?);
                due.map_or(Task::Integrate, Task::Review)
            }
            Step::FinalProof => Task::FinalProof,
            Step::Audit => Task::Audit,
        })
    }

    /// Counts a failed attempt, and says where the next one starts.
    pub(super) fn fail(&mut self, failure: Failure) {
        // A plan that says "already met" has no check, so nothing would prove a worker's change.
        let is_refuted = self.plan.as_ref().is_some_and(|plan| {
            plan.already_met && (failure.fault == Fault::CommandFailed || plan.scope.is_empty())
        });
        self.step = match (failure.fault, self.step) {
            (Fault::Boundary, _) if self.plan.is_some() && !self.is_repair => Step::Plan,
            (Fault::DesignEvent, _) if self.plan.is_some() => Step::Design,
            (_, Step::CommitDesign) => Step::Design,
            (Fault::ReviewVoid | Fault::RepeatedQuestion, Step::Accept) => Step::Accept,
            (_, Step::Prove | Step::Accept) if is_refuted => Step::Plan,
            (_, Step::Prove | Step::Accept) => Step::Implement,
            (_, step) => step,
        };
        if let Some(plan) = &mut self.plan {
            plan.already_met &= self.step == Step::Accept;
            if failure.fault == Fault::DesignEvent {
                plan.route = Route::C;
            }
        }
        // A conflict means that another slice was accepted, so it cannot happen for ever.
        let blameless = failure.fault == Fault::Conflict;
        self.spent += u32::from(!blameless);
        let earlier =
            || self.failures[self.diagnosed..].iter().filter(|old| old.fault != Fault::Conflict);
        let repeated = self.failures.iter().any(|old| old.message == failure.message);
        if !blameless && (repeated || earlier().count() >= 2) {
            self.diagnosis = Some(Diagnosis::Failures);
        }
        self.failures.push(failure);
        self.attempting = false;
        self.session = None;
    }

    /// Notes a turn that costs no attempt; true for every tenth.
    pub(super) fn free_turns_run_out(&mut self) -> bool {
        self.free_turns += 1;
        self.free_turns.is_multiple_of(10)
    }
}
