//! A person's approval of one refused call, for hosts that cannot ask.
//!
//! A request is a file whose ending is its state. Each step is one rename, so two calls at once
//! cannot both use one approval.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hayward_shell::Line;
use hayward_store::{AtPath, Env, Error, Home, Result, files, now_ms};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "approvals";
const VERSION: u64 = 1;
const ID_LENGTH: usize = 8;
const MINUTE_MS: u64 = 60_000;
/// How long a refused call can still be approved.
const WAITS_MS: u64 = 24 * 60 * MINUTE_MS;
pub const LASTS_MINUTES: u64 = 15;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    version: u64,
    pub id: String,
    /// The whole hash of the call, of which the id is the start.
    digest: String,
    /// The host's key for the try that was refused.
    pub(crate) refused_as: Option<String>,
    pub call: String,
    pub reason: String,
    pub host: String,
    /// [`hayward_store::Project::id`].
    pub project: String,
    pub requested_at: u64,
    pub expires_at: u64,
}

impl Request {
    /// `identity` is all that makes this call that call. `call` and `reason` must be masked.
    pub(crate) fn new(identity: &[&[u8]], host: &str, project: String) -> Self {
        let digest = blake3::hash(&identity.join(&0)).to_hex().to_string();
        let (id, now) = (digest[..ID_LENGTH].to_owned(), now_ms());
        let (call, reason, host) = (String::new(), String::new(), host.to_owned());
        Self {
            version: VERSION,
            id,
            digest,
            refused_as: None,
            call,
            reason,
            host,
            project,
            requested_at: now,
            expires_at: now + WAITS_MS,
        }
    }

    /// Whether a process with this environment was started by the agent that was refused.
    pub fn comes_from_its_agent(&self, env: &Env) -> bool {
        env.calling_hosts().any(|host| host == self.host)
    }
}

pub struct Approvals<'a>(pub &'a Home);

impl Approvals<'_> {
    fn path(&self, name: &str, state: &str) -> PathBuf {
        self.0.root().join(FOLDER).join(format!("{name}.{state}"))
    }

    /// The requests that wait for a person, newest first.
    pub fn waiting(&self) -> Result<Vec<Request>> {
        let files = self.files()?;
        let files =
            files.iter().filter(|path| path.extension().is_some_and(|end| end == "waiting"));
        let mut waiting = Vec::new();
        for path in files {
            waiting.extend(read(path)?);
        }
        waiting.sort_by_key(|request| std::cmp::Reverse(request.requested_at));
        Ok(waiting)
    }

    pub fn find(&self, id: &str) -> Result<Request> {
        let (waiting, id) = (self.waiting()?, id.to_lowercase());
        let approved = || read(&self.path(&id, "approved")).ok().flatten().filter(|_| is_id(&id));
        waiting.iter().find(|request| request.id == id).cloned().or_else(approved).ok_or_else(
            || {
                Error::new(
                    "APPROVAL_NOT_FOUND",
                    format!("no refused call waits under the id `{id}`"),
                )
                .hint("run `hayward approve --list`; if it has expired, have the agent try again")
                .suggest(&id, waiting.iter().map(|request| request.id.as_str()))
            },
        )
    }

    pub fn approve(&self, mut request: Request) -> Result<Request> {
        request.expires_at = now_ms() + LASTS_MINUTES * MINUTE_MS;
        self.write(&request, "approved")?;
        let _ = fs::remove_file(self.path(&request.id, "waiting"));
        Ok(request)
    }

    pub(crate) fn ask(&self, request: &Request) -> Result<()> {
        for path in self.files()? {
            let age = path.metadata().and_then(|meta| meta.modified()).map(|at| at.elapsed());
            if matches!(age, Ok(Ok(age)) if age.as_millis() > WAITS_MS.into()) {
                let _ = fs::remove_file(path);
            }
        }
        self.write(request, "waiting")
    }

    /// Uses up the approval for this call, if there is one. `seen_as` is the host's key for the
    /// call, by which a second hook that sees it gets the same answer.
    pub(crate) fn redeem(&self, request: &Request, seen_as: Option<&str>) -> bool {
        let used = self.path(seen_as.unwrap_or(&request.id), "used");
        let fitting = |path: &Path| read(path).ok()?.filter(|found| found.digest == request.digest);
        // A host that gave the refused try the same key does not tell its calls apart by keys.
        let is_second_hook =
            |found: Request| seen_as.is_some() && found.refused_as.as_deref() != seen_as;
        let approved = self.path(&request.id, "approved");
        fitting(&approved).is_some() && fs::rename(&approved, &used).is_ok()
            || fitting(&used).is_some_and(is_second_hook)
    }

    /// The call did not run after all, so its approval holds for the next try.
    pub fn give_back(&self, seen_as: &str) -> Result<()> {
        let used = self.path(seen_as, "used");
        let Some(request) = read(&used)? else { return Ok(()) };
        fs::rename(&used, self.path(&request.id, "approved")).at(&used)
    }

    /// The call has run, so not even an event with the same key may pass again.
    pub fn spend(&self, seen_as: &str) {
        let _ = fs::remove_file(self.path(seen_as, "used"));
    }

    fn write(&self, request: &Request, state: &str) -> Result<()> {
        self.0.ensure(FOLDER)?;
        let path = self.path(&request.id, state);
        files::write_atomically(&path, serde_json::to_vec(request).at(&path)?)
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.0.root().join(FOLDER);
        match folder.read_dir() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            files => {
                files.and_then(|files| files.map(|file| Ok(file?.path())).collect()).at(folder)
            }
        }
    }
}

