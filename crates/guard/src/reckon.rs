//! Once the line has been played: which of the paths that went could not be brought back.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hayward_store::{Project, Result};

use crate::disk::below;
use crate::git::{Entry, Status};
use crate::judge::Judge;
use crate::regenerable::{is_regenerable, is_regenerable_if_ignored, is_surely_regenerable};
use crate::{FileState, Lost};

/// A real path whose content a command removes or overwrites, under whatever name it has by then.
#[derive(Clone)]
pub struct Threat {
    pub real: PathBuf,
    pub command: String,
    pub named: bool,
    pub doubt: Doubt,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Doubt {
    None,
    /// It goes only if a move happened that may not have.
    Move,
    /// It is one of the things in this folder that a target with a hole could mean.
    Target(PathBuf),
}

/// One answer of `git status`, kept so that git is asked once.
pub struct Answer {
    root: PathBuf,
    /// What it covers, relative to the root; `None` for all tracked files.
    paths: Option<Vec<PathBuf>>,
    pub entries: BTreeMap<PathBuf, Entry>,
    pub submodules: Vec<PathBuf>,
}

impl Answer {
    fn covers(&self, path: &Path) -> bool {
        match &self.paths {
            Some(paths) => path
                .ancestors()
                .any(|above| paths.binary_search_by(|one| one.as_path().cmp(above)).is_ok()),
            None => self.entries.contains_key(path),
        }
    }
}

impl Judge<'_> {
    /// The status of at least these paths, or with `None` of all tracked files.
    pub fn status(&mut self, root: &Path, mut paths: Option<Vec<PathBuf>>) -> Result<&Answer> {
        let answers = |status: &Answer| match &paths {
            Some(paths) => paths.iter().all(|path| status.covers(path)),
            None => status.paths.is_none() || status.covers(Path::new("")),
        };
        if let Some(known) =
            self.statuses.iter().position(|status| status.root == root && answers(status))
        {
            return Ok(&self.statuses[known]);
        }
        // A loop that asks about one file after another would start git for each.
        if self.statuses.iter().filter(|status| status.root == root).count() >= 2 {
            paths = Some(vec![PathBuf::new()]);
        }
        let Status { entries, submodules, .. } = match &mut paths {
            Some(paths) => {
                paths.sort();
                paths.dedup();
                self.git_in(root).status(paths)?
            }
            None => self.git_in(root).edits()?,
        };
        let entries = entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        Ok(self.statuses.push_mut(Answer { root: root.to_owned(), paths, entries, submodules }))
    }

    pub fn reckon(&mut self) {
        let mut by_repository: BTreeMap<PathBuf, Vec<Threat>> = BTreeMap::new();
        let mut roots: BTreeMap<PathBuf, Option<PathBuf>> = BTreeMap::new();
        let mut pending = std::mem::take(&mut self.threats);
        pending.reverse();
        while let Some(threat) = pending.pop() {
            let Ok(is_dir) = threat.real.symlink_metadata().map(|meta| meta.is_dir()) else {
                continue;
            };
            if self.places().is_scratch(&threat.real) {
                let inside = self.places().kept().filter(|kept| {
                    kept.starts_with(&threat.real) && !self.places().is_scratch(kept)
                });
                pending.extend(inside.map(|kept| Threat {
                    real: kept.to_owned(),
                    named: false,
                    ..threat.clone()
                }));
                continue;
            }
            if threat.doubt == Doubt::None {
                self.judgement.targets.push(threat.real.clone());
            }
            let folder =
                if is_dir { &threat.real } else { threat.real.parent().unwrap_or(&threat.real) };
            let root = roots.entry(folder.to_owned()).or_insert_with(|| {
                let project = Project::discover(folder);
                project.git_common_dir.map(|_| project.root)
            });
            match root {
                Some(root) => by_repository.entry(root.clone()).or_default().push(threat),
                None => self.reckon_unversioned(&threat, is_dir),
            }
        }
        for (root, threats) in by_repository {
            self.reckon_repository(&root, threats);
        }
    }

    fn reckon_unversioned(&mut self, threat: &Threat, is_dir: bool) {
        let project = &self.places().project.root;
        let is_output = match threat.real.strip_prefix(project) {
            Ok(relative) => is_regenerable(relative, is_dir),
            Err(_) if project.starts_with(&threat.real) => false,
            Err(_) => {
                is_surely_regenerable(&threat.real, is_dir)
                    || threat
                        .real
                        .file_name()
                        .is_some_and(|name| is_regenerable(name.as_ref(), is_dir))
            }
        };
        if !is_output {
            self.lose_files(threat, &threat.real, FileState::Unversioned);
        }
    }

