//! Keeps the index of a project's skills in step with the files, reading only what has changed.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_skills::{Library, Place, Scope, Skill};
use hayward_store::{Home, Project, Result};
use rayon::prelude::*;

use crate::index::{self, Document, Entry, Fields, Index, stamp};
use crate::learned::{Examples, Learned};
use crate::named;
use crate::table::{hash, mix, u64_at};

/// The hook looks at no more folders than this; a new session looks at them all.
const MOST_WATCHED: usize = 48;

/// What the index keeps about a skill beside its words.
#[derive(Debug, Clone, Copy)]
pub struct Card<'a> {
    pub stamp: u64,
    pub scope: Scope,
    pub standing: Standing,
    /// It has learned from past prompts.
    pub taught: bool,
    pub name: &'a str,
    pub key: &'a str,
    pub file: &'a Path,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    Routed,
    /// `disable-model-invocation`: only the user can choose it.
    OnlyByName,
    /// Another skill has its name. It is kept, as is the next, so that it is not read again.
    Shadowed,
    Unreadable,
}

impl<'a> Card<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (&[scope, standing, taught], texts) = bytes.get(8..)?.split_first_chunk()?;
        let mut texts = texts.splitn(3, |byte| *byte == 0);
        let standings =
            [Standing::Routed, Standing::OnlyByName, Standing::Shadowed, Standing::Unreadable];
        Some(Self {
            stamp: u64_at(bytes, 0),
            scope: *[Scope::Builtin, Scope::Project, Scope::User].get(usize::from(scope))?,
            standing: *standings.get(usize::from(standing))?,
            taught: taught != 0,
            name: str::from_utf8(texts.next()?).ok()?,
            key: str::from_utf8(texts.next()?).ok()?,
            file: Path::new(OsStr::from_bytes(texts.next()?)),
        })
    }

    fn encode(&self) -> Vec<u8> {
        let name = self.name.replace(char::is_control, " ");
        let texts = [name.as_bytes(), self.key.as_bytes(), self.file.as_os_str().as_bytes()];
        let flags = [self.scope as u8, self.standing as u8, self.taught.into()];
        [&self.stamp.to_le_bytes()[..], &flags, &texts.join(&0)].concat()
    }
}

/// A skill made ready for an index.
#[derive(Clone)]
pub struct Filed {
    document: Document,
    card: Vec<u8>,
}

impl Filed {
    pub fn new(skill: &Skill, stamp: u64, examples: &Examples) -> Self {
        let examples = examples.get(&skill.key).map_or(&[][..], Vec::as_slice);
        let (standing, mut document) = if skill.flag("disable-model-invocation") {
            (Standing::OnlyByName, Document::new(&Fields::default()))
        } else {
            let description = &uses(&skill.description);
            let fields = Fields { name: &skill.name, description, body: skill.body(), examples };
            (Standing::Routed, Document::new(&fields))
        };
        document.label = Some(named::label(&skill.key));
        let (Skill { name, key, file, scope, .. }, taught) = (skill, !examples.is_empty());
        Self {
            document,
            card: Card { stamp, scope: *scope, standing, taught, name, key, file }.encode(),
        }
    }

    fn hidden(card: Card) -> Self {
        Self { document: Document::new(&Fields::default()), card: card.encode() }
    }

    fn read(place: &Place, stamp: u64, examples: &Examples) -> Self {
        let (standing, scope, file) = (Standing::Unreadable, place.scope, &place.file);
        match place.read() {
            Ok(skill) => Self::new(&skill, stamp, examples),
            Err(_) => Self::hidden(Card {
                stamp,
                scope,
                standing,
                taught: false,
                name: "",
                key: "",
                file,
            }),
        }
    }

    pub fn entry(&self) -> Entry<'_> {
        Entry::New { document: &self.document, payload: &self.card }
    }
}

/// A description without what it says the skill is not for: those words would draw the very
/// prompts that belong elsewhere.
pub fn uses(description: &str) -> String {
    let kept = description.split(". ").flat_map(str::lines).map(|sentence| {
        let lower = sentence.to_ascii_lowercase();
        let defers = lower.rsplit_once(", see ").or_else(|| lower.rsplit_once(", use "));
        if defers
            .is_some_and(|(_, other)| lower.starts_with("for ") && other.split(' ').count() < 4)
        {
            return "";
        }
        let exclusions = "do not use|don't use|do not trigger|not for |não use|不要用于|不适用";
        &sentence
            [..exclusions.split('|').filter_map(|cue| lower.find(cue)).min().unwrap_or(lower.len())]
    });
    kept.collect::<Vec<_>>().join(". ")
}

pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    // Starting threads costs more than a little work.
    if items.len() < 64 {
        items.iter().map(work).collect()
    } else {
        items.par_iter().map(work).collect()
    }
}

pub struct Catalog<'a> {
    pub home: &'a Home,
    pub project: &'a Project,
    pub library: &'a Library,
}