/// A request that has not expired. A damaged one approves nothing, and the next refusal renews it.
fn read(path: &Path) -> Result<Option<Request>> {
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.at(path)?,
    };
    match serde_json::from_slice::<Request>(&bytes) {
        Ok(request) if request.version > VERSION => {
            Err(Error::newer_format(path, request.version, VERSION))
        }
        request => Ok(request.ok().filter(|request| request.expires_at > now_ms())),
    }
}

fn is_id(word: &str) -> bool {
    word.len() == ID_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The id in a prompt whose first line is `approve ID` and nothing else.
pub fn typed_id(prompt: &str) -> Option<&str> {
    let line = prompt.trim_start().lines().next()?;
    let line = line.trim_matches(|c: char| c.is_whitespace() || "`'\".!。".contains(c));
    let mut words = line.strip_prefix("hayward ").unwrap_or(line).split_whitespace();
    let (verb, id) = (words.next()?, words.next()?.trim_matches('`'));
    (verb.eq_ignore_ascii_case("approve") && is_id(id) && words.next().is_none()).then_some(id)
}

/// Whether a shell line gives an approval: by the command, or as a prompt for a host or the hook.
pub fn is_attempted_in(line: &Line) -> bool {
    let typed = || {
        let text = line.text();
        let mut after = text.match_indices("pprove ").map(|(at, word)| &text[at + word.len()..]);
        after.any(|rest| rest.get(..ID_LENGTH).is_some_and(is_id))
    };
    line.commands().iter().any(|command| match command.program() {
        "hayward" if command.starts_with(&["hayward", "approve"]) => {
            !command.asks_for_help() && !command.args().iter().any(|arg| arg == "--list")
        }
        "hayward" => command.starts_with(&["hayward", "hook"]) && typed(),
        "claude" | "codex" | "gemini" | "opencode" => typed(),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::typed_id;

    #[test]
    fn only_a_prompt_that_is_the_approval_approves() {
        for prompt in
            ["approve 0123abcd", " `Approve 0123abcd`.\nGo on", "hayward approve 0123abcd"]
        {
            assert_eq!(typed_id(prompt), Some("0123abcd"), "{prompt}");
        }
        for prompt in
            ["do not approve 0123abcd", "approve 0123abcd?", "approve the plan", "approve"]
        {
            assert_eq!(typed_id(prompt), None, "{prompt}");
        }
    }
}
