//! Where skills come from: a folder, a git URL or `owner/repo`, with a ref and a subfolder.

mod git;
mod opened;

use std::path::{Component, Path, PathBuf};

use hayward_store::{Error, Result};

pub(crate) use opened::Opened;

use crate::lock::Entry;
use crate::paths::stays_inside;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Folder(PathBuf),
    Url(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    location: Location,
    pub(crate) reference: Option<String>,
    pub(crate) subfolder: PathBuf,
}

impl Source {
    /// `SOURCE[//SUBFOLDER][#REF]`, `owner/repo[/SUBFOLDER][@REF]`, or a GitHub page's address.
    pub fn parse(written: &str, cwd: &Path) -> Result<Self> {
        let written = written.trim();
        let exists = |text: &str| !text.is_empty() && cwd.join(text).exists();
        let (rest, reference) = match written.rsplit_once('#') {
            Some((rest, reference)) if !exists(written) => (rest, Some(reference)),
            _ => (written, None),
        };
        let source = if exists(rest) {
            Self::at(Location::Folder(crate::walk::folder_of(&cwd.join(rest))?))
        } else if is_url(rest) {
            Self::from_url(rest)?
        } else {
            Self::from_shorthand(rest)?
        };
        source.narrowed(reference, None)
    }

    fn at(location: Location) -> Self {
        Self { location, reference: None, subfolder: PathBuf::new() }
    }

    fn from_url(url: &str) -> Result<Self> {
        if let Some(page) =
            url.strip_prefix("https://github.com/").filter(|page| !page.contains("//"))
        {
            let parts: Vec<_> = page.split('?').next().unwrap_or(page).splitn(5, '/').collect();
            if let [owner, repo, "tree" | "blob", reference, inner @ ..] = parts.as_slice() {
                let source = Self::at(Location::Url(format!("https://github.com/{owner}/{repo}")));
                return source.narrowed(Some(reference), inner.first().copied());
            }
        }
        let after_scheme = url.find("://").map_or(0, |index| index + 4).min(url.len());
        let split = url.get(after_scheme..).and_then(|rest| rest.find("//"));
        let (url, inner) = url.split_at(split.map_or(url.len(), |index| after_scheme + index));
        let source = Self::at(Location::Url(url.trim_end_matches('/').to_owned()));
        source.narrowed(None, inner.strip_prefix("//"))
    }

