use anyhow::{Context, Result};

use crate::status::Status;
use crate::{compiler, documents};

/// A result that differs from clang's has the status of an illegal schedule.
pub fn run(args: &jscop_bench::Args) -> Result<Status> {
    let ours = std::env::current_exe().context("cannot tell where polly-jscop is")?;
    Ok(if jscop_bench::run(args, &ours, &compiler::clang()?, documents::write)? {
        Status::DONE
    } else {
        Status::ILLEGAL
    })
}
