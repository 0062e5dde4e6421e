//! The points of a set, one by one.

use std::ffi::c_int;

use crate::binding::{Argument, Raw, Returned};
use crate::context::{failure, pending_error};
use crate::{Dim, Point, Result, Set};

type Visitor = unsafe extern "C" fn(Raw, Raw) -> c_int;

/// The points so far, and how many are wanted.
type Collected = (Vec<Point>, usize);

unsafe extern "C" fn collect(point: Raw, collected: Raw) -> c_int {
    // SAFETY: `collected` is what `points` passed, and isl gives up the point.
    let ((points, limit), point) =
        unsafe { (&mut *collected.cast::<Collected>(), Point::receive(point)) };
    points.push(point);
    if points.len() < *limit { 0 } else { -1 }
}

impl Set {
    /// The coordinates of up to `limit` points of a finite set whose parameters are fixed.
    pub fn points(&self, limit: usize) -> Result<Vec<Vec<i128>>> {
        if (&self).is_failed() {
            return Err(failure());
        }
        let mut collected: Collected = (Vec::new(), limit);
        let user: Raw = (&raw mut collected).cast();
        // SAFETY: the set is valid, and `collected` outlives the call.
        unsafe {
            call!(isl_set_foreach_point(self.0 => Raw, collect => Visitor, user => Raw) -> c_int);
        }
        // isl's own result is the same for an error and for stopping at the limit.
        pending_error()?;
        let dimensions = self.dim(Dim::Out)?;
        let coordinates = |point: &Point| {
            (0..dimensions)
                .map(|position| point.coordinate(Dim::Out, position).to_integer())
                .collect()
        };
        collected.0.iter().take(limit).map(coordinates).collect()
    }
}
