//! Keeps the index of a project's skills in step with the files, reading only what has changed.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_skills::cache::{digest, stamp};
use hayward_skills::parallel::map;
use hayward_skills::{Library, Place};
use hayward_store::{Home, Project, Result};

use crate::card::{Card, Filed, Standing};
use crate::index::{self, Entry, Index};
use crate::learned::{Examples, Learned};
use crate::table::u64_at;

/// The hook looks at no more folders than this; a new session looks at them all.
const MOST_WATCHED: usize = 48;

pub struct Catalog<'a> {
    pub home: &'a Home,
    pub project: &'a Project,
    pub library: &'a Library,
}

/// What an index was made from. It is the index's note.
struct Sources<'a> {
    /// The stamp of what the router had learned.
    lesson: u64,
    /// The folders that a new or removed skill changes.
    watched: Folders<'a>,
    /// All other folders that were read.
    others: Folders<'a>,
}

/// The digest of their stamps, and their paths with a NUL after each.
struct Folders<'a>(u64, &'a [u8]);

impl<'a> Sources<'a> {
    fn encode(lesson: u64, folders: &[(PathBuf, u64)], watched: usize) -> Vec<u8> {
        let mut note = lesson.to_le_bytes().to_vec();
        for folders in [&folders[..watched], &folders[watched..]] {
            let stamps = digest(Vec::from_iter(folders.iter().map(|(_, stamp)| stamp)));
            let paths = folders.iter().flat_map(|(path, _)| [path.as_os_str().as_bytes(), b"\0"]);
            let paths = Vec::from_iter(paths).concat();
            note.extend([stamps, paths.len() as u64].map(u64::to_le_bytes).as_flattened());
            note.extend(paths);
        }
        note
    }

    fn of(index: &'a Index) -> Option<Self> {
        let folders = |bytes: &'a [u8]| {
            let (paths, rest) = bytes.get(16..)?.split_at_checked(u64_at(bytes, 8) as usize)?;
            Some((Folders(u64_at(bytes, 0), paths), rest))
        };
        let (watched, rest) = folders(index.note().get(8..)?)?;
        Some(Self { lesson: u64_at(index.note(), 0), watched, others: folders(rest)?.0 })
    }
}

impl Folders<'_> {
    fn are_unchanged(&self) -> bool {
        let paths: Vec<_> =
            self.1.split(|byte| *byte == 0).filter(|path| !path.is_empty()).collect();
        self.0 == digest(map(&paths, |path| stamp(Path::new(OsStr::from_bytes(path)))))
    }
}

impl Catalog<'_> {
    /// The stored index, unless a skill has been added or removed, or something learned, since.
    pub fn stored(&self) -> Option<Index> {
        let index = Index::load(self.home, &self.name())?;
        let Sources { lesson, watched, .. } = Sources::of(&index)?;
        (lesson == stamp(self.learned().path()) && watched.are_unchanged()).then_some(index)
    }

    /// The index of the skills as they are now.
    pub fn current(&self) -> Result<Index> {
        let lesson = stamp(self.learned().path());
        let fits = |index: &Index| Sources::of(index).is_some_and(|was| was.lesson == lesson);
        let stored = Index::load(self.home, &self.name()).filter(fits);
        match stored {
            Some(index) if is_current(&index) && index.is_whole() => Ok(index),
            older => self.update(older.filter(Index::is_whole), lesson),
        }
    }

    fn update(&self, older: Option<Index>, lesson: u64) -> Result<Index> {
        let located = self.library.locate();
        let (places, watched) = (located.places, located.groups.len().min(MOST_WATCHED));
        let mut folders = located.groups;
        folders.extend(located.inner);
        let note = Sources::encode(lesson, &folders, watched);
        let stamps = map(&places, |place| stamp(&place.file));
        let kept = older.as_ref().map_or_else(Vec::new, |older| unchanged(older, &places, &stamps));
        let same = kept.iter().flatten().count();
        let older = older.filter(|older| older.can_absorb(places.len().max(older.len()) - same));
        let examples = if lesson == 0 { Examples::new() } else { self.learned().examples()? };
        let index = assemble(older.as_ref(), &kept, &places, &stamps, &examples, &note);
        index.save(self.home, &self.name());
        Ok(index)
    }

    fn learned(&self) -> Learned<'_> {
        Learned::new(self.home, self.project)
    }

    /// Each worktree has its own skills, and so has each user's home.
    fn name(&self) -> String {
        let roots = self.library.roots().iter().map(|root| root.path.as_os_str());
        format!("skills-{:016x}", digest(Vec::from_iter(roots)))
    }
}

/// Costs one look at each folder and each `SKILL.md`, and reads none of them.
fn is_current(index: &Index) -> bool {
    let is_unchanged = |(_, card): &(usize, Card)| stamp(card.file) == card.stamp;
    Sources::of(index).is_some_and(|Sources { watched, others, .. }| {
        watched.are_unchanged()
            && !map(&Vec::from_iter(Card::all(index)), is_unchanged).contains(&false)
            && others.are_unchanged()
    })
}

/// For each place, the number of its document in the older index, if the file is as it was.
fn unchanged(older: &Index, places: &[Place], stamps: &[u64]) -> Vec<Option<usize>> {
    let cards =
        Card::all(older).map(|(number, card)| ((card.file.as_os_str(), card.stamp), number));
    let known: HashMap<_, _> = cards.collect();
    let now = places.iter().zip(stamps);
    now.map(|(place, stamp)| known.get(&(place.file.as_os_str(), *stamp)).copied()).collect()
}

fn assemble(
    older: Option<&Index>,
    kept: &[Option<usize>],
    places: &[Place],
    stamps: &[u64],
    examples: &Examples,
    note: &[u8],
) -> Index {
    let kept = |at: usize| older.and_then(|older| Some((older, kept[at]?)));
    let read = |at: usize| Filed::read(&places[at].file, places[at].scope, stamps[at], examples);
    let changed: Vec<_> = (0..places.len()).filter(|at| kept(*at).is_none()).collect();
    let mut filed: HashMap<_, _> = map(&changed, |at| (*at, read(*at))).into_iter().collect();

    // A change to any skill can alter which of the others wins a name.
    let card = |at: usize| {
        let payload =
            kept(at).map_or_else(|| &filed[&at].card[..], |(older, was)| older.payload(was));
        Some((at, Card::decode(payload).filter(|card| card.standing != Standing::Unreadable)?))
    };
    let mut cards: Vec<_> = (0..places.len()).filter_map(card).collect();
    cards.sort_by_cached_key(|(at, card)| places[*at].rank(card.key));
    let mut taken = HashSet::new();
    let refiled = cards.into_iter().filter_map(|(at, card)| {
        match (taken.insert(card.key), card.standing == Standing::Shadowed) {
            (true, true) => Some((at, read(at))),
            (false, false) => {
                Some((at, Filed::hidden(Card { standing: Standing::Shadowed, ..card })))
            }
            _ => None,
        }
    });
    let refiled: Vec<_> = refiled.collect();
    filed.extend(refiled);
    let entry = |at| filed.get(&at).map(Filed::entry).or_else(|| Some(Entry::Kept(kept(at)?.1)));
    index::build(older, &(0..places.len()).filter_map(entry).collect::<Vec<_>>(), note)
}
