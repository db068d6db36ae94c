//! Whether files are new since a checkpoint. Birth alone does not prove that, since programs also
//! save a file by replacing it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hayward_store::Result;

use crate::listing::Form;
use crate::session::CLOCK_LAG_MS;
use crate::{Handle, Kind, Store};

/// A project's checkpoints, each read at most once however many files are asked about.
pub struct Checkpoints<'a> {
    store: &'a Store<'a>,
    root: &'a Path,
    /// Newest first.
    handles: Option<Vec<Handle>>,
    listed: HashMap<String, HashMap<PathBuf, Form>>,
}

impl<'a> Checkpoints<'a> {
    /// Touches no file.
    pub fn of(store: &'a Store<'a>, root: &'a Path) -> Self {
        Self { store, root, handles: None, listed: HashMap::new() }
    }

    /// Whether the last checkpoint before the file was `born` shows that nothing was there.
    pub fn lack(&mut self, path: &Path, born: u64) -> Result<bool> {
        if self.handles.is_none() {
            let mut handles = self.store.handles(self.root)?;
            handles.retain(|handle| handle.kind == Kind::Checkpoint);
            self.handles = Some(handles);
        }
        let mut handles = self.handles.iter().flatten();
        let Some(before) = handles.find(|handle| handle.created_at <= born + CLOCK_LAG_MS) else {
            return Ok(false);
        };
        if !self.listed.contains_key(&before.id) {
            let entries = self.store.read_listing(&before.read()?.listing.0, self.root)?;
            let forms = entries.into_iter().map(|entry| (entry.path, entry.form));
            self.listed.insert(before.id.clone(), forms.collect());
        }
        let listed = &self.listed[&before.id];
        let unseen = |folder: &Path| listed.get(folder) == Some(&Form::Skipped);
        Ok(path.starts_with(self.root)
            && !listed.contains_key(path)
            && !path.ancestors().any(unseen))
    }
}
