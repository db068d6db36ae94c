//! What happens next: a pure function of the state and the time.

use super::{Slice, State, Step};
use crate::config::tiers::Seat;
use crate::model::{Focus, Question, Route, Task, Wants};
use crate::tr;

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    Ask {
        slice: String,
        question: Question,
    },
    Start {
        slice: String,
        task: Task,
        agent: Option<Seat>,
    },
    /// Nothing can start until an action ends, or this time comes.
    Wait {
        until: Option<u64>,
    },
    /// Nothing runs and nothing can.
    End,
}

/// Why a slice is not being worked on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    Person,
    Blockers,
    /// Its attempts for this `hayward run` are used up.
    Resting,
    /// Its agents are under a limit until this time; `None` when that is past `max_wait`.
    Limit(Option<u64>),
    Budget,
}

enum Need<'a> {
    Start(Task, Option<&'a Seat>),
    Ask(Question),
    Hold(Hold),
}

impl State {
    pub fn decide(&self, now: u64) -> Decision {
        let running: Vec<_> =
            self.with_closing().filter_map(|slice| slice.running.as_ref()).collect();
        let (mut ready, mut wake) = (Vec::new(), Vec::new());
        for slice in self.open_slices().filter(|slice| slice.running.is_none()) {
            match self.need(slice, now) {
                Some(Need::Ask(question)) => {
                    return Decision::Ask { slice: slice.id.clone(), question };
                }
                Some(Need::Start(task, agent)) => ready.push((slice, task, agent)),
                Some(Need::Hold(Hold::Limit(Some(until)))) => wake.push(until),
                _ => {}
            }
        }
        // Finish what is begun before beginning more; the sort keeps the tickets' order otherwise.
        ready.sort_by_key(|(slice, ..)| {
            std::cmp::Reverse((slice.step >= Step::Prove, slice.attempting, slice.step))
        });
        let integrating = running.iter().any(|running| running.task.moves_branch());
        // A proof that starts on the newest head is its own integration, so it waits its turn, but
        // not for one that seems stuck.
        let ahead = running
            .iter()
            .filter(|running| running.task == Task::Prove || running.task.moves_branch());
        let turn = ahead
            .map(|running| running.since + Self::patience_for(self.gate_millis))
            .max()
            .filter(|turn| *turn > now);
        // A slice that waits its turn still takes up a job.
        let free = (self.settings.jobs as usize).saturating_sub(running.len());
        for (slice, task, agent) in ready.into_iter().take(free) {
            match task {
                Task::Prove if turn.is_some() => wake.extend(turn),
                task if task.moves_branch() && integrating => {}
                _ => {
                    return Decision::Start {
                        slice: slice.id.clone(),
                        task,
                        agent: agent.cloned(),
                    };
                }
            }
        }
        match wake.into_iter().min() {
            None if running.is_empty() => Decision::End,
            until => Decision::Wait { until },
        }
    }

    /// How long a proof may take before others stop waiting for it.
    pub fn patience_for(gate_millis: u64) -> u64 {
        10_000 + 5 * gate_millis
    }

    /// The slices with work left; the closing slice once there is no other.
    fn open_slices(&self) -> impl Iterator<Item = &Slice> {
        let mut open = self.active().filter(|slice| !slice.is_accepted()).peekable();
        let closing =
            (open.peek().is_none() && !self.closing.is_accepted()).then_some(&self.closing);
        open.chain(closing)
    }

    pub fn is_finished(&self) -> bool {
        self.open_slices().next().is_none()
    }

    pub fn hold(&self, slice: &Slice, now: u64) -> Option<Hold> {
        match self.need(slice, now).filter(|_| slice.running.is_none())? {
            Need::Hold(hold) => Some(hold),
            Need::Ask(_) => Some(Hold::Person),
            Need::Start(..) => None,
        }
    }

