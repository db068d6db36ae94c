//! Lets commands run side by side until one must run alone.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::locked;

#[derive(Default)]
pub struct Turns {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    running: Vec<Running>,
    issued: u64,
    always_alone: bool,
}

struct Running {
    number: u64,
    since: Instant,
    alone: bool,
    had_company: bool,
}

impl Turns {
    pub fn one_at_a_time_from_now(&self) {
        locked(&self.queue).always_alone = true;
    }

    pub fn is_one_at_a_time(&self) -> bool {
        locked(&self.queue).always_alone
    }

    /// Runs `work` in its turn, and says whether anything ran beside it. A command that has run
    /// for longer than `patience` is taken to be stuck, and is not waited for.
    pub fn take<T>(&self, alone: bool, patience: Duration, work: impl FnOnce() -> T) -> (T, bool) {
        let mut queue = locked(&self.queue);
        let in_the_way = |queue: &Queue| {
            queue.running.iter().any(|other| {
                (alone || other.alone || queue.always_alone) && other.since.elapsed() < patience
            })
        };
        while in_the_way(&queue) {
            queue = self
                .changed
                .wait_timeout(queue, Duration::from_millis(100))
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        queue.issued += 1;
        let (number, had_company) = (queue.issued, !queue.running.is_empty());
        queue.running.iter_mut().for_each(|other| other.had_company = true);
        queue.running.push(Running { number, since: Instant::now(), alone, had_company });
        drop(queue);

        let result = work();
        let mine =
            locked(&self.queue).running.extract_if(.., |running| running.number == number).next();
        self.changed.notify_all();
        (result, mine.is_some_and(|mine| mine.had_company))
    }
}
