//! `panel`: runs a recurrence for one panel of a deeper loop at a time, where no dependence crosses
//! that loop. The panel then stays in the cache from one step to the next.
//!
//! ```text
//! for k in 0..n                 for p in 0..m / 64
//!   for j in 0..m           =>    for k in 0..n
//!     step(k, j)                    for j in 64p..64p + 64
//!                                     step(k, j)
//! ```

use jscop_expr::{Expr, Var};

use crate::layout::around::{Strip, Strips};
use crate::nests::privatize::side;
use crate::nests::problem::Problem;
use crate::profile::pattern::Pattern;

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

impl Problem {
    /// Around the loop at `depth`, of so many iterations of the one at `across`.
    pub fn panels(
        &self,
        members: &[usize],
        [depth, across]: [usize; 2],
        width: u32,
        resident: Option<Resident>,
    ) -> Strips {
        let (names, first) = (self.group_name(members), self.name(members[0]));
        let packed = if resident.is_some() { " packed" } else { "" };
        let positions = members.iter().map(|member| (*member, Expr::dim(across))).collect();
        Strips {
            loops: vec![Strip { outside: depth, width, positions, resident }],
            cached: 0.0,
            step: format!("panel {names}.{depth} {first}.{across} {width}{packed}"),
            purpose: format!("loop {across} in{packed} panels of {width}"),
        }
    }

    pub fn resident(&self, members: &[usize], depth: usize, across: usize) -> Option<Resident> {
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
        (is_injective && is_closed && is_alike && self.may_copy).then(|| Resident {
            cell: cell.clone(),
            across,
            along: (along, length),
        })
    }
}
