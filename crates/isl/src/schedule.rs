//! isl's schedule trees and its scheduler.

use crate::{Id, MultiUnionPwAff, Result, SchedulerOptions, UnionMap, UnionSet};

object!(pub Schedule: isl_schedule_copy, isl_schedule_free, isl_schedule_to_str);
object!(pub ScheduleNode: isl_schedule_node_copy, isl_schedule_node_free);
object!(pub ScheduleConstraints: isl_schedule_constraints_copy, isl_schedule_constraints_free);

/// In the order of `enum isl_schedule_node_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Band,
    Context,
    Domain,
    Expansion,
    Extension,
    Filter,
    Leaf,
    Guard,
    Mark,
    Sequence,
    Set,
}

const LOOP_ATOMIC: i32 = 1;

impl UnionSet {
    taking! {
        /// The schedule that leaves these instances unordered.
        pub fn to_schedule(&self) -> Schedule = isl_schedule_from_domain;
        pub fn to_constraints(&self) -> ScheduleConstraints = isl_schedule_constraints_on_domain;
    }
}

impl Schedule {
    taking! {
        pub fn then(&self, later: &Schedule) -> Schedule = isl_schedule_sequence;
        pub fn inside_band(&self, band: &MultiUnionPwAff) -> Schedule = isl_schedule_insert_partial_schedule;
    }

    keeping! {
        pub fn root(&self) -> ScheduleNode = isl_schedule_get_root;
    }

    /// Asks for a single loop, never split by statement, for the outermost band's first member.
    #[must_use]
    pub fn with_atomic_outer_loop(&self) -> Schedule {
        self.root().child(0).with_loop_type(0, LOOP_ATOMIC).schedule()
    }
}

impl ScheduleNode {
    pub fn kind(&self) -> Result<NodeKind> {
        use NodeKind::*;
        let kinds =
            [Band, Context, Domain, Expansion, Extension, Filter, Leaf, Guard, Mark, Sequence, Set];
        Ok(kinds[self.kind_number()?])
    }

    taking! {
        pub fn child(&self, position: usize) -> ScheduleNode = isl_schedule_node_child;
        fn with_loop_type(&self, member: usize, kind: i32) -> ScheduleNode = isl_schedule_node_band_member_set_ast_loop_type;
    }

    keeping! {
        fn kind_number(&self) -> Result<usize> = isl_schedule_node_get_type;
        pub(crate) fn schedule(&self) -> Schedule = isl_schedule_node_get_schedule;
        pub fn children(&self) -> Result<usize> = isl_schedule_node_n_children;
        pub fn domain(&self) -> UnionSet = isl_schedule_node_domain_get_domain;
        pub fn filter(&self) -> UnionSet = isl_schedule_node_filter_get_filter;
        pub fn band(&self) -> MultiUnionPwAff = isl_schedule_node_band_get_partial_schedule;
        pub fn is_permutable(&self) -> Result<bool> = isl_schedule_node_band_get_permutable;
        pub fn mark(&self) -> Id = isl_schedule_node_mark_get_id;
    }
}

impl ScheduleConstraints {
    #[must_use]
    pub fn solve(&self, options: SchedulerOptions) -> Schedule {
        options.apply();
        self.compute_schedule()
    }

    taking! {
        pub fn with_validity(&self, pairs: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_validity;
        pub fn with_proximity(&self, pairs: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_proximity;
        pub fn with_coincidence(&self, pairs: &UnionMap) -> ScheduleConstraints = isl_schedule_constraints_set_coincidence;
        fn compute_schedule(&self) -> Schedule = isl_schedule_constraints_compute_schedule;
    }
}
