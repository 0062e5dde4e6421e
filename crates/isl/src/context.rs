//! The thread's isl context: its errors, its options and its budget.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_long, c_ulong};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use jscop_isl_sys::allocator::{mi_option_arena_reserve, mi_option_set};

use crate::binding::{Raw, Returned};
use crate::clock::ThreadClock;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the budget of {0} isl operations ran out")]
    OutOfOperations(u64),
    #[error("the time limit of {} s ran out", .0.as_secs_f64())]
    OutOfTime(Duration),
    #[error("a number does not fit in 64 bits")]
    TooLarge,
    #[error("isl failed: {0}")]
    Failed(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

const ERROR_NONE: c_int = 0;
const ERROR_ABORT: c_int = 1;
const ERROR_QUOTA: c_int = 6;
const ON_ERROR_CONTINUE: c_int = 1;
/// What the allocator reserves at a time. Its own gibibyte would count against memory limits.
const ARENA_KIB: c_long = 32 << 10;

struct Context {
    raw: Raw,
    budget: Cell<Budget>,
    first_error: RefCell<Option<Error>>,
}

impl Context {
    fn new() -> Self {
        static ALLOCATOR: Once = Once::new();
        // SAFETY: no thread has used the allocator yet.
        ALLOCATOR.call_once(|| unsafe { mi_option_set(mi_option_arena_reserve, ARENA_KIB) });
        // SAFETY: isl_ctx_alloc has no precondition, and its result is checked.
        let raw = unsafe {
            let raw = call!(isl_ctx_alloc() -> Raw);
            assert!(!raw.is_null(), "out of memory for an isl context");
            call!(isl_options_set_on_error(raw => Raw, ON_ERROR_CONTINUE => c_int) -> c_int);
            raw
        };
        Self { raw, budget: Cell::new(Budget::NONE), first_error: RefCell::new(None) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: isl refuses to free a context that objects still refer to.
        unsafe { call!(isl_ctx_free(self.raw => Raw)) }
    }
}

thread_local!(static CONTEXT: Context = Context::new());

pub(crate) fn context() -> Raw {
    CONTEXT.with(|context| context.raw)
}

fn last_error() -> c_int {
    // SAFETY: the context is this thread's.
    unsafe { call!(isl_ctx_last_error(context() => Raw) -> c_int) }
}

/// Records that an operation failed, and gives the first cause since the errors were last taken.
pub(crate) fn failure() -> Error {
    CONTEXT.with(|context| {
        let budget = context.budget.get();
        let cause = || match last_error() {
            ERROR_ABORT => Error::OutOfTime(budget.time),
            ERROR_QUOTA => Error::OutOfOperations(budget.operations),
            _ => {
                // SAFETY: the context is this thread's, and isl's messages are static.
                let message: Option<String> = unsafe {
                    Returned::receive(
                        call!(isl_ctx_last_error_msg(context.raw => Raw) -> *const c_char),
                    )
                };
                Error::Failed(message.unwrap_or_else(|| "an operand was invalid".into()))
            }
        };
        context.first_error.borrow_mut().get_or_insert_with(cause).clone()
    })
}

/// Fails if any operation has, even one whose result nobody asked about.
pub(crate) fn pending_error() -> Result<()> {
    let recorded = CONTEXT.with(|context| context.first_error.borrow().is_some());
    if recorded || last_error() != ERROR_NONE { Err(failure()) } else { Ok(()) }
}

pub(crate) fn forget_errors() {
    CONTEXT.with(|context| context.first_error.take());
    // SAFETY: the context is this thread's.
    unsafe { call!(isl_ctx_reset_error(context() => Raw)) }
}

/// The error of an operation whose budget is spent, whatever isl went on to report.
pub(crate) fn spent_budget() -> Option<Error> {
    // SAFETY: the context is this thread's; counting an operation only checks the limits.
    let spent = unsafe { call!(isl_ctx_next_operation(context() => Raw) -> c_int) } < 0;
    spent.then(|| {
        CONTEXT.with(|context| context.first_error.take());
        failure()
    })
}

static TIMEOUTS: AtomicU64 = AtomicU64::new(0);

/// How often a budget's time has run out in this process. While this stays the same, no result
/// depends on the machine's speed.
pub fn timeouts() -> u64 {
    TIMEOUTS.load(Ordering::Relaxed)
}

/// A limit on isl's work. The count makes results reproducible; the thread's processor time is a
/// backstop, because single operations can be slow. Zero means no limit for either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub operations: u64,
    pub time: Duration,
}

impl Budget {
    pub const NONE: Self = Self { operations: 0, time: Duration::ZERO };

    /// Runs `work` within the budget. Budgets do not nest.
    ///
    /// If any isl operation fails meanwhile, that is the result, whatever `work` returns.
    pub fn run<T, E: From<Error>>(self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _limits = Limits::impose(self);
        let outcome = with_watchdog(self.time, work);
        let Err(error) = pending_error() else { return outcome };
        let error = spent_budget().unwrap_or(error);
        if matches!(error, Error::OutOfTime(_)) {
            TIMEOUTS.fetch_add(1, Ordering::Relaxed);
        }
        Err(error.into())
    }
}

/// Lifts the limits when dropped, so also after a panic.
struct Limits;

impl Limits {
    fn impose(budget: Budget) -> Self {
        Self::set(budget);
        Self
    }

    fn set(budget: Budget) {
        CONTEXT.with(|context| context.budget.set(budget));
        let operations = budget.operations as c_ulong;
        // SAFETY: the context is this thread's.
        unsafe {
            call!(isl_ctx_set_max_operations(context() => Raw, operations => c_ulong));
            call!(isl_ctx_reset_operations(context() => Raw));
            call!(isl_ctx_resume(context() => Raw));
        }
        forget_errors();
    }
}

impl Drop for Limits {
    fn drop(&mut self) {
        Self::set(Budget::NONE);
    }
}

fn with_watchdog<T>(time: Duration, work: impl FnOnce() -> T) -> T {
    // Where no clock or no thread can be had, the operation count is still in force.
    let clock = ThreadClock::of_this_thread().filter(|_| !time.is_zero());
    let Some((clock, start)) = clock.zip(clock.and_then(ThreadClock::read)) else { return work() };
    let address = context().expose_provenance();
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        let _ = std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, move || {
            // A thread's clock is never faster than the wall's, so no wait is too long.
            let mut left = time;
            while !left.is_zero() {
                if finished.recv_timeout(left) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
                let Some(now) = clock.read() else { return };
                left = time.saturating_sub(now.saturating_sub(start));
            }
            let context: Raw = std::ptr::with_exposed_provenance_mut(address);
            // SAFETY: the scope keeps the context alive; isl_ctx_abort only sets a flag.
            unsafe { call!(isl_ctx_abort(context => Raw)) }
        });
        work()
    })
}

