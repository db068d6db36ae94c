//! How the end of an action changes the state.

use super::{Answer, Diagnosis, Given, Pause, Running, Slice, State, Step, is_same};
use crate::model::{
    Failure, Fault, Finished, Outcome, Plan, Question, Review, Task, Wants, squash,
};
use crate::{Language, tr};

const FIRST_PAUSE_MS: u64 = 1_000;
const LONGEST_PAUSE_MS: u64 = 600_000;

impl State {
    pub(super) fn finish(&mut self, at: u64, finished: &Finished) {
        let (language, line) = (self.settings.language, self.lines);
        self.usage += finished.usage;
        self.serial_gates |= finished.evidence.iter().any(|evidence| evidence.needs_solitude);
        let accepted_so_far = self.slices.iter().filter(|slice| slice.is_accepted()).count();
        let Some(slice) = self.slice_mut(&finished.slice) else { return };
        let Some(running) = slice.running.take() else { return };
        slice.take_note(&running, finished);
        slice.attempting &= !finished.outcome.is_no_attempt();
        match &finished.outcome {
            Outcome::Snapshotted { snapshot } => slice.snapshot = Some(snapshot.clone()),
            Outcome::Planned { slices } => self.adopt_plans(&finished.slice, slices),
            Outcome::Designed { design } => {
                slice.design = Some(design.clone());
                slice.step = Step::CommitDesign;
            }
            Outcome::DesignCommitted { commit } => {
                slice.add_invariants(line);
                self.head = commit.clone();
            }
            Outcome::Submitted => {
                slice.step = Step::Prove;
                slice.tried_ahead.clone_from(&finished.evidence);
                slice.session = None;
            }
            Outcome::Progressed if slice.free_turns_run_out() => slice.fail(endless(language)),
            Outcome::Progressed | Outcome::Interrupted => {}
            Outcome::Proved { candidate } => {
                slice.candidate = Some(candidate.clone());
                slice.evidence = finished.evidence.clone();
                slice.step = Step::Accept;
                if let Some(review) = slice.reviews.rejection(candidate).cloned() {
                    slice.reject(&review, language);
                }
            }
            Outcome::Reviewed { review } => match running.task {
                Task::Review(focus) => slice.reviewed(focus, review, language),
                _ => self.audited(review),
            },
            Outcome::Integrated { commit } => {
                slice.evidence.extend(
                    finished
                        .evidence
                        .iter()
                        .filter(|new| !slice.evidence.contains(new))
                        .cloned()
                        .collect::<Vec<_>>(),
                );
                slice.step = Step::Accepted;
                slice.accepted = Some((commit.clone(), accepted_so_far));
                self.head = commit.clone();
                self.red_gates
                    .retain(|gate| finished.evidence.iter().all(|it| it.command != *gate));
                self.closing.step = Step::FinalProof;
            }
            Outcome::Diagnosed { guidance } => slice.diagnosed(guidance.as_deref(), language),
            Outcome::FinalProved => self.final_proved(&finished.evidence),
            Outcome::Failed { failure } => {
                if running.task == Task::Diagnose {
                    slice.diagnosed(None, language);
                }
                slice.fail(failure.clone());
            }
            Outcome::Question { question } => self.asked(&finished.slice, running.task, question),
            Outcome::Limited { reset_at, message } => {
                return self.pause(&running, at, *reset_at, message);
            }
            Outcome::Unusable { message } => {
                self.unusable
                    .extend(running.agent.as_ref().map(|seat| (seat.label(), message.clone())));
            }
        }
        // An action that began before the limit did says nothing about its end.
        if let Some(label) = running.agent.map(|seat| seat.label())
            && self.pauses.get(&label).is_some_and(|pause| pause.since <= running.since)
        {
            self.pauses.remove(&label);
        }
    }

    fn pause(&mut self, running: &Running, at: u64, reset_at: Option<u64>, message: &str) {
        let Some(label) = running.agent.as_ref().map(|seat| seat.label()) else { return };
        let (since, strikes) =
            self.pauses.get(&label).map_or((at, 0), |pause| (pause.since, pause.strikes + 1));
        let last_try = since + self.settings.max_wait_ms;
        let back_off = at + (FIRST_PAUSE_MS << strikes.min(20)).min(LONGEST_PAUSE_MS);
        let until = reset_at.unwrap_or(0).max(back_off.min(last_try));
        let given_up = at >= last_try || until > last_try;
        self.pauses.insert(
            label,
            Pause { since, until, strikes, reset_at, given_up, message: message.to_owned() },
        );
    }

