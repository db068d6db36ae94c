//! Diffs and output for a report: masked, and no longer than asked however much there is.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::process::Stdio;
use std::sync::atomic::AtomicBool;

use hayward_store::Result;
use hayward_store::mask::Masker;

use crate::place::Layout;
use crate::repo::Git;
use crate::state::State;
use crate::workshop::Workshop;

const MOST_FILES: usize = 300;

#[derive(Debug, Default)]
pub struct Diff {
    pub files: Vec<FileDiff>,
    /// These count the files that are left out too.
    pub changed: usize,
    pub added: usize,
    pub removed: usize,
}

#[derive(Debug, Default)]
pub struct FileDiff {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    /// Its first hunks, or git's words for a change that has none.
    pub text: String,
    pub lines_left_out: usize,
}

pub struct Excerpts<'a> {
    layout: &'a Layout,
    git: Git,
    /// Knows the secrets that the run did: those of the environment and of copied files.
    pub masker: Masker,
}

impl<'a> Excerpts<'a> {
    pub fn new(state: &State, layout: &'a Layout) -> Result<Self> {
        let stop = AtomicBool::new(false);
        let Workshop { git, masker, .. } =
            Workshop::new(layout, layout.place.git()?, state.settings.clone(), &stop)?;
        Ok(Self { layout, git, masker })
    }

    /// The last whole lines of a command's output, and whether there is more before them.
    pub fn output(&self, hash: &str, room: usize) -> Option<(String, bool)> {
        let mut file = File::open(self.layout.output(hash)).ok()?;
        let start = file.metadata().ok()?.len().saturating_sub(room as u64);
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let whole = text.split_once('\n').filter(|_| start > 0).map_or(&*text, |(_, rest)| rest);
        Some((self.masker.mask(whole).into_owned(), start > 0))
    }

    /// About `room` bytes of a diff. `None` if git no longer has the commits.
    pub fn diff(&self, from: &str, to: &str, room: usize) -> Option<Diff> {
        let options = "-c core.quotePath=false -c core.bigFileThreshold=16m diff-tree -r -p -M \
            --no-prefix --no-color --no-ext-diff --no-textconv --end-of-options";
        let args: Vec<_> = options.split(' ').chain([from, to]).collect();
        let mut command = self.git.command(&args);
        let mut git = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut diff = read_patch(BufReader::new(git.stdout.take()?), room);
        for file in &mut diff.files {
            // As a whole, since a private key spans lines.
            file.text = self.masker.mask(&file.text).into_owned();
        }
        git.wait().ok()?.success().then_some(diff)
    }
}

/// No file gets more than a third of the room, so that a lockfile cannot crowd out the code.
fn read_patch(patch: impl BufRead, room: usize) -> Diff {
    let (mut diff, mut left, mut in_hunks) = (Diff::default(), room, false);
    let (mut unlisted, mut is_listed, mut left_for_file) = (FileDiff::default(), true, 0);
    for line in patch.split(b'\n').map_while(|line| line.ok()) {
        let line = String::from_utf8_lossy(&line);
        if let Some(names) = line.strip_prefix("diff --git ") {
            // The name stands twice, unless a `rename to` line follows.
            let path = names[names.ceil_char_boundary(names.len() / 2 + 1)..].to_owned();
            is_listed = diff.changed < MOST_FILES.min(room / 200);
            diff.files.extend(is_listed.then(|| FileDiff { path, ..FileDiff::default() }));
            (diff.changed, in_hunks, left_for_file) = (diff.changed + 1, false, left.min(room / 3));
            continue;
        }
        let file = diff.files.last_mut().filter(|_| is_listed).unwrap_or(&mut unlisted);
        in_hunks |= line.starts_with("@@");
        if in_hunks {
            let (added, removed) = (line.starts_with('+'), line.starts_with('-'));
            for (count, is_one) in [
                (&mut file.added, added),
                (&mut diff.added, added),
                (&mut file.removed, removed),
                (&mut diff.removed, removed),
            ] {
                *count += usize::from(is_one);
            }
        } else if let Some(path) = line.strip_prefix("rename to ") {
            file.path = path.to_owned();
        } else if ["index ", "--- ", "+++ ", "new file mode 100", "similarity "]
            .iter()
            .any(|noise| line.starts_with(noise))
        {
            continue;
        }
        // A short line still costs its markup.
        let cost = line.len() + 24;
        if is_listed && cost <= left_for_file && file.lines_left_out == 0 {
            (left, left_for_file) = (left - cost, left_for_file - cost);
            file.text.extend([&*line, "\n"]);
        } else {
            file.lines_left_out += 1;
        }
    }
    diff
}
