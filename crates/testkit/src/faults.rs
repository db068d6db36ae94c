//! Kills Hayward, or fills its disk, at each of its writes in turn.
//!
//! The kernel reports each call that changes a file (`seccomp_unotify(2)`), so the binary needs no
//! hooks for tests, and a write that is added later is tried without being listed anywhere.

use std::cell::Cell;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::{fs, io, mem, thread};

use libc::*;

use crate::Output;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// `kill -9` of the Hayward process, just before the write. Its children live on.
    Kill,
    /// That write fails with `ENOSPC`, as does each later one that needs room, in children too.
    FullDisk,
}

/// A fault that waits for one write.
pub struct Strike {
    pub fault: Fault,
    /// From 1.
    pub write: usize,
    has_hit: Cell<bool>,
}

/// Calls `trial` for the first write, the second and so on, until the command that it gives to
/// [`Strike::run`] ends unharmed. Returns how many writes were struck.
pub fn at_each_write(fault: Fault, mut trial: impl FnMut(&Strike)) -> usize {
    let struck = (1..).take_while(|&write| {
        // Shown only if the trial fails.
        #[allow(clippy::print_stderr)]
        {
            eprintln!("{fault:?} at write {write}");
        }
        let strike = Strike { fault, write, has_hit: Cell::new(false) };
        trial(&strike);
        strike.has_hit()
    });
    let count = struck.count();
    assert!(count > 0, "the command wrote nothing");
    count
}

impl Strike {
    pub fn has_hit(&self) -> bool {
        self.has_hit.get()
    }

    /// Runs the command, and returns once it and all that it started have ended.
    pub fn run(&self, command: &mut Command, stdin: impl AsRef<[u8]>) -> Output {
        let (stdin, (sender, receiver)) = (stdin.as_ref(), mpsc::channel());
        thread::scope(|scope| {
            // A filter binds only the thread that sets it, and what that thread starts.
            let watched = scope.spawn(move || {
                sender.send(watch_this_thread()).unwrap();
                Output::of(command, stdin)
            });
            self.answer(&receiver.recv().unwrap());
            watched.join().unwrap()
        })
    }

    fn answer(&self, listener: &OwnedFd) {
        let mut seen = 0;
        while let Some(call) = next_call(listener) {
            let mut error = 0;
            if self.concerns(&call) {
                if !self.has_hit() && is_hayward(call.pid) {
                    seen += 1;
                    self.has_hit.set(seen == self.write);
                    if self.has_hit() && self.fault == Fault::Kill {
                        // SAFETY: the caller is held in its call, so the id is still its own.
                        unsafe { syscall(SYS_tkill, call.pid, SIGKILL) };
                        continue;
                    }
                }
                if self.has_hit() && self.fault == Fault::FullDisk {
                    error = -ENOSPC;
                }
            }
            let flags = if error == 0 { SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
            let reply = seccomp_notif_resp { id: call.id, val: 0, error, flags };
            // SAFETY: the request takes this structure. It fails only if the caller has ended.
            unsafe { ioctl(listener.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SEND, &reply) };
        }
    }

    fn concerns(&self, call: &seccomp_notif) -> bool {
        let (number, args) = (c_long::from(call.data.nr), call.data.args);
        let is_file =
            |fd: u64| Path::new(&format!("/proc/{}/fd/{}", call.pid, fd as i32)).is_file();
        match number {
            _ if WRITES.contains(&number) => is_file(args[0]),
            _ if number == SYS_copy_file_range => is_file(args[2]),
            _ if ADDS.contains(&number) => true,
            _ => self.fault == Fault::Kill,
        }
    }
}

/// Their first argument may also be a pipe or a terminal.
const WRITES: [c_long; 5] = [SYS_write, SYS_writev, SYS_pwrite64, SYS_sendfile, SYS_fallocate];
const ADDS: &[c_long] = &[
    SYS_linkat,
    SYS_symlinkat,
    SYS_renameat2,
    SYS_fsync,
    SYS_fdatasync,
    SYS_syncfs,
    #[cfg(target_arch = "x86_64")]
    SYS_link,
    #[cfg(target_arch = "x86_64")]
    SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    SYS_rename,
    SYS_renameat,
];
/// These work on a full disk.
const REMOVES: &[c_long] = &[
    SYS_unlinkat,
    SYS_ftruncate,
    #[cfg(target_arch = "x86_64")]
    SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    SYS_rmdir,
];

fn is_hayward(thread: u32) -> bool {
    fs::read_link(format!("/proc/{thread}/exe")).is_ok_and(|program| program.ends_with("hayward"))
}

fn watch_this_thread() -> OwnedFd {
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = vec![step(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    for number in [&WRITES, ADDS, REMOVES, &[SYS_copy_file_range]].concat() {
        steps.push(step(BPF_JMP | BPF_JEQ | BPF_K, number as u32, 1));
        steps.push(step(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF, 0));
    }
    steps.push(step(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0));
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: `steps` outlives the call, which copies it and returns a descriptor that no one owns.
    unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        let (mode, flags) = (SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER);
        let listener = syscall(SYS_seccomp, mode, flags, &program);
        assert!(listener >= 0, "these tests need Linux 5.8: {}", io::Error::last_os_error());
        OwnedFd::from_raw_fd(listener as i32)
    }
}

/// `None` once every watched process has ended.
fn next_call(listener: &OwnedFd) -> Option<seccomp_notif> {
    let mut waiting = pollfd { fd: listener.as_raw_fd(), events: POLLIN, revents: 0 };
    // SAFETY: the kernel fills structures of the types that it names, and wants the second zeroed.
    unsafe {
        while waiting.revents & POLLHUP == 0 {
            let mut call = mem::zeroed();
            if poll(&mut waiting, 1, -1) > 0
                && waiting.revents & POLLIN != 0
                && ioctl(waiting.fd, SECCOMP_IOCTL_NOTIF_RECV, &mut call) == 0
            {
                return Some(call);
            }
        }
    }
    None
}
