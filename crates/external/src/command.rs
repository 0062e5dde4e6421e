//! Runs a command within limits, and leaves none of its process group behind.

use std::io::{self, PipeReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::Answer;
use crate::tool::{MAX_OUTPUT_BYTES, tail};

/// The end of the pipes does not tell that the tool has ended: its children may hold them open.
const EXIT_POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 2_000_000 };

pub(crate) fn run(command: Command, input: &[u8], timeout: Duration) -> Answer {
    let mut errors = Vec::new();
    let program = command.get_program().to_owned();
    let output = supervise(command, input, timeout, &mut errors)
        .unwrap_or_else(|error| Err(format!("cannot be run: {}: {error}", program.display())));
    Answer { output, stderr: tail(&errors) }
}

fn supervise(
    mut command: Command,
    input: &[u8],
    timeout: Duration,
    errors: &mut Vec<u8>,
) -> io::Result<Result<Vec<u8>, String>> {
    let deadline = Instant::now() + timeout;
    // A file, because writing to a pipe that the tool has closed would kill a host such as clang.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    command.stdin(stdin).stdout(stdout_end).stderr(stderr_end);
    let mut group = Group::new()?;
    let tool = group.spawn(&mut command)?;

    let mut output = Vec::new();
    let mut streams = [(stdout, &mut output), (stderr, errors)];
    loop {
        // Asked before the pipes are, so that all it wrote before it ended is read.
        let status = tool.try_wait()?;
        let has_read = read_some(&mut streams, status.is_none())?;
        if streams.iter().any(|(_, bytes)| bytes.len() > MAX_OUTPUT_BYTES) {
            return Ok(Err(format!("wrote more than {} MiB", MAX_OUTPUT_BYTES >> 20)));
        }
        match status {
            Some(status) if !has_read && status.success() => return Ok(Ok(output)),
            Some(status) if !has_read => return Ok(Err(format!("ended with {status}"))),
            // A tool that ended while this process was suspended has answered in time.
            None if Instant::now() > deadline => {
                return Ok(Err(format!("did not answer within {} s", timeout.as_secs_f64())));
            }
            _ => {}
        }
    }
}

/// The command keeps the writing ends open, so a pipe that is ready has bytes in it.
fn read_some(streams: &mut [(PipeReader, &mut Vec<u8>); 2], may_wait: bool) -> io::Result<bool> {
    let mut pipes = streams.each_ref().map(|(pipe, _)| PollFd::new(pipe, PollFlags::IN));
    let wait = if may_wait { EXIT_POLL } else { Timespec::default() };
    rustix::io::retry_on_intr(|| poll(&mut pipes, Some(&wait)))?;
    let ready = pipes.map(|pipe| !pipe.revents().is_empty());
    let mut buffer = [0; 64 << 10];
    for ((pipe, bytes), _) in streams.iter_mut().zip(ready).filter(|(_, is_ready)| *is_ready) {
        let count = pipe.read(&mut buffer)?;
        bytes.extend_from_slice(&buffer[..count]);
    }
    Ok(ready.contains(&true))
}

/// A process group that ends when it is dropped, and when this process dies in any way.
struct Group {
    /// Waits for the end of a pipe that only this process holds, then kills the group.
    leader: Child,
    tool: Option<Child>,
}

impl Group {
    fn new() -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "read line; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader, tool: None })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    fn spawn(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        let tool = command.process_group(self.id().as_raw_nonzero().get()).spawn()?;
        Ok(self.tool.insert(tool))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(self.id(), Signal::KILL);
        for child in self.tool.iter_mut().chain([&mut self.leader]) {
            // The tool may have left the group.
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
