//! Runs a recurrence for one panel of a deeper loop at a time, where no dependence crosses that loop.
//! The panel then stays in the cache from one step to the next.

use itertools::Itertools;
use jscop_expr::{Expr, Var};

use crate::arrange::around::Strip;
use crate::arrange::arrangement::{Arrangement, Kernel};

use crate::nests::privatize::side;
use crate::nests::problem::Problem;
use crate::profile::pattern::Pattern;

/// The widths that are tried.
pub(crate) const PANEL_VECTORS: [u32; 2] = [8, 4];

/// Cells that every step updates. They are copied to a buffer for the whole panel and back, since
/// in their array each row of the panel is in a page of its own.
#[derive(Clone)]
pub(crate) struct Resident {
    pub cell: Pattern,
    /// The loop that the panel is cut from.
    pub across: usize,
    /// The other loop that moves the cell, and a bound above its counter.
    pub along: (usize, Expr),
}

impl Resident {
    pub fn strides(&self, width: u32, loops: usize) -> Vec<f64> {
        let stride = |depth| match depth {
            _ if depth == self.across => 1.0,
            _ if depth == self.along.0 => width.into(),
            _ => 0.0,
        };
        (0..loops).map(stride).collect()
    }
}

impl Problem<'_> {
    /// A strip for each width, across a loop that the costliest kernel with one has in its lanes or copies.
    pub fn panels(
        &self,
        members: &[usize],
        depth: usize,
        plain: &Arrangement,
    ) -> Vec<(usize, Strip)> {
        let free = self.loops_free_of_copies(members, depth);
        let kernels = plain.kernels().into_iter().sorted_by(|a, b| b.cycles.total_cmp(&a.cycles));
        let mut groups = kernels.flat_map(|Kernel { group, shape, .. }| {
            [shape.vector, shape.jam].into_iter().flatten().map(move |own| (group, own))
        });
        let Some((group, (across, count))) = groups.find(|(_, (inner, _))| free.contains(inner))
        else {
            return Vec::new();
        };
        let resident = self.resident(members, depth, across);
        let lanes = group.native_lanes();
        let unit = if resident.is_some() { lanes } else { count };
        let strip = |width| Strip {
            outside: depth,
            width,
            positions: members.iter().map(|member| (*member, Expr::dim(across))).collect(),
            resident: resident.clone(),
        };
        let widths = PANEL_VECTORS.map(|vectors| (vectors * lanes).next_multiple_of(unit));
        widths.into_iter().dedup().map(|width| (across, strip(width))).collect()
    }

    fn resident(&self, members: &[usize], depth: usize, across: usize) -> Option<Resident> {
        let (writer, cell) = members.iter().find_map(|member| {
            let write = self.output(*member)?;
            let moving = (depth..write.strides.len()).filter(|inner| write.moves_with(*inner));
            (moving.count() == 2 && write.moves_with(across) && !write.moves_with(depth))
                .then_some((self.member(*member), write))
        })?;
        let along = (depth..writer.loops.len())
            .find(|inner| *inner != across && cell.moves_with(*inner))?;
        // The buffer has a cell for each pair of iterations, so no two may stand for one.
        let has_one_loop = |index: &Expr| {
            index.is_plain() && !(index.uses(&Var::Dim(across)) && index.uses(&Var::Dim(along)))
        };
        let is_injective = cell.subscripts.as_ref()?.iter().all(has_one_loop);
        // No other subscripts may reach these cells, and the writer must reach them all.
        let pattern = |member: usize, access: usize| &self.member(member).patterns[access];
        let is_closed =
            self.open_edges(members, depth).filter(|edge| edge.array == cell.array).all(|edge| {
                [(edge.from, edge.accesses[0]), (edge.to, edge.accesses[1])]
                    .into_iter()
                    .all(|(member, access)| pattern(member, access).is_same_cell(cell))
            });
        let is_alike = members.iter().map(|member| self.member(*member)).all(|member| {
            let mut own =
                member.patterns.iter().filter(|pattern| pattern.is_same_cell(cell)).peekable();
            own.peek().is_none()
                || (own.all(|pattern| pattern.must)
                    && member.loops.len() == writer.loops.len()
                    && member.iterations.is_equal(&writer.iterations) == Ok(true))
        });
        let length =
            side(&writer.iterations.intersect_params(self.scop.context()), along).ok()??;
        (is_injective && is_closed && is_alike && !self.scop.is_stock()).then(|| Resident {
            cell: cell.clone(),
            across,
            along: (along, length),
        })
    }
}
