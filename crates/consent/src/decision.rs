//! From a judgement to what the hook says.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_guard::{Judgement, Loss, Lost};
use hayward_snapshots::{Checkpoints, Origin, Snapshot, Store};
use hayward_store::mask::Masker;
use hayward_store::{Env, Error, Home, Project, Result, now_ms};

use crate::approvals::{Approvals, Request};
use crate::ownership::{self, Ownership};
use crate::{AllowList, message};

pub struct Guard<'a> {
    pub home: &'a Home,
    pub env: &'a Env,
    pub project: &'a Project,
    pub cwd: &'a Path,
    pub host: &'a str,
    pub session: &'a str,
    /// Whether the host puts a question to the user. Elsewhere a call waits for an approval.
    pub can_ask: bool,
}

pub struct Call<'a> {
    /// The shell line, or the tool and what it acts on.
    pub label: &'a str,
    /// With the label, all that makes another call the same one.
    pub arguments: &'a str,
    /// The same when two hooks see one call.
    pub seen_as: Option<String>,
    /// A host's write, edit or patch tool.
    pub is_edit: bool,
}

impl Call<'_> {
    /// Pairs the call's start and end in the session's log. Not every host has ids for that.
    pub fn key(&self) -> String {
        blake3::hash(self.label.as_bytes()).to_hex()[..12].to_owned()
    }
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Pass,
    /// It passes on the approval with this id.
    Approved(String),
    Ask(String),
    Refuse(String),
}

pub struct Decision {
    pub outcome: Outcome,
    /// The id of the snapshot of a destructive call.
    pub snapshot: Option<String>,
    /// What went wrong on the way, to be logged and shown.
    pub problems: Vec<Error>,
}

