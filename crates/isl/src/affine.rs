//! Numbers and quasi-affine functions.

use std::ffi::c_int;

use crate::binding::{Argument, Raw, Returned};
use crate::context::{context, failure};
use crate::{Dim, Error, Id, Map, Result, Set};

object!(pub Val: isl_val_copy, isl_val_free, isl_val_to_str);
object!(pub Aff: isl_aff_copy, isl_aff_free, isl_aff_to_str);
object!(pub Constraint: isl_constraint_copy, isl_constraint_free);
object!(pub MultiAff: isl_multi_aff_copy, isl_multi_aff_free, isl_multi_aff_to_str);
object!(pub PwAff: isl_pw_aff_copy, isl_pw_aff_free, isl_pw_aff_to_str);
object!(pub PwMultiAff: isl_pw_multi_aff_copy, isl_pw_multi_aff_free, isl_pw_multi_aff_to_str);
object!(pub UnionPwAff: isl_union_pw_aff_copy, isl_union_pw_aff_free, isl_union_pw_aff_to_str);
object!(pub MultiUnionPwAff: isl_multi_union_pw_aff_copy, isl_multi_union_pw_aff_free,
    isl_multi_union_pw_aff_to_str);

list!(PwAffList of PwAff: isl_pw_aff_list_copy, isl_pw_aff_list_free,
    isl_pw_aff_list_size, isl_pw_aff_list_get_at;
    /// One function a space, in no particular order.
    UnionPwAff::functions = isl_union_pw_aff_get_pw_aff_list);

impl From<i128> for Val {
    fn from(value: i128) -> Self {
        let magnitude = value.unsigned_abs();
        let chunks = [magnitude as u64, (magnitude >> 64) as u64];
        // SAFETY: isl reads two chunks of eight bytes, the least significant first.
        let magnitude = unsafe {
            Self::receive(call!(isl_val_int_from_chunks(
                context() => Raw, 2 => usize, 8 => usize, chunks.as_ptr() => *const u64
            ) -> Raw))
        };
        if value < 0 { magnitude.negate() } else { magnitude }
    }
}

impl Val {
    /// The value, or `None` for a fraction, an infinity or NaN. Its magnitude is under 2^64.
    pub fn integer(&self) -> Result<Option<i128>> {
        if !self.is_integer()? {
            return Ok(None);
        }
        let mut magnitude = 0u64;
        // SAFETY: the value is a valid integer, and isl writes the one chunk that it counted.
        unsafe {
            if call!(isl_val_n_abs_num_chunks(self.0 => Raw, 8 => usize) -> c_int) > 1 {
                return Err(Error::TooLarge);
            }
            call!(isl_val_get_abs_num_chunks(self.0 => Raw, 8 => usize, &raw mut magnitude => *mut u64) -> c_int);
        }
        let magnitude = i128::from(magnitude);
        Ok(Some(if self.is_negative()? { -magnitude } else { magnitude }))
    }

    /// The value, where anything but an integer is an error.
    pub fn to_integer(&self) -> Result<i128> {
        self.integer()?.ok_or_else(|| Error::Failed("an integer was expected".into()))
    }

    taking! { fn negate(&self) -> Val = isl_val_neg; }

    keeping! {
        fn is_integer(&self) -> Result<bool> = isl_val_is_int;
        fn is_negative(&self) -> Result<bool> = isl_val_is_neg;
    }
}

impl Aff {
    taking! {
        pub fn scale(&self, factor: &Val) -> Aff = isl_aff_scale_val;
        pub fn to_piecewise(&self) -> PwAff = isl_pw_aff_from_aff;
    }

    keeping! {
        pub fn dim(&self, kind: Dim) -> Result<usize> = isl_aff_dim;
        pub fn dim_name(&self, kind: Dim, position: usize) -> Option<String> = isl_aff_get_dim_name;
        pub fn constant(&self) -> Val = isl_aff_get_constant_val;
        pub fn coefficient(&self, kind: Dim, position: usize) -> Val = isl_aff_get_coefficient_val;
        pub fn denominator(&self) -> Val = isl_aff_get_denominator_val;
        /// The fraction whose floor a division is.
        pub fn div(&self, position: usize) -> Aff = isl_aff_get_div;
        pub fn is_constant(&self) -> Result<bool> = isl_aff_is_cst;
    }
}

impl Constraint {
    keeping! {
        /// The function that the constraint says is zero, or at least zero.
        pub fn function(&self) -> Aff = isl_constraint_get_aff;
        pub fn is_equality(&self) -> Result<bool> = isl_constraint_is_equality;
    }
}

impl MultiAff {
    keeping! {
        pub fn size(&self) -> Result<usize> = isl_multi_aff_size;
        pub fn at(&self, position: usize) -> Aff = isl_multi_aff_get_at;
    }
}

type PieceVisitor = unsafe extern "C" fn(Raw, Raw, Raw) -> c_int;