impl Catalog<'_> {
    /// The stored index, unless a skill has been added or removed, or something learned, since.
    pub fn stored(&self) -> Option<Index> {
        let index = Index::load(self.home, &self.name())?;
        let watched = index.note().get(16..)?.split(|byte| *byte == 0);
        let now = digest(watched.map(|path| Path::new(OsStr::from_bytes(path))));
        (now == u64_at(index.note(), 0)).then_some(index)
    }

    /// The index of the skills as they are now.
    pub fn current(&self) -> Result<Index> {
        let learned = Learned::new(self.home, self.project);
        let lesson = stamp(learned.path());
        let (places, note) = self.look(&learned, lesson);
        let stamps = map(&places, |place| stamp(&place.file));
        let stored = Index::load(self.home, &self.name());
        let older = stored.filter(|index| u64_at(index.note(), 8) == lesson && index.is_whole());

        let kept =
            older.as_ref().map(|older| unchanged(older, &places, &stamps)).unwrap_or_default();
        let older = match older {
            Some(older) if kept.iter().copied().eq((0..older.len()).map(Some)) => {
                if older.note() == note {
                    return Ok(older);
                }
                Some(older)
            }
            older => older.filter(|older| {
                let same = kept.iter().flatten().count();
                older.can_absorb(places.len().max(older.len()) - same)
            }),
        };
        let examples = if lesson == 0 { Examples::new() } else { learned.examples()? };
        let index = assemble(older.as_ref(), &kept, &places, &stamps, &examples, &note);
        index.save(self.home, &self.name());
        Ok(index)
    }

    /// Where the skills are, and the note by which [`Catalog::stored`] tells that this still holds.
    fn look(&self, learned: &Learned, lesson: u64) -> (Vec<Place>, Vec<u8>) {
        let roots = self.library.roots().iter().map(|root| root.path.clone());
        let mut watched: Vec<PathBuf> = roots.chain([learned.path().to_owned()]).collect();
        // Stamped before they are listed, so that a skill that arrives meanwhile is not missed.
        let before = digest(watched.iter().map(PathBuf::as_path));
        let located = self.library.locate();
        let known = watched.len();
        let groups = located.watched.into_iter().filter(|folder| !watched.contains(folder));
        let groups: Vec<_> = groups.take(MOST_WATCHED.saturating_sub(known)).collect();
        watched.extend(groups);
        let stamps = watched[known..].iter().fold(before, |sum, path| mix(sum ^ stamp(path)));
        let paths: Vec<_> = watched.iter().map(|path| path.as_os_str().as_bytes()).collect();
        (
            located.places,
            [&stamps.to_le_bytes()[..], &lesson.to_le_bytes(), &paths.join(&0)].concat(),
        )
    }

    /// Each worktree has its own skills, and so has each user's home.
    fn name(&self) -> String {
        let roots =
            self.library.roots().iter().map(|root| hash(0, root.path.as_os_str().as_bytes()));
        format!("skills-{:016x}", roots.fold(0, |sum, root| mix(sum ^ root)))
    }
}

fn digest<'a>(paths: impl Iterator<Item = &'a Path>) -> u64 {
    paths.fold(0, |sum, path| mix(sum ^ stamp(path)))
}

/// For each place, the number of its document in the older index, if the file is as it was.
fn unchanged(older: &Index, places: &[Place], stamps: &[u64]) -> Vec<Option<usize>> {
    let cards =
        (0..older.len()).filter_map(|number| Some((Card::decode(older.payload(number))?, number)));
    let known: HashMap<_, _> =
        cards.map(|(card, number)| ((card.file.as_os_str(), card.stamp), number)).collect();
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
    let read = |at: usize| Filed::read(&places[at], stamps[at], examples);
    let changed: Vec<_> = (0..places.len()).filter(|at| kept(*at).is_none()).collect();
    let mut filed: HashMap<_, _> = map(&changed, |at| (*at, read(*at))).into_iter().collect();

    // The first skill of each name wins it, which a change to any other skill can alter.
    let mut taken = HashSet::new();
    for at in 0..places.len() {
        let payload =
            kept(at).map_or_else(|| &filed[&at].card[..], |(older, was)| older.payload(was));
        let Some(card) = Card::decode(payload).filter(|card| card.standing != Standing::Unreadable)
        else {
            continue;
        };
        let refiled = match (taken.insert(card.key.to_owned()), card.standing == Standing::Shadowed)
        {
            (true, true) => read(at),
            (false, false) => Filed::hidden(Card { standing: Standing::Shadowed, ..card }),
            _ => continue,
        };
        filed.insert(at, refiled);
    }
    let entry = |at| filed.get(&at).map(Filed::entry).or_else(|| Some(Entry::Kept(kept(at)?.1)));
    index::build(older, &(0..places.len()).filter_map(entry).collect::<Vec<_>>(), note)
}
