//! Sets and relations of integer points.

use crate::{Constraint, Dim, Id, PwAff, PwMultiAff, Result, Space, Val};

object!(pub BasicSet: isl_basic_set_copy, isl_basic_set_free, isl_basic_set_to_str);
object!(pub Set: isl_set_copy, isl_set_free, isl_set_to_str);
object!(pub Map: isl_map_copy, isl_map_free, isl_map_to_str);
object!(pub UnionSet: isl_union_set_copy, isl_union_set_free, isl_union_set_to_str);
object!(pub UnionMap: isl_union_map_copy, isl_union_map_free, isl_union_map_to_str);
object!(pub Point: isl_point_copy, isl_point_free, isl_point_to_str);

list!(BasicSetList of BasicSet: isl_basic_set_list_copy, isl_basic_set_list_free,
    isl_basic_set_list_size, isl_basic_set_list_get_at;
    Set::basic_sets = isl_set_get_basic_set_list);
list!(ConstraintList of Constraint: isl_constraint_list_copy, isl_constraint_list_free,
    isl_constraint_list_size, isl_constraint_list_get_at;
    /// Needs known divisions: see [`Set::compute_divs`].
    BasicSet::constraints = isl_basic_set_get_constraint_list);
list!(SetList of Set: isl_set_list_copy, isl_set_list_free, isl_set_list_size, isl_set_list_get_at;
    /// In no particular order.
    UnionSet::sets = isl_union_set_get_set_list);
list!(MapList of Map: isl_map_list_copy, isl_map_list_free, isl_map_list_size, isl_map_list_get_at;
    /// In no particular order.
    UnionMap::maps = isl_union_map_get_map_list);

impl BasicSet {
    taking! { pub fn to_set(&self) -> Set = isl_set_from_basic_set; }
}

