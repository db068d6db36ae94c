//! Works out what `find` would match, on the model of the disk.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use hayward_shell::{Command, HOLE, is_known, pattern};

use crate::disk::{Disk, Kind, SEARCH_LIMIT};
use crate::judge::Judge;

const NESTING_LIMIT: usize = 50;

enum Test<'a> {
    Any(Vec<Self>),
    All(Vec<Self>),
    Not(Box<Self>),
    Primary(&'a str, &'a str),
}

struct Visit<'a> {
    disk: &'a Disk,
    shown: &'a str,
    path: &'a Path,
    kind: Kind,
    /// The action whose matches are wanted.
    action: &'a str,
    acted: bool,
    pruned: bool,
}

impl Judge<'_> {
    pub fn find_and_delete(&mut self, command: &Command) {
        if command.args().iter().any(|word| word == "-delete") {
            let found = self.find(command, "-delete");
            let command = Command { found: found.clone(), ..command.clone() };
            // Folders go only once they are empty, and the files in them are matched for themselves.
            found.iter().for_each(|word| self.remove(&command, word, false));
        }
    }

    /// The paths for which `action` would run, with a hole where they cannot be listed.
    pub fn find(&self, command: &Command, action: &str) -> Vec<String> {
        let args = command.args();
        let args = &args[args
            .iter()
            .take_while(|word| matches!(word.as_str(), "-L" | "-H" | "-P" | "-E"))
            .count()..];
        let (starts, mut words) = args
            .split_at(args.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        let value =
            |flag| words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_str());
        let depth = |flag| value(flag).and_then(|depth| depth.parse::<usize>().ok());
        let depths = depth("-mindepth").unwrap_or(0)..=depth("-maxdepth").unwrap_or(usize::MAX);
        let names = words
            .iter()
            .filter(|word| matches!(word.as_str(), "-name" | "-o" | "-or" | "!" | "-not"))
            .count();
        let only_name = value("-name").filter(|_| names == 1).unwrap_or("*");
        let is_implied =
            !words.iter().any(|word| word == action || (action == "-print" && word == "-print0"));
        let test = any(&mut words, 0);
        let (mut found, mut budget) = (Vec::new(), SEARCH_LIMIT);
        for start in starts.iter().map(String::as_str).chain(starts.is_empty().then_some(".")) {
            let unlisted = format!("{start}/{}", only_name.replace('*', &HOLE.to_string()));
            let Some((path, test)) = self.local(command, start, false).zip(test.as_ref()) else {
                found.push(unlisted);
                continue;
            };
            let mut pending: Vec<(String, PathBuf, Kind, usize)> = self
                .disk
                .kind(&path)
                .map(|kind| (start.to_owned(), path, kind, 0))
                .into_iter()
                .collect();
            while let Some((shown, path, kind, depth)) = pending.pop() {
                let Some(left) = budget.checked_sub(1) else {
                    found.push(format!("{start}/{HOLE}"));
                    break;
                };
                budget = left;
                let mut visit = Visit {
                    disk: &self.disk,
                    shown: &shown,
                    path: &path,
                    kind,
                    action,
                    acted: false,
                    pruned: false,
                };
                let holds = depths.contains(&depth) && visit.holds(test) != Some(false);
                let Visit { acted, pruned, .. } = visit;
                if kind == Kind::Folder && !pruned && depth < *depths.end() {
                    let inner = |(name, kind): (std::ffi::OsString, Kind)| {
                        (
                            format!("{}/{}", shown.trim_end_matches('/'), one_line(&name)),
                            path.join(name),
                            kind,
                            depth + 1,
                        )
                    };
                    pending.extend(self.disk.list(&path).into_iter().rev().map(inner));
                }
                found.extend((acted || (is_implied && holds)).then_some(shown));
            }
        }
        found
    }
}

/// A name with a hole for each line end, which in a list of names would cut it in two.
fn one_line(name: &std::ffi::OsStr) -> String {
    name.to_string_lossy().replace('\n', "\u{FFFD}")
}

