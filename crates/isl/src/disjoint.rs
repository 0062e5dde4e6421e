//! Sets whose disjuncts do not overlap.

use crate::Set;

impl Set {
    taking! { pub fn make_disjoint(&self) -> Set = isl_set_make_disjoint; }
}
