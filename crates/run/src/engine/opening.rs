//! The start of a run: takes over from any earlier process, and tries the gates before an agent is paid.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use hayward_store::mask::Masker;
use hayward_store::{Error, Result};

use super::outside::{Awake, Notifier};
use super::{BRIEF_INTERVAL, Engine, Observer};
use crate::actions::salvage;
use crate::inbox::{self, Message};
use crate::journal::{self, Journal};
use crate::locked;
use crate::model::{Event, Evidence, Opened, Outcome, Purpose, Standing, Status};
use crate::prepare::Prepared;
use crate::process::tree;
use crate::proof::{Prover, vet};
use crate::repo::remove_folder;
use crate::state::{Slice, State};
use crate::workshop::{Halt, Workshop};

/// A project whose checkout and gates take less than this can afford more worktrees for its proofs.
const QUICK: Duration = Duration::from_secs(1);

impl Prepared {
    pub(super) fn open_and_work(self, stop: &AtomicBool, observer: Observer) -> Result<State> {
        let Self { layout, git, mut opened, agents, notify, hayward, .. } = self;
        let mut journal = Journal::hold(&layout)?;
        let is_new = journal.state.name.is_empty();
        let made = Workshop::new(&layout, git, opened.settings.clone(), stop);
        let ready = made.and_then(|mut shop| {
            (shop.agents, shop.hayward) = (agents, hayward);
            shop.unmasked = unmasked(&opened, &shop.masker);
            take_over(&shop, &mut journal)?;
            recall_proofs(&shop)?;
            keep_only_news(&mut opened, &journal.state, &shop);
            if !is_settled(&opened, &journal.state) {
                let began = Instant::now();
                opened.baseline = baseline(&shop, &opened, &journal.state)
                    .inspect_err(|_| drop(shop.clear_away()))?;
                shop.gate_millis = opened.baseline.iter().map(|gate| gate.millis).sum();
                let gates = Duration::from_millis(shop.gate_millis);
                shop.spreads_proofs = shop.settings.jobs > 1
                    && shop.settings.setup.is_empty()
                    && began.elapsed().max(gates) < QUICK;
            }
            Ok(shop)
        });
        if ready.is_err() && is_new {
            layout.remove_records()?;
            remove_folder(&layout.workshop())?;
        }
        let shop = ready?;

        if journal.state.serial_gates {
            shop.turns.one_at_a_time_from_now();
        }
        let notifier = Notifier::new(&shop, notify, &journal.state);
        let brief = (0, Instant::now().checked_sub(BRIEF_INTERVAL).unwrap_or_else(Instant::now));
        let mut engine =
            Engine { shop: &shop, journal, observer, notifier, branch_at: String::new(), brief };
        if is_settled(&opened, engine.state()) {
            engine.move_branch()?;
            return Ok(engine.journal.state);
        }
        let _awake = Awake::keep(&shop);
        let worked = engine
            .record(Event::Opened(opened.into()))
            .and_then(|()| engine.take_confirmations())
            .and_then(|()| engine.vet_rows())
            .and_then(|()| engine.work());
        engine.close(worked)?;
        Ok(engine.journal.state)
    }
}

/// Stops what an earlier process left running, keeps its work, and only then clears up after it.
pub fn take_over(shop: &Workshop, journal: &mut Journal) -> Result<()> {
    if !journal.state.name.is_empty() || shop.pool.folder().exists() {
        shop.end_processes();
        shop.layout.unlock_refs();
        for slice in journal
            .state
            .with_closing()
            .filter(|slice| slice.running.is_some())
            .cloned()
            .collect::<Vec<_>>()
        {
            let finished =
                slice.running.as_ref().map(|running| salvage(shop, &slice, running)).transpose()?;
            finished
                .map(|finished| journal.record(&Event::Finished(finished.into()), &shop.masker))
                .transpose()?;
        }
        journal.sync()?;
        shop.clear_away()?;
    }
    // A word to stop was meant for an earlier process.
    inbox::drain(&shop.layout, |message| Ok(matches!(message, Message::Stop)))
}

fn unmasked(opened: &Opened, masker: &Masker) -> HashMap<String, String> {
    let of_tickets = opened.tickets.iter().flat_map(|ticket| {
        ticket.criteria.iter().map(|criterion| &criterion.text).chain([&ticket.text])
    });
    let texts = of_tickets.chain(opened.spec.iter().map(|spec| &spec.text));
    let pair = |text: &String| match masker.mask(text) {
        Cow::Owned(masked) => Some((masked, text.clone())),
        Cow::Borrowed(_) => None,
    };
    texts.filter_map(pair).collect()
}

fn recall_proofs(shop: &Workshop) -> Result<()> {
    journal::each_record(&shop.layout, |record| {
        let evidence = match record.event {
            Event::Opened(opened) => opened.baseline,
            Event::Finished(finished) => finished.evidence,
            _ => Vec::new(),
        };
        // A failure may have been the machine's, which the user has since mended.
        let lasting =
            evidence.into_iter().filter(|it| it.passed && shop.layout.output(&it.output).exists());
        locked(&shop.proved).extend(
            lasting.map(|it| ((it.tree.clone(), it.command.clone()), Mutex::new(Some(it)).into())),
        );
    })
}