    fn need(&self, slice: &Slice, now: u64) -> Option<Need<'_>> {
        let task = slice.next_task()?;
        if slice.question.is_some() {
            return Some(Need::Hold(Hold::Person));
        }
        if let Some(question) = self.question_before_work(slice) {
            return Some(Need::Ask(question));
        }
        if self.waits_for(slice).next().is_some() {
            return Some(Need::Hold(Hold::Blockers));
        }
        let most = self.settings.max_attempts;
        if slice.spent >= most || slice.is_repair && self.repair_rounds > most {
            return Some(Need::Hold(Hold::Resting));
        }
        let Some(tier) = self.tier(slice, task) else { return Some(Need::Start(task, None)) };
        if self
            .settings
            .budget_usd
            .zip(self.usage.cost_usd)
            .is_some_and(|(budget, cost)| cost >= budget)
        {
            return Some(Need::Hold(Hold::Budget));
        }
        Some(self.seat(tier, task, now))
    }

    /// The destructive request in the slice's ticket, until the user has confirmed it.
    pub fn unconfirmed(&self, slice: &Slice) -> Option<&str> {
        let is_settled = slice.is_accepted() || slice.is_repair || slice.rollback.is_some();
        self.tickets.get(&slice.ticket)?.destructive.as_deref().filter(|_| !is_settled)
    }

    fn question_before_work(&self, slice: &Slice) -> Option<Question> {
        let (language, id) = (self.settings.language, &slice.ticket);
        if let Some(obstacles) = self.obstacles(slice) {
            let why = obstacles.join("; ");
            let text = tr!(
                language,
                "Ticket {id} cannot start: {why}. Mend the tickets and run again, or answer to go on without that.",
                "工单 {id} 无法开始：{why}。请修正工单后重新运行，或作答以忽略该阻塞继续。"
            );
            return Some(Question::new(Wants::Path, text));
        }
        let request = self.unconfirmed(slice)?;
        let text = tr!(
            language,
            "Ticket {id} is destructive (\"{request}\"). Confirm it, and say when and how to roll back.",
            "工单 {id} 具有破坏性（“{request}”）。请确认，并说明何时以及如何回滚。"
        );
        Some(Question::new(Wants::Confirmation, text))
    }

    pub fn tier(&self, slice: &Slice, task: Task) -> Option<&'static str> {
        let is_open = |slice: &Slice| slice.route() == Some(Route::C);
        Some(match task {
            Task::Implement if slice.route() == Some(Route::A) => "t0",
            Task::Implement | Task::Review(Focus::Contract) => "t1",
            Task::Design | Task::Review(Focus::FailureModes) => "t2",
            Task::Audit if self.active().any(is_open) => "t2",
            Task::Plan | Task::Diagnose | Task::Review(Focus::Closure) if is_open(slice) => "t2",
            Task::Plan | Task::Diagnose | Task::Review(Focus::Closure) | Task::Audit => "t1",
            _ => return None,
        })
    }

    /// The first seat of the tier and its fallbacks that can work now.
    fn seat(&self, tier: &str, task: Task, now: u64) -> Need<'_> {
        let language = self.settings.language;
        let (mut limits, mut broken) = (Vec::new(), None);
        for seat in self.settings.tiers.seats(tier) {
            let label = seat.label();
            match (self.unusable.get(&label), self.pauses.get(&label)) {
                (Some(why), _) => broken = broken.or(Some((label, why))),
                (_, Some(pause)) if pause.given_up || pause.until > now => limits.push(pause),
                _ => return Need::Start(task, Some(seat)),
            }
        }
        if !limits.is_empty() {
            let ends = limits.iter().filter(|pause| !pause.given_up).map(|pause| pause.until);
            return Need::Hold(Hold::Limit(ends.min()));
        }
        let text = match broken {
            Some((agent, why)) => tr!(
                language,
                "The agent {agent} cannot work: {why}. Mend that and run again, or answer once it is mended.",
                "代理 {agent} 无法工作：{why}。请修复后重新运行，或在修复后作答。"
            ),
            None => tr!(
                language,
                "The tier table has no row for {tier}. Add one to AGENTS.md, such as `| {tier} | claude |`, and run again.",
                "层级表缺少 {tier} 这一行。请在 AGENTS.md 中添加，例如 `| {tier} | claude |`，然后重新运行。"
            ),
        };
        Need::Ask(Question::new(Wants::Setup, text))
    }
}