fn any<'a>(words: &mut &'a [String], depth: usize) -> Option<Test<'a>> {
    let (mut choices, mut all) = (Vec::new(), Vec::new());
    let mut negated = false;
    while let Some(word) = words.split_off_first() {
        let test = match word.as_str() {
            ")" => break,
            "-a" | "-and" => continue,
            "-o" | "-or" | "," => {
                choices.push(Test::All(std::mem::take(&mut all)));
                continue;
            }
            "!" | "-not" => {
                negated = !negated;
                continue;
            }
            "(" if depth < NESTING_LIMIT => any(words, depth + 1)?,
            "(" => return None,
            "-exec" | "-execdir" | "-ok" => {
                *words = words
                    .iter()
                    .position(|word| word == ";" || word == "+")
                    .map_or(&[], |end| &words[end + 1..]);
                Test::Primary(word, "")
            }
            "-print" | "-print0" | "-delete" | "-prune" | "-empty" | "-depth" | "-true"
            | "-false" | "-xdev" | "-mount" | "-ls" | "-quit" | "-follow" | "-daystart"
            | "-readable" | "-writable" | "-executable" | "-nouser" | "-nogroup" => {
                Test::Primary(word, "")
            }
            _ => Test::Primary(word, words.split_off_first().map_or("", String::as_str)),
        };
        all.push(if std::mem::take(&mut negated) { Test::Not(Box::new(test)) } else { test });
    }
    choices.push(Test::All(all));
    Some(Test::Any(choices))
}

impl Visit<'_> {
    /// `None` for a test that is not understood, which may go either way.
    fn holds(&mut self, test: &Test) -> Option<bool> {
        match test {
            Test::Not(inner) => self.holds(inner).map(|holds| !holds),
            Test::Any(tests) => self.until(tests, true),
            Test::All(tests) => self.until(tests, false),
            Test::Primary(_, value) if !is_known(value) => None,
            Test::Primary(name, value) => self.primary(name, value),
        }
    }

    fn until(&mut self, tests: &[Test], decisive: bool) -> Option<bool> {
        let mut outcome = Some(!decisive);
        for test in tests {
            let was_pruned = self.pruned;
            let holds = self.holds(test);
            // A folder that only may be pruned is still searched.
            self.pruned &= was_pruned || outcome.is_some();
            match holds {
                Some(holds) if holds == decisive => return Some(decisive),
                Some(_) => {}
                None => outcome = None,
            }
        }
        outcome
    }

    fn primary(&mut self, test: &str, value: &str) -> Option<bool> {
        let name = self.shown.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let age =
            |meta: Metadata| Some(meta.modified().ok()?.elapsed().map_or(0, |age| age.as_secs()));
        let meta = || self.disk.real(self.path)?.symlink_metadata().ok();
        Some(match test {
            "-name" => pattern::matches(value, name),
            "-iname" => pattern::matches(&value.to_lowercase(), &name.to_lowercase()),
            "-path" | "-wholename" => pattern::matches(value, self.shown),
            "-ipath" => pattern::matches(&value.to_lowercase(), &self.shown.to_lowercase()),
            "-type" => value.contains(match self.kind {
                Kind::File => 'f',
                Kind::Folder => 'd',
                Kind::Link => 'l',
            }),
            "-xtype" if value == "l" => self.kind == Kind::Link,
            "-empty" if self.kind == Kind::Folder => self.disk.list(self.path).is_empty(),
            "-empty" => meta()?.len() == 0,
            "-mtime" => compare(value, age(meta()?)? / 86_400)?,
            "-mmin" => compare(value, age(meta()?)?.div_ceil(60))?,
            "-size" => {
                let number = value.trim_end_matches(char::is_alphabetic);
                let shift = [("c", 0), ("", 9), ("k", 10), ("M", 20), ("G", 30)]
                    .iter()
                    .find(|(unit, _)| *unit == &value[number.len()..])?
                    .1;
                compare(number, meta()?.len().div_ceil(1 << shift))?
            }
            "-false" => false,
            "-true" | "-print" | "-print0" | "-printf" | "-delete" | "-prune" | "-depth"
            | "-maxdepth" | "-mindepth" | "-xdev" | "-ls" => {
                self.acted |= test.trim_end_matches('0') == self.action;
                self.pruned |= test == "-prune";
                true
            }
            _ => return None,
        })
    }
}

/// `+n`, `-n` or `n`.
fn compare(bound: &str, value: u64) -> Option<bool> {
    let number: u64 = bound.trim_start_matches(['+', '-']).parse().ok()?;
    Some(match bound.as_bytes()[0] {
        b'+' => value > number,
        b'-' => value < number,
        _ => value == number,
    })
}