unsafe extern "C" fn collect_piece<F: Returned<C = Raw>>(
    domain: Raw,
    function: Raw,
    pieces: Raw,
) -> c_int {
    // SAFETY: `pieces` is the vector that `pieces!` passed, and isl gives up both objects.
    unsafe { (*pieces.cast::<Vec<(Set, F)>>()).push((Set::receive(domain), F::receive(function))) };
    0
}

macro_rules! pieces {
    ($function:ident, $foreach:ident) => {
        /// The disjoint domains, each with the function that holds there.
        pub fn pieces(&self) -> Result<Vec<(Set, $function)>> {
            let mut pieces = Vec::new();
            let visitor: PieceVisitor = collect_piece::<$function>;
            let user: Raw = (&raw mut pieces).cast();
            // SAFETY: the visitor is instantiated for the vector's type, which outlives the call.
            let failed = self.is_failed()
                || unsafe { call!($foreach(self.0 => Raw, visitor => PieceVisitor, user => Raw) -> c_int) } < 0;
            if failed { Err(failure()) } else { Ok(pieces) }
        }
    };
}

impl PwAff {
    pieces!(Aff, isl_pw_aff_foreach_piece);

    taking! {
        pub fn add(&self, other: &PwAff) -> PwAff = isl_pw_aff_add;
        pub fn sub(&self, other: &PwAff) -> PwAff = isl_pw_aff_sub;
        pub fn min(&self, other: &PwAff) -> PwAff = isl_pw_aff_min;
        pub fn max(&self, other: &PwAff) -> PwAff = isl_pw_aff_max;
        /// Defined where either is; the sum where both are.
        pub fn union_add(&self, other: &PwAff) -> PwAff = isl_pw_aff_union_add;
        pub fn scale(&self, factor: &Val) -> PwAff = isl_pw_aff_scale_val;
        pub fn scale_down(&self, divisor: &Val) -> PwAff = isl_pw_aff_scale_down_val;
        pub fn modulo(&self, divisor: &Val) -> PwAff = isl_pw_aff_mod_val;
        pub fn floor(&self) -> PwAff = isl_pw_aff_floor;
        pub fn domain(&self) -> Set = isl_pw_aff_domain;
        pub fn intersect_domain(&self, set: &Set) -> PwAff = isl_pw_aff_intersect_domain;
        pub fn coalesce(&self) -> PwAff = isl_pw_aff_coalesce;
        pub fn with_tuple(&self, kind: Dim, name: &Id) -> PwAff = isl_pw_aff_set_tuple_id;
        pub fn non_negative(&self) -> Set = isl_pw_aff_nonneg_set;
        pub fn zero(&self) -> Set = isl_pw_aff_zero_set;
        /// `{ a -> b : self(a) = other(b) }`
        pub fn eq_map(&self, other: &PwAff) -> Map = isl_pw_aff_eq_map;
        /// `{ a -> b : self(a) < other(b) }`
        pub fn lt_map(&self, other: &PwAff) -> Map = isl_pw_aff_lt_map;
        /// `{ a -> b : self(a) > other(b) }`
        pub fn gt_map(&self, other: &PwAff) -> Map = isl_pw_aff_gt_map;
        pub fn to_map(&self) -> Map = isl_map_from_pw_aff;
        pub fn to_union(&self) -> UnionPwAff = isl_union_pw_aff_from_pw_aff;
    }

    keeping! {
        pub fn plain_is_equal(&self, other: &PwAff) -> Result<bool> = isl_pw_aff_plain_is_equal;
        pub fn involves_nan(&self) -> Result<bool> = isl_pw_aff_involves_nan;
    }
}

impl PwMultiAff {
    pieces!(MultiAff, isl_pw_multi_aff_foreach_piece);

    /// One function for each output dimension.
    pub fn outputs(&self) -> Result<Vec<PwAff>> {
        Ok((0..self.dim(Dim::Out)?).map(|position| self.at(position)).collect())
    }

    taking! {
        pub fn coalesce(&self) -> PwMultiAff = isl_pw_multi_aff_coalesce;
    }

    keeping! {
        fn dim(&self, kind: Dim) -> Result<usize> = isl_pw_multi_aff_dim;
        fn at(&self, position: usize) -> PwAff = isl_pw_multi_aff_get_at;
    }
}

impl UnionPwAff {
    taking! {
        pub fn union_add(&self, other: &UnionPwAff) -> UnionPwAff = isl_union_pw_aff_union_add;
        pub fn to_multi(&self) -> MultiUnionPwAff = isl_multi_union_pw_aff_from_union_pw_aff;
    }
}

impl MultiUnionPwAff {
    keeping! {
        pub fn size(&self) -> Result<usize> = isl_multi_union_pw_aff_size;
        pub fn at(&self, position: usize) -> UnionPwAff = isl_multi_union_pw_aff_get_at;
    }
}