/// The settings of isl's scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SchedulerOptions {
    /// Keep apart all statements that no cycle of dependences ties together.
    pub distribute: bool,
    /// Prefer deep bands to fusion.
    pub maximize_band_depth: bool,
    /// Start every band with a parallel loop, by a wavefront if need be.
    pub outer_parallel: bool,
    /// Use Feautrier's algorithm, not the Pluto-like one.
    pub feautrier: bool,
    pub max_coefficient: Option<u16>,
    pub max_constant: Option<u16>,
}

impl SchedulerOptions {
    pub(crate) fn apply(self) {
        macro_rules! set {
            ($($setter:ident = $value:expr;)*) => {$(
                // SAFETY: the context is this thread's.
                unsafe { call!($setter(context() => Raw, $value.into() => c_int) -> c_int) };
            )*};
        }
        set! {
            isl_options_set_schedule_serialize_sccs = self.distribute;
            isl_options_set_schedule_maximize_band_depth = self.maximize_band_depth;
            isl_options_set_schedule_outer_coincidence = self.outer_parallel;
            isl_options_set_schedule_algorithm = self.feautrier;
            isl_options_set_schedule_max_coefficient = self.max_coefficient.map_or(-1, c_int::from);
            isl_options_set_schedule_max_constant_term = self.max_constant.map_or(-1, c_int::from);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Space;

    #[test]
    fn work_spends_the_time_and_waiting_does_not() {
        let budget = Budget { operations: 0, time: Duration::from_millis(50) };
        let operation = || Space::of_parameters(["n"]).universe().is_empty();
        let after_a_pause = budget.run(|| {
            std::thread::sleep(4 * budget.time);
            operation()
        });
        assert_eq!(after_a_pause, Ok(false));

        let before = timeouts();
        let endless =
            budget.run(|| std::iter::repeat_with(operation).try_for_each(|r| r.map(drop)));
        assert_eq!(endless, Err(Error::OutOfTime(budget.time)));
        assert!(timeouts() > before);
    }
}
