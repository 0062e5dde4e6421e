//! The order of the run-time checks.
//!
//! An early read is made at the first stage that knows all that its safety rests on, and is
//! confirmed by the stage that shows its cell not to be written. Nothing that relies on its value
//! being the original's may come before that.

/// The steps before the new loops, in the order in which they run. Each is made only if all before
/// it have passed, and so may take for granted what those have shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// Loads the sizes and pointers that the parameters are made of. Nothing is known yet.
    Preliminaries,
    /// Tests the parameters, and reads no memory. From here on no error exit is taken, every loop
    /// ends, and the arrays that have no table of rows are apart.
    Conditions,
    /// Tests data. From here on the domains are those of the original.
    Probes,
    /// Reads the tables of rows, and shows all memory to be apart.
    RowCheck,
}

impl Stage {
    /// The one that shows a cell to be apart from everything that the region writes.
    pub(super) fn of_overlap_check(has_rows: bool) -> Self {
        if has_rows { Self::RowCheck } else { Self::Conditions }
    }
}
