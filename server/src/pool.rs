//! Worker processes, and the queue in front of them.

use std::io;
use std::num::NonZeroU16;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use jscop_external::TOKEN_VARIABLE;
use rustix::process::Signal;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::answer::Answer;
use crate::children::{Children, lock};
use crate::job::Ticket;
use crate::metrics::Metrics;
use crate::problem::Refusal;
use crate::settings::Settings;
use crate::worker::WORKER_SUBCOMMAND;

/// A worker retires after a job of more bytes, whose traces would eat into the next jobs' memory.
const LARGE_JOB: usize = 256 << 10;

/// What both pools start their workers from.
pub(crate) struct Nursery {
    pub children: Children,
    /// A worker's first line.
    pub setup: Vec<u8>,
    pub metrics: Metrics,
}

pub(crate) struct Pool {
    nursery: Arc<Nursery>,
    size: usize,
    queue: usize,
    /// One for each request that is running or waiting.
    places: Semaphore,
    /// One for each request that is running.
    turns: Semaphore,
    /// The last has the warmest caches.
    idle: Mutex<Vec<Worker>>,
    wait_limit: Duration,
    run_limit: Duration,
}

fn unavailable(detail: impl ToString) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, detail)
}

impl Pool {
    pub fn new(nursery: Arc<Nursery>, size: NonZeroU16, settings: &Settings) -> Self {
        let (size, queue) = (usize::from(size.get()), usize::from(settings.queue));
        Self {
            nursery,
            size,
            queue,
            places: Semaphore::new(size + queue),
            turns: Semaphore::new(size),
            idle: Mutex::default(),
            wait_limit: settings.queue_seconds.0,
            run_limit: settings.request_seconds.0,
        }
    }

    pub fn running(&self) -> usize {
        self.size - self.turns.available_permits()
    }

    pub fn waiting(&self) -> usize {
        (self.size + self.queue - self.places.available_permits()).saturating_sub(self.running())
    }

    /// If the future is dropped, as it is when the client goes away, its worker is killed.
    pub async fn run(&self, job: &Ticket) -> Result<Answer, Refusal> {
        let full = |_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the queue is full");
        let _place = self.places.try_acquire().map_err(full)?;
        let _turn = timeout(self.wait_limit, self.turns.acquire()).await.map_err(|_| {
            unavailable(format!("no worker was free within {} s", self.wait_limit.as_secs_f64()))
        })?;
        let mut worker = self
            .take()
            .await
            .map_err(|error| unavailable(format!("cannot start a worker: {error}")))?;
        match timeout(self.run_limit, worker.ask(job)).await {
            Ok(Ok(answer)) => {
                worker.fate = None;
                if job.line.len() <= LARGE_JOB {
                    lock(&self.idle).push(worker);
                }
                answer
            }
            Ok(Err(_)) => match worker.crash() {
                Some(status) => {
                    job.abandon(format!("the worker ran out of memory or crashed ({status})"))
                }
                None => Err(unavailable("the worker was killed")),
            },
            Err(_) => {
                worker.fate = Some("timeout");
                let seconds = self.run_limit.as_secs_f64();
                job.abandon(format!("the server's time limit of {seconds} s ran out"))
            }
        }
    }

    async fn take(&self) -> io::Result<Worker> {
        loop {
            let Some(mut worker) = lock(&self.idle).pop() else { break };
            if worker.child.try_wait()?.is_none() {
                return Ok(worker);
            }
            worker.fate = Some("killed");
        }
        Worker::start(&self.nursery).await
    }
}

struct Worker {
    nursery: Arc<Nursery>,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Why the worker is lost if it is dropped now.
    fate: Option<&'static str>,
}

impl Worker {
    async fn start(nursery: &Arc<Nursery>) -> io::Result<Self> {
        // This path still leads to the running version after an upgrade has replaced the file.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("polly-jscop").arg(WORKER_SUBCOMMAND).env_remove(TOKEN_VARIABLE);
        // isl quotes its input on standard error, and the log must not hold any.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Ctrl-C reaches the server alone, which lets the workers finish.
        let mut child = nursery.children.spawn(command.process_group(0))?;
        let input = ChildStdin::from_std(child.stdin.take().expect("it is piped"))?;
        let output =
            BufReader::new(ChildStdout::from_std(child.stdout.take().expect("it is piped"))?);
        let mut worker = Self { nursery: Arc::clone(nursery), child, input, output, fate: None };
        worker.input.write_all(&nursery.setup).await?;
        Ok(worker)
    }

    async fn ask(&mut self, job: &Ticket) -> io::Result<Result<Answer, Refusal>> {
        self.fate = Some("abandoned");
        self.input.write_all(&job.line).await?;
        let mut line = String::new();
        self.output.read_line(&mut line).await?;
        Ok(serde_json::from_str(&line)?)
    }

    /// How a worker that stopped answering ended, unless somebody else killed it.
    fn crash(&mut self) -> Option<std::process::ExitStatus> {
        let _ = self.child.kill();
        let from_outside =
            [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP].map(Signal::as_raw);
        let crash =
            self.child.wait().ok().filter(|status| {
                !status.signal().is_some_and(|signal| from_outside.contains(&signal))
            });
        self.fate = Some(if crash.is_some() { "crashed" } else { "killed" });
        crash
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(cause) = self.fate {
            tracing::warn!(pid = self.child.id(), cause, "worker lost");
            self.nursery.metrics.worker_lost(cause);
        }
        let _ = self.child.kill();
        self.nursery.children.disown(&self.child);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let nursery = Arc::clone(&self.nursery);
            runtime.spawn_blocking(move || nursery.children.end_strays());
        }
    }
}
