//! A run's state: a pure fold over its journal. Nothing here touches a file or a clock.

mod decide;
mod outcomes;
mod reach;
mod repairs;
mod reviews;
mod slice;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub use decide::{Decision, Hold};
pub use reviews::Given;
pub use slice::{Answer, Diagnosis, Running, Slice, Step};

use crate::model::{
    Ending, Event, Question, Review, Settings, Spec, Standing, Status, Ticket, Usage, Wants, squash,
};

/// The id under which the final proof and the audit are recorded.
pub const CLOSING: &str = "audit";

/// An agent that is waiting out a rate or usage limit.
#[derive(Debug, Clone, PartialEq)]
pub struct Pause {
    pub since: u64,
    pub until: u64,
    pub strikes: u32,
    pub reset_at: Option<u64>,
    /// The limit has outlasted `max_wait`, or will.
    pub given_up: bool,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    pub name: String,
    pub path: String,
    /// The commit from which the run began.
    pub base: String,
    /// The last accepted commit: where the run's branch belongs.
    pub head: String,
    pub settings: Settings,
    pub spec: Option<Arc<Spec>>,
    pub tickets: HashMap<String, Arc<Ticket>>,
    pub order: Vec<String>,
    /// In the tickets' order.
    pub slices: Vec<Slice>,
    /// The final proof and the audit. It is `Accepted` when both hold for `head`.
    pub closing: Slice,
    /// The last audit.
    pub audit: Option<Review>,
    /// Rounds of repair in this `hayward run`.
    pub repair_rounds: u32,
    /// Gates that fail until the ticket whose check they are is accepted.
    pub red_gates: Vec<String>,
    /// How long the gates took at the start.
    pub gate_millis: u64,
    /// Commands have been seen to get in each other's way.
    pub serial_gates: bool,
    /// By [`Seat::label`](crate::config::tiers::Seat::label).
    pub pauses: BTreeMap<String, Pause>,
    pub unusable: BTreeMap<String, String>,
    /// Requirements that changed after work on them was accepted, and the like.
    pub notices: Vec<String>,
    /// Tickets that changed after they were accepted.
    pub outgrown: Vec<String>,
    pub usage: Usage,
    pub actions: u32,
    pub lines: usize,
    pub started_at: u64,
    pub updated_at: u64,
    pub ending: Option<Ending>,
    reach: reach::Reach,
    /// For each ticket, the positions of its slices.
    slices_of: HashMap<String, Vec<usize>>,
}

impl State {
    pub fn apply(&mut self, at: u64, event: &Event) {
        self.lines += 1;
        self.updated_at = at;
        match event {
            Event::Opened(opened) => self.open(at, opened),
            Event::Started { action, slice, task, base, agent } => {
                self.actions = *action;
                if let Some(slice) = self.slice_mut(slice) {
                    slice.attempting = true;
                    slice.running = Some(Running {
                        action: *action,
                        task: *task,
                        base: base.clone(),
                        agent: agent.clone(),
                        since: at,
                    });
                }
            }
            Event::Finished(finished) => self.finish(at, finished),
            Event::Asked { slice, question } => {
                if let Some(slice) = self.slice_mut(slice) {
                    slice.question = Some(question.clone());
                }
            }
            Event::Answered { slice, text, rollback } => {
                self.answer(slice, text, rollback.as_deref())
            }
            Event::Closed(ending) => self.ending = Some(ending.clone()),
        }
    }

    pub fn branch(&self) -> String {
        format!("hayward/{}", self.name)
    }

    pub fn slice(&self, id: &str) -> Option<&Slice> {
        self.with_closing().find(|slice| slice.id == id)
    }

    fn slice_mut(&mut self, id: &str) -> Option<&mut Slice> {
        self.slices.iter_mut().chain([&mut self.closing]).find(|slice| slice.id == id)
    }

    pub fn with_closing(&self) -> impl Iterator<Item = &Slice> {
        self.slices.iter().chain([&self.closing])
    }

    /// Accepted slices, and those of tickets that are still ready.
    pub fn active(&self) -> impl Iterator<Item = &Slice> {
        self.slices.iter().filter(|slice| self.is_active(slice))
    }

    fn is_active(&self, slice: &Slice) -> bool {
        slice.is_accepted()
            || slice.is_repair
            || self.standing(&slice.ticket) == Some(&Standing::Ready)
    }

    fn standing(&self, ticket: &str) -> Option<&Standing> {
        self.tickets.get(ticket).map(|ticket| &ticket.standing)
    }

    pub fn slices_of(&self, ticket: &str) -> impl Iterator<Item = &Slice> {
        self.slices_of.get(ticket).into_iter().flatten().map(|at| &self.slices[*at])
    }

    pub fn has_any_slice(&self, ticket: &str) -> bool {
        self.slices_of.contains_key(ticket)
    }

    /// Whether the run has accepted all of the ticket.
    pub fn has_delivered(&self, ticket: &str) -> bool {
        self.has_any_slice(ticket) && self.slices_of(ticket).all(Slice::is_accepted)
    }

    pub fn status(&self) -> Status {
        match &self.ending {
            Some(ending) if ending.status == Status::Delivered => Status::Delivered,
            _ if self.only_people_can_help() => Status::Blocked,
            _ => Status::InProgress,
        }
    }

    /// Call after slices are added or removed, or their blockers change.
    fn reindex(&mut self) {
        self.slices_of.clear();
        for (at, slice) in self.slices.iter().enumerate() {
            self.slices_of.entry(slice.ticket.clone()).or_default().push(at);
        }
        self.reach = reach::Reach::of(self);
    }

    /// An answer serves every slice that asks the same.
    fn answer(&mut self, id: &str, text: &str, rollback: Option<&str>) {
        let Some(slice) = self.slice_mut(id) else { return };
        slice.rollback = rollback.map(str::to_owned).or(slice.rollback.take());
        let Some(asked) = slice.question.clone() else { return };
        let shared = matches!(asked.wants, Wants::Decision | Wants::Setup);
        for slice in self.slices.iter_mut().chain([&mut self.closing]) {
            let asks_the_same =
                |question: &mut Question| slice.id == id || shared && is_same(question, &asked);
            let Some(question) = slice.question.take_if(asks_the_same) else { continue };
            if rollback.is_some() && slice.id == id {
                slice.confirmed.extend(question.calls.iter().cloned());
            }
            if question.wants != Wants::Setup {
                slice.answers.push(Answer { question, text: text.to_owned() });
            }
        }
        if asked.wants == Wants::Setup {
            self.unusable.clear();
        }
        self.reindex();
    }
}

fn is_same(a: &Question, b: &Question) -> bool {
    a.wants == b.wants && squash(&a.text) == squash(&b.text)
}