    fn reckon_repository(&mut self, root: &Path, mut threats: Vec<Threat>) {
        let relative =
            |threat: &Threat| threat.real.strip_prefix(root).unwrap_or(&threat.real).to_owned();
        for threat in &threats {
            self.reckon_history(root, threat, &relative(threat));
        }
        threats.retain(|threat| !relative(threat).starts_with(".git"));
        if threats
            .iter()
            .all(|threat| is_surely_regenerable(&relative(threat), threat.real.is_dir()))
        {
            return;
        }
        let paths = threats.iter().map(relative).collect();
        let (entries, submodules) = match self.status(root, Some(paths)) {
            Ok(answer) => (answer.entries.clone(), answer.submodules.clone()),
            Err(error) => {
                let why = format!("git cannot say what is saved: {error}");
                for threat in threats
                    .iter()
                    .filter(|threat| !is_regenerable(&relative(threat), threat.real.is_dir()))
                {
                    self.record(
                        threat.command.clone(),
                        Lost::Unknown { why: why.clone(), within: Some(threat.real.clone()) },
                    );
                }
                return;
            }
        };
        for threat in &threats {
            let path = relative(threat);
            let holder = path.ancestors().find_map(|above| entries.get(above));
            let whole = holder.map(|entry| Entry {
                path: path.clone(),
                is_dir: threat.real.is_dir(),
                ..entry.clone()
            });
            let parts = below(&entries, &path).map(|(_, entry)| entry).filter(|_| whole.is_none());
            for entry in whole.iter().chain(parts).filter(|entry| !entry.is_regenerable()) {
                self.lose_files(threat, &root.join(&entry.path), entry.state);
            }
        }
        for submodule in submodules.iter().map(|path| root.join(path)) {
            if let Some(above) = threats.iter().find(|threat| submodule.starts_with(&threat.real)) {
                let threat = Threat { real: submodule.clone(), named: false, ..above.clone() };
                self.reckon_repository(&submodule, vec![threat]);
            }
        }
        if self.judgement.status.is_none() || root == self.places().project.root {
            self.judgement.status = Some((root.to_owned(), entries.into_values().collect()));
        }
    }

    /// The project's own history always counts; another repository's only if it is not all pushed.
    fn reckon_history(&mut self, root: &Path, threat: &Threat, relative: &Path) {
        let git_dir = root.join(".git");
        let path = match relative.strip_prefix(".git") {
            Ok(inner) if holds_history(inner) => threat.real.clone(),
            Err(_) if relative.as_os_str().is_empty() => git_dir.clone(),
            _ => return,
        };
        let unpushed =
            || self.git_in(root).ask(&["rev-list", "-1", "--all", "--not", "--remotes", "--tags"]);
        if git_dir.is_dir()
            && !self.vanished(threat, &path).is_empty()
            && (root == self.places().project.main
                || unpushed().is_none_or(|commit| !commit.is_empty()))
        {
            self.lose_to(threat, Lost::GitDir { path });
        }
    }

    fn lose_files(&mut self, threat: &Threat, path: &Path, state: FileState) {
        for path in self.vanished(threat, path).into_iter().filter(|path| holds_work(path, state)) {
            let named = threat.named && path == threat.real;
            self.lose_to(threat, Lost::File { path, state, named });
        }
    }

    fn vanished(&self, threat: &Threat, path: &Path) -> Vec<PathBuf> {
        if threat.doubt == Doubt::None { self.disk.vanished(path) } else { vec![path.to_owned()] }
    }

    fn lose_to(&mut self, threat: &Threat, what: Lost) {
        let what = match &threat.doubt {
            Doubt::Target(folder) => Lost::Unknown {
                why: format!(
                    "its target is only known to be in {}, which holds work",
                    folder.display()
                ),
                within: Some(folder.clone()),
            },
            Doubt::None | Doubt::Move => what,
        };
        self.record(threat.command.clone(), what);
    }
}

/// Whether a path inside `.git` is more than a lock, a hook or a note of work in progress.
fn holds_history(inner: &Path) -> bool {
    let first = inner.iter().next().unwrap_or_default().to_string_lossy();
    let is_note =
        first.ends_with("_HEAD") || first.ends_with("MSG") || first.starts_with("rebase-");
    !(is_note
        || matches!(&*first, "hooks" | "info" | "gc.log" | "gc.pid")
        || inner.extension().is_some_and(|end| end == "lock"))
}

/// Whether the path is a file, or a folder with any file in it that tools would not make again.
fn holds_work(path: &Path, state: FileState) -> bool {
    let Ok(meta) = path.symlink_metadata() else { return false };
    let is_output =
        if state == FileState::Ignored { is_regenerable_if_ignored } else { is_regenerable };
    let mut pending = vec![path.to_owned()];
    while let Some(folder) = pending.pop().filter(|_| meta.is_dir()) {
        let Ok(entries) = fs::read_dir(folder) else { return true };
        for entry in entries.flatten() {
            let (inner, is_dir) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            match is_dir {
                _ if is_output(inner.strip_prefix(path).unwrap_or(&inner), is_dir) => {}
                true => pending.push(inner),
                false => return true,
            }
        }
    }
    !meta.is_dir()
}
