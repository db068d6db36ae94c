//! Drives the state machine with random tickets and random agents, and checks what must always hold.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

use super::{Decision, Hold, State};
use crate::config::tiers::{Seat, Tier, Tiers};
use crate::model::*;

struct World {
    random: Rng,
    state: State,
    now: u64,
    journal: Vec<(u64, String)>,
    tickets: Vec<Ticket>,
    /// Candidates that passed their proof, and the reviews that found nothing in them.
    proved: HashSet<String>,
    cleared: HashSet<(String, &'static str)>,
    /// Out of a hundred, how often an agent or a proof goes well.
    luck: u8,
}

fn plan(random: &mut Rng) -> Plan {
    Plan {
        title: "A slice".into(),
        route: [Route::A, Route::A, Route::B, Route::C][random.usize(..4)],
        scope: vec!["**".into()],
        contract: vec![Row::new("source", "requirement", Proof::Check("check".into()))],
        rewrites: Vec::new(),
        mechanism: None,
        after: Vec::new(),
        already_met: false,
    }
}

fn tickets(random: &mut Rng) -> Vec<Ticket> {
    let count = random.usize(1..7);
    let ticket = |at: usize| Ticket {
        id: at.to_string(),
        title: "A ticket".into(),
        standing: match random.u8(..12) {
            0 if at > 0 => Standing::Finished,
            1 if at > 0 => Standing::Held("wontfix".into()),
            _ => Standing::Ready,
        },
        text: String::new(),
        fingerprint: String::new(),
        members: Vec::new(),
        // Mostly backwards, and now and then a cycle.
        blocked_by: (0..count)
            .filter(|other| random.u8(..100) < if *other < at { 30 } else { 3 })
            .map(|other| other.to_string())
            .collect(),
        after: Vec::new(),
        obstacles: (random.u8(..15) == 0).then(|| "a meeting".to_owned()).into_iter().collect(),
        criteria: Vec::new(),
        plan: random.bool().then(|| plan(random)),
        destructive: (random.u8(..15) == 0).then(|| "wipe it".to_owned()),
    };
    (0..count).map(ticket).collect()
}

impl World {
    fn record(&mut self, event: Event) {
        self.now += 10;
        self.journal.push((self.now, serde_json::to_string(&event).unwrap()));
        self.state.apply(self.now, &event);
    }

    fn open(&mut self) {
        let tier = |name: &str| {
            let seat = Seat { agent: name.into(), model: None, effort: None };
            (
                name.to_owned(),
                Tier { seat: Some(seat), fallback: (name == "t0").then(|| "t1".into()) },
            )
        };
        let tiers = Tiers(BTreeMap::from(["t0", "t1", "t2"].map(tier)));
        let settings = Settings {
            tiers,
            jobs: self.random.u32(1..4),
            max_attempts: 3,
            max_wait_ms: 5_000,
            ..Settings::default()
        };
        let (order, tickets) =
            (self.tickets.iter().map(|ticket| ticket.id.clone()).collect(), self.tickets.clone());
        let opened = Opened {
            name: "run".into(),
            path: ".".into(),
            base: "base".into(),
            settings,
            spec: None,
            order,
            tickets,
            baseline: Vec::new(),
        };
        self.record(Event::Opened(opened.into()));
    }

    fn work_until_the_end(&mut self) {
        for _ in 0..20_000 {
            match self.state.decide(self.now) {
                Decision::Ask { slice, question } => self.record(Event::Asked { slice, question }),
                Decision::Start { slice, task, agent } => {
                    self.check_start(&slice, task);
                    let (action, base) = (self.state.actions + 1, self.state.head.clone());
                    self.record(Event::Started { action, slice, task, base, agent });
                }
                Decision::Wait { until } => {
                    let running: Vec<_> = self
                        .state
                        .with_closing()
                        .filter(|it| it.running.is_some())
                        .map(|it| it.id.clone())
                        .collect();
                    match self.random.choice(running) {
                        Some(slice) => self.finish(&slice),
                        None => self.now = until.expect("it waits for nothing"),
                    }
                }
                Decision::End => return self.check_end(),
            }
        }
        panic!("a loop has no end");
    }

