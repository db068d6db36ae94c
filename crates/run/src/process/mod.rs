//! Runs one program under a watch: its output is streamed, its time is limited, and nothing that it
//! started outlives it.

mod log;
pub mod tree;

use std::io::{PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

pub use log::{Log, last_lines};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// How often the clock, the stop flag and the program's exit are looked at.
const TICK: Duration = Duration::from_millis(50);
/// How long a program gets to end by itself once it is asked to.
const GRACE: Duration = Duration::from_secs(1);
/// A longer line is handed over in pieces, so that memory stays bounded.
const LONGEST_LINE: usize = 2 << 20;

pub struct Watch<'a> {
    /// Marks the program and all that it starts; see [`tree`].
    pub owner: &'a str,
    /// Where it works: an orphan that dropped the mark is known by this folder.
    pub folder: &'a std::path::Path,
    pub timeout: Duration,
    pub idle: Option<Duration>,
    pub stop: &'a AtomicBool,
    /// Keeps stderr apart. Otherwise both arrive as stdout, in the order written.
    pub split: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// With no code, a signal ended it.
    Exited(Option<i32>),
    TimedOut,
    Idle,
    /// The run is stopping.
    Stopped,
    /// The reader of its output asked for it.
    Dismissed,
}

impl End {
    pub fn code(self) -> Option<i32> {
        if let Self::Exited(code) = self { code } else { None }
    }
}

/// `read` gets each line, and returns false to end the program. `Instant` stands still while the
/// machine sleeps, so that time counts toward no limit.
pub fn run(
    mut command: Command,
    watch: &Watch,
    mut read: impl FnMut(Stream, &str) -> bool,
) -> io::Result<End> {
    let (out, out_writer) = io::pipe()?;
    let mut pipes = vec![Pipe { stream: Stream::Out, reader: out, pending: Vec::new() }];
    if watch.split {
        let (err, err_writer) = io::pipe()?;
        pipes.push(Pipe { stream: Stream::Err, reader: err, pending: Vec::new() });
        command.stderr(err_writer);
    } else {
        command.stderr(out_writer.try_clone()?);
    }
    let mut child =
        command.stdout(out_writer).env(tree::OWNER, watch.owner).process_group(0).spawn()?;
    drop(command);
    // The child is reaped only at the very end, so until then its id cannot be reused.
    let pid = Pid::from_child(&child);
    let has_exited = || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(pid), options), Ok(None))
    };

    let (started, mut heard, mut nap) = (Instant::now(), Instant::now(), Duration::from_micros(50));
    let (mut wanted, mut cut_short, mut traced) = (true, None, Vec::new());
    while !has_exited() {
        if pipes.is_empty() {
            thread::sleep(nap);
            nap = (nap * 2).min(TICK);
        } else if pump(&mut pipes, TICK, &mut |stream, line| wanted &= read(stream, line)) {
            heard = Instant::now();
        }
        let reason = [
            (watch.stop.load(Ordering::Relaxed), End::Stopped),
            (!wanted, End::Dismissed),
            (started.elapsed() > watch.timeout, End::TimedOut),
            (watch.idle.is_some_and(|idle| heard.elapsed() > idle), End::Idle),
        ];
        match (cut_short, reason.into_iter().find(|(applies, _)| *applies)) {
            (None, Some((_, end))) => {
                cut_short = Some((end, Instant::now()));
                traced = tree::ask_to_end(pid);
            }
            (Some((_, since)), _) if since.elapsed() > GRACE => break,
            _ => {}
        }
    }
    let _ = kill_process_group(pid, Signal::KILL);
    let _ = child.kill();
    waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
    tree::end_leftovers(watch.owner, watch.folder, &traced);
    let status = child.wait()?;

    // Take what is waiting, but never wait for a pipe to close.
    let draining = Instant::now();
    let mut last_words = |stream, line: &str| _ = read(stream, line);
    while !pipes.is_empty()
        && draining.elapsed() < GRACE
        && pump(&mut pipes, Duration::ZERO, &mut last_words)
    {}
    pipes.iter_mut().for_each(|pipe| pipe.flush(&mut last_words));
    Ok(cut_short.map_or(End::Exited(status.code()), |(end, _)| end))
}

struct Pipe {
    stream: Stream,
    reader: PipeReader,
    pending: Vec<u8>,
}

/// Reads what arrives within `wait`, drops the pipes that have closed, and says if any was ready.
fn pump(pipes: &mut Vec<Pipe>, wait: Duration, read: &mut impl FnMut(Stream, &str)) -> bool {
    let mut polled: Vec<_> =
        pipes.iter().map(|pipe| PollFd::new(&pipe.reader, PollFlags::IN)).collect();
    let count = poll(&mut polled, Timespec::try_from(wait).ok().as_ref()).unwrap_or(0);
    let mut ready =
        polled.iter().map(|pipe| !pipe.revents().is_empty()).collect::<Vec<_>>().into_iter();
    pipes.retain_mut(|pipe| ready.next() != Some(true) || pipe.take_in(read));
    count > 0
}

impl Pipe {
    /// False once the pipe has closed.
    fn take_in(&mut self, read: &mut impl FnMut(Stream, &str)) -> bool {
        let mut chunk = [0; 1 << 16];
        let count = self.reader.read(&mut chunk).unwrap_or(0);
        let whole_lines =
            chunk[..count].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        self.pending.extend_from_slice(&chunk[..whole_lines]);
        if count == 0 || whole_lines > 0 || self.pending.len() > LONGEST_LINE {
            self.flush(read);
        }
        self.pending.extend_from_slice(&chunk[whole_lines..count]);
        count > 0
    }

    fn flush(&mut self, read: &mut impl FnMut(Stream, &str)) {
        String::from_utf8_lossy(&self.pending).lines().for_each(|line| read(self.stream, line));
        self.pending.clear();
    }
}
