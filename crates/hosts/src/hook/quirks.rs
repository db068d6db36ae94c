//! What each host allows, and how it shows turns, compactions and subagents.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use hayward_store::{Env, Project};

use super::{Action, Call, Event, Kind, Subagent};
use crate::{Host, codex, gemini};

impl Event {
    /// Only Claude Code puts an `ask` to the user. The others run the call or hang.
    pub fn can_ask(&self) -> bool {
        self.host == Host::Claude && !self.guest
    }

    /// The same for all events that must get the same refusal, since the host may pick any one.
    /// Gemini CLI passes on the reasons of all hooks that refuse a call.
    pub fn refusal_key(&self) -> Option<String> {
        let Kind::BeforeTool(call) = &self.kind else { return None };
        call.key().filter(|_| self.host != Host::Gemini || self.is_told_by_transcript())
    }

    /// Whose event this is, given the first subagent that earlier events showed to be at work.
    /// There are several only where agents that cannot be told apart all make the same call.
    pub fn senders(&self, at_work: Subagent) -> Vec<Event> {
        let told = match (self.host, &self.kind) {
            (Host::Gemini, Kind::BeforeTool(call) | Kind::AfterTool { call, .. }) => {
                gemini::transcript::callers(self, call, at_work.kind.as_deref())
            }
            _ => None,
        };
        told.unwrap_or_else(|| vec![Event { subagent: Some(at_work), ..self.clone() }])
    }

    /// Whether a prompt shows that no subagent is at work any more.
    pub fn prompt_ends_subagents(&self) -> bool {
        self.host == Host::Gemini
    }

    /// Whether a subagent's events say so themselves, rather than being known from earlier ones.
    pub fn names_subagents(&self) -> bool {
        matches!(self.host, Host::Claude | Host::Codex)
    }

    /// On Gemini CLI, a subagent is at work between the start and the end of this call.
    pub fn subagent_during(&self, call: &Call) -> Option<Subagent> {
        let (Host::Gemini, Action::Spawn(kind)) = (self.host, &call.action) else { return None };
        let id = blake3::hash(call.input.as_bytes()).to_hex()[..16].to_owned();
        Some(Subagent { id, kind: kind.clone() })
    }

    /// The names in a prompt for which the host itself loads a skill: `$name` anywhere on Codex,
    /// and `/name` at the start on the others.
    pub fn skills_typed<'a>(&self, prompt: &'a str) -> Vec<&'a str> {
        const MOST: usize = 16;
        let (sign, words) = if self.host == Host::Codex { ('$', usize::MAX) } else { ('/', 1) };
        let signed = prompt.split_whitespace().take(words);
        let signed =
            signed.filter_map(|word| word.trim_start_matches(['(', '[']).strip_prefix(sign));
        let in_name = |c: char| c.is_alphanumeric() || "-_./".contains(c);
        let names = signed.filter_map(|word| word.split(|c| !in_name(c)).next());
        let names = names.map(|name| name.trim_end_matches('.'));
        // `/usr/bin` is a path and `$HOME` a variable.
        let is_name = |name: &&str| {
            !name.contains('/') && name.chars().any(|c| c.is_alphabetic() && !c.is_uppercase())
        };
        names.filter(is_name).take(MOST).collect()
    }

    /// The folder in which the session was started, on the hosts whose `cwd` moves. `here` is the
    /// project of that `cwd`.
    pub fn started_in(&self, env: &Env, here: &Project) -> Option<PathBuf> {
        let is_plain = here.git_common_dir.as_ref().is_some_and(|git| git.ends_with(".git"));
        match self.host {
            Host::Claude => env.path("CLAUDE_PROJECT_DIR"),
            // Only its transcript tells, which is not worth reading for the usual call.
            Host::Codex if !is_plain => codex::hook::started_in(self.transcript.as_deref()?),
            Host::Codex | Host::Gemini | Host::OpenCode => None,
        }
    }

    /// Whether the model gets all of a tool's output of this size. Hosts cut a long one.
    pub fn shows_whole(&self, action: &Action, bytes: usize, lines: usize) -> bool {
        match (self.host, action) {
            (Host::OpenCode, _) => bytes <= 49_000 && lines <= 2_000,
            (Host::Claude, Action::Shell { .. }) => bytes <= 29_000,
            (_, Action::Shell { .. }) => bytes <= 39_000,
            (Host::Gemini, Action::Read { lines: None, .. }) if lines > 2_000 => false,
            // Claude Code stops at 25,000 tokens, and Gemini CLI at 64 KB.
            (_, Action::Read { .. }) => bytes <= 60_000,
            _ => true,
        }
    }

    /// How many bytes of a refusal reach the model uncut.
    pub fn reason_limit(&self) -> usize {
        match self.host {
            Host::Claude => 45_000,
            Host::Codex => 39_000,
            Host::Gemini | Host::OpenCode => 100_000,
        }
    }

    /// How many bytes that join a prompt reach the model uncut.
    pub fn context_limit(&self) -> usize {
        match self.host {
            Host::Claude => 9_500,
            Host::Codex | Host::Gemini | Host::OpenCode => 30_000,
        }
    }

    /// Whether the transcript shows a model turn ending after byte `from`. `None` where the end
    /// of a turn cannot be known, so that the caller must go by time.
    pub fn turn_ended_since(&self, from: u64) -> Option<bool> {
        let transcript = self.transcript.as_deref();
        match self.host {
            Host::Codex => codex::hook::turn_ended_since(transcript?, from),
            // Its events do not say whose turn has ended.
            Host::Gemini if self.is_told_by_transcript() => {
                gemini::transcript::turn_ended_since(transcript?, from)
            }
            // These hosts send `Kind::TurnEnded`.
            _ => transcript.is_none_or(|path| lines_since(path, 0).is_some()).then_some(false),
        }
    }

    /// Whether its sender was told by the transcripts, as on Gemini CLI while subagents are at work.
    fn is_told_by_transcript(&self) -> bool {
        let (Kind::BeforeTool(call) | Kind::AfterTool { call, .. }) = &self.kind else {
            return false;
        };
        call.id.as_deref() == Some(gemini::transcript::SCHEDULED)
    }

    /// Whether the transcript shows a compaction after byte `from`. `None` on the hosts that send
    /// `Kind::Forgot` for every compaction.
    pub fn compacted_since(&self, from: u64) -> Option<bool> {
        let transcript = self.transcript.as_deref().filter(|_| self.host == Host::Gemini)?;
        gemini::transcript::compacted_since(transcript, from)
    }

    /// The position from which to read the transcript later.
    pub fn transcript_end(&self) -> u64 {
        let found = self.transcript.as_deref().and_then(|path| path.metadata().ok());
        found.map_or(0, |meta| meta.len())
    }
}

/// The lines of a transcript after byte `from`. `None` if it cannot be read or has shrunk, which
/// makes it another one.
pub(crate) fn lines_since(transcript: &Path, from: u64) -> Option<impl Iterator<Item = String>> {
    let mut file = File::open(transcript).ok()?;
    file.metadata().ok().filter(|meta| meta.is_file() && meta.len() >= from)?;
    file.seek(SeekFrom::Start(from)).ok()?;
    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
    Some(lines.filter_map(|line| String::from_utf8(line).ok()))
}