impl Guard<'_> {
    fn store(&self) -> Store<'_> {
        Store::new(self.home, self.env)
    }

    pub fn decide(&self, call: &Call, judgement: &Judgement) -> Decision {
        let (store, key, now) = (self.store(), call.key(), now_ms());
        let origin =
            Origin { label: call.label, at: now, session: Some(self.session), call: Some(&key) };
        let mut decision =
            Decision { outcome: Outcome::Pass, snapshot: None, problems: Vec::new() };
        if !judgement.losses.is_empty() {
            self.weigh(call, judgement, &origin, &mut decision);
        } else if call.is_edit {
            let saved = store.save_edit(&self.project.root, &judgement.edits, &origin);
            decision.problems.extend(saved.err().map(|cause| without("a copy of the file", cause)));
        }
        if !matches!(decision.outcome, Outcome::Refuse(_)) {
            let history = || store.history(self.session).unwrap_or_default();
            let touches = ownership::touches(judgement, now, history);
            decision.problems.extend(store.call_began(self.session, &key, now, &touches).err());
        }
        decision
    }

    pub fn call_ended(&self, call: &Call) -> Result<()> {
        if let Some(seen_as) = call.seen_as.as_ref().filter(|_| !self.can_ask) {
            Approvals(self.home).spend(seen_as);
        }
        self.store().call_ended(self.session, &call.key(), now_ms())
    }

    fn weigh(&self, call: &Call, judgement: &Judgement, origin: &Origin, decision: &mut Decision) {
        let (store, root) = (self.store(), &self.project.root);
        let problems = &mut decision.problems;
        let allowed = AllowList::load(self.home).map_err(|cause| problems.push(cause)).ok();
        let history = store.history(self.session).map_err(|cause| problems.push(cause));
        let (history, checkpoints) = (history.unwrap_or_default(), Checkpoints::of(&store, root));
        let mut ownership = Ownership { store: &store, checkpoints, history };
        let is_allowed =
            |loss: &&Loss| allowed.as_ref().is_some_and(|list| list.allows(self.project, loss));
        let unallowed = judgement.losses.iter().filter(|loss| !is_allowed(loss));
        let (own, mut asked): (Vec<_>, Vec<_>) = unallowed.partition(|loss| ownership.covers(loss));

        // Writing its own file again is an ordinary edit, which a bare undo must not stop at.
        let rewritten = |loss: &&Loss| matches!(&loss.what, Lost::File { path, .. } if judgement.edits.contains(path));
        if own.len() == judgement.losses.len()
            && own.iter().all(rewritten)
            && store.save_edit(root, &judgement.edits, origin).is_ok()
        {
            return;
        }
        let saved = self.save(judgement, origin);
        decision.snapshot = saved.iter().flatten().map(|snapshot| snapshot.id.clone()).next();
        let gaps = self.gaps(judgement, &saved);
        if gaps.is_some() {
            asked.extend(own);
        }
        if asked.is_empty() {
            problems.extend(saved.and_then(Result::err).map(|cause| without("a snapshot", cause)));
            return;
        }
        let reason = message::reason(&asked, root, decision.snapshot.as_deref(), gaps.as_deref());
        let reason = Masker::new(self.env).mask(&reason).into_owned();
        decision.outcome = match self.can_ask {
            true => Outcome::Ask(reason),
            false => self.approved_or_refused(call, reason, gaps.is_none()),
        };
    }

    /// Takes a snapshot, if any of the losses is on this machine.
    pub fn save(&self, judgement: &Judgement, origin: &Origin) -> Option<Result<Snapshot>> {
        let (store, root) = (self.store(), &self.project.root);
        let mut call =
            hayward_snapshots::Call { targets: judgement.targets.clone(), ..Default::default() };
        let mut lost: Vec<&PathBuf> = Vec::new();
        for loss in &judgement.losses {
            match &loss.what {
                Lost::File { path, .. } | Lost::GitDir { path } => lost.push(path),
                Lost::Ref { repo, commit, .. } | Lost::Stash { repo, commit, .. } => {
                    call.repository.get_or_insert_with(|| repo.clone());
                    call.commits.push(commit.clone());
                }
                Lost::Unknown { within, .. } => {
                    let suspect = within.as_ref().unwrap_or(root);
                    call.suspects.extend(store.may_checkpoint(suspect).then(|| suspect.clone()));
                }
                Lost::Tampering { .. } => lost.extend(&judgement.edits),
                Lost::Outside { .. } => {}
            }
        }
        if lost.is_empty() && call.commits.is_empty() && call.suspects.is_empty() {
            return None;
        }
        let named: std::collections::HashSet<_> =
            judgement.targets.iter().map(|path| &**path).collect();
        call.lost = lost.iter().map(|path| (*path).clone()).collect();
        // What the line only moves or edits is saved too, so that undo reverses all of it.
        lost.extend(judgement.moves.iter().map(|(from, _)| from).chain(&judgement.edits));
        lost.retain(|path| !path.ancestors().any(|above| named.contains(above)));
        let status_covers_all = !lost.iter().any(|path| path.is_dir() && !call.lost.contains(path));
        call.targets.extend(lost.into_iter().cloned());
        call.suspects.dedup();
        if call.repository.is_none() && judgement.losses.iter().any(|loss| runs_git(&loss.command))
        {
            let first = call.targets.first().and_then(|path| path.parent());
            call.repository = Some(Project::discover(first.unwrap_or(self.cwd)).root);
        }
        call.status = judgement
            .status
            .as_ref()
            .filter(|(read_in, _)| read_in == root && status_covers_all)
            .map(|(_, status)| &status[..]);
        Some(store.save_call(self.project, &call, origin))
    }

    /// Why the local losses could not all be undone, if so.
    fn gaps(&self, judgement: &Judgement, saved: &Option<Result<Snapshot>>) -> Option<String> {
        let home = self.home.root().canonicalize().unwrap_or_else(|_| self.home.root().to_owned());
        match saved.as_ref()? {
            Err(cause) => Some(format!("the snapshot failed ({cause})")),
            _ if judgement.targets.iter().any(|target| home.starts_with(target)) => {
                Some("the snapshots are kept in a folder that it removes".into())
            }
            Ok(snapshot) => message::skipped(snapshot),
        }
    }

    fn approved_or_refused(&self, call: &Call, reason: String, saved: bool) -> Outcome {
        let approvals = Approvals(self.home);
        // Consent to a loss that can be undone is not consent to one that cannot.
        let identity = [
            self.cwd.as_os_str().as_bytes(),
            call.label.trim().as_bytes(),
            call.arguments.as_bytes(),
            &[saved.into()],
        ];
        let mut request = Request::new(&identity, self.host, self.project.id());
        if approvals.redeem(&request, call.seen_as.as_deref()) {
            return Outcome::Approved(request.id);
        }
        request.call = message::shortened(&Masker::new(self.env).mask(call.label), 2000);
        (request.reason, request.refused_as) = (reason, call.seen_as.clone());
        Outcome::Refuse(message::refusal(&request, approvals.ask(&request).err()))
    }
}

fn runs_git(command: &str) -> bool {
    command.split(' ').next().is_some_and(|program| program == "git" || program.ends_with("/git"))
}

fn without(what: &str, cause: Error) -> Error {
    Error::new("SNAPSHOT_FAILED", format!("the call goes on without {what}: {cause}"))
}
