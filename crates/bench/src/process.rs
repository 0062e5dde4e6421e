//! Runs one command under a time limit.

use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process_group};

const EXIT_INTERRUPTED: i32 = 130;

/// The process group of the command that is running, or 0.
static RUNNING_GROUP: AtomicI32 = AtomicI32::new(0);

pub struct Finished {
    pub output: Output,
    pub elapsed: Duration,
}

#[derive(Debug)]
pub enum Unfinished {
    CannotRun(io::Error),
    TimedOut,
}

/// The command gets a process group of its own, so that a timeout also ends what it started: a
/// compiler left running would disturb every later timing.
pub fn run(command: &mut Command, limit: Duration) -> Result<Finished, Unfinished> {
    let start = Instant::now();
    let child = command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(Unfinished::CannotRun)?;
    let group = Pid::from_child(&child).as_raw_nonzero().get();
    RUNNING_GROUP.store(group, Ordering::SeqCst);

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send((child.wait_with_output(), start.elapsed())));
    let result = match receiver.recv_timeout(limit) {
        Ok((Ok(output), elapsed)) => Ok(Finished { output, elapsed }),
        Ok((Err(error), _)) => Err(Unfinished::CannotRun(error)),
        Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
            kill(group);
            Err(Unfinished::TimedOut)
        }
    };
    RUNNING_GROUP.store(0, Ordering::SeqCst);
    result
}

/// The terminal's Ctrl-C does not reach other process groups, so pass it on.
pub fn stop_children_on_interrupt() {
    // This fails only if the host program has a handler, which then stays in charge.
    let _ = ctrlc::set_handler(|| {
        kill(RUNNING_GROUP.load(Ordering::SeqCst));
        std::process::exit(EXIT_INTERRUPTED);
    });
}

fn kill(group: i32) {
    if let Some(group) = Pid::from_raw(group) {
        // The group may have just ended by itself.
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_larger_than_a_pipe_is_collected() {
        let mut command = Command::new("head");
        command.args(["-c", "1000000", "/dev/zero"]);
        let finished = run(&mut command, Duration::from_secs(60)).unwrap();
        assert_eq!(finished.output.stdout.len(), 1_000_000);
    }

    #[test]
    fn a_timeout_ends_grandchildren_too() {
        let dir = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "(sleep 1; touch survived) & wait"]).current_dir(&dir);
        let result = run(&mut command, Duration::from_millis(50));
        assert!(matches!(result, Err(Unfinished::TimedOut)));
        thread::sleep(Duration::from_millis(1500));
        assert!(!dir.path().join("survived").exists());
    }
}
