//! Rectangular tiling of isl's schedule trees.

use crate::{MultiUnionPwAff, NodeKind, Result, Schedule, ScheduleNode, UnionPwAff, Val};

impl Schedule {
    /// Puts tile loops around each permutable band of two loops or more, and counts those bands.
    /// The last size serves all deeper loops; with no sizes, nothing is tiled.
    pub fn tiled(&self, sizes: &[u16]) -> Result<(Schedule, usize)> {
        let mut bands = 0;
        Ok((tile_below(self.root(), sizes, &mut bands)?.schedule(), bands))
    }
}

fn tile_below(mut node: ScheduleNode, sizes: &[u16], bands: &mut usize) -> Result<ScheduleNode> {
    for position in 0..node.children()? {
        node = tile_below(node.child(position), sizes, bands)?.up();
    }
    let Some(last) = sizes.last() else { return Ok(node) };
    if node.kind()? != NodeKind::Band || !node.is_permutable()? || node.band().size()? < 2 {
        return Ok(node);
    }
    let mut tiles = node.band();
    for member in 0..tiles.size()? {
        let size = i128::from(*sizes.get(member).unwrap_or(last)).into();
        tiles = tiles.with_member(member, &tiles.at(member).divided_by(&size).rounded_down());
    }
    *bands += 1;
    Ok(node.under_band(&tiles))
}

impl ScheduleNode {
    taking! {
        fn up(&self) -> ScheduleNode = isl_schedule_node_parent;
        fn under_band(&self, band: &MultiUnionPwAff) -> ScheduleNode = isl_schedule_node_insert_partial_schedule;
    }
}

impl UnionPwAff {
    taking! {
        fn divided_by(&self, divisor: &Val) -> UnionPwAff = isl_union_pw_aff_scale_down_val;
        fn rounded_down(&self) -> UnionPwAff = isl_union_pw_aff_floor;
    }
}

impl MultiUnionPwAff {
    taking! {
        fn with_member(&self, position: usize, member: &UnionPwAff) -> MultiUnionPwAff = isl_multi_union_pw_aff_set_at;
    }
}
