//! A skill as the index has it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hayward_skills::{Scope, Skill};

use crate::index::{Document, Entry, Fields, Index};
use crate::learned::Examples;
use crate::named;
use crate::table::u64_at;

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
    /// Each card of an index, with its number.
    pub fn all(index: &'a Index) -> impl Iterator<Item = (usize, Self)> {
        (0..index.len()).filter_map(|number| Some((number, Self::decode(index.payload(number))?)))
    }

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

    pub fn wins_its_name(&self) -> bool {
        matches!(self.standing, Standing::Routed | Standing::OnlyByName)
    }

    /// The skill read again, with these examples.
    pub fn refiled(&self, examples: &Examples) -> Filed {
        match self.wins_its_name() {
            true => Filed::read(self.file, self.scope, self.stamp, examples),
            false => Filed::hidden(*self),
        }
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
    pub card: Vec<u8>,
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

    pub fn hidden(card: Card) -> Self {
        Self { document: Document::new(&Fields::default()), card: card.encode() }
    }

    pub fn read(file: &Path, scope: Scope, stamp: u64, examples: &Examples) -> Self {
        let (standing, taught, name, key) = (Standing::Unreadable, false, "", "");
        match Skill::read(file, scope) {
            Ok(skill) => Self::new(&skill, stamp, examples),
            Err(_) => Self::hidden(Card { stamp, scope, standing, taught, name, key, file }),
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
