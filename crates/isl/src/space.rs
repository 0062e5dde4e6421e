//! Names and spaces.

use std::ffi::{c_char, c_int, c_uint};

use crate::binding::{Argument, Raw, Returned, c_text};
use crate::context::context;
use crate::{Map, PwAff, Result, Set, UnionMap};

/// A kind of dimension. The dimensions of a set are `Out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dim {
    Param = 1,
    In = 2,
    Out = 3,
    Div = 4,
}

impl Argument for Dim {
    type C = c_int;
    fn lend(&self) -> c_int {
        *self as c_int
    }
}

object!(pub Id: isl_id_copy, isl_id_free);
object!(pub Space: isl_space_copy, isl_space_free, isl_space_to_str);
object!(pub LocalSpace: isl_local_space_copy, isl_local_space_free);

impl Id {
    pub fn new(name: &str) -> Self {
        let Some(name) = c_text(name) else { return Self::failed() };
        let user: Raw = std::ptr::null_mut();
        // SAFETY: isl copies the name.
        unsafe {
            Self::receive(
                call!(isl_id_alloc(context() => Raw, name.as_ptr() => *const c_char, user => Raw) -> Raw),
            )
        }
    }

    keeping! { pub fn name(&self) -> Option<String> = isl_id_get_name; }
}

impl Space {
    /// The space of the parameters with these names.
    pub fn of_parameters<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        // SAFETY: the context is this thread's.
        let empty = unsafe {
            Self::receive(call!(isl_space_params_alloc(context() => Raw, 0 => c_uint) -> Raw))
        };
        names.into_iter().fold(empty, |space, name| space.with_parameter(&Id::new(name.as_ref())))
    }

    pub fn unnamed_set(&self, dimensions: usize) -> Self {
        self.params().add_unnamed_tuple(dimensions)
    }

    pub fn parameter_names(&self) -> Result<Vec<String>> {
        let name = |position| self.dim_name(Dim::Param, position).unwrap_or_default();
        Ok((0..self.dim(Dim::Param)?).map(name).collect())
    }

    taking! {
        fn with_parameter(&self, name: &Id) -> Space = isl_space_add_param_id;
        fn add_unnamed_tuple(&self, dimensions: usize) -> Space = isl_space_add_unnamed_tuple_ui;
        pub fn params(&self) -> Space = isl_space_params;
        pub fn domain(&self) -> Space = isl_space_domain;
        pub fn range(&self) -> Space = isl_space_range;
        pub fn align_params(&self, model: &Space) -> Space = isl_space_align_params;
        pub fn map_to(&self, range: &Space) -> Space = isl_space_map_from_domain_and_range;
        pub fn local(&self) -> LocalSpace = isl_local_space_from_space;
        pub fn universe(&self) -> Set = isl_set_universe;
        pub fn empty_set(&self) -> Set = isl_set_empty;
        pub fn universe_map(&self) -> Map = isl_map_universe;
        pub fn empty_map(&self) -> Map = isl_map_empty;
        pub fn empty_union_map(&self) -> UnionMap = isl_union_map_empty;
    }

    keeping! {
        pub fn dim(&self, kind: Dim) -> Result<usize> = isl_space_dim;
        pub fn dim_name(&self, kind: Dim, position: usize) -> Option<String> = isl_space_get_dim_name;
        pub fn is_params(&self) -> Result<bool> = isl_space_is_params;
        pub fn is_wrapping(&self) -> Result<bool> = isl_space_is_wrapping;
        pub fn has_equal_tuples(&self, other: &Space) -> Result<bool> = isl_space_has_equal_tuples;
    }
}

impl LocalSpace {
    taking! {
        pub fn variable(&self, kind: Dim, position: usize) -> PwAff = isl_pw_aff_var_on_domain;
    }
}