    fn from_shorthand(written: &str) -> Result<Self> {
        let short = ["github:", "github.com/"].iter().find_map(|lead| written.strip_prefix(lead));
        let short = short.unwrap_or(written);
        let (path, reference) = short.split_once('@').map_or((short, None), |(a, b)| (a, Some(b)));
        let is_name = |name: &str, signs: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
        };
        match path.splitn(3, '/').collect::<Vec<_>>().as_slice() {
            [owner, repo, inner @ ..] if is_name(owner, "-") && is_name(repo, "-_.") => {
                let url = format!("https://github.com/{owner}/{repo}");
                Self::at(Location::Url(url))
                    .narrowed(reference, inner.first().map(|path| path.trim_start_matches('/')))
            }
            _ => Err(Error::new(
                "SOURCE_NOT_FOUND",
                format!("{written:?} is not a folder, a git URL or owner/repo"),
            )
            .hint("check the path; a relative one starts from the current folder")),
        }
    }

    /// The same source at another ref, or further in.
    pub fn narrowed(mut self, reference: Option<&str>, subfolder: Option<&str>) -> Result<Self> {
        self.reference = reference.map(str::to_owned).or(self.reference);
        let inner = Path::new(subfolder.unwrap_or_default()).components();
        self.subfolder.extend(inner.filter(|part| *part != Component::CurDir));
        if self.subfolder.file_name().is_some_and(crate::walk::is_skill_file) {
            self.subfolder.pop();
        }
        if !stays_inside(&self.subfolder) {
            let path = self.subfolder.display();
            return Err(Error::usage(format!("the subfolder {path} is not inside the source")));
        }
        Ok(self)
    }

    /// The source that a lock names. A relative folder starts from `base`.
    pub(crate) fn of_entry(entry: &Entry, base: &Path) -> Option<Self> {
        let source = entry.source.as_deref()?;
        let location = match is_url(source) {
            true => Location::Url(source.to_owned()),
            false => Location::Folder(base.join(source).components().collect()),
        };
        Some(Self { reference: entry.reference.clone(), ..Self::at(location) })
    }

    /// As a lock names it: with no password, and from `base` if it is a folder inside that.
    pub(crate) fn recorded(&self, base: &Path) -> String {
        match &self.location {
            Location::Url(url) => without_login(url),
            Location::Folder(folder) => match folder.strip_prefix(base) {
                Ok(inner) => format!("./{}", inner.display()),
                Err(_) => folder.display().to_string(),
            },
        }
    }

    /// The same for every way of writing one repository's address.
    pub(crate) fn identity(&self) -> String {
        let url = match &self.location {
            Location::Folder(folder) => return folder.display().to_string(),
            Location::Url(url) => url.trim_end_matches('/'),
        };
        let (host, path) = match url.split_once("://") {
            Some(("file", path)) => return path.to_owned(),
            Some(("https" | "ssh", rest)) => rest.split_once('/').unwrap_or((rest, "")),
            // Anyone on the way could change what comes over an unencrypted connection.
            Some(_) => return without_login(url),
            None => url.split_once(':').unwrap_or((url, "")),
        };
        // In `a.example#@github.com` the host is not the part after the `@`.
        let host =
            host.rsplit('@').next().filter(|_| !host.contains(['#', '?', '\\'])).unwrap_or(host);
        format!("{host}/{}", path.trim_end_matches(".git")).to_lowercase()
    }

    pub fn is_url(&self) -> bool {
        matches!(self.location, Location::Url(_))
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.location {
            Location::Url(url) => f.write_str(&without_login(url)),
            Location::Folder(folder) => folder.display().fmt(f),
        }
    }
}

/// As git has it: a colon before any slash.
fn is_url(text: &str) -> bool {
    !text.starts_with("github:")
        && text.split_once(':').is_some_and(|(lead, _)| !lead.contains('/'))
}

fn without_login(url: &str) -> String {
    let Some((scheme @ ("http" | "https"), rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let authority = rest.split(['/', '#', '?', '\\']).next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |index| index + 1)..])
}

#[test]
fn sources_are_read_as_people_write_them() {
    for (written, identity, reference, subfolder) in [
        ("acme/tools", "github.com/acme/tools", None, ""),
        ("acme/tools/skills/pdf@v1", "github.com/acme/tools", Some("v1"), "skills/pdf"),
        ("acme/tools#release/2", "github.com/acme/tools", Some("release/2"), ""),
        ("git@github.com:Acme/tools.git", "github.com/acme/tools", None, ""),
        ("https://me:pw@git.example/a/b.git//in#v2", "git.example/a/b", Some("v2"), "in"),
        ("https://github.com/a/b/blob/main/x/SKILL.md", "github.com/a/b", Some("main"), "x"),
        ("http://github.com/a/b", "http://github.com/a/b", None, ""),
        ("file:///srv/repo//x", "/srv/repo", None, "x"),
    ] {
        let source = Source::parse(written, Path::new("/nowhere")).unwrap();
        let found = (source.identity(), source.reference.as_deref(), source.subfolder.as_path());
        assert_eq!(found, (identity.to_owned(), reference, Path::new(subfolder)), "{written}");
        assert!(!source.recorded(Path::new("/")).contains("pw"));
    }
    for written in ["", "./missing", "/missing/x", "word", "acme/tools/../../x"] {
        assert!(Source::parse(written, Path::new("/nowhere")).is_err(), "{written}");
    }
}
