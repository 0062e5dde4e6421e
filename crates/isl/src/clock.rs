//! The processor time of one thread, which other threads can read.

use std::time::Duration;

/// It stands still while its thread waits or is suspended, so neither changes a result.
#[derive(Clone, Copy)]
pub(crate) struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    pub fn of_this_thread() -> Option<Self> {
        let mut id = 0;
        // SAFETY: the calling thread is live, and `id` can be written.
        let error = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut id) };
        (error == 0).then_some(Self(id))
    }

    /// `None` once the thread has ended.
    pub fn read(self) -> Option<Duration> {
        let mut time = libc::timespec::default();
        // SAFETY: `time` can be written, and the id of a clock that is gone only gives an error.
        let status = unsafe { libc::clock_gettime(self.0, &raw mut time) };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}