impl Set {
    /// `{ point -> [functions] }`
    #[must_use]
    pub fn map_by<'a>(&self, functions: impl IntoIterator<Item = &'a PwAff>) -> Map {
        let append = |map: Map, function: &PwAff| map.flat_range_product(&function.to_map());
        functions.into_iter().fold(self.map_to_nothing(), append)
    }

    taking! {
        pub fn intersect(&self, other: &Set) -> Set = isl_set_intersect;
        pub fn intersect_params(&self, other: &Set) -> Set = isl_set_intersect_params;
        pub fn union(&self, other: &Set) -> Set = isl_set_union;
        pub fn subtract(&self, other: &Set) -> Set = isl_set_subtract;
        pub fn complement(&self) -> Set = isl_set_complement;
        pub fn apply(&self, map: &Map) -> Set = isl_set_apply;
        pub fn params(&self) -> Set = isl_set_params;
        pub fn to_zero_dimensional(&self) -> Set = isl_set_from_params;
        pub fn coalesce(&self) -> Set = isl_set_coalesce;
        pub fn flatten(&self) -> Set = isl_set_flatten;
        pub fn detect_equalities(&self) -> Set = isl_set_detect_equalities;
        pub fn remove_redundancies(&self) -> Set = isl_set_remove_redundancies;
        pub fn compute_divs(&self) -> Set = isl_set_compute_divs;
        /// With disjuncts that do not overlap.
        pub fn make_disjoint(&self) -> Set = isl_set_make_disjoint;
        /// A superset without existential variables.
        pub fn remove_divs(&self) -> Set = isl_set_remove_divs;
        pub fn simple_hull(&self) -> BasicSet = isl_set_simple_hull;
        pub fn gist(&self, context: &Set) -> Set = isl_set_gist;
        pub fn gist_params(&self, context: &Set) -> Set = isl_set_gist_params;
        pub fn add_dims(&self, kind: Dim, count: usize) -> Set = isl_set_add_dims;
        pub fn project_out(&self, kind: Dim, first: usize, count: usize) -> Set = isl_set_project_out;
        /// Frees dimensions of their constraints, and keeps them in the space.
        pub fn eliminate(&self, kind: Dim, first: usize, count: usize) -> Set = isl_set_eliminate;
        pub fn move_dims(&self, to: Dim, at: usize, from: Dim, first: usize, count: usize) -> Set = isl_set_move_dims;
        pub fn fix(&self, kind: Dim, position: usize, value: &Val) -> Set = isl_set_fix_val;
        pub fn lower_bound(&self, kind: Dim, position: usize, value: &Val) -> Set = isl_set_lower_bound_val;
        pub fn upper_bound(&self, kind: Dim, position: usize, value: &Val) -> Set = isl_set_upper_bound_val;
        pub fn with_tuple(&self, name: &Id) -> Set = isl_set_set_tuple_id;
        pub fn without_tuple(&self) -> Set = isl_set_reset_tuple_id;
        pub fn with_dim_name(&self, kind: Dim, position: usize, name: &Id) -> Set = isl_set_set_dim_id;
        pub fn align_params(&self, model: &Space) -> Set = isl_set_align_params;
        pub fn drop_unused_params(&self) -> Set = isl_set_drop_unused_params;
        /// The least value of a dimension, as a function of the parameters.
        pub fn dim_min(&self, position: usize) -> PwAff = isl_set_dim_min;
        pub fn dim_max(&self, position: usize) -> PwAff = isl_set_dim_max;
        pub fn sample_point(&self) -> Point = isl_set_sample_point;
        pub fn identity(&self) -> Map = isl_set_identity;
        pub fn unwrap_map(&self) -> Map = isl_set_unwrap;
        /// The relation from every point of this set to every point of `range`.
        pub fn map_to(&self, range: &Set) -> Map = isl_map_from_domain_and_range;
        /// The relation from every point of this set to `[]`.
        pub fn map_to_nothing(&self) -> Map = isl_map_from_domain;
        pub fn constant(&self, value: &Val) -> PwAff = isl_pw_aff_val_on_domain;
        pub fn parameter(&self, name: &Id) -> PwAff = isl_pw_aff_param_on_domain_id;
        pub fn to_union(&self) -> UnionSet = isl_union_set_from_set;
    }

    keeping! {
        pub fn space(&self) -> Space = isl_set_get_space;
        pub fn dim(&self, kind: Dim) -> Result<usize> = isl_set_dim;
        pub fn tuple_name(&self) -> Option<String> = isl_set_get_tuple_name;
        pub fn is_empty(&self) -> Result<bool> = isl_set_is_empty;
        pub fn is_subset(&self, other: &Set) -> Result<bool> = isl_set_is_subset;
        pub fn is_equal(&self, other: &Set) -> Result<bool> = isl_set_is_equal;
        pub fn is_disjoint(&self, other: &Set) -> Result<bool> = isl_set_is_disjoint;
        /// Whether the set is finite for each value of the parameters.
        pub fn is_bounded(&self) -> Result<bool> = isl_set_is_bounded;
        pub fn plain_is_equal(&self, other: &Set) -> Result<bool> = isl_set_plain_is_equal;
        pub fn plain_is_universe(&self) -> Result<bool> = isl_set_plain_is_universe;
        pub fn involves_dims(&self, kind: Dim, first: usize, count: usize) -> Result<bool> = isl_set_involves_dims;
        pub fn disjuncts(&self) -> Result<usize> = isl_set_n_basic_set;
    }
}

