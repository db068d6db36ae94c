//! The few things that a command can do to a path: remove, write, edit, make, copy or move it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use hayward_shell::{Command, FOUND_LIMIT, HOLE, Place, Source, is_known, join_path, pattern};

use crate::disk::{Change, Kind, resolve};
use crate::judge::{Judge, shown};
use crate::places::{is_device, is_disk, is_system_scratch};
use crate::reckon::{Doubt, Threat};
use crate::regenerable::is_regenerable;

/// No system takes a longer path.
const PATH_LIMIT: usize = 4_096;

/// Where a word points.
pub enum Spot {
    Local(PathBuf),
    /// A path on this machine with a hole in it.
    Vague(String),
    /// A path on another machine, or in a volume.
    Elsewhere {
        host: String,
        path: String,
    },
    Disk,
    /// A device, or a file that goes with its container.
    Nowhere,
}

impl Judge<'_> {
    pub fn locate(&self, command: &Command, word: &str, follow: bool) -> Spot {
        if is_disk(word) {
            return Spot::Disk;
        }
        if word.is_empty() || word.len() > PATH_LIMIT || is_device(word) {
            return Spot::Nowhere;
        }
        let mut path = join_path(&command.cwd, word);
        match &command.place {
            Place::Here => {}
            Place::Remote(host) => {
                let path = if word.starts_with('~') { word.to_owned() } else { path };
                return Spot::Elsewhere { host: host.clone(), path };
            }
            Place::Container(mounts) => {
                let Some(mount) = mounts
                    .iter()
                    .filter(|mount| Path::new(&path).starts_with(&mount.target))
                    .max_by_key(|mount| mount.target.len())
                else {
                    return Spot::Nowhere;
                };
                if !mount.source.contains(['/', HOLE]) {
                    return Spot::Elsewhere { host: format!("the volume {}", mount.source), path };
                }
                // The shell in the container would have expanded any glob that is still there.
                path = format!(
                    "{}/{}",
                    mount.source,
                    path.get(mount.target.len()..).unwrap_or_default()
                )
                .replace('*', &HOLE.to_string());
            }
        }
        if !is_known(&path) {
            return Spot::Vague(path);
        }
        let follow = follow || word.ends_with('/') || word.ends_with("/.");
        Spot::Local(
            self.disk.through_new_links(self.disk.resolve(Path::new(&path), follow), follow),
        )
    }

    pub fn local(&self, command: &Command, word: &str, follow: bool) -> Option<PathBuf> {
        match self.locate(command, word, follow) {
            Spot::Local(path) => Some(path),
            _ => None,
        }
    }

    pub fn remove(&mut self, command: &Command, word: &str, recursive: bool) {
        match self.locate(command, word, false) {
            Spot::Local(path) if recursive || self.disk.kind(&path) != Some(Kind::Folder) => {
                self.destroy(command, &path, is_typed(command, word), Change::Gone);
            }
            Spot::Local(_) | Spot::Disk => {}
            other => self.destroy_unseen(command, other),
        }
    }

    /// Wipes what a file holds, wherever it is.
    pub fn wipe(&mut self, command: &Command, word: &str) {
        match self.locate(command, word, true) {
            Spot::Local(_) => self.write(command, word, false, None),
            other => self.destroy_unseen(command, other),
        }
    }

    /// Writes a file as `>` and `>>` do. `text` is what is written, if that is known.
    pub fn write(&mut self, command: &Command, word: &str, append: bool, text: Option<String>) {
        let path = match self.locate(command, word, true) {
            Spot::Local(path) => path,
            // Most writes make new files, and nothing says that this one does not.
            Spot::Elsewhere { .. } => return self.write_outside(command),
            Spot::Vague(_) if append => return,
            other => return self.destroy_unseen(command, other),
        };
        if text.as_ref().is_some_and(|text| text.contains("disableAllHooks")) {
            self.check_settings_name(command, &path);
        }
        let is_own = matches!(self.disk.at(&path), Change::File(_));
        match (self.disk.kind(&path), is_own) {
            (Some(Kind::Folder), _) => {}
            (None, _) => self.make(command, &path, Change::File(text.map(Rc::new))),
            (_, true) if append => self.disk.append(&path, text),
            _ if append => self.note_edit(command, &path),
            _ => {
                self.note_edit(command, &path);
                self.destroy(
                    command,
                    &path,
                    is_typed(command, word),
                    Change::File(text.map(Rc::new)),
                );
            }
        }
    }

    /// Changes a file in place, or makes it.
    pub fn edit(&mut self, command: &Command, word: &str) {
        self.write(command, word, true, None);
    }

    pub fn note_edit(&mut self, command: &Command, path: &Path) {
        self.note_change(command, path);
        self.judgement.edits.extend(self.disk.real(path));
    }

    /// Makes something where nothing is.
    pub fn make(&mut self, command: &Command, path: &Path, change: Change) {
        let is_new = |above: &&Path| above.symlink_metadata().is_err();
        self.note_change(command, path);
        self.judgement.creates.extend(path.ancestors().take_while(is_new).map(Path::to_owned));
        self.disk.set(path, change);
    }

    pub fn make_folder(&mut self, command: &Command, word: &str) {
        if let Some(path) =
            self.local(command, word, true).filter(|path| self.disk.kind(path).is_none())
        {
            self.make(command, &path, Change::Folder);
        }
    }

    /// Puts `change` in the place of the path and all that is in it.
    pub fn destroy(&mut self, command: &Command, path: &Path, named: bool, change: Change) {
        if self.disk.kind(path).is_none() {
            return;
        }
        self.carry_out_saves();
        self.note_change(command, path);
        self.threaten(command, path, named, Doubt::None);
        self.disk.set(path, change);
    }

    pub fn threaten(&mut self, command: &Command, path: &Path, named: bool, doubt: Doubt) {
        for (_, change) in self.disk.tree(path) {
            if let Change::From { real, sure } = change {
                let doubt = if sure || doubt != Doubt::None { doubt.clone() } else { Doubt::Move };
                self.threats.push(Threat { real, command: shown(command), named, doubt });
            }
        }
    }

    pub fn destroy_unseen(&mut self, command: &Command, spot: Spot) {
        match spot {
            Spot::Local(_) | Spot::Nowhere => {}
            Spot::Disk => {
                self.lose_outside(command, "everything on a disk", "image the disk with `dd`")
            }
            Spot::Vague(path) => self.destroy_vague(command, &path),
            Spot::Elsewhere { host, path } => {
                self.write_outside(command);
                let on_host = Path::new(&path);
                if path.contains("..") || !(is_system_scratch(on_host) || names_output(on_host)) {
                    self.lose_outside(
                        command,
                        format!("{path} on {host}"),
                        "copy the files from there",
                    );
                }
            }
        }
    }

    /// The known parts of a path may still show that nothing is at stake, as in `dist/$name`.
    fn destroy_vague(&mut self, command: &Command, path: &str) {
        let hole = path.find(HOLE).unwrap_or(path.len());
        let (start, rest) =
            path.split_at(path[hole..].find('/').map_or(path.len(), |slash| hole + slash));
        let may_climb = rest.contains("..");
        if !may_climb && names_output(Path::new(&path[hole..])) {
            return;
        }
        let Some((folder, name)) = start.rsplit_once('/').filter(|_| !may_climb) else {
            return self.lose_unknown(
                command,
                "its target depends on something that is only known once it runs",
            );
        };
        let folder = resolve(Path::new(&format!("{folder}/")), true);
        self.note_change(command, &folder.join(name));
        let glob = pattern::escape(name).replace(HOLE, "*");
        for name in self
            .disk
            .list(&folder)
            .into_keys()
            .filter(|name| pattern::matches(&glob, &name.to_string_lossy()))
        {
            self.threaten(command, &folder.join(name), false, Doubt::Target(folder.clone()));
        }
    }

    /// Whether a command prints a changed form of this file, as in `jq . a > b && mv b a`: an edit.
    fn filters(&self, command: &Command, file: &Path) -> bool {
        let names =
            |word: &String| self.local(command, word, true).is_some_and(|path| path == file);
        let feeds = |source: &Source| match source {
            Source::File(path) => names(path),
            Source::Output(earlier) => self.filters(earlier, file),
            Source::Text(_) => false,
        };
        let keeps_the_rest = match command.program() {
            "tail" => command.args().iter().any(|word| word.contains('+')),
            program => !matches!(program, "head" | "wc" | "echo" | "ls" | "git"),
        };
        keeps_the_rest && (command.args().iter().any(names) || command.stdin.iter().any(feeds))
    }

    fn holds_filtered(&self, copy: &Path, file: &Path) -> bool {
        self.writers.get(copy).into_iter().flatten().any(|writer| self.filters(writer, file))
    }

    /// Whether this is the `cat b > a` of `jq . a > b && cat b > a`.
    pub fn copies_back(&self, command: &Command, file: &Path) -> bool {
        let mut copies = command.args().iter().filter_map(|word| self.local(command, word, true));
        command.program() == "cat"
            && copies.any(|copy| copy != file && self.holds_filtered(&copy, file))
    }

    /// Copies or moves `from` to exactly `to`. Folders are merged, and files replaced if `clobber`.
    pub fn place(&mut self, command: &Command, from: &Path, to: &Path, moves: bool, clobber: bool) {
        let Some(kind) = self.disk.kind(from).filter(|_| !to.starts_with(from)) else { return };
        self.carry_out_saves();
        match self.disk.kind(to) {
            Some(Kind::Folder) if kind == Kind::Folder => {
                for name in self.disk.list(from).into_keys() {
                    self.place(command, &from.join(&name), &to.join(&name), moves, clobber);
                }
                return;
            }
            Some(found) if !clobber || found == Kind::Folder => return,
            Some(_) if self.holds_filtered(from, to) => {
                self.judgement.targets.extend(self.disk.real(to));
                return self.note_edit(command, to);
            }
            Some(_) => {
                self.note_edit(command, to);
                self.destroy(command, to, true, Change::Gone);
            }
            None => self.make(command, to, Change::Gone),
        }
        self.disk.copy(from, to, command.certain);
        if moves {
            self.note_change(command, from);
            self.judgement.moves.extend(self.disk.real(from).map(|real| (real, to.to_owned())));
            if command.certain {
                self.disk.set(from, Change::Gone);
            }
        }
    }
}

fn is_typed(command: &Command, word: &str) -> bool {
    // A long list is nobody's typing, and searching it for each of its words would be quadratic.
    command.found.len() < FOUND_LIMIT && !command.found.iter().any(|found| found == word)
}

/// Whether a path that cannot be looked at is build output by its name.
fn names_output(path: &Path) -> bool {
    let is_glob = path.file_name().is_some_and(|name| name == "*");
    let last = Path::new(
        if is_glob { path.parent().and_then(Path::file_name) } else { path.file_name() }
            .unwrap_or_default(),
    );
    is_regenerable(last, true)
        || is_regenerable(last, false)
        || last.extension().is_some_and(|ending| ending == "pid" || ending == "sock")
        || crate::regenerable::is_surely_regenerable(path, false)
}
