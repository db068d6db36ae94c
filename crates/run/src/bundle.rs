//! The proof bundle: a manifest that ties every row to its evidence, and every file to its hash.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hayward_store::{AtPath, Result, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Evidence, Focus, Review, Route, Row, Settings};
use crate::place::Layout;
use crate::repo::Git;
use crate::sha256;
use crate::state::State;

pub const FORMAT: u64 = 1;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format: u64,
    pub run: String,
    pub summary: String,
    pub branch: String,
    pub base: String,
    pub commit: String,
    pub settings: Settings,
    pub slices: Vec<ProvedSlice>,
    /// Every row and gate on the final commit.
    pub final_evidence: Vec<Evidence>,
    pub audit: Option<Review>,
    /// The SHA-256 of every other file in the bundle's folder, by its path there.
    pub artifacts: BTreeMap<String, String>,
    /// The length and SHA-256 of the journal before its last record.
    pub journal: (u64, String),
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProvedSlice {
    pub id: String,
    pub ticket: String,
    pub title: String,
    pub route: Option<Route>,
    pub candidate: Option<String>,
    pub contract: Vec<Row>,
    /// Rows, gates, checks without the change and old tests: on the candidate, then as integrated.
    pub evidence: Vec<Evidence>,
    pub reviews: Vec<GivenReview>,
    /// Commands that the user allowed though the guard would not.
    pub confirmed: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct GivenReview {
    pub focus: Focus,
    pub candidate: String,
    #[serde(flatten)]
    pub review: Review,
}

/// Writes the manifest, keeps a copy among git's refs, and returns its hash.
pub fn write(state: &State, layout: &Layout, git: &Git) -> Result<String> {
    let slices: Vec<_> = state
        .active()
        .map(|slice| ProvedSlice {
            id: slice.id.clone(),
            ticket: slice.ticket.clone(),
            title: slice.title.clone(),
            route: slice.route(),
            candidate: slice.candidate.as_ref().map(|candidate| candidate.commit.clone()),
            contract: slice.rows().to_vec(),
            evidence: slice.evidence.clone(),
            reviews: (slice.reviews.0.iter())
                .map(|given| GivenReview {
                    focus: given.focus,
                    candidate: given.of.commit.clone(),
                    review: given.review.clone(),
                })
                .collect(),
            confirmed: slice.confirmed.clone(),
        })
        .collect();
    let path = layout.manifest();
    // What a killed write left would be listed among the artifacts, and then replaced.
    files::remove_draft(&path)?;
    let journal = fs::read(layout.journal()).at(layout.journal())?;
    let rows: usize = slices.iter().map(|slice| slice.contract.len()).sum();
    let manifest = Manifest {
        format: FORMAT,
        run: state.name.clone(),
        summary: crate::tr!(
            state.settings.language,
            "{} slices and {rows} rows, all proved",
            "{} 个切片、{rows} 行契约，均已证明",
            slices.len()
        ),
        branch: state.branch(),
        base: state.base.clone(),
        commit: state.head.clone(),
        settings: state.settings.clone(),
        slices,
        final_evidence: state.closing.evidence.clone(),
        audit: state.audit.clone(),
        artifacts: artifacts(layout)?,
        journal: (journal.len() as u64, sha256(journal)),
    };
    let text = serde_json::to_string_pretty(&manifest).at(&path)? + "\n";
    files::write_durably(&path, &text)?;
    git.keep_blob(&layout.kept_ref("manifest"), text.as_bytes())?;
    Ok(sha256(text))
}

pub fn artifacts(layout: &Layout) -> Result<BTreeMap<String, String>> {
    let (folder, mut hashes) = (layout.evidence(), BTreeMap::new());
    for entry in walkdir::WalkDir::new(&folder) {
        let entry = entry.at(&folder)?;
        let name = entry.path().strip_prefix(&folder).unwrap_or(entry.path());
        if !entry.file_type().is_dir()
            && name != Path::new("manifest.json")
            && !name.ends_with(".DS_Store")
        {
            hashes.insert(
                name.to_string_lossy().into_owned(),
                sha256(fs::read(entry.path()).at(entry.path())?),
            );
        }
    }
    Ok(hashes)
}
