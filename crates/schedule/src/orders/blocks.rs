//! `block`: blocks a loop whose every step reads rows or columns that other steps write.
//!
//! The statements are cut by whether they touch rows of the current block of steps, of an earlier
//! one or of a later one. Most instances touch none of the current block's. Once they are statements
//! of their own, distribution takes them out of the recurrence, and they form a plain product.
//!
//! ```text
//! for k in 0..n                  for b in 0..n / 96
//!   for i in k + 1..n        =>    for k in block b
//!     x[i] -= l[i][k] * x[k]         for i in k + 1..n
//!                                      if i in block b:    x[i] -= l[i][k] * x[k]
//!                                      if i after block b: x[i] -= l[i][k] * x[k]
//! ```

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_isl::Result;

use crate::nests::placing::moves_from;
use crate::nests::problem::{Problem, Taken};
use crate::nests::skeleton::Side;
use crate::orders::parts::Parts;

/// Each one triples the number of parts.
const MAX_CUTS: usize = 2;

/// One dimension of an array, in which a step works on the index `sign * step + start`.
struct Axis {
    array: usize,
    dimension: usize,
    sign: i128,
    start: Expr,
}

impl Problem {
    /// The statements in parts, seated with a loop over blocks of `size` steps around the loop at
    /// `depth`. A size of 1 only cuts them. `None` if `hot` has nothing to be cut by.
    pub fn in_blocks(&self, hot: usize, depth: usize, size: u32) -> Result<Option<Self>> {
        let nest = self.nest(hot, depth);
        let axes = self.axes(&nest, depth);
        if self.cuts(hot, &nest, &axes, depth).is_empty() {
            return Ok(None);
        }
        let mut parts = Parts::new(&self.scop);
        let block_loop = self.skeleton.unused_loop();
        for (member, mut seat) in self.skeleton.seats().into_iter().enumerate() {
            if !nest.contains(&member) {
                parts.add(seat, [])?;
                continue;
            }
            let cuts = self.cuts(member, &nest, &axes, depth);
            let cuts = cuts.iter().map(|cut| cut.at(&seat.counters)).collect_vec();
            let (step, size) = (seat.counters[depth].clone(), i128::from(size));
            let start = step.floor_div(size) * size;
            if size > 1 {
                seat.counters.splice(depth..=depth, [step.floor_div(size), step.modulo(size)]);
                seat.loops.insert(depth, block_loop);
            }
            let space = self.scop.statements()[seat.statement].domain.space();
            let piece = |sides: Vec<Side>| {
                let conditions = cuts.iter().zip(&sides).map(|(cut, side)| match *side {
                    Side::Before => Cond::less(cut, &start),
                    Side::Within => {
                        Cond::all([Cond::at_most(&start, cut), Cond::less(cut, &start + size)])
                    }
                    _ => Cond::at_most(&start + size, cut),
                });
                let piece = Cond::all(conditions).to_set(&space);
                (sides, piece)
            };
            let sides = cuts
                .iter()
                .map(|_| [Side::Before, Side::Within, Side::After])
                .multi_cartesian_product();
            parts.add(seat, sides.filter(|sides| !sides.is_empty()).map(piece))?;
        }
        let how = if size > 1 { "into blocks of steps" } else { "at each step's row" };
        let taken = Taken {
            step: format!("block {}.{depth} {size}", self.name(hot)),
            note: format!("the recurrence of loop {depth} is cut {how}"),
        };
        parts.finish().map_or(Ok(None), |parts| self.in_parts(parts, taken))
    }

    /// The dimensions of written arrays that the step alone subscripts somewhere.
    fn axes(&self, nest: &[usize], depth: usize) -> Vec<Axis> {
        let patterns = || nest.iter().flat_map(|member| &self.member(*member).patterns);
        let is_written = |array| patterns().any(|write| write.is_write && write.array == array);
        let mut axes = Vec::new();
        for pattern in patterns().filter(|pattern| is_written(pattern.array)) {
            for (dimension, subscript) in pattern.subscripts.iter().flatten().enumerate() {
                let sign = subscript.constant_stride(&Var::Dim(depth));
                if let Some(sign @ (1 | -1)) = sign.filter(|_| !moves_from(subscript, depth + 1)) {
                    let start = subscript.with(&Var::Dim(depth), &0.into());
                    axes.push(Axis { array: pattern.array, dimension, sign, start });
                }
            }
        }
        axes.into_iter().unique_by(|axis| (axis.array, axis.dimension)).collect()
    }

    /// For each other index that the member has on an axis, the step that works on it.
    fn cuts(&self, member: usize, nest: &[usize], axes: &[Axis], depth: usize) -> Vec<Expr> {
        let own = |member: usize| {
            self.member(member).patterns.iter().cartesian_product(axes).filter_map(
                |(pattern, axis)| {
                    let index = pattern.subscripts.as_ref()?.get(axis.dimension)?;
                    (pattern.array == axis.array
                        && moves_from(index, depth + 1)
                        && index.is_plain())
                    .then(|| (index - &axis.start) * axis.sign)
                },
            )
        };
        // Statements in the same loops are cut alike.
        let alike = nest.iter().flat_map(|other| {
            let shared = self.member(member).shared_loops(self.member(*other));
            own(*other).filter(move |cut| !moves_from(cut, shared))
        });
        alike.sorted().unique_by(Expr::variables).take(MAX_CUTS).collect()
    }
}
