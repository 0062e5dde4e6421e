//! A worker process. It reads a [`Setup`] and then jobs from standard input, and answers each job
//! on standard output. Every message is one line of JSON.

use std::io::{self, Write};

use anyhow::{Context, Result};
use jscop_external::Tools;
use jscop_ops::{Budgets, Originals, STACK_BYTES};
use jscop_schema::BudgetOptions;
use rustix::process::{
    Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit,
};
use serde::{Deserialize, Serialize};

use crate::children::Children;
use crate::job::Job;

/// The argument with which the server starts its own executable as a worker.
pub const WORKER_SUBCOMMAND: &str = "worker";

#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub tools: Tools,
    pub budgets: BudgetOptions,
    /// Zero for no limit. The tools that the worker starts inherit it.
    pub memory_bytes: u64,
}

pub(crate) fn to_line(message: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

/// Needs [`jscop_ops::on_large_stack`]. Returns when the server closes the pipe. A panic ends the
/// process, as any other crash does.
pub fn work() -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let mut lines = io::stdin().lines();
    let Setup { tools, budgets, memory_bytes } =
        serde_json::from_str(&lines.next().context("no setup")??)?;
    if memory_bytes > 0 {
        // The kernel counts this thread's whole stack, though little of it is ever touched.
        lower_limit(Resource::Data, memory_bytes + STACK_BYTES as u64)?;
    }
    // A core file would take long to write, and would hold the clients' code.
    lower_limit(Resource::Core, 0)?;
    let children = Children::adopt_orphans()?;
    let (mut originals, budgets) = (Originals::default(), Budgets::from(budgets));
    for line in lines {
        let job: Job = serde_json::from_str(&line?)?;
        let answer = job.run(&tools, &mut originals, &budgets);
        children.end_strays();
        io::stdout().write_all(&to_line(&answer)?)?;
    }
    Ok(())
}

fn lower_limit(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}
