//! Finds and ends the processes that a run started, and no others.
//!
//! Each carries its owner in an environment variable, which children inherit however they detach.
//! On Linux, Hayward also adopts orphans, so even one that cleared its environment is found.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, waitpid,
};

pub const OWNER: &str = "HAYWARD_OWNER";

#[derive(Debug, Clone)]
pub(super) struct Process {
    pid: i32,
    parent: i32,
    /// With the id, this tells a process from a later one that got the same id.
    started: String,
    is_zombie: bool,
    owner: Option<String>,
}

impl Process {
    fn is(&self, other: &Process) -> bool {
        self.pid == other.pid && self.started == other.started
    }
}

/// Makes orphans children of this process's first thread, which must start no program of its own.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
}

/// Sends `SIGTERM` to a child's group, and returns its descendants, which may soon lose their parents.
pub(super) fn ask_to_end(child: Pid) -> Vec<Process> {
    let family = with_descendants(list(), |process| process.pid == child.as_raw_pid());
    let _ = kill_process_group(child, Signal::TERM);
    family
}

/// Ends what a program left running.
pub(super) fn end_leftovers(owner: &str, folder: &Path, traced: &[Process]) {
    if adopted().is_some_and(|orphans| orphans.is_empty()) {
        return;
    }
    let me = getpid().as_raw_pid();
    let works_there =
        |pid| fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd.starts_with(folder));
    end(|process| match &process.owner {
        Some(mark) if mark == owner => true,
        _ if traced.iter().any(|known| known.is(process)) => true,
        Some(_) => false,
        None => process.parent == me && works_there(process.pid),
    });
}

/// Ends every process whose owner begins so, and every orphan that this process has adopted.
pub fn end_all(owner_prefix: &str) {
    end(|process| {
        process.owner.as_ref().is_some_and(|owner| owner.starts_with(owner_prefix))
            || process.parent == getpid().as_raw_pid()
                && adopted().is_some_and(|orphans| orphans.contains(&process.pid))
    });
}

fn end(is_ours: impl Fn(&Process) -> bool) {
    let began = Instant::now();
    // A process may fork while the others are ended, so look again until none is left.
    while began.elapsed() < Duration::from_secs(10) {
        let mut doomed = with_descendants(list(), &is_ours);
        doomed.retain(|process| !process.is_zombie && process.pid != getpid().as_raw_pid());
        for process in &doomed {
            let is_the_same = !cfg!(target_os = "linux")
                || from_proc(process.pid).is_some_and(|now| now.is(process));
            if let Some(pid) = Pid::from_raw(process.pid).filter(|_| is_the_same) {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        if doomed.is_empty() {
            break;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    for orphan in adopted().into_iter().flatten().filter_map(Pid::from_raw) {
        let _ = waitpid(Some(orphan), WaitOptions::NOHANG);
    }
}

/// The first thread's children, where the system lists them.
fn adopted() -> Option<Vec<i32>> {
    let listed =
        fs::read_to_string(format!("/proc/self/task/{}/children", getpid().as_raw_pid())).ok()?;
    Some(listed.split_whitespace().filter_map(|pid| pid.parse().ok()).collect())
}

fn with_descendants(all: Vec<Process>, is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let (mut family, mut others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_root);
    loop {
        let parents: HashSet<_> = family.iter().map(|process| process.pid).collect();
        family.extend(others.extract_if(.., |process| parents.contains(&process.parent)));
        if family.len() == parents.len() {
            return family;
        }
    }
}

fn list() -> Vec<Process> {
    if cfg!(target_os = "linux") {
        let names =
            fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
        return names.filter_map(|name| from_proc(name.to_str()?.parse().ok()?)).collect();
    }
    let listed = std::process::Command::new("/bin/ps")
        .args(["-axEww", "-o", "pid=,ppid=,state=,lstart=,command="])
        .output();
    listed
        .map(|ps| String::from_utf8_lossy(&ps.stdout).lines().filter_map(from_ps).collect())
        .unwrap_or_default()
}

fn from_proc(pid: i32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The fields after the name, which may itself hold spaces and brackets.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    Some(Process {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        started: (*fields.get(19)?).to_owned(),
        is_zombie: fields[0] == "Z",
        owner: owner_among(String::from_utf8_lossy(&environment).split('\0')),
    })
}

fn from_ps(line: &str) -> Option<Process> {
    let words: Vec<_> = line.split_whitespace().collect();
    Some(Process {
        pid: words.first()?.parse().ok()?,
        parent: words.get(1)?.parse().ok()?,
        is_zombie: words.get(2)?.starts_with('Z'),
        started: words.get(3..8)?.join(" "),
        owner: owner_among(words.into_iter()),
    })
}

fn owner_among<'a>(mut variables: impl Iterator<Item = &'a str>) -> Option<String> {
    variables.find_map(|variable| Some(variable.strip_prefix(OWNER)?.strip_prefix('=')?.to_owned()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_a_line_of_the_bsd_ps() {
        let line = "  412     1 Ss   Sat Jan  2 16:00:00 2027 sleep 9 A=b HAYWARD_OWNER=ab12/7 C=d";
        let process = super::from_ps(line).unwrap();
        assert_eq!((process.pid, process.parent, process.is_zombie), (412, 1, false));
        assert_eq!(
            (&*process.started, process.owner.as_deref()),
            ("Sat Jan 2 16:00:00 2027", Some("ab12/7"))
        );
    }
}
