//! Turns the tracker's tickets into those that a run works on.

use std::collections::HashMap;

use hayward_store::mask::Masker;
use hayward_store::{Error, Result};
use hayward_tickets::{self as tracker, TicketSet};

use crate::model::{Criterion, Plan, Proof, Route, Row, Scope, Standing, Ticket};
use crate::{Language, sha256, tr};

/// The small tasks of one story become one ticket.
pub fn tickets(
    set: &TicketSet,
    language: Language,
    prefix: &str,
    masker: &Masker,
) -> Result<Vec<Ticket>> {
    let unit_of =
        |ticket: &'_ tracker::Ticket| ticket.story.clone().unwrap_or_else(|| ticket.id.clone());
    let units: HashMap<_, _> =
        set.tickets.iter().map(|ticket| (&ticket.id, unit_of(ticket))).collect();
    let (mut order, mut members) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for ticket in &set.tickets {
        let group = members.entry(&units[&ticket.id]).or_default();
        order.extend(group.is_empty().then_some(&units[&ticket.id]));
        group.push(ticket);
    }
    let pin = |id: &String| {
        let mut ticket = merged(id, &members[id], &units, language);
        // It is not known to be unready, so it must not pass unnoticed.
        if let Some(problem) = set
            .problems
            .iter()
            .find(|p| ticket.text.trim().is_empty() && p.ticket.as_ref() == Some(id))
        {
            ticket.standing = Standing::Ready;
            ticket.obstacles.push(problem.reason.clone());
        }
        if ticket.standing == Standing::Ready {
            check(&ticket, prefix, masker)?;
        }
        Ok(ticket)
    };
    order.into_iter().map(pin).collect()
}

fn merged(
    id: &str,
    all: &[&tracker::Ticket],
    units: &HashMap<&String, String>,
    language: Language,
) -> Ticket {
    let ready: Vec<_> =
        all.iter().copied().filter(|ticket| ticket.state == tracker::State::Ready).collect();
    let held = all.iter().find(|ticket| ticket.state != tracker::State::Finished);
    let (standing, tasks) = match held {
        _ if !ready.is_empty() => (Standing::Ready, &ready[..]),
        Some(held) if held.status.is_empty() => (Standing::Held("not ready".to_owned()), all),
        Some(held) => (Standing::Held(held.status.clone()), all),
        None => (Standing::Finished, all),
    };
    let others = |of: fn(&tracker::Ticket) -> &Vec<String>| {
        let ids = tasks
            .iter()
            .flat_map(|task| of(task))
            .filter_map(|id| units.get(id))
            .filter(|unit| all.len() == 1 || *unit != id);
        ids.cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    };
    let text = tasks.iter().map(|task| task.text.trim_end()).collect::<Vec<_>>().join("\n\n");
    let criteria: Vec<_> = tasks.iter().flat_map(|task| &task.criteria).map(criterion).collect();
    let unresolved = tasks.iter().flat_map(|task| &task.unresolved_blockers);
    let only = (all.len() == 1).then(|| all[0]);
    let is_ready = standing == Standing::Ready;
    Ticket {
        id: id.to_owned(),
        title: only
            .map_or_else(|| format!("{id}: {}", tasks[0].title), |ticket| ticket.title.clone()),
        standing,
        fingerprint: sha256(all.iter().map(|task| &*task.fingerprint).collect::<String>())[..16]
            .to_owned(),
        members: all.iter().map(|task| (task.id.clone(), task.fingerprint.clone())).collect(),
        blocked_by: others(|task| &task.blocked_by),
        after: others(|task| &task.after),
        obstacles: unresolved
            .map(|blocker| {
                tr!(
                    language,
                    "its blocker is unresolved: {blocker}",
                    "它的阻塞项无法解析：{blocker}"
                )
            })
            .collect(),
        plan: only.filter(|ticket| ticket.needs_no_planner()).map(|ticket| plan(ticket, &criteria)),
        criteria,
        destructive: hayward_label::destructive_request_in_ticket(if is_ready {
            &text
        } else {
            ""
        })
        .map(str::to_owned),
        text,
    }
}

fn criterion(criterion: &tracker::Criterion) -> Criterion {
    let proofs = criterion.proofs.iter().cloned().map(|proof| match proof {
        tracker::Proof::Check(command) => Proof::Check(command),
        tracker::Proof::Holds(command) => Proof::Holds(command),
        tracker::Proof::Observe(sight) => Proof::Observe(sight),
    });
    Criterion { text: criterion.text.clone(), proofs: proofs.collect() }
}

fn plan(ticket: &tracker::Ticket, criteria: &[Criterion]) -> Plan {
    let rows = criteria
        .iter()
        .flat_map(|it| it.proofs.iter().map(|proof| Row::new(&it.text, &it.text, proof.clone())));
    let route = match ticket.route {
        Some('A') => Route::A,
        Some('B') => Route::B,
        _ => Route::C,
    };
    let (title, scope, rewrites) =
        (ticket.title.clone(), ticket.scope.clone(), ticket.rewrites.clone());
    Plan {
        title,
        route,
        scope,
        contract: rows.collect(),
        rewrites,
        mechanism: None,
        after: Vec::new(),
        already_met: false,
    }
    .with_route_for_its_rows()
}

fn check(ticket: &Ticket, prefix: &str, masker: &Masker) -> Result<()> {
    let bad = |why: String| Error::new("BAD_TICKETS", format!("ticket {}: {why}", ticket.id));
    for globs in ticket.plan.iter().flat_map(|plan| [&plan.scope, &plan.rewrites]) {
        Scope::new(prefix, globs)
            .map_err(|why| bad(why).hint("mend the ticket's Scope or Rewrites"))?;
    }
    let commands =
        ticket.criteria.iter().flat_map(|criterion| &criterion.proofs).filter_map(Proof::command);
    match commands.filter_map(|command| masker.certain_secret(command)).next() {
        Some(kind) => Err(bad(format!("a command holds {kind}"))
            .hint("pass it in an environment variable instead")),
        None => Ok(()),
    }
}
