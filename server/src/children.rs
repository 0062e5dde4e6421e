//! Ends every descendant that nobody is looking after, even one that left its process group.
//!
//! Orphans become children of the nearest subreaper: of the worker while it lives, and of the
//! server after that.

use std::collections::HashSet;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, set_child_subreaper,
    waitid, waitpid,
};

pub(crate) struct Children {
    wanted: Mutex<HashSet<Pid>>,
    /// With one sweep at a time, no process id is reaped, and so free for reuse, behind its back.
    sweep: Mutex<()>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Children {
    /// Children that exist already, as after a shell's `exec`, are somebody else's and stay.
    pub fn adopt_orphans() -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        Ok(Self { wanted: Mutex::new(own_children().into_iter().collect()), sweep: Mutex::new(()) })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut wanted = lock(&self.wanted);
        let child = command.spawn()?;
        wanted.insert(Pid::from_child(&child));
        Ok(child)
    }

    /// The next sweep takes the child.
    pub fn disown(&self, child: &Child) {
        lock(&self.wanted).remove(&Pid::from_child(child));
    }

    /// Goes on until none is left, since each one that dies hands its own children to us.
    pub fn end_strays(&self) {
        let _alone = lock(&self.sweep);
        loop {
            let mut strays = own_children();
            let wanted = lock(&self.wanted);
            strays.retain(|pid| !wanted.contains(pid));
            drop(wanted);
            strays.retain(|pid| kill_process(*pid, Signal::KILL).is_ok());
            if strays.is_empty() {
                return;
            }
            for pid in strays {
                let _ = waitpid(Some(pid), WaitOptions::empty());
            }
        }
    }
}

fn own_children() -> Vec<Pid> {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if matches!(waitid(WaitId::All, peek), Err(rustix::io::Errno::CHILD)) {
        return Vec::new();
    }
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    all.filter(|pid| parent(*pid) == Some(getpid())).collect()
}

/// The line reads `pid (name) state parent ...`, and the name may hold anything.
fn parent(pid: Pid) -> Option<Pid> {
    let line = fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let line = String::from_utf8_lossy(&line);
    Pid::from_raw(line.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?)
}
