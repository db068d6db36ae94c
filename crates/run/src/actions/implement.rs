//! The worker's turn. However it ends, its files are saved first.

use std::fs;

use hayward_store::{AtPath, Result, files};
use serde::{Deserialize, Serialize};

use super::Doing;
use crate::agent::report::{Claim, Report};
use crate::agent::{Dispatch, Skill};
use crate::model::{Failure, Fault, Finished, Outcome, Routed, Task, Work};
use crate::repo::{Change, Commit, Worktree, submodules};
use crate::state::{Running, Slice};
use crate::workshop::{Attempt, Workshop};
use crate::{sha256, tr};

/// Written once a worktree holds the slice's files, so that a later run knows what to save.
#[derive(Serialize, Deserialize)]
struct Occupied(Worktree);

const OCCUPIED: &str = "worktree.json";

impl Doing<'_> {
    pub(super) fn implement(&mut self, worktree: &mut Worktree) -> Attempt<Outcome> {
        let (shop, job) = (self.shop, self.job);
        let (start, conflicts) = self.earlier_files()?;
        // A set-up that fails here is the worker's to mend; the proof will run it again.
        self.prover.prepare(worktree, &start)?;
        if start.id != job.head {
            worktree.git(&shop.git).bytes(&["reset", "-q", &job.head, "--"])?;
        }
        let mut dispatch = Dispatch { conflicts, ..self.dispatch(&job.head)? };
        dispatch.checkpoint = shop.settings.checkpoint_ms.map(|millis| millis.div_ceil(1_000));
        self.advise(&mut dispatch);
        self.hand_over(
            OCCUPIED,
            &serde_json::to_string(&Occupied(worktree.clone())).at(OCCUPIED)?,
        )?;
        self.heard.session = job.slice.session.clone();

        let report = self.consult(worktree, &dispatch);
        let Saved { work, changes, submodules } =
            save(shop, worktree, &job.slice, job.action, &job.head)?;
        let is_unchanged = work.as_ref().is_none_or(|work| {
            work.tree == start.tree
                || job.slice.work.as_ref().is_some_and(|earlier| earlier.tree == work.tree)
        });
        self.finished.work = work;
        let (report, language) = (report?, self.language());
        let boundary = report.boundary.trim();
        if !submodules.is_empty() && boundary.is_empty() {
            let (paths, kept) = (submodules.join(", "), submodule_ref(shop, job.action, '*'));
            let message = tr!(
                language,
                "a run cannot deliver changes inside the submodule {paths}",
                "运行无法交付子模块 {paths} 内的改动"
            );
            let detail = format!(
                "They were taken out, and are kept as patches in {kept}. Do without them, or ask."
            );
            Err(Failure::new(Fault::OutOfScope, message).with_detail(detail).into())
        } else if report.status == Claim::ReadyForAcceptance && self.finished.work.is_some() {
            self.try_ahead(&changes);
            Ok(Outcome::Submitted)
        } else if !boundary.is_empty() {
            let message = tr!(
                language,
                "the worker reached a boundary: {boundary}",
                "执行者遇到了边界：{boundary}"
            );
            Err(Failure::new(Fault::Boundary, message).into())
        } else if is_unchanged {
            let message =
                tr!(language, "the worker stopped with nothing new", "执行者停止时没有任何新进展");
            Err(Failure::new(Fault::NoProgress, message).into())
        } else {
            Ok(Outcome::Progressed)
        }
    }

    /// Whatever goes wrong here goes wrong again in the proof, which reports it.
    fn try_ahead(&mut self, changes: &[Change]) {
        if let (true, Some(plan)) = (self.shop.spreads_proofs, &self.job.slice.plan)
            && self.prover.try_ahead(&self.job.head, changes, plan).is_err()
        {
            self.prover.evidence.clear();
        }
    }

    /// What the last attempt left, brought onto the run's head.
    fn earlier_files(&self) -> Result<(Commit, Vec<String>)> {
        let (shop, head) = (self.shop, &self.job.head);
        let Some(work) = &self.job.slice.work else { return Ok((shop.commit(head)?, Vec::new())) };
        let saved = work.whole.as_ref().unwrap_or(&work.commit);
        if work.base == *head {
            return Ok((shop.commit(saved)?, Vec::new()));
        }
        let merged = shop.git.merge(head, saved)?;
        Ok((
            shop.git.commit_tree(&merged.tree, &[head], "Earlier work on the new base")?,
            merged.conflicts,
        ))
    }

    /// Adds the slice's primary skill and the project's notes. Both only advise, so the work goes on
    /// without them if they cannot be read.
    fn advise(&mut self, dispatch: &mut Dispatch) {
        let (place, slice) = (&self.shop.layout.place, &self.job.slice);
        let request =
            self.job.tickets.first().filter(|_| !slice.is_repair).map_or("", |ticket| &ticket.text);
        let request = format!("{}\n{request}", slice.title);
        dispatch.memory =
            hayward_router::memory::advice(&place.home, &place.project, &request).ok().flatten();
        let session = format!("{}/{}", self.shop.layout.name, slice.id);
        let routed = hayward_router::route_slice(
            &place.home,
            &place.project,
            &place.env,
            &session,
            &request,
        );
        if let Ok(Some(choice)) = routed
            && let Ok(text) = files::read_text(&choice.path)
        {
            self.finished.skill = Some(Routed { name: choice.name.clone(), hash: choice.hash });
            dispatch.skill = Some(Skill { name: choice.name, path: choice.path, text });
        }
    }
}

