//! The times that replies report.

use std::time::Instant;

/// Adds the time that `work` takes, to the microsecond.
pub(crate) fn timed<T>(milliseconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *milliseconds = (*milliseconds * 1e3 + start.elapsed().as_secs_f64() * 1e6).round() / 1e3;
    result
}