fn keep_only_news(opened: &mut Opened, state: &State, shop: &Workshop) {
    if !state.name.is_empty() {
        opened.base.clone_from(&state.head);
    }
    opened.tickets.retain(|new| {
        let old = state.tickets.get(&new.id);
        old.is_none_or(|old| {
            old.text != shop.masker.mask(&new.text)
                || old.standing != new.standing
                || old.blocked_by != new.blocked_by
                || old.obstacles != new.obstacles
                || old.after != new.after
        })
    });
}

/// Whether the run is delivered, and nothing that it rests on has changed since.
fn is_settled(opened: &Opened, state: &State) -> bool {
    let is_new_work = |ticket: &crate::model::Ticket| {
        let old = state.tickets.get(&ticket.id).filter(|_| state.has_delivered(&ticket.id));
        old.map_or(ticket.standing == Standing::Ready, |old| old.fingerprint != ticket.fingerprint)
    };
    state.status() == Status::Delivered
        && opened.settings.gates == state.settings.gates
        && !opened.tickets.iter().any(is_new_work)
}

fn baseline(shop: &Workshop, opened: &Opened, state: &State) -> Result<Vec<Evidence>> {
    let (mut prover, commit) = (Prover::new(shop, 0), shop.commit(&opened.base)?);
    let short = &commit.id[..commit.id.len().min(10)];
    let failed = |what: &str, failure: crate::model::Failure| {
        let printed =
            if failure.detail.is_empty() { String::new() } else { format!("\n{}", failure.detail) };
        Error::new(
            "GATE_FAILS",
            format!(
                "{what} fails on a clean checkout of {short}, before any work: {}{printed}",
                failure.message
            ),
        )
        .hint("mend it and commit, or set `gates`, `setup` or `copy` under [run] in hayward.toml")
    };
    let known = state
        .tickets
        .values()
        .map(|ticket| &**ticket)
        .filter(|old| opened.tickets.iter().all(|new| new.id != old.id));
    let tickets: Vec<_> = opened
        .tickets
        .iter()
        .chain(known)
        .filter(|ticket| ticket.standing == Standing::Ready)
        .collect();
    for gate in &shop.settings.gates {
        let evidence =
            prover.run(&commit, Purpose::Gate, None, gate).map_err(|halt| match halt {
                Halt::Broken(error) => error,
                Halt::With(outcome) => match *outcome {
                    Outcome::Failed { failure } => failed("the set-up", failure),
                    _ => {
                        Error::new("INTERRUPTED", "the run was stopped before it began").retryable()
                    }
                },
            })?;
        if !evidence.passed
            && !tickets
                .iter()
                .any(|ticket| ticket.checks_with(gate) && !state.has_delivered(&ticket.id))
        {
            return Err(failed("the gate", prover.failure(&evidence)));
        }
    }
    Ok(prover.evidence)
}

impl Engine<'_> {
    /// Comes before any question is asked, so that a confirmation is taken for no other's answer.
    fn take_confirmations(&mut self) -> Result<()> {
        let shop = self.shop;
        inbox::drain(&shop.layout, |message| {
            let Message::Confirm { slice, rollback } = message else { return Ok(false) };
            let (text, rollback) = ("Confirmed.".to_owned(), Some(rollback));
            self.record(Event::Answered { slice, text, rollback })?;
            self.journal.sync().map(|()| true)
        })
    }

    /// Asks now about rows' commands that would stop the work later. A destructive ticket is asked
    /// about first, since leave for one command is no leave for the ticket.
    fn vet_rows(&mut self) -> Result<()> {
        let (state, place) = (self.state(), &self.shop.layout.place);
        let mut asked = Vec::new();
        let is_free = |slice: &&Slice| {
            !slice.is_accepted() && slice.question.is_none() && state.unconfirmed(slice).is_none()
        };
        for slice in state.active().filter(is_free) {
            let commands = slice.plan.iter().flat_map(|plan| plan.commands());
            let mut unknown = commands.filter(|it| {
                !slice.confirmed.iter().chain(&state.settings.gates).any(|allowed| allowed == it)
            });
            let own = [place.project.root.clone()];
            let question = unknown.find_map(|command| {
                vet(place, &place.folder, &own, command, state.settings.language)
            });
            asked.extend(
                question.map(|question| Event::Asked { slice: slice.id.clone(), question }),
            );
        }
        asked.into_iter().try_for_each(|event| self.record(event))
    }
}

impl Workshop<'_> {
    pub fn end_processes(&self) {
        tree::end_all(&format!("{}/", self.layout.id));
    }

    /// Removes the worktrees and the actions' folders. All work in them must be saved by now.
    pub fn clear_away(&self) -> Result<()> {
        self.pool.remove_all(&self.git)?;
        remove_folder(self.action_folder(0).parent().unwrap_or(self.pool.folder()))
    }
}
