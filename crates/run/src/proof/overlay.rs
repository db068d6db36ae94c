//! The mixed trees of a proof: new tests on the old code, and old tests on the new.

use std::path::{Path, PathBuf};

use hayward_store::Result;

use super::harness::{self, Scripts};
use super::{doctests, rust_tests};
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
}

impl Overlays<'_> {
    pub fn new_tests(&self) -> Result<NewTests> {
        let mut overlay = NewTests::default();
        for change in self.changes {
            if self.tests.contains(&change.path) {
                overlay.edits.push((change.path.clone(), change.new.clone().into()));
            } else if change.old.is_none() {
                if self.has_inline_tests(change, &change.new)? {
                    overlay.inseparable.push(change.path.clone());
                }
            } else if change.new.is_some()
                && let Some(text) = self.with_tests_of(change, &change.old, &change.new)?
            {
                overlay.edits.push((change.path.clone(), Content::Text(text)));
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
            } else if change.old.is_none() {
                continue;
            } else if scripts.files.contains(&path) {
                overlay.scripts.push((path, as_it_was));
            } else if let Some(text) = self.with_old_tests_inside(change, scripts)? {
                overlay.tests.push((path, Content::Text(text)));
            }
        }
        Ok(overlay)
    }

    /// Takes out the candidate's own new tests, which may need its versions of the old ones.
    pub fn without_added_tests(&self, rewrites: &Scope) -> Edits {
        // A rewritten test may rest on a new helper.
        if self.changes.iter().any(|change| rewrites.contains(&change.path)) {
            return Edits::new();
        }
        let added = self.changes.iter().filter(|change| change.old.is_none());
        added
            .filter(|it| self.tests.contains(&it.path) && !harness::is_runner_setting(&it.path))
            .map(|change| (change.path.clone(), Content::Absent))
            .collect()
    }

    fn with_old_tests_inside(&self, change: &Change, scripts: &Scripts) -> Result<Option<String>> {
        if !["package.json", "Cargo.toml", "pyproject.toml"]
            .iter()
            .any(|name| change.path.ends_with(name))
        {
            return self.with_tests_of(change, &change.new, &change.old);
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
            if is_source && self.has_inline_tests(change, &change.old)? {
                deleted.push(change.path.clone());
            }
        }
        Ok(deleted)
    }

    /// One side of a source file with the tests inside the other, if that makes a difference.
    fn with_tests_of(
        &self,
        change: &Change,
        code: &Option<Entry>,
        tests: &Option<Entry>,
    ) -> Result<Option<String>> {
        let is_rust = is_rust(&change.path);
        if !is_rust && change.path.extension().is_none_or(|ending| ending != "py") {
            return Ok(None);
        }
        let other = self.text(tests)?;
        if !is_rust && !other.contains(">>> ") {
            return Ok(None);
        }
        let code = self.text(code)?;
        let sides = is_rust.then(|| (rust_tests::split(&code), rust_tests::split(&other)));
        let inline = sides
            .filter(|(own, other)| own.tests != other.tests && !other.tests.is_empty())
            .map(|(own, other)| rust_tests::join(&own.code, &other.tests));
        let code = inline.as_ref().unwrap_or(&code);
        let documented = doctests::with_those_of(&change.path, code, &other);
        // The examples of a deleted file went with what they showed.
        Ok(documented.filter(|_| change.new.is_some()).or(inline))
    }

    fn has_inline_tests(&self, change: &Change, side: &Option<Entry>) -> Result<bool> {
        Ok(is_rust(&change.path) && !rust_tests::split(&self.text(side)?).tests.is_empty())
    }

    fn text(&self, side: &Option<Entry>) -> Result<String> {
        side.as_ref()
            .filter(|entry| entry.is_file())
            .map_or(Ok(String::new()), |entry| self.git.blob(&entry.id))
    }
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "rs")
}
