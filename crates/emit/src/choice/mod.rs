//! Which of a nest's versions runs: by the sizes, by the processor, and by the clock.

pub(crate) mod clock;
pub(crate) mod versions;
