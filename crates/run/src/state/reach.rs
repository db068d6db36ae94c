//! Reachability: what each ticket waits for, and which have no path without a person.

use std::collections::{HashMap, HashSet};

use super::{Slice, State};
use crate::model::{Proof, Standing, Task, Ticket, Wants};
use crate::tr;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reach {
    /// For each ticket, the tickets of this run that must be accepted first.
    waits_for: HashMap<String, Vec<String>>,
    /// Why a ticket has no allowed path.
    obstacles: HashMap<String, Vec<String>>,
}

impl Reach {
    pub fn of(state: &State) -> Self {
        let language = state.settings.language;
        let mut reach = Self::default();
        let is_open =
            |id: &str| state.standing(id) == Some(&Standing::Ready) && !state.has_delivered(id);
        let open: Vec<_> =
            state.order.iter().filter(|id| is_open(id)).map(|id| &state.tickets[id]).collect();
        for ticket in &open {
            let mut obstacles = ticket.obstacles.clone();
            for id in ticket.blocked_by.iter().filter(|id| !state.has_delivered(id)) {
                if let Some(Standing::Held(word)) = state.standing(id) {
                    obstacles.push(tr!(
                        language,
                        "it is blocked by {id}, which is `{word}`",
                        "它被 {id} 阻塞，而 {id} 的状态是 `{word}`"
                    ));
                }
            }
            reach.obstacles.insert(ticket.id.clone(), obstacles);
            let before = ticket.blocked_by.iter().chain(&ticket.after).filter(|id| is_open(id));
            reach.waits_for.insert(ticket.id.clone(), before.cloned().collect());
        }
        for id in open.iter().map(|ticket| &ticket.id) {
            reach.waive_answered(state, id);
        }
        for id in reach.in_cycles() {
            let obstacle = tr!(language, "its blockers form a cycle", "它的阻塞关系构成了循环");
            reach.obstacles.entry(id).or_default().push(obstacle);
        }
        // Other work waits for the ticket that turns a red gate green, so that it is gated too.
        for owner in
            open.iter().filter(|ticket| state.red_gates.iter().any(|gate| ticket.checks_with(gate)))
        {
            for other in open.iter().filter(|other| other.id != owner.id) {
                if !reach.leads(&owner.id, &other.id) {
                    reach.waits_for.entry(other.id.clone()).or_default().push(owner.id.clone());
                }
            }
        }
        reach.obstacles.retain(|_, obstacles| !obstacles.is_empty());
        reach
    }

    /// An answer to the question about an obstacle is the word to go on without it.
    fn waive_answered(&mut self, state: &State, id: &String) {
        let answers = state.slices_of(id).flat_map(|slice| &slice.answers);
        let asked: Vec<_> =
            answers.map(|answer| &answer.question).filter(|q| q.wants == Wants::Path).collect();
        if asked.is_empty() {
            return;
        }
        if let Some(obstacles) = self.obstacles.get_mut(id) {
            obstacles
                .retain(|obstacle| !asked.iter().any(|question| question.text.contains(obstacle)));
        }
        let before = self.waits_for.get(id).into_iter().flatten();
        let kept = before.filter(|other| *other != id && !self.leads(other, id)).cloned().collect();
        self.waits_for.insert(id.clone(), kept);
    }

    fn in_cycles(&self) -> Vec<String> {
        // Peel off every ticket that can be ordered, so that only the rare rest is searched.
        let mut blocks: HashMap<&String, Vec<&String>> = HashMap::new();
        let mut unordered = HashMap::new();
        for (id, before) in &self.waits_for {
            before.iter().for_each(|other| blocks.entry(other).or_default().push(id));
            unordered.insert(id, before.len());
        }
        let mut free: Vec<_> =
            unordered.iter().filter(|(_, count)| **count == 0).map(|(id, _)| *id).collect();
        while let Some(id) = free.pop() {
            unordered.remove(id);
            for later in blocks.remove(id).unwrap_or_default() {
                if let Some(count) = unordered.get_mut(later) {
                    *count -= 1;
                    free.extend((*count == 0).then_some(later));
                }
            }
        }
        unordered.into_keys().filter(|id| self.leads(id, id)).cloned().collect()
    }

    /// Whether `from` waits for `to`, directly or through others.
    fn leads(&self, from: &str, to: &str) -> bool {
        let (mut seen, mut next) = (HashSet::new(), vec![from]);
        while let Some(id) = next.pop() {
            for before in self.waits_for.get(id).into_iter().flatten() {
                if before == to {
                    return true;
                }
                if seen.insert(before) {
                    next.push(before);
                }
            }
        }
        false
    }
}

fn is_same_command(a: &str, b: &str) -> bool {
    a.split_whitespace().eq(b.split_whitespace())
}

impl Ticket {
    /// Whether one of the ticket's own checks is this command.
    pub fn checks_with(&self, command: &str) -> bool {
        self.criteria
            .iter()
            .flat_map(|criterion| &criterion.proofs)
            .any(|p| matches!(p, Proof::Check(c) if is_same_command(c, command)))
    }
}

impl State {
    /// All gates, but for one that is red until another slice, whose check it is, is accepted.
    pub fn gates_for(&self, slice: &Slice, task: Task) -> Vec<String> {
        let is_own = |gate: &str| {
            let mut commands = slice.plan.iter().flat_map(|plan| plan.commands());
            task != Task::CommitDesign && commands.any(|command| is_same_command(command, gate))
        };
        let gates = self.settings.gates.iter();
        gates.filter(|gate| !self.red_gates.contains(gate) || is_own(gate)).cloned().collect()
    }

    pub(super) fn obstacles(&self, slice: &Slice) -> Option<&[String]> {
        self.reach.obstacles.get(&slice.ticket).filter(|_| !slice.is_repair).map(Vec::as_slice)
    }

    /// The unaccepted slices that this one builds on.
    pub fn waits_for<'a>(&'a self, slice: &'a Slice) -> impl Iterator<Item = &'a Slice> {
        let tickets = self.reach.waits_for.get(&slice.ticket).into_iter().flatten();
        let siblings =
            self.slices_of(&slice.ticket).filter(|sibling| slice.after.contains(&sibling.id));
        tickets
            .flat_map(|ticket| self.slices_of(ticket))
            .chain(siblings)
            .filter(|other| !other.is_accepted())
    }

    /// Whether every unfinished path waits for a person.
    pub(super) fn only_people_can_help(&self) -> bool {
        let mut open = self.active().filter(|slice| !slice.is_accepted()).peekable();
        if open.peek().is_none() {
            return self.closing.question.is_some();
        }
        // Each cycle has a question on it, so a slice that waits ends at a question or at free work.
        open.all(|slice| slice.question.is_some() || self.waits_for(slice).next().is_some())
    }
}
