//! Workspace memory as it is stored: short, attributed notes, shared by a project's worktrees.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path};

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::mask::Masker;
use crate::{AtPath, Error, Home, Project, Result, db, now_ms};

/// In characters.
const NOTE_LIMIT: usize = 1_000;
/// A cited file is compared by its length and this many of its first bytes.
const HASHED: u64 = 4 << 20;
const COLUMNS: &str = "id, text, kind, author, cites, at";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The user wrote it.
    Policy,
    /// An agent wrote it.
    Advice,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    pub id: i64,
    pub text: String,
    pub kind: Kind,
    pub author: String,
    pub cites: Vec<Citation>,
    pub at: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Citation {
    /// From the top of the worktree.
    pub path: String,
    hash: String,
}

impl Kind {
    pub fn name(self) -> &'static str {
        if self == Self::Policy { "policy" } else { "advice" }
    }
}

impl Citation {
    /// A file of the project, as it is now.
    pub fn new(project: &Project, file: &Path) -> Result<Self> {
        let real = file.canonicalize().at(file)?;
        match (real.strip_prefix(&project.root).ok().and_then(Path::to_str), fingerprint(&real)) {
            (Some(path), Some(hash)) => Ok(Self { path: path.to_owned(), hash }),
            _ => Err(Error::usage(format!(
                "{} is not a readable file of this project",
                file.display()
            ))),
        }
    }

    /// The project's files that a text names, from `cwd` or from the top of the worktree.
    pub fn in_text(project: &Project, cwd: &Path, text: &str) -> Vec<Self> {
        let quoted = text.split('`').skip(1).step_by(2);
        let words =
            text.split(|c: char| c.is_whitespace() || "`'\"()[]<>,;:#，。；：（）".contains(c));
        // Chinese puts no space around a path.
        let latin = text.split(|c: char| !c.is_ascii_alphanumeric() && !"/._-".contains(c));
        let names =
            quoted.chain(words).chain(latin).map(|name| name.trim_end_matches(['.', '!', '?']));
        // A bare word in lower case, such as `test`, is prose even if some file has that name.
        let paths =
            names.filter(|name| name.contains(['.', '/']) || name.starts_with(char::is_uppercase));
        let cited = |name| {
            [cwd, &project.root].iter().find_map(|base| Self::new(project, &base.join(name)).ok())
        };
        paths.filter_map(cited).collect()
    }
}

fn fingerprint(file: &Path) -> Option<String> {
    let length = file.metadata().ok().filter(|meta| meta.is_file())?.len();
    let mut hasher = blake3::Hasher::new();
    hasher.update(&length.to_le_bytes()).update_reader(File::open(file).ok()?.take(HASHED)).ok()?;
    Some(hasher.finalize().to_hex()[..32].to_owned())
}

impl Note {
    /// The cited files that differ in this worktree from what the author saw, or are gone.
    pub fn changed_files(&self, project: &Project) -> Vec<&str> {
        let changed = self.cites.iter().filter(|cited| {
            let is_inside = Path::new(&cited.path)
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            !is_inside || fingerprint(&project.root.join(&cited.path)).as_ref() != Some(&cited.hash)
        });
        changed.map(|cited| cited.path.as_str()).collect()
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (id, text, kind, author, cites, at): (_, _, String, _, String, _) = row.try_into()?;
        let kind = if kind == Kind::Policy.name() { Kind::Policy } else { Kind::Advice };
        let cites = serde_json::from_str(&cites).map_err(|cause| {
            rusqlite::Error::FromSqlConversionFailure(4, rusqlite::types::Type::Text, cause.into())
        })?;
        Ok(Self { id, text, kind, author, cites, at })
    }
}

pub struct Draft<'a> {
    pub text: &'a str,
    /// `None` for the user.
    pub agent: Option<&'a str>,
    pub cites: Vec<Citation>,
}

pub struct Notes<'a> {
    pub home: &'a Home,
    pub project: &'a Project,
}

pub fn check_length(text: &str) -> Result<()> {
    let length = text.trim().chars().count();
    if (1..=NOTE_LIMIT).contains(&length) {
        return Ok(());
    }
    Err(Error::usage(format!("a note has 1 to {NOTE_LIMIT} characters, and this has {length}"))
        .hint("keep a long text in a file, and cite it in a short note with --file"))
}

impl Notes<'_> {
    /// Adding a note again renews it, and the files that it cites count as unchanged again.
    pub fn add(&self, mut draft: Draft, masker: &Masker) -> Result<Note> {
        check_length(draft.text)?;
        // On one line, a note cannot pose as another note or as another author.
        let one_line = |text: &str| {
            let words = text.split(|c: char| c.is_whitespace() || c.is_control());
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        };
        let (kind, author) =
            draft.agent.map_or((Kind::Policy, "user"), |agent| (Kind::Advice, agent));
        let [text, author] = [draft.text, author].map(|text| one_line(&masker.mask(text)));
        draft.cites.sort_by(|a, b| a.path.cmp(&b.path));
        draft.cites.dedup_by(|a, b| a.path == b.path);
        let cites = serde_json::json!(draft.cites).to_string();
        let mut db = db::open(self.home)?;
        // Outside a transaction, a failure to commit a `RETURNING` statement goes unseen.
        let change = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        let note = change.query_row(
            &format!(
                "INSERT INTO notes (project, text, kind, author, cites, at) VALUES (?, ?, ?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET author = excluded.author, cites = excluded.cites, at = excluded.at
                 RETURNING {COLUMNS}"
            ),
            params![self.project.id(), text, kind.name(), author, cites, now_ms() as i64],
            Note::from_row,
        )?;
        change.commit()?;
        Ok(note)
    }

    /// Newest first.
    pub fn all(&self) -> Result<Vec<Note>> {
        let Some(db) = db::open_if_present(self.home)? else { return Ok(Vec::new()) };
        let mut query =
            db.prepare(&format!("SELECT {COLUMNS} FROM notes WHERE project = ? ORDER BY id DESC"))?;
        let notes = query.query_map([self.project.id()], Note::from_row)?;
        Ok(notes.collect::<Result<_, _>>()?)
    }

    pub fn remove(&self, id: i64) -> Result<()> {
        let statement = "DELETE FROM notes WHERE project = ? AND id = ?";
        db::open(self.home)?.execute(statement, params![self.project.id(), id])?;
        Ok(())
    }
}
