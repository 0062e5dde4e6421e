//! Which cells a kernel can keep in registers, and across which loops.

use jscop_expr::{Expr, Var};
use jscop_isl::{Dim, Map, Result};

use crate::placement::{PlacedAccess, Placement, Shape};

/// Cells that the loops from some depth on only reach through these subscripts.
pub(crate) struct Accumulator {
    pub array: usize,
    pub subscripts: Vec<Expr>,
    /// Whether each instance writes the cell.
    pub must: bool,
}

impl Accumulator {
    pub fn serves(&self, access: &PlacedAccess) -> bool {
        self.array == access.array && Some(&self.subscripts) == access.subscripts.as_ref()
    }
}

pub(crate) fn uses(subscripts: &[Expr], dimension: usize) -> bool {
    subscripts.iter().any(|subscript| subscript.uses(&Var::Dim(dimension)))
}

/// The least depth, from `outermost` on, across whose loops some written cell can stay in a
/// register, and all such cells. The depth is past the last loop if there is none.
pub(crate) fn find(group: &[Placement], outermost: usize) -> Result<(usize, Vec<Accumulator>)> {
    let shape = &group[0].shape;
    let accesses = || group.iter().flat_map(|placement| &placement.accesses);
    for depth in outermost..shape.loops {
        let mut found: Vec<Accumulator> = Vec::new();
        for write in accesses().filter(|access| access.is_write) {
            let Some(subscripts) = write.subscripts.clone() else { continue };
            let moves = (depth..shape.loops).any(|dimension| uses(&subscripts, dimension));
            let candidate = Accumulator { array: write.array, subscripts, must: write.must };
            // A register is loaded in any case, so its cell must be sure to be there.
            let is_certain = accesses().any(|access| access.must && candidate.serves(access));
            if moves
                || !is_certain
                || found.iter().any(|other| other.serves(write))
                || !has_own_cells(write, &candidate, shape, depth)?
            {
                continue;
            }
            let mut is_private = true;
            for other in
                accesses().filter(|other| other.array == write.array && !candidate.serves(other))
            {
                is_private &=
                    pairs_on_one_cell(&write.relation, &other.relation, depth).is_empty()?;
            }
            found.extend(is_private.then_some(candidate));
        }
        if !found.is_empty() {
            return Ok((depth, found));
        }
    }
    Ok((shape.loops, Vec::new()))
}

/// Finds the reads that no write of the same tile meets, where subscripts such as `t mod 2` hide that.
pub(crate) fn mark_apart(group: &mut [Placement]) -> Result<()> {
    let loops = group[0].shape.loops;
    let accesses = group.iter().flat_map(|placement| &placement.accesses);
    let writes = accesses.filter(|access| access.is_write);
    let writes: Vec<_> = writes.map(|write| (write.array, write.relation.clone())).collect();
    for read in group.iter_mut().flat_map(|placement| &mut placement.accesses) {
        if !read.is_write && !read.subscripts.iter().flatten().all(Expr::is_plain) {
            read.is_apart = true;
            for (_, write) in writes.iter().filter(|(array, _)| *array == read.array) {
                read.is_apart &= pairs_on_one_cell(write, &read.relation, loops).is_empty()?;
            }
        }
    }
    Ok(())
}

/// `{ position -> position }` within one iteration of the first `depth` loops.
fn pairs_on_one_cell(first: &Map, second: &Map, depth: usize) -> Map {
    let pairs = first.apply_range(&second.reverse());
    (0..depth).fold(pairs, |pairs, dimension| pairs.equate(Dim::In, dimension, Dim::Out, dimension))
}

/// Whether no two registers, and no two lanes of one, would stand for the same cell.
fn has_own_cells(
    write: &PlacedAccess,
    accumulator: &Accumulator,
    shape: &Shape,
    depth: usize,
) -> Result<bool> {
    if shape.lanes.is_some() && !uses(&accumulator.subscripts, shape.dimensions() - 1) {
        return Ok(false);
    }
    let pairs = pairs_on_one_cell(&write.relation, &write.relation, depth);
    for (dimension, _) in
        shape.points().filter(|(dimension, _)| uses(&accumulator.subscripts, *dimension))
    {
        if !pairs.order_lt(Dim::In, dimension, Dim::Out, dimension).is_empty()? {
            return Ok(false);
        }
    }
    Ok(true)
}
