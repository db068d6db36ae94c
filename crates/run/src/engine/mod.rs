//! The loop of a live run: decide, record, act, record. Resuming is the same loop.

mod ending;
mod opening;
mod outside;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use hayward_store::{Error, Result, files, now_ms};

pub use self::opening::take_over;
use self::outside::Notifier;
use crate::actions::{self, Job};
use crate::inbox::{self, Message};
use crate::journal::Journal;
use crate::model::{Event, Finished, Task};
use crate::prepare::Prepared;
use crate::process::tree;
use crate::repo::{Kind, Lease, remove_folder};
use crate::state::{Decision, State};
use crate::view;
use crate::workshop::Workshop;

/// How often the inbox is read and the observer is called while nothing else happens.
const TICK: Duration = Duration::from_millis(100);
const BRIEF_INTERVAL: Duration = Duration::from_millis(500);

/// Called after each record, and with no event at each tick.
pub type Observer<'a> = &'a mut (dyn FnMut(&State, Option<&Event>) + Send);

/// An action's result, with the worker's worktree, which must not be reused before that is recorded.
type Returned<'a> = (Result<Finished>, Option<Lease<'a>>);

struct Engine<'a> {
    shop: &'a Workshop<'a>,
    journal: Journal,
    observer: Observer<'a>,
    notifier: Notifier<'a>,
    /// Where this process last put the run's branch.
    branch_at: String,
    brief: (usize, Instant),
}

impl Prepared {
    /// Works until the run is delivered, nothing more can be done, or `stop` is set.
    pub fn run(self, stop: &AtomicBool, observer: Observer) -> Result<State> {
        off_the_first_thread(|| self.open_and_work(stop, observer))
    }
}

/// Orphans are adopted by the first thread, so programs are started from another.
pub fn off_the_first_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    tree::adopt_orphans();
    thread::scope(|scope| {
        scope.spawn(work).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl<'a> Engine<'a> {
    fn state(&self) -> &State {
        &self.journal.state
    }

    fn record(&mut self, event: Event) -> Result<()> {
        let event = self.journal.record(&event, &self.shop.masker)?;
        (self.observer)(&self.journal.state, Some(&event));
        Ok(())
    }

    fn finish(&mut self, finished: Finished) -> Result<()> {
        let folder = self.shop.action_folder(finished.action);
        self.record(Event::Finished(finished.into()))?;
        remove_folder(&folder)
    }

    fn is_stopping(&self) -> bool {
        self.shop.stop.load(Ordering::Relaxed)
    }

    /// After an error, actions are stopped and what they did is still recorded where it can be.
    fn work(&mut self) -> Result<()> {
        let (sender, receiver) = mpsc::channel::<Returned>();
        thread::scope(|scope| {
            let (mut in_flight, mut result) = (0, Ok(()));
            loop {
                let wait = self.advance(scope, &sender, &mut in_flight);
                let until = match &wait {
                    Ok(Decision::Wait { until }) => *until,
                    _ => None,
                };
                let has_ended = matches!(wait, Ok(Decision::End));
                result = result.and(wait.map(drop));
                self.shop.stop.fetch_or(result.is_err(), Ordering::Relaxed);
                if in_flight == 0 && (has_ended || self.is_stopping()) {
                    return result;
                }
                let nap = until.map_or(TICK, |until| {
                    Duration::from_millis(until.saturating_sub(now_ms())).min(TICK)
                });
                for (finished, _worktree) in
                    receiver.recv_timeout(nap).into_iter().chain(receiver.try_iter())
                {
                    in_flight -= 1;
                    result = result.and(finished.and_then(|finished| self.finish(finished)));
                }
                self.shop.stop.fetch_or(result.is_err(), Ordering::Relaxed);
                (self.observer)(&self.journal.state, None);
            }
        })
    }

    /// Starts all that can start, and returns the decision that ended the round.
    fn advance<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        sender: &Sender<Returned<'a>>,
        in_flight: &mut usize,
    ) -> Result<Decision>
    where
        'a: 'scope,
    {
        let mut jobs = Vec::new();
        let mut has_read_inbox = false;
        let last = loop {
            match self.state().decide(now_ms()) {
                Decision::Ask { slice, question } => {
                    self.record(Event::Asked { slice, question })?
                }
                // After the questions, since an answer may have been given before the run began.
                _ if !std::mem::replace(&mut has_read_inbox, true) => self.read_inbox()?,
                Decision::Start { .. } if self.is_stopping() => break Decision::End,
                Decision::Start { slice, task, agent } => {
                    let (action, base) = (self.state().actions + 1, self.state().head.clone());
                    self.record(Event::Started {
                        action,
                        slice: slice.clone(),
                        task,
                        base,
                        agent: agent.clone(),
                    })?;
                    jobs.extend(
                        self.state()
                            .slice(&slice)
                            .map(|slice| Job::new(self.state(), slice, task, agent)),
                    );
                }
                last => break last,
            }
        };
        self.journal.sync()?;
        for job in jobs {
            let (shop, sender) = (self.shop, sender.clone());
            // A host can resume a session only from the folder in which it began.
            let slot = job.slice.session.as_ref().map(|session| session.slot);
            let mut worktree =
                (job.task == Task::Implement).then(|| shop.pool.lease(Kind::Work, slot));
            *in_flight += 1;
            scope.spawn(move || {
                let perform = std::panic::AssertUnwindSafe(|| {
                    actions::perform(shop, &job, worktree.as_deref_mut())
                });
                let finished = std::panic::catch_unwind(perform).unwrap_or_else(|_| {
                    Err(Error::new("INTERNAL_ERROR", "an action failed unexpectedly").retryable())
                });
                if finished.is_err() {
                    // Its files may not be saved, so it must stay as it is for the next run to salvage.
                    std::mem::forget(worktree.take());
                }
                let _ = sender.send((finished, worktree));
            });
        }
        if self.branch_at != self.state().head {
            self.move_branch()?;
        }
        self.notifier.questions(&self.journal.state);
        if self.brief.0 != self.state().lines && self.brief.1.elapsed() >= BRIEF_INTERVAL {
            self.write_brief()?;
        }
        Ok(last)
    }

    fn read_inbox(&mut self) -> Result<()> {
        let shop = self.shop;
        inbox::drain(&shop.layout, |message| match message {
            Message::Stop => {
                shop.stop.store(true, Ordering::Relaxed);
                Ok(true)
            }
            // From a second `run`, which was refused.
            Message::Confirm { .. } => Ok(true),
            Message::Answer { slice, text, rollback } => {
                self.record(Event::Answered { slice, text, rollback })?;
                self.journal.sync().map(|()| true)
            }
        })
    }

    /// The journal says where the branch belongs. A commit that something else put there is kept.
    fn move_branch(&mut self) -> Result<()> {
        let (git, layout, head) = (&self.shop.git, &self.shop.layout, self.state().head.clone());
        let branch = layout.branch_ref();
        if git.bytes(&["update-ref", "--no-deref", &branch, &head, &self.branch_at]).is_err() {
            if let Some(stray) = git.resolve(&branch)?.filter(|stray| *stray != head) {
                git.set_ref(&layout.kept_ref(format_args!("displaced-{stray}")), &stray)?;
            }
            git.set_ref(&branch, &head)?;
        }
        self.branch_at = head;
        Ok(())
    }

    fn write_brief(&mut self) -> Result<()> {
        self.brief = (self.state().lines, Instant::now());
        files::write_atomically(
            &self.shop.layout.brief(),
            view::brief(self.state(), &self.shop.layout),
        )
    }
}