    /// One plan keeps the slice's id. Several replace it with numbered slices.
    fn adopt_plans(&mut self, id: &str, plans: &[Plan]) {
        let Some(at) = self.slices.iter().position(|slice| slice.id == id) else { return };
        let ids: Vec<_> = match plans {
            [_] => vec![id.to_owned()],
            _ => self.numbered_ids(id).take(plans.len()).collect(),
        };
        let mut old = Slice { design: None, findings: Vec::new(), ..self.slices[at].clone() };
        let mut new = Vec::new();
        for (plan, id) in plans.iter().zip(&ids) {
            let mut slice = Slice { id: id.clone(), ..old.clone() };
            slice.after.extend(plan.after.iter().filter_map(|at| ids.get(*at)).cloned());
            slice.adopt(plan.clone(), self.lines);
            new.push(slice);
            // The files and the cost so far go to the first slice alone.
            old = Slice { work: None, usage: Default::default(), millis: 0, ..old };
        }
        self.slices.splice(at..=at, new);
        for later in
            self.slices.iter_mut().filter(|later| later.after.iter().any(|before| before == id))
        {
            later.after.extend(ids.iter().cloned());
        }
        self.reindex();
    }

    /// A question goes to a diagnosis first, and never to a person who has answered it.
    fn asked(&mut self, id: &str, task: Task, question: &Question) {
        let language = self.settings.language;
        let shareable = question.wants == Wants::Decision;
        let earlier = self
            .with_closing()
            .flat_map(|slice| &slice.answers)
            .find(|answer| shareable && is_same(&answer.question, question))
            .cloned();
        let Some(slice) = self.slice_mut(id) else { return };
        let answered_here = slice.answers.iter().any(|answer| is_same(&answer.question, question));
        if task == Task::Diagnose {
            slice.diagnosis = None;
            slice.diagnosed = slice.failures.len();
        }
        if answered_here {
            let message = tr!(
                language,
                "the agent asked again what the user has answered",
                "代理重复提出了用户已回答的问题"
            );
            slice.fail(Failure::new(Fault::RepeatedQuestion, message).with_detail(&question.text));
        } else if let Some(Answer { question, text }) = earlier {
            slice.answers.push(Answer { question, text });
        } else if shareable
            && task != Task::Diagnose
            && !slice.self_answered.contains(&squash(&question.text))
        {
            slice.diagnosis = Some(Diagnosis::Question(question.clone()));
        } else {
            slice.question = Some(question.clone());
        }
    }
}

impl Slice {
    fn take_note(&mut self, running: &Running, finished: &Finished) {
        self.usage += finished.usage;
        self.millis += finished.millis;
        self.work = finished.work.clone().or(self.work.take());
        self.skill = finished.skill.clone().or(self.skill.take());
        if running.task == Task::Implement {
            self.session = finished.session.clone().or(self.session.take());
            self.worker = running.agent.clone();
        }
    }

    fn add_invariants(&mut self, line: usize) {
        if let (Some(plan), Some(design)) = (&mut self.plan, &self.design) {
            for invariant in &design.invariants {
                if !plan.contract.iter().any(|row| {
                    row.proof == invariant.proof && row.requirement == invariant.requirement
                }) {
                    plan.contract.push(invariant.clone());
                }
            }
        }
        self.contract_changed(line);
        self.step = Step::Implement;
    }

    fn reviewed(&mut self, focus: crate::model::Focus, review: &Review, language: Language) {
        let (Some(route), Some(of)) = (self.route(), self.candidate.clone()) else { return };
        self.reviews.0.push(Given { focus, of: of.clone(), review: review.clone() });
        if !review.findings.is_empty() {
            self.reject(review, language);
        } else if self.reviews.due(route, &of).is_none() {
            self.findings.clear();
        }
    }

    fn reject(&mut self, review: &Review, language: Language) {
        let new: Vec<_> = review
            .findings
            .iter()
            .filter(|finding| !self.findings.contains(finding))
            .cloned()
            .collect();
        self.findings.extend(new);
        let problems = review
            .findings
            .iter()
            .map(|finding| finding.problem.as_str())
            .collect::<Vec<_>>()
            .join("; ");
        self.fail(Failure::new(
            Fault::ReviewRejected,
            tr!(language, "the review found: {problems}", "评审发现：{problems}"),
        ));
    }

    fn diagnosed(&mut self, guidance: Option<&str>, language: Language) {
        self.guidance.extend(guidance.map(str::to_owned));
        match (self.diagnosis.take(), guidance) {
            (Some(Diagnosis::Question(question)), None) => self.question = Some(question),
            (Some(Diagnosis::Question(question)), Some(_)) => {
                self.self_answered.push(squash(&question.text));
                if self.free_turns_run_out() {
                    self.fail(endless(language));
                }
            }
            _ => self.diagnosed = self.failures.len(),
        }
    }
}

fn endless(language: Language) -> Failure {
    Failure::new(
        Fault::NoProgress,
        tr!(
            language,
            "ten turns went by without a finished result",
            "十个回合过去仍未得到完成的结果"
        ),
    )
}