    fn check_start(&self, id: &str, task: Task) {
        let (state, slice) = (&self.state, self.state.slice(id).unwrap());
        assert!(slice.question.is_none(), "nothing is built on an unanswered question");
        assert!(
            state.with_closing().filter(|it| it.running.is_some()).count()
                < state.settings.jobs as usize
        );
        let waived = state
            .slices_of(&slice.ticket)
            .any(|it| it.answers.iter().any(|answer| answer.question.wants == Wants::Path));
        if let Some(ticket) = state.tickets.get(&slice.ticket).filter(|_| !slice.is_repair) {
            let is_done = |id: &String| {
                state.has_delivered(id) || state.tickets[id].standing == Standing::Finished
            };
            assert!(
                waived || ticket.obstacles.is_empty() && ticket.blocked_by.iter().all(is_done),
                "it builds on unaccepted work"
            );
            assert!(
                ticket.destructive.is_none()
                    || slice.rollback.is_some()
                        && (slice.snapshot.is_some() || task == Task::Snapshot)
            );
        }
        assert!(
            slice.after.iter().filter_map(|id| state.slice(id)).all(|before| before.is_accepted())
        );
        if task.moves_branch() {
            assert!(
                !state.with_closing().any(|it| it
                    .running
                    .as_ref()
                    .is_some_and(|running| running.task.moves_branch()))
            );
        }
        let candidate = slice.candidate.as_ref();
        let is_cleared =
            |focus: Focus| self.cleared.contains(&(candidate.unwrap().tree.clone(), focus.name()));
        match task {
            Task::Integrate => {
                assert!(
                    self.proved.contains(&candidate.unwrap().commit),
                    "accepted without its proof"
                );
                let needs_review =
                    slice.route() >= Some(Route::B) || candidate.unwrap().old_tests.is_some();
                assert!(
                    !needs_review || is_cleared(Focus::Contract) || is_cleared(Focus::Closure),
                    "accepted without its review"
                );
                assert!(
                    slice.route() < Some(Route::C)
                        || is_cleared(Focus::FailureModes)
                        || is_cleared(Focus::Closure)
                );
            }
            Task::Review(focus) => assert!(!is_cleared(focus), "a valid review is repeated"),
            Task::Implement => assert!(
                slice.route() < Some(Route::C) || slice.design.is_some(),
                "route C with no design"
            ),
            Task::FinalProof | Task::Audit => assert!(state.active().all(|it| it.is_accepted())),
            _ => {}
        }
    }

    fn check_end(&self) {
        let state = &self.state;
        let open: Vec<_> = state
            .with_closing()
            .filter(|it| {
                !it.is_accepted()
                    && (it.id != state.closing.id || state.active().all(|it| it.is_accepted()))
            })
            .collect();
        let holds: Vec<_> = open
            .iter()
            .map(|slice| state.hold(slice, self.now).expect("it ended with work that could start"))
            .collect();
        let needs_people = holds.contains(&Hold::Person)
            && holds.iter().all(|hold| matches!(hold, Hold::Person | Hold::Blockers));
        assert_eq!(state.status() == Status::Blocked, needs_people, "{holds:?}");
        assert!(
            holds.is_empty() || holds.iter().any(|hold| *hold != Hold::Blockers),
            "a deadlock that nobody is told of"
        );
    }

    fn finish(&mut self, id: &str) {
        let running = self.state.slice(id).unwrap().running.clone().unwrap();
        let outcome = if self.random.u8(..100) < self.luck {
            self.success(id, running.task)
        } else {
            self.mishap(running.task, running.agent.is_some())
        };
        self.record(Event::Finished(Finished::new(running.action, id, outcome).into()));
    }

