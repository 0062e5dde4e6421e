//! What can be read off an object's form, without solving anything.

use crate::{Dim, Map, Result, Val};

impl Map {
    /// Each output's value, where that is plainly one small number.
    pub fn constant_outputs(&self) -> Result<Vec<Option<i128>>> {
        let constant = |position| self.fixed_value(Dim::Out, position).integer().ok().flatten();
        Ok((0..self.dim(Dim::Out)?).map(constant).collect())
    }

    keeping! {
        fn fixed_value(&self, kind: Dim, position: usize) -> Val = isl_map_plain_get_val_if_fixed;
    }
}
