//! Checks a delivered run with no agent: the hashes first, then the proofs again.

use std::fs;
use std::sync::atomic::AtomicBool;

use hayward_store::{AtPath, Error, Result};

use crate::bundle::{self, Manifest};
use crate::engine::off_the_first_thread;
use crate::journal::Journal;
use crate::model::{Ending, Outcome, Purpose, Settings, Status};
use crate::place::Layout;
use crate::proof::Prover;
use crate::repo::{Git, remove_folder};
use crate::sha256;
use crate::state::State;
use crate::workshop::{Attempt, Halt, Workshop};

pub struct Verified {
    pub commit: String,
    pub files: usize,
    pub commands: usize,
}

pub fn verify(layout: &Layout, stop: &AtomicBool) -> Result<Verified> {
    let (journal, git) = (Journal::hold_unchanged(layout)?, layout.place.git()?);
    let manifest = intact_manifest(layout, &journal.state, &git)?;
    let commands = with_prover(
        layout,
        git,
        manifest.settings.clone(),
        stop,
        "VERIFY_FAILED",
        |shop, prover| {
            prover.confirmed =
                manifest.slices.iter().flat_map(|slice| slice.confirmed.clone()).collect();
            let before = manifest
                .slices
                .iter()
                .flat_map(|slice| &slice.evidence)
                .filter(|it| it.purpose != Purpose::Row && it.purpose != Purpose::Gate);
            for recorded in manifest.final_evidence.iter().chain(before) {
                let commit = shop.commit(&recorded.commit)?;
                let now = prover.run(&commit, recorded.purpose, None, &recorded.command)?;
                if now.passed != recorded.passed || commit.tree != recorded.tree {
                    let mut failure = prover.failure(&now);
                    if now.passed {
                        failure.message = format!(
                            "`{}` passes on {}, where it is recorded to fail",
                            now.command, commit.id
                        );
                    }
                    return Err(failure.into());
                }
            }
            Ok(prover.evidence.len())
        },
    )?;
    Ok(Verified { commit: manifest.commit, files: manifest.artifacts.len(), commands })
}

pub(crate) fn delivered<'a>(layout: &Layout, state: &'a State) -> Result<&'a Ending> {
    state.ending.as_ref().filter(|ending| ending.status == Status::Delivered).ok_or_else(|| {
        Error::new("NOT_DELIVERED", format!("the run `{}` is not delivered", layout.name))
            .hint(format!("`hayward status {}` shows what is left", layout.name))
    })
}

/// The manifest, once it, the evidence, the journal and the branch all agree.
pub(crate) fn intact_manifest(layout: &Layout, state: &State, git: &Git) -> Result<Manifest> {
    let altered = |what: String| {
        Error::new("VERIFY_FAILED", format!("{what} since the run was delivered")).hint(
            "do not trust this result; restore it, or run the tickets again under a new `--name`",
        )
    };
    let (ending, path) = (delivered(layout, state)?, layout.manifest());
    let text = fs::read(&path)
        .map_err(|cause| altered(format!("the manifest has become unreadable ({cause})")))?;
    let copy = git.bytes(&["cat-file", "blob", &layout.kept_ref("manifest")]);
    if ending.manifest != Some(sha256(&text)) || copy.is_ok_and(|copy| copy != text) {
        return Err(altered("the manifest was altered".to_owned()));
    }
    let manifest: Manifest = serde_json::from_slice(&text).at(&path)?;
    if manifest.format > bundle::FORMAT {
        return Err(Error::newer_format(&path, manifest.format, bundle::FORMAT));
    }
    if git.resolve(&layout.branch_ref())?.as_ref() != Some(&manifest.commit)
        || ending.commit != manifest.commit
    {
        let (branch, commit) = (&manifest.branch, &manifest.commit);
        return Err(altered(format!("the branch {branch} was moved"))
            .hint(format!("`git branch -f {branch} {commit}` puts it back")));
    }
    let now = bundle::artifacts(layout)?;
    let named_wrongly = |name: &&String| {
        name.strip_prefix("output/")
            .and_then(|it| it.strip_suffix(".log"))
            .is_some_and(|hash| hash != now[*name])
    };
    let differs = manifest
        .artifacts
        .keys()
        .chain(now.keys())
        .find(|name| manifest.artifacts.get(*name) != now.get(*name));
    if let Some(name) = differs.or_else(|| now.keys().find(named_wrongly)) {
        return Err(altered(format!("the evidence file {name} was altered, added or removed")));
    }
    let journal = fs::read(layout.journal()).at(layout.journal())?;
    let (length, hash) = &manifest.journal;
    let is_one_record =
        |rest: &[u8]| rest.iter().position(|byte| *byte == b'\n') == rest.len().checked_sub(1);
    if !journal
        .split_at_checked(*length as usize)
        .is_some_and(|(start, rest)| sha256(start) == *hash && is_one_record(rest))
    {
        return Err(altered("the journal was altered".to_owned()));
    }
    Ok(manifest)
}

/// Runs commands outside a live run, leaving its evidence as it is. A failure gets the given code.
pub(crate) fn with_prover<T: Send>(
    layout: &Layout,
    git: Git,
    settings: Settings,
    stop: &AtomicBool,
    code: &'static str,
    work: impl FnOnce(&Workshop, &mut Prover) -> Attempt<T> + Send,
) -> Result<T> {
    off_the_first_thread(|| {
        let mut shop = Workshop::new(layout, git, settings, stop)?;
        shop.outputs = layout.workshop().join("output");
        let result = work(&shop, &mut Prover::new(&shop, 0));
        shop.end_processes();
        shop.clear_away().and(remove_folder(&shop.outputs))?;
        result.map_err(|halt| match halt {
            Halt::Broken(error) => error,
            Halt::With(outcome) => match *outcome {
                Outcome::Failed { failure } => {
                    Error::new(code, format!("{}\n{}", failure.message, failure.detail).trim_end())
                }
                Outcome::Question { question } => Error::new(code, question.text),
                _ => Error::new("INTERRUPTED", "it was stopped").retryable(),
            },
        })
    })
}