impl Map {
    taking! {
        pub fn intersect(&self, other: &Map) -> Map = isl_map_intersect;
        pub fn intersect_domain(&self, set: &Set) -> Map = isl_map_intersect_domain;
        pub fn intersect_range(&self, set: &Set) -> Map = isl_map_intersect_range;
        pub fn intersect_params(&self, set: &Set) -> Map = isl_map_intersect_params;
        pub fn union(&self, other: &Map) -> Map = isl_map_union;
        pub fn subtract(&self, other: &Map) -> Map = isl_map_subtract;
        pub fn reverse(&self) -> Map = isl_map_reverse;
        /// `{ a -> c }` from this `{ a -> b }` and `{ b -> c }`.
        pub fn apply_range(&self, other: &Map) -> Map = isl_map_apply_range;
        /// `{ c -> b }` from this `{ a -> b }` and `{ a -> c }`.
        pub fn apply_domain(&self, other: &Map) -> Map = isl_map_apply_domain;
        pub fn flat_range_product(&self, other: &Map) -> Map = isl_map_flat_range_product;
        pub fn domain(&self) -> Set = isl_map_domain;
        pub fn range(&self) -> Set = isl_map_range;
        pub fn wrap(&self) -> Set = isl_map_wrap;
        pub fn deltas(&self) -> Set = isl_map_deltas;
        pub fn coalesce(&self) -> Map = isl_map_coalesce;
        pub fn detect_equalities(&self) -> Map = isl_map_detect_equalities;
        pub fn gist_domain(&self, context: &Set) -> Map = isl_map_gist_domain;
        pub fn gist_range(&self, context: &Set) -> Map = isl_map_gist_range;
        pub fn lexmax(&self) -> Map = isl_map_lexmax;
        pub fn add_dims(&self, kind: Dim, count: usize) -> Map = isl_map_add_dims;
        pub fn project_out(&self, kind: Dim, first: usize, count: usize) -> Map = isl_map_project_out;
        pub fn equate(&self, kind: Dim, position: usize, other_kind: Dim, other_position: usize) -> Map = isl_map_equate;
        pub fn order_lt(&self, kind: Dim, position: usize, other_kind: Dim, other_position: usize) -> Map = isl_map_order_lt;
        pub fn order_gt(&self, kind: Dim, position: usize, other_kind: Dim, other_position: usize) -> Map = isl_map_order_gt;
        pub fn with_tuple(&self, kind: Dim, name: &Id) -> Map = isl_map_set_tuple_id;
        pub fn without_tuple(&self, kind: Dim) -> Map = isl_map_reset_tuple_id;
        pub fn flatten_range(&self) -> Map = isl_map_flatten_range;
        pub fn align_params(&self, model: &Space) -> Map = isl_map_align_params;
        /// Fails unless the relation is single-valued.
        pub fn to_function(&self) -> PwMultiAff = isl_pw_multi_aff_from_map;
        pub fn to_union(&self) -> UnionMap = isl_union_map_from_map;
    }

    keeping! {
        pub fn space(&self) -> Space = isl_map_get_space;
        pub fn dim(&self, kind: Dim) -> Result<usize> = isl_map_dim;
        pub fn tuple_name(&self, kind: Dim) -> Option<String> = isl_map_get_tuple_name;
        pub fn is_empty(&self) -> Result<bool> = isl_map_is_empty;
        pub fn is_subset(&self, other: &Map) -> Result<bool> = isl_map_is_subset;
        pub fn is_equal(&self, other: &Map) -> Result<bool> = isl_map_is_equal;
        pub fn is_single_valued(&self) -> Result<bool> = isl_map_is_single_valued;
        pub fn is_injective(&self) -> Result<bool> = isl_map_is_injective;
        pub fn plain_is_equal(&self, other: &Map) -> Result<bool> = isl_map_plain_is_equal;
        pub fn plain_is_empty(&self) -> Result<bool> = isl_map_plain_is_empty;
    }
}

impl UnionSet {
    taking! {
        pub fn union(&self, other: &UnionSet) -> UnionSet = isl_union_set_union;
    }

    keeping! {
        pub fn space(&self) -> Space = isl_union_set_get_space;
    }
}

impl UnionMap {
    taking! {
        pub fn union(&self, other: &UnionMap) -> UnionMap = isl_union_map_union;
    }
}

impl Point {
    keeping! {
        pub fn coordinate(&self, kind: Dim, position: usize) -> Val = isl_point_get_coordinate_val;
    }

    taking! { pub fn to_set(&self) -> Set = isl_set_from_point; }
}