    fn success(&mut self, id: &str, task: Task) -> Outcome {
        let fresh = format!("commit-{}", self.journal.len());
        let review = Review {
            summary: String::new(),
            findings: Vec::new(),
            dropped: Vec::new(),
            citations: Vec::new(),
        };
        match task {
            Task::Snapshot => Outcome::Snapshotted { snapshot: fresh },
            Task::Plan if self.random.u8(..4) == 0 => Outcome::Planned {
                slices: vec![
                    plan(&mut self.random),
                    Plan { after: vec![0], ..plan(&mut self.random) },
                ],
            },
            Task::Plan => Outcome::Planned { slices: vec![plan(&mut self.random)] },
            Task::Design => Outcome::Designed {
                design: Design {
                    design: fresh,
                    invariants: Vec::new(),
                    withdrawn: Vec::new(),
                    observations: None,
                },
            },
            Task::CommitDesign => Outcome::DesignCommitted { commit: fresh },
            Task::Implement => Outcome::Submitted,
            Task::Prove => {
                self.proved.insert(fresh.clone());
                let old_tests = (self.random.u8(..6) == 0).then(|| OldTests {
                    files: Vec::new(),
                    rewritten_as: fresh.clone(),
                    output: None,
                });
                let sources = vec![self.random.u8(..2).to_string()];
                Outcome::Proved {
                    candidate: Candidate {
                        commit: fresh.clone(),
                        tree: fresh,
                        base: self.state.head.clone(),
                        sources,
                        old_tests,
                    },
                }
            }
            Task::Review(focus) => {
                self.cleared.insert((
                    self.state.slice(id).unwrap().candidate.as_ref().unwrap().tree.clone(),
                    focus.name(),
                ));
                Outcome::Reviewed { review }
            }
            Task::Integrate => Outcome::Integrated { commit: fresh },
            Task::Diagnose => Outcome::Diagnosed { guidance: self.random.bool().then_some(fresh) },
            Task::FinalProof => Outcome::FinalProved,
            Task::Audit => Outcome::Reviewed { review },
        }
    }

    fn mishap(&mut self, task: Task, has_agent: bool) -> Outcome {
        let fail =
            |fault, kind: u8| Outcome::Failed { failure: Failure::new(fault, kind.to_string()) };
        let kind = self.random.u8(..3);
        match (self.random.u8(..10), task) {
            (0, _) | (_, Task::Snapshot) => Outcome::Interrupted,
            (1, _) if has_agent => Outcome::Limited {
                reset_at: self.random.bool().then(|| self.now + self.random.u64(..9_000)),
                message: String::new(),
            },
            (2, _) if has_agent && kind == 0 => Outcome::Unusable { message: "a bad key".into() },
            (3, _) if has_agent => Outcome::Question {
                question: Question::new(
                    Wants::Decision,
                    format!("question {}", self.random.u8(..5)),
                ),
            },
            (4, Task::Implement) => fail(Fault::Boundary, kind),
            (4, Task::Review(_) | Task::Diagnose) => fail(Fault::DesignEvent, kind),
            (5..=7, Task::Implement) => Outcome::Progressed,
            (5..=7, Task::Review(_) | Task::Audit) => Outcome::Reviewed {
                review: Review {
                    summary: String::new(),
                    findings: vec![Finding::default()],
                    dropped: Vec::new(),
                    citations: Vec::new(),
                },
            },
            (_, Task::Review(_) | Task::Audit) => fail(Fault::ReviewVoid, kind),
            (_, Task::Diagnose) => Outcome::Diagnosed { guidance: None },
            _ => fail(Fault::CommandFailed, kind),
        }
    }

    fn answer_all(&mut self) {
        for slice in self
            .state
            .with_closing()
            .filter(|it| it.question.is_some())
            .cloned()
            .collect::<Vec<_>>()
        {
            let rollback = slice
                .question
                .filter(|question| question.wants == Wants::Confirmation)
                .map(|_| "undo".to_owned());
            self.record(Event::Answered { slice: slice.id, text: "yes".into(), rollback });
        }
    }
}

#[test]
fn random_agents_never_break_the_rules() {
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let (tickets, luck) = (tickets(&mut random), random.u8(20..100));
        let (proved, cleared) = (HashSet::new(), HashSet::new());
        let mut world = World {
            random,
            state: State::default(),
            now: 0,
            journal: Vec::new(),
            tickets,
            proved,
            cleared,
            luck,
        };
        println!("seed {seed}");
        for round in 0..12 {
            world.luck = if round < 3 { luck } else { 100 };
            world.open();
            world.work_until_the_end();
            world.answer_all();
        }
        assert!(world.state.is_finished(), "with good agents and answers, every run is delivered");

        let mut folded = State::default();
        world
            .journal
            .iter()
            .for_each(|(at, line)| folded.apply(*at, &serde_json::from_str(line).unwrap()));
        assert!(folded == world.state, "the journal folds to the live state");
    }
}
