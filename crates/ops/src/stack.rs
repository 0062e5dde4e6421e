//! A stack that no input within the limits can overflow.

use std::{io, panic, thread};

/// Address space only: pages are not taken until they are touched.
pub const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread of its own, with its own isl context, and passes its panic on.
/// Fails if no such thread can be had.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
