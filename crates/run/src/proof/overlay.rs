//! The mixed trees of a proof: new tests on the old code, and old tests on the new.

use std::path::{Path, PathBuf};

use hayward_store::Result;

use super::harness::{self, Scripts};
use super::rust_tests;
use crate::model::Scope;
use crate::repo::{Change, Content, Entry, Git};

pub type Edits = Vec<(PathBuf, Content)>;

pub struct Overlays<'a> {
    pub git: &'a Git,
    pub changes: &'a [Change],
    pub tests: &'a Scope,
}

#[derive(Default)]
pub struct NewTests {
    /// To be made to the base.
    pub edits: Edits,
    /// New source files, whose tests cannot stand without their code.
    pub inseparable: Vec<PathBuf>,
}

/// Edits to be made to the candidate.
#[derive(Default)]
pub struct OldTests {
    /// Tests, runners' settings and manifests.
    pub tests: Edits,
    /// Scripts that a gate runs. One may be the product itself, and would then hide a fault, so
    /// the gates must pass both with and without these.
    pub scripts: Edits,
    /// The candidate's own new tests, which may need its versions of the files above.
    pub added: Edits,
}

impl Overlays<'_> {
    pub fn new_tests(&self) -> Result<NewTests> {
        let mut overlay = NewTests::default();
        for change in self.changes {
            if self.tests.contains(&change.path) {
                overlay.edits.push((change.path.clone(), change.new.clone().into()));
            } else if let Some((old, new)) =
                self.rust_sides(change)?.filter(|(old, new)| old.tests != new.tests)
            {
                match (&change.old, &change.new) {
                    (None, _) => overlay.inseparable.push(change.path.clone()),
                    (_, None) => {}
                    _ => overlay.edits.push((
                        change.path.clone(),
                        Content::Text(rust_tests::join(&old.code, &new.tests)),
                    )),
                }
            }
        }
        Ok(overlay)
    }

    /// Files in `rewrites` stay as the candidate has them.
    pub fn old_tests(&self, rewrites: &Scope, scripts: &Scripts) -> Result<OldTests> {
        let mut overlay = OldTests::default();
        for change in self.changes.iter().filter(|change| !rewrites.contains(&change.path)) {
            let (path, as_it_was) = (change.path.clone(), Content::from(change.old.clone()));
            let is_test = self.tests.contains(&path);
            if harness::is_runner_setting(&path) || is_test && change.old.is_some() {
                overlay.tests.push((path, as_it_was));
            } else if is_test {
                overlay.added.push((path, as_it_was));
            } else if change.old.is_none() {
                continue;
            } else if scripts.files.contains(&path) {
                overlay.scripts.push((path, as_it_was));
            } else if let Some(text) = self.with_old_tests_inside(change, scripts)? {
                overlay.tests.push((path, Content::Text(text)));
            }
        }
        if self.changes.iter().any(|change| rewrites.contains(&change.path)) {
            // A rewritten test may rest on a new helper.
            overlay.added.clear();
        }
        Ok(overlay)
    }

    fn with_old_tests_inside(&self, change: &Change, scripts: &Scripts) -> Result<Option<String>> {
        if let Some((old, new)) = self.rust_sides(change)? {
            return Ok((old.tests != new.tests && !old.tests.is_empty())
                .then(|| rust_tests::join(&new.code, &old.tests)));
        }
        if !["package.json", "Cargo.toml", "pyproject.toml"]
            .iter()
            .any(|name| change.path.ends_with(name))
        {
            return Ok(None);
        }
        Ok(harness::with_old_test_settings(
            &change.path,
            &self.text(&change.old)?,
            &self.text(&change.new)?,
            scripts,
        ))
    }

    /// Source files with tests inside that the candidate deletes. Those tests cannot be put back.
    pub fn deleted_with_tests(&self, rewrites: &Scope) -> Result<Vec<PathBuf>> {
        let mut deleted = Vec::new();
        for change in self.changes.iter().filter(|change| change.new.is_none()) {
            let is_source = !rewrites.contains(&change.path) && !self.tests.contains(&change.path);
            if is_source && self.rust_sides(change)?.is_some_and(|(old, _)| !old.tests.is_empty()) {
                deleted.push(change.path.clone());
            }
        }
        Ok(deleted)
    }

    fn rust_sides(
        &self,
        change: &Change,
    ) -> Result<Option<(rust_tests::Split, rust_tests::Split)>> {
        if change.path.extension() != Some(Path::new("rs").as_os_str()) {
            return Ok(None);
        }
        Ok(Some((
            rust_tests::split(&self.text(&change.old)?),
            rust_tests::split(&self.text(&change.new)?),
        )))
    }

    fn text(&self, side: &Option<Entry>) -> Result<String> {
        side.as_ref()
            .filter(|entry| entry.is_file())
            .map_or(Ok(String::new()), |entry| self.git.blob(&entry.id))
    }
}
