//! The read-only roles: review, audit and diagnosis.

use super::Doing;
use crate::agent::report::{Claim, Report};
use crate::agent::{Dispatch, verdicts};
use crate::model::{Failure, Fault, Finding, Focus, Outcome, Question, Scope, squash};
use crate::process::last_lines;
use crate::state::Diagnosis;
use crate::tr;
use crate::workshop::{Attempt, Halt};

impl Doing<'_> {
    pub(super) fn review(&mut self, focus: Focus) -> Attempt<Outcome> {
        let slice = &self.job.slice;
        let candidate = slice.candidate.as_ref().ok_or_else(|| self.out_of_order())?;
        let (base, commit) = (&candidate.base, &candidate.commit);
        let mut dispatch = Dispatch {
            focus: Some(focus),
            candidate: Some(commit.clone()),
            ..self.dispatch(base)?
        };
        dispatch.files.diff = Some(self.diff_file("change.diff", "", base, commit, &[])?);
        dispatch.files.evidence = Some(self.evidence_file(&slice.evidence)?);
        if let Some(old) = &candidate.old_tests {
            let output = old.output.as_ref().map(|hash| self.shop.output(hash)).unwrap_or_default();
            let heading = format!(
                "With the old versions put back, the gate printed:\n{}\n\n",
                last_lines(&output)
            );
            dispatch.files.old_tests =
                Some(self.diff_file("old-tests.diff", &heading, base, commit, &old.files)?);
            dispatch.old_tests.clone_from(&old.files);
        }
        let report = self.judge(commit, &dispatch)?;
        self.no_design_event(&report)?;
        let mut review = verdicts::weigh(&report, slice.rows(), &self.sources(), self.language());
        if let Some(gap) = verdicts::gap(&report, &review, slice.rows(), self.language()) {
            return Err(self.void(&gap));
        }
        // Failing old tests stand until a review clears them, and one that objects has not.
        if candidate.old_tests.is_some()
            && review.findings.is_empty()
            && report.status == Claim::ChangesRequired
        {
            let (files, why) = (dispatch.old_tests.join(", "), &self.finished.summary);
            let problem = tr!(
                self.language(),
                "the change to {files} is not cleared",
                "对 {files} 的改动未获认可"
            );
            review.findings.push(Finding { contract: files, problem, counterexample: why.clone() });
        }
        Ok(Outcome::Reviewed { review })
    }

    pub(super) fn audit(&mut self) -> Attempt<Outcome> {
        let job = self.job;
        let contract: Vec<_> = job.others.iter().flat_map(|slice| slice.rows()).cloned().collect();
        let mut dispatch =
            Dispatch { candidate: Some(job.head.clone()), contract, ..self.dispatch(&job.first)? };
        dispatch.files.diff =
            Some(self.diff_file("change.diff", "", &job.first, &job.head, &[])?);
        dispatch.files.evidence = Some(self.evidence_file(&job.slice.evidence)?);
        let report = self.judge(&job.head, &dispatch)?;
        Ok(Outcome::Reviewed {
            review: verdicts::weigh(&report, &dispatch.contract, &self.sources(), self.language()),
        })
    }

    /// Any way in which a review is not had leaves the candidate standing, to be reviewed again.
    fn judge(&mut self, commit: &str, dispatch: &Dispatch) -> Attempt<Report> {
        let worktree = self.reading_room(commit)?;
        let report = self
            .consult(&worktree, dispatch)
            .and_then(|report| self.finished_or(report, Fault::ReviewVoid));
        let report = report.map_err(|halt| match halt {
            Halt::With(outcome) => match *outcome {
                Outcome::Failed { failure } => {
                    Failure { fault: Fault::ReviewVoid, ..failure }.into()
                }
                other => other.into(),
            },
            broken => broken,
        })?;
        match worktree
            .stage(&self.shop.git, commit, &Scope::default())
            .map(|(_, changes)| changes.into_iter().next())
        {
            Ok(None) => Ok(report),
            Ok(Some(change)) => Err(self.void(&tr!(
                self.language(),
                "it changed {}",
                "它改动了 {}",
                change.path.display()
            ))),
            Err(_) => Err(self.void(&tr!(
                self.language(),
                "it damaged its checkout",
                "它损坏了自己的检出目录"
            ))),
        }
    }

    fn void(&self, why: &str) -> Halt {
        let role = self.job.task.name();
        Failure::new(
            Fault::ReviewVoid,
            tr!(self.language(), "the {role} is void: {why}", "{role} 无效：{why}"),
        )
        .into()
    }

    fn no_design_event(&self, report: &Report) -> Attempt<()> {
        if report.status != Claim::DesignEvent {
            return Ok(());
        }
        let summary = &self.finished.summary;
        let details = report
            .findings
            .iter()
            .map(|finding| format!("{}: {}\n", finding.problem, finding.counterexample));
        let failure = Failure::new(
            Fault::DesignEvent,
            tr!(self.language(), "design event: {summary}", "设计事件：{summary}"),
        );
        Err(failure.with_detail(details.collect::<String>() + &report.guidance).into())
    }

    pub(super) fn diagnose(&mut self) -> Attempt<Outcome> {
        let (job, slice) = (self.job, &self.job.slice);
        let asked = match &slice.diagnosis {
            Some(Diagnosis::Question(question)) => Some(question),
            _ => None,
        };
        let (base, commit) =
            slice.work.as_ref().map_or((&job.head, &job.head), |work| (&work.base, &work.commit));
        let mut dispatch = Dispatch {
            question: asked.map(|question| question.text.clone()),
            ..self.dispatch(base)?
        };
        if base != commit {
            dispatch.candidate = Some(commit.clone());
            dispatch.files.diff = Some(self.diff_file("change.diff", "", base, commit, &[])?);
        }
        let report = match self.consult(&*self.reading_room(commit)?, &dispatch) {
            Ok(report) => report,
            Err(Halt::With(outcome)) => {
                return Ok(match (*outcome, asked) {
                    // A diagnosis that fails is no attempt of the slice's own.
                    (Outcome::Failed { .. }, _) => Outcome::Diagnosed { guidance: None },
                    (Outcome::Question { question }, Some(asked))
                        if question.wants == asked.wants =>
                    {
                        self.finished.summary = question.text;
                        Outcome::Question { question: Question::clone(asked) }
                    }
                    (other, _) => other,
                });
            }
            Err(broken) => return Err(broken),
        };
        self.no_design_event(&report)?;
        let is_guidance =
            report.status == Claim::ReadyForAcceptance && !squash(&report.guidance).is_empty();
        Ok(Outcome::Diagnosed { guidance: is_guidance.then_some(report.guidance) })
    }
}
