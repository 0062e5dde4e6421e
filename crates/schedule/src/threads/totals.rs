//! Moves the cells that a loop accumulates in to buffers, of which each chunk can have a copy.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Dim, Result, Set};
use jscop_model::{AccessId, Leaf, Proposal, Scop, Tree};

use crate::copies::buffers::{self, Operand};
use crate::copies::pack::Packing;
use crate::nests::privatize::side;
use crate::threads::Place;
use crate::threads::conflicts::Conflicts;

/// The cells of an array that some statements in a loop update, and no others there touch.
pub(crate) struct Total {
    pub array: usize,
    statements: Vec<usize>,
    /// `{ [counters of the outer loops, subscripts] }`
    pub points: Set,
    /// The coordinates of `points` that vary within one run of the loop, each with a bound.
    sides: Vec<(usize, Expr)>,
}

impl Total {
    /// The loop is at `depth`. `None` if the cells fit no box.
    pub fn new(
        scop: &Scop,
        proposal: &Proposal,
        updates: &[&Leaf],
        array: usize,
        depth: usize,
    ) -> Result<Option<Self>> {
        let of_leaf = |leaf: &&Leaf| {
            let write = &proposal.statements[leaf.statement].accesses
                [halves(proposal, leaf.statement)[1].position];
            let outer = leaf.instances(&proposal.statements).map_by(&leaf.times[..depth]);
            outer.reverse().apply_range(&write.relation).without_tuple(Dim::Out)
        };
        let cells = updates.iter().map(of_leaf).reduce(|all, some| all.union(&some));
        let cells = cells.expect("a total has an update").coalesce();
        let (points, rank, mut sides) = (cells.wrap().flatten(), cells.dim(Dim::Out)?, Vec::new());
        for axis in 0..rank {
            let own = cells.project_out(Dim::Out, axis + 1, rank - axis - 1);
            if !own.project_out(Dim::Out, 0, axis).is_single_valued()? {
                let possible = points.intersect_params(scop.context());
                let Some(size) = side(&possible, depth + axis)? else { return Ok(None) };
                sides.push((depth + axis, size));
            }
        }
        let statements = updates.iter().map(|leaf| leaf.statement).collect();
        Ok(Some(Self { array, statements, points, sides }))
    }

    /// All that the loop at `place` has in the array. `None` unless it only updates that, in boxes.
    pub fn all(
        scop: &Scop,
        proposal: &Proposal,
        place: &Place,
        array: usize,
    ) -> Result<Option<Vec<Self>>> {
        let conflicts = Conflicts::new(proposal, place, place.node(&proposal.order))?;
        if !conflicts.arrays().contains(&array) || !conflicts.commute_on(array) {
            return Ok(None);
        }
        let total = |updates: Vec<&Leaf>| Self::new(scop, proposal, &updates, array, place.depth());
        conflicts.groups_on(array).into_iter().map(total).collect()
    }

    /// Those of `points` that the buffer has.
    pub fn coordinates(&self) -> impl Iterator<Item = usize> {
        self.sides.iter().map(|(coordinate, _)| *coordinate)
    }

    /// The buffer, and the loops that fill it.
    fn pack(&self, proposal: &mut Proposal, depth: usize) -> Result<(usize, Tree)> {
        let mut sites = Vec::new();
        for statement in &self.statements {
            let [read, write] = halves(proposal, *statement);
            let cell = Expr::from_map(&proposal.statements[*statement].touches(write.position))?;
            let point = [vec![Expr::default(); depth], cell].concat();
            sites.extend([(read, point.clone()), (write, point)]);
        }
        let own = depth..self.points.dim(Dim::Out)?;
        let operand = Operand {
            readers: sites.iter().map(|(id, point)| (*id, &point[..])).collect(),
            array: self.array,
            subscripts: &own.clone().map(Expr::dim).collect_vec(),
            iterations: self.points.clone(),
        };
        let packing = Packing {
            sizes: self.sides.iter().map(|(_, size)| size.clone()).collect(),
            subscripts: self.coordinates().map(Expr::dim).collect(),
            loops: own.map(|coordinate| (coordinate, None)).collect(),
        };
        buffers::pack(proposal, &operand, &packing, &(0..depth).map(Expr::dim).collect_vec())
    }
}

/// The read and the write of an update.
fn halves(proposal: &Proposal, statement: usize) -> [AccessId; 2] {
    let reduction = proposal.statements[statement].reduction.as_ref().expect("it is an update");
    [reduction.read, reduction.write].map(|position| AccessId { statement, position })
}

/// The loop, which is at `depth`, between the copies to and from its buffers.
pub(super) fn buffered(
    proposal: &mut Proposal,
    totals: &[Total],
    depth: usize,
    reducing: Tree,
) -> Result<Tree> {
    let packed = totals.iter().map(|total| total.pack(proposal, depth));
    let (arrays, fills): (Vec<_>, Vec<_>) = packed.collect::<Result<_>>()?;
    let drains = fills.iter().map(|fill| buffers::unpack(proposal, fill)).collect_vec();
    let parts = Tree::sequence(fills.into_iter().chain([reducing]).chain(drains));
    Ok(Tree::Private { arrays, body: Box::new(parts) })
}
