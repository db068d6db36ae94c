//! Links the tickets of a set. What cannot be linked is reported, never dropped.

mod cycles;
mod line;
mod reference;
mod resolve;

use std::collections::{HashMap, HashSet};

pub use reference::{means_nothing, number};
pub use resolve::Blocker;
use resolve::Index;

use crate::markdown::{self, Document};
use crate::{Format, Problem, Spec, State, Ticket, TicketSet};

/// One line of a blockers field, as it was typed.
#[derive(Debug, Default)]
pub struct Declared {
    pub text: String,
    pub bullet: bool,
    pub ticked: bool,
    /// It directly follows another line, whose reason it may continue.
    pub continues: bool,
    /// Only references count, and prose does not.
    pub loose: bool,
    pub in_front_matter: bool,
}

impl Declared {
    pub fn inline(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

/// A ticket whose blockers are not linked yet.
#[derive(Default)]
pub struct Draft {
    pub ticket: Ticket,
    /// Other names for it: its file stem, and the number in its heading.
    pub aliases: Vec<String>,
    pub declared: Vec<Declared>,
    /// Blockers from a structured field.
    pub blocker_ids: Vec<String>,
    /// The URL of its GitHub repository.
    pub repository: Option<String>,
    /// The task of which it is a subtask.
    pub parent: Option<String>,
    pub problems: Vec<String>,
}

impl Draft {
    /// Takes all that Markdown gives in every format.
    pub fn from_document(mut document: Document, text: &str) -> Self {
        let is_read = text.len() <= markdown::SIZE_LIMIT;
        let ticket = Ticket {
            text: if is_read { text.to_owned() } else { String::new() },
            unresolved_blockers: Vec::from_iter((!is_read).then(|| "its unread text".into())),
            fingerprint: document.fingerprint(),
            criteria: document.take_criteria(),
            route: document.route,
            scope: document.scope,
            rewrites: document.rewrites,
            ..Ticket::default()
        };
        Self { ticket, declared: document.blockers, problems: document.problems, ..Self::default() }
    }
}

/// What a format's reader found.
#[derive(Default)]
pub struct Unlinked {
    pub spec: Option<Spec>,
    pub drafts: Vec<Draft>,
    pub problems: Vec<Problem>,
    /// Finished tickets that the set does not list, by the name under which they block.
    pub finished: HashMap<String, String>,
}

impl Unlinked {
    pub fn link(self, name: String, format: Format) -> TicketSet {
        let Self { spec, mut drafts, mut problems, finished } = self;
        let index = Index::new(&drafts);
        let blockers_of = |draft: &Draft| {
            let by_id = |id: &String| {
                index.id(id, format == Format::Ralph).unwrap_or_else(|| Blocker::Absent(id.clone()))
            };
            draft.blocker_ids.iter().map(by_id).chain(index.declared(draft)).collect::<Vec<_>>()
        };
        let blockers: Vec<_> = drafts.iter().map(blockers_of).collect();
        make_ids_unique(&mut drafts);
        let ids: Vec<_> = drafts.iter().map(|draft| draft.ticket.id.clone()).collect();
        let is_open =
            |draft: &Draft| !matches!(draft.ticket.state, State::Finished | State::Dropped);
        let open: Vec<_> = drafts.iter().map(is_open).collect();
        let mut edges = vec![Vec::new(); drafts.len()];
        for (at, (Draft { ticket, problems, .. }, mut blockers)) in
            drafts.iter_mut().zip(blockers).enumerate()
        {
            blockers.sort_by_key(|blocker| match blocker {
                Blocker::Here(other) => *other,
                _ => usize::MAX,
            });
            for blocker in blockers {
                match blocker {
                    Blocker::Here(other) => {
                        ticket.blocked_by.push(ids[other].clone());
                        edges[at].extend((open[at] && open[other]).then_some(other));
                    }
                    Blocker::Absent(id) => {
                        match finished.get(&id).or_else(|| finished.get(&number(&id)?)) {
                            Some(id) => ticket.absent_blockers.push(id.clone()),
                            None => {
                                ticket
                                    .unresolved_blockers
                                    .push(format!("{id} (no such ticket here)"));
                                ticket.absent_blockers.push(id);
                            }
                        }
                    }
                    Blocker::Unresolved(phrase) => ticket.unresolved_blockers.push(phrase),
                    Blocker::Satisfied => {}
                }
            }
            [&mut ticket.blocked_by, &mut ticket.absent_blockers, &mut ticket.unresolved_blockers]
                .into_iter()
                .for_each(drop_repeats);
            let unresolved = ticket.unresolved_blockers.iter();
            problems.extend(unresolved.map(|phrase| format!("unresolved blocker: {phrase}")));
        }
        for cycle in cycles::find(&edges) {
            let named: Vec<_> = cycle.iter().take(10).map(|at| ids[*at].as_str()).collect();
            let more = if cycle.len() > named.len() { ", …" } else { "" };
            let reason = format!("its blockers form a cycle: {}{more}", named.join(", "));
            cycle.iter().for_each(|at| drafts[*at].problems.push(reason.clone()));
        }
        let mut tickets = Vec::with_capacity(drafts.len());
        for Draft { ticket, problems: reasons, .. } in drafts {
            let problem = |reason| Problem {
                ticket: Some(ticket.id.clone()),
                path: ticket.path.clone(),
                reason,
            };
            problems.extend(reasons.into_iter().map(problem));
            tickets.push(ticket);
        }
        TicketSet { name, format, spec, tickets, problems }
    }
}

fn drop_repeats(list: &mut Vec<String>) {
    if list.len() > 1 {
        let mut seen = HashSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
}

/// Slices and branches are named after ids. A repeated one gives way to the file stem or a count.
fn make_ids_unique(drafts: &mut [Draft]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    let mut taken: HashSet<String> = drafts.iter().map(|draft| draft.ticket.id.clone()).collect();
    for Draft { ticket, aliases, problems, .. } in drafts {
        let count = uses.entry(ticket.id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count == 1 {
            continue;
        }
        let counted = (*count..).map(|count| format!("{}-{count}", ticket.id));
        let mut names = aliases.first().cloned().into_iter().chain(counted);
        let id = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
        problems.push(format!("duplicate id {}: this ticket is listed as {id}", ticket.id));
        ticket.id = id;
    }
}
