//! Puts together what an agent is told: the dispatch, and the files that it names.

use std::fs::File;
use std::path::PathBuf;

use hayward_store::{AtPath, Result};

use super::Doing;
use crate::agent::{Dispatch, Files, Sources};
use crate::model::{Evidence, Fault, Purpose, Row, Task};
use crate::state::CLOSING;

impl Doing<'_> {
    /// The keys that all roles share. Reviewers get facts, and nothing of the worker's reasoning.
    pub(super) fn dispatch(&self, base: &str) -> Result<Dispatch> {
        let (job, slice, settings) = (self.job, &self.job.slice, &self.shop.settings);
        let of_slice = |text: &String| Some(text.clone()).filter(|_| slice.id != CLOSING);
        let plan = slice.plan.as_ref();
        let tickets: Vec<_> =
            job.tickets.iter().map(|ticket| self.shop.as_written(&ticket.text)).collect();
        let as_written = |row: &Row| {
            Row::new(
                self.shop.as_written(&row.source),
                self.shop.as_written(&row.requirement),
                row.proof.clone(),
            )
        };
        let files = Files {
            ticket: Some(self.hand_over("ticket.md", &tickets.join("\n\n"))?),
            spec: job
                .spec
                .as_ref()
                .map(|spec| self.hand_over("spec.md", self.shop.as_written(&spec.text)))
                .transpose()?,
            design: slice
                .design
                .as_ref()
                .map(|design| self.hand_over("design.md", &design.design))
                .transpose()?,
            ..Files::default()
        };
        let is_judge = matches!(job.task, Task::Review(_) | Task::Audit);
        let latest = &slice.failures[slice.failures.len().saturating_sub(10)..];
        let failures =
            latest.iter().filter(|failure| !is_judge || failure.fault == Fault::ReviewVoid);
        let earlier_audits =
            job.others.iter().filter(|other| other.is_repair && job.task == Task::Audit).count();
        Ok(Dispatch {
            role: job.task.name(),
            run: self.shop.layout.name.clone(),
            slice: of_slice(&slice.id),
            ticket: of_slice(&slice.ticket),
            title: of_slice(&slice.title),
            attempt: slice.attempt() + earlier_audits as u32,
            base: base.to_owned(),
            route: slice.route(),
            scope: plan.map(|plan| plan.scope.clone()).unwrap_or_default(),
            rewrites: plan.map(|plan| plan.rewrites.clone()).unwrap_or_default(),
            contract: slice
                .rows()
                .iter()
                .map(|row| Row { id: row.id.clone(), ..as_written(row) })
                .collect(),
            mechanism: plan.and_then(|plan| plan.mechanism.clone()),
            gates: job.gates.clone(),
            findings: slice.findings.clone(),
            failures: failures.cloned().collect(),
            answers: job.answers.iter().map(|answer| answer.text.clone()).collect(),
            asked: job.answers.iter().map(|answer| answer.question.text.clone()).collect(),
            guidance: Some(slice.guidance.join("\n\n"))
                .filter(|guidance| !guidance.is_empty() && !is_judge),
            rollback: slice.rollback.clone(),
            language: settings.language,
            files,
            ..Dispatch::default()
        })
    }

    pub(super) fn sources(&self) -> Sources {
        let job = self.job;
        let tickets = job.tickets.iter().flat_map(|ticket| {
            [&ticket.text, &ticket.title]
                .into_iter()
                .chain(ticket.criteria.iter().map(|criterion| &criterion.text))
        });
        let others = job
            .spec
            .iter()
            .map(|spec| &spec.text)
            .chain(job.answers.iter().map(|answer| &answer.text));
        let texts = tickets.chain(others).map(String::as_str);
        Sources::new(texts.flat_map(|text| [text, self.shop.as_written(text)]))
    }

    pub(super) fn diff_file(
        &self,
        name: &str,
        heading: &str,
        from: &str,
        to: &str,
        paths: &[String],
    ) -> Result<PathBuf> {
        let path = self.hand_over(name, heading)?;
        let file = File::options().append(true).open(&path).at(&path)?;
        let mut git = self.shop.git.command(&[
            "--literal-pathspecs",
            "diff-tree",
            "-r",
            "-p",
            "-M",
            "-U10",
            from,
            to,
            "--",
        ]);
        let status = git.args(paths).stdout(file).status().at("git")?;
        status
            .success()
            .then_some(())
            .ok_or(std::io::Error::other("git could not write the diff"))
            .at(&path)?;
        Ok(path)
    }

    /// An index of the commands that were run, with a copy of each one's output beside it.
    pub(super) fn evidence_file(&self, evidence: &[Evidence]) -> Result<PathBuf> {
        let mut index = String::from("# Commands that Hayward ran\n\n");
        for run in evidence {
            let output = self.hand_over(
                &format!("output-{}.log", &run.output[..12]),
                &self.shop.output(&run.output),
            )?;
            let on = match run.purpose {
                Purpose::Before => "without the change, where it must fail",
                Purpose::OldTests => "with the old tests put back",
                _ => "with the change",
            };
            let (row, result) = (
                run.row.as_deref().unwrap_or("gate"),
                if run.passed { "passed" } else { "failed" },
            );
            let note = run.note.as_deref().unwrap_or_default();
            index += &format!(
                "- {row}: `{}` {result} {on}. {note}\n  Output: {}\n",
                run.command,
                output.display()
            );
        }
        self.hand_over("evidence.md", &index)
    }
}
