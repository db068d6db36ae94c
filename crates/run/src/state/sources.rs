//! Opening a run: pins its sources, and plans again what rests on one that changed.

use std::collections::HashSet;
use std::sync::Arc;

use super::{CLOSING, Slice, State, Step};
use crate::model::{Opened, Purpose, Standing, Ticket, Wants};
use crate::tr;

impl State {
    pub(super) fn open(&mut self, at: u64, opened: &Opened) {
        if self.name.is_empty() {
            self.name = opened.name.clone();
            self.started_at = at;
            self.closing = Slice {
                id: CLOSING.into(),
                title: CLOSING.into(),
                step: Step::FinalProof,
                ..Slice::default()
            };
            (self.base, self.head) = (opened.base.clone(), opened.base.clone());
        }
        if self.settings.gates != opened.settings.gates {
            self.closing.step = Step::FinalProof;
        }
        self.path = opened.path.clone();
        self.settings = opened.settings.clone();
        let gates = || opened.baseline.iter().filter(|evidence| evidence.purpose == Purpose::Gate);
        self.red_gates =
            gates().filter(|gate| !gate.passed).map(|gate| gate.command.clone()).collect();
        self.gate_millis = gates().map(|gate| gate.millis).sum();
        self.ending = None;
        self.repair_rounds =
            self.slices.iter().any(|slice| slice.is_repair && !slice.is_accepted()).into();
        self.pauses.clear();
        self.unusable.clear();
        for slice in self.slices.iter_mut().chain([&mut self.closing]) {
            slice.spent = 0;
            // These are asked again if their cause is still there.
            slice.question.take_if(|question| matches!(question.wants, Wants::Path | Wants::Setup));
        }

        let old_spec = self.spec.take().map(|spec| spec.fingerprint.clone());
        self.spec = opened.spec.clone().map(Arc::new);
        let spec_changed = old_spec != opened.spec.as_ref().map(|spec| spec.fingerprint.clone());
        if spec_changed && !self.slices.is_empty() {
            self.notices.push(tr!(
                self.settings.language,
                "The spec changed. Accepted slices stay; planned ones that are not accepted are planned again.",
                "规格已更改。已接受的切片保留；尚未接受的切片将重新规划。"
            ));
        }
        let mut changed = HashSet::new();
        for ticket in &opened.tickets {
            let old = self.tickets.insert(ticket.id.clone(), Arc::new(ticket.clone()));
            if old
                .is_some_and(|old| old.fingerprint != ticket.fingerprint || old.plan != ticket.plan)
            {
                changed.insert(&ticket.id);
            }
        }
        let listed: HashSet<_> = opened.order.iter().collect();
        self.tickets.retain(|id, _| listed.contains(id));
        self.order = opened.order.clone();

        for id in &opened.order {
            let Some(ticket) = self.tickets.get(id).cloned() else { continue };
            let known = self.slices_of.contains_key(id);
            if known && changed.contains(id) {
                self.note_change(id);
            }
            if known && (changed.contains(id) || spec_changed && ticket.plan.is_none()) {
                self.plan_again(&ticket);
            } else if !known && ticket.standing == Standing::Ready {
                let slice = self.first_slice(&ticket);
                self.slices.push(slice);
                self.closing.step = Step::FinalProof;
            }
        }
        self.reindex();
    }

    fn note_change(&mut self, id: &str) {
        let language = self.settings.language;
        self.outgrown.extend(self.has_delivered(id).then(|| id.to_owned()));
        self.notices.push(if self.has_delivered(id) {
            tr!(
                language,
                "Ticket {id} changed after it was accepted. The accepted work stays and does not include the change.",
                "工单 {id} 在被接受之后发生了更改。已接受的工作保留，且不包含该更改。"
            )
        } else {
            tr!(language, "Ticket {id} changed, so what is left of it is planned again.", "工单 {id} 已更改，其剩余部分将重新规划。")
        });
    }

    fn first_slice(&self, ticket: &Ticket) -> Slice {
        let id = self.unused_id(&ticket.id);
        let mut slice = Slice {
            id,
            ticket: ticket.id.clone(),
            title: ticket.title.clone(),
            ..Slice::default()
        };
        if let Some(plan) = &ticket.plan {
            slice.adopt(plan.clone(), self.lines);
        }
        slice
    }

    /// Replaces the ticket's unaccepted slices with one that keeps their files and answers.
    fn plan_again(&mut self, ticket: &Ticket) {
        let is_open =
            |slice: &Slice| slice.ticket == ticket.id && !slice.is_accepted() && !slice.is_repair;
        let Some(at) = self.slices.iter().position(is_open) else { return };
        let old: Vec<_> = self.slices.extract_if(.., |slice| is_open(slice)).collect();
        let mut slice = self.first_slice(ticket);
        slice.work = old.iter().find_map(|old| old.work.clone());
        for old in old {
            slice.usage += old.usage;
            slice.answers.extend(old.answers);
        }
        self.slices.insert(at, slice);
        self.reindex();
    }

    /// `wanted`, or the first of `wanted.1`, `wanted.2` and so on that names nothing else.
    pub(super) fn unused_id(&self, wanted: &str) -> String {
        if self.slice(wanted).is_none() {
            return wanted.to_owned();
        }
        self.numbered_ids(wanted).next().unwrap_or_default()
    }

    pub(super) fn numbered_ids(&self, stem: &str) -> impl Iterator<Item = String> {
        let ids = (1..).map(move |number| format!("{stem}.{number}"));
        ids.filter(|id| self.slice(id).is_none() && !self.tickets.contains_key(id))
    }
}