pub(super) fn commit_message(run: &str, slice: &Slice) -> String {
    format!(
        "{}\n\nHayward-Run: {run}\nHayward-Slice: {}",
        slice.title.replace(char::is_control, " "),
        slice.id
    )
}

#[derive(Default)]
struct Saved {
    /// `None` if the agent removed its whole worktree.
    work: Option<Work>,
    changes: Vec<Change>,
    /// Those that it edited.
    submodules: Vec<String>,
}

fn submodule_ref(shop: &Workshop, action: u32, what: impl std::fmt::Display) -> String {
    shop.layout.kept_ref(format_args!("{action}-submodule-{what}"))
}

fn save(
    shop: &Workshop,
    worktree: &Worktree,
    slice: &Slice,
    action: u32,
    base: &str,
) -> Result<Saved> {
    if !worktree.root.is_dir() || !worktree.git_dir.as_ref().is_some_and(|git_dir| git_dir.is_dir())
    {
        return Ok(Saved::default());
    }
    let theirs = &shop.layout.place.project.root;
    let submodules = submodules::keep_work(&worktree.git(&shop.git), theirs, base, &mut |patch| {
        shop.git.keep_blob(&submodule_ref(shop, action, &sha256(patch)[..8]), patch)
    })?;
    let scope = shop.scope(slice.plan.as_ref().map_or(&[], |plan| &plan.scope));
    let (message, name) = (
        commit_message(&shop.layout.name, slice),
        shop.layout.kept_ref(format_args!("{action}-work")),
    );
    let (work, changes) =
        worktree.save(&shop.git, base, &scope, &message, &name).map_err(|error| {
            error.hint(format!(
                "the worker's files stay in {}; mend the cause, then run again",
                worktree.root.display()
            ))
        })?;
    Ok(Saved { work: Some(work), changes, submodules })
}

/// Ends an action that an earlier Hayward left running: keeps its files, and its result if it had one.
pub fn salvage(shop: &Workshop, slice: &Slice, running: &Running) -> Result<Finished> {
    let mut finished = Finished::new(running.action, &slice.id, Outcome::Interrupted);
    let folder = shop.action_folder(running.action);
    // A note that is missing or cut short means that the agent never started.
    let note =
        fs::read(folder.join(OCCUPIED)).ok().and_then(|note| serde_json::from_slice(&note).ok());
    if let Some(Occupied(worktree)) = note.filter(|_| running.task == Task::Implement) {
        let saved = save(shop, &worktree, slice, running.action, &running.base)?;
        finished.work = saved.work;
        let is_submitted = |report: Report| report.status == Claim::ReadyForAcceptance;
        if finished.work.is_some()
            && saved.submodules.is_empty()
            && Report::from_file(Task::Implement, &folder).is_ok_and(is_submitted)
        {
            finished.outcome = Outcome::Submitted;
        }
    }
    Ok(finished)
}
