//! The one error type: a stable code, the cause, and the next thing to type.

use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error {
    /// Upper snake case. Scripts match on it, so it never changes.
    pub code: &'static str,
    pub message: String,
    /// What to do or type next.
    pub hint: Option<String>,
    pub retryable: bool,
    /// Further keys for `error` in the JSON envelope.
    pub details: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: None,
            retryable: false,
            details: Box::default(),
        }
    }

    /// A bad argument: exit 2.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new("USAGE_ERROR", message)
    }

    /// A stored format that a later Hayward wrote.
    pub fn newer_format(path: &Path, found: u64, known: u64) -> Self {
        let path = path.display();
        Self::new(
            "NEWER_FORMAT",
            format!("{path} has format {found}; this Hayward reads up to {known}"),
        )
        .hint("upgrade Hayward")
    }

    pub fn too_large(path: &Path, limit: u64) -> Self {
        let message = format!("{} is over the limit of {} MB", path.display(), limit >> 20);
        Self::new("TOO_LARGE", message).hint("make it smaller, then repeat the command")
    }

    /// Adds what to do about a failure of the file system, where that is plain.
    pub(crate) fn advised(self, kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                self.hint("free some disk space, then repeat the command").retryable()
            }
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                self.hint("mend its permissions; `hayward doctor` checks those of Hayward's home")
            }
            _ => self,
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn retryable(mut self) -> Self {
        self.retryable = true;
        self
    }

    pub fn detail(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.to_owned(), value.into());
        self
    }

    /// Adds the real ids that are closest to the one that was not found.
    pub fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        self.detail("suggestions", nearest(given, known))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the file in an error that came from reading or writing it.
pub trait AtPath<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<std::io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| io_error(path.as_ref(), &cause.into()))
    }
}

/// Kept out of line, since it would be copied into hundreds of callers.
#[cold]
#[inline(never)]
fn io_error(path: &Path, cause: &std::io::Error) -> Error {
    Error::new("IO_ERROR", format!("{}: {cause}", path.display())).advised(cause.kind())
}

/// The three names most like `given`, best first.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let given = given.to_lowercase();
    let likeness = |name: &str| match name.to_lowercase() {
        name if name == given => 1.0,
        name if name.contains(&given) || given.contains(&name) => 0.8,
        // Letter pairs miss a swap in a short word, such as `jbos` for `jobs`.
        name if strsim::osa_distance(&name, &given) == 1 => 0.79,
        name => strsim::sorensen_dice(&name, &given),
    };
    let mut scored: Vec<_> = known.into_iter().map(|name| (likeness(name), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}
