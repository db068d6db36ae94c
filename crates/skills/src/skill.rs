//! One skill, as its `SKILL.md` describes it.

use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Error, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::front;
use crate::tree::Tree;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Builtin,
    Project,
    User,
}

#[derive(Debug, Clone)]
pub struct Skill {
    /// As its author wrote it.
    pub name: String,
    /// The [`slug`] of the name. Skills are compared, locked and installed by it.
    pub key: String,
    pub description: String,
    /// The whole `SKILL.md`.
    pub text: String,
    /// Empty for a built-in skill, as is `folder`.
    pub file: PathBuf,
    pub folder: PathBuf,
    pub scope: Scope,
    yaml: Range<usize>,
    body: usize,
}

/// Something that was left out, and why.
#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    pub path: String,
    pub reason: String,
}

impl Problem {
    pub fn new(path: impl AsRef<Path>, reason: impl ToString) -> Self {
        let (path, reason) = (path.as_ref().display().to_string(), reason.to_string());
        let rest = reason.strip_prefix(&path).filter(|rest| rest.starts_with([':', ' ']));
        let reason = match rest {
            Some(rest) => rest.strip_prefix(": ").map_or(format!("it{rest}"), str::to_owned),
            None => reason,
        };
        Self { path, reason }
    }
}

impl Skill {
    pub fn read(file: &Path, scope: Scope) -> Result<Self> {
        // Most skills then take one read.
        let reader = BufReader::with_capacity(32 << 10, File::open(file).at(file)?);
        Self::parse(files::text_from(reader, file)?, &folder_name(file), file, scope)
    }

    /// The key that a skill's file claims, mostly from its first page alone.
    pub(crate) fn key_in(file: &Path) -> Option<String> {
        let mut page = [0; 4096];
        let length = File::open(file).and_then(|mut file| file.read(&mut page)).ok()?;
        let lines = &page[..memchr::memrchr(b'\n', &page[..length]).map_or(0, |end| end + 1)];
        let quickly = || {
            let text = str::from_utf8(lines).ok().filter(|text| !text.contains('\r'))?;
            let name = front::text(&text[front::split(text).ok()?.0], "name");
            key_of(&name.unwrap_or_default(), &folder_name(file))
        };
        quickly().or_else(|| Some(Self::read(file, Scope::Project).ok()?.key))
    }

    pub(crate) fn from_bytes(bytes: &[u8], file: &Path) -> Result<Self> {
        Self::parse(files::text_from(bytes, file)?, &folder_name(file), file, Scope::Project)
    }

    /// `folder_name` stands in for a missing name.
    pub fn parse(text: String, folder_name: &str, file: &Path, scope: Scope) -> Result<Self> {
        let unreadable = |reason: &str| {
            Error::new("SKILL_UNREADABLE", format!("{}: {reason}", file.display()))
                .hint("start the file with `---`, a `name:` line, a `description:` line and `---`")
        };
        let (yaml, body) = front::split(&text).map_err(unreadable)?;
        let field = |key| front::text(&text[yaml.clone()], key);
        let description = field("description").ok_or_else(|| unreadable("missing description"))?;
        let name = field("name").unwrap_or_else(|| folder_name.to_owned());
        let key = key_of(&name, folder_name)
            .ok_or_else(|| unreadable("its name has no letter or digit"))?;
        let folder = file.parent().unwrap_or(file).to_owned();
        Ok(Self { name, key, description, text, file: file.to_owned(), folder, scope, yaml, body })
    }

    pub fn body(&self) -> &str {
        &self.text[self.body..]
    }

    /// Frees the body, for listings of many skills.
    pub(crate) fn without_body(mut self) -> Self {
        self.text = self.text[..self.body].to_owned();
        self
    }

    /// A front matter key, at the top level or under `metadata`, spelt with `_` or `-`.
    pub fn value(&self, key: &str) -> Option<Value> {
        let yaml = &self.text[self.yaml.clone()];
        let spellings = [key.replace('-', "_"), key.replace('_', "-")];
        spellings.iter().filter(|key| yaml.contains(key.as_str())).find_map(|key| {
            front::value(yaml, key).or_else(|| self.metadata()?.get_mut(key).map(Value::take))
        })
    }

    /// Whether a key is true, as a boolean or a string.
    pub fn flag(&self, key: &str) -> bool {
        self.value(key).is_some_and(|value| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
            matches!(text.trim(), "true" | "yes" | "on" | "1")
        })
    }

    pub fn metadata(&self) -> Option<Value> {
        front::value(&self.text[self.yaml.clone()], "metadata").filter(Value::is_object)
    }

    pub(crate) fn tree(&self) -> Result<Tree> {
        match self.scope {
            Scope::Builtin => Ok(Tree::of_text(&self.text)),
            _ => Tree::read(&self.folder),
        }
    }
}

fn key_of(name: &str, folder_name: &str) -> Option<String> {
    [name, folder_name].into_iter().map(slug).find(|key| !key.is_empty())
}

fn folder_name(file: &Path) -> String {
    file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

/// A name made fit to be a folder: lower case, with each run of other signs as one `-`.
pub fn slug(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.truncate(slug.floor_char_boundary(120));
    slug.trim_matches(['.', '-']).to_owned()
}
