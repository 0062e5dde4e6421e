//! The cost model's view of any proposal, whoever made it.

use jscop_expr::{Atom, Expr, Var};
use jscop_isl::{Dim, Result};
use jscop_model::{Error, Leaf, Machine, Mark, Proposal, Scop, Tree};

use crate::cost::nest::{ENTRY_CYCLES, Loop, Nest, Tile, USUALLY_TAKEN};
use crate::profile::extents::extents;
use crate::profile::pattern::Pattern;
use crate::profile::sample::{Sample, nominal_parameters};
use crate::profile::work::Work;

/// Cycles at nominal sizes. It is only good for comparing proposals for one SCoP.
pub fn estimate(scop: &Scop, proposal: &Proposal) -> Result<f64, Error> {
    Ok(of_tree(scop, proposal, &proposal.order, &[], &nominal_parameters(scop)?)?)
}

fn of_tree(
    scop: &Scop,
    proposal: &Proposal,
    tree: &Tree,
    marks: &[Option<Mark>],
    sample: &Sample,
) -> Result<f64> {
    match tree {
        Tree::Leaf(leaf) => of_leaf(scop, proposal, leaf, marks, sample, scop.machine()),
        Tree::Loop { mark, body } => {
            of_tree(scop, proposal, body, &[marks, &[*mark]].concat(), sample)
        }
        _ => {
            tree.children().iter().map(|child| of_tree(scop, proposal, child, marks, sample)).sum()
        }
    }
}

pub(super) fn of_leaf(
    scop: &Scop,
    proposal: &Proposal,
    leaf: &Leaf,
    marks: &[Option<Mark>],
    sample: &Sample,
    machine: Machine,
) -> Result<f64> {
    let (statement, instances) =
        (&proposal.statements[leaf.statement], leaf.instances(&proposal.statements));
    let coordinates: Vec<_> = (0..instances.dim(Dim::Out)?).map(Expr::dim).collect();
    let patterns = statement.accesses.iter().map(|access| {
        Pattern::new(
            access,
            &proposal.arrays[access.array],
            &coordinates,
            coordinates.len(),
            sample,
        )
    });
    let patterns = patterns.collect::<Result<Vec<_>>>()?;

    // Each loop is taken to step through the one dimension of which most is left.
    let mut left: Vec<_> = extents(&instances, sample)?.iter().map(|extent| extent.trips).collect();
    let (mut loops, mut tile) = (Vec::new(), Tile::default());
    for (time, mark) in leaf.times.iter().zip(marks) {
        let time = Expr::from_function(time)?;
        let moved = (0..left.len())
            .filter(|dimension| time.uses(&Var::Dim(*dimension)) && left[*dimension] > 1.0);
        let Some(dimension) = moved.max_by(|a, b| left[*a].total_cmp(&left[*b])) else { continue };
        let mut step = if time.terms().any(|(atoms, _)| atoms == &[Atom::Var(Var::Dim(dimension))])
        {
            1.0
        } else {
            divisor(&time)
        };
        match mark {
            Some(Mark::Vector(lanes)) => {
                (tile.vector, step) = (Some((dimension, *lanes)), (*lanes).into())
            }
            Some(Mark::Jam(copies)) => {
                (tile.jam, step) = (Some((dimension, *copies)), (*copies).into())
            }
            _ => {}
        }
        loops.push(Loop { dimension, trips: (left[dimension] / step).max(1.0) });
        left[dimension] = if matches!(mark, Some(Mark::Vector(_) | Mark::Jam(_))) {
            1.0
        } else {
            left[dimension].min(step)
        };
    }
    loops.extend(
        left.iter()
            .enumerate()
            .filter(|(_, trips)| **trips > 1.0)
            .map(|(dimension, trips)| Loop { dimension, trips: *trips }),
    );

    let work = Work::new(statement, machine);
    let is_marked = tile.vector.is_some() || tile.jam.is_some();
    tile.is_recurrence = loops.last().is_some_and(|inner| {
        let waits = |write: &Pattern| {
            // LLVM may regroup a reduction to vectorize it.
            !write.moves_with(inner.dimension) && (statement.reduction.is_none() || is_marked)
                || patterns.iter().any(|read| {
                    let changes =
                        |(a, b): (&Expr, &Expr)| a == b || a.uses(&Var::Dim(inner.dimension));
                    let cells =
                        write.subscripts.iter().flatten().zip(read.subscripts.iter().flatten());
                    !read.is_write
                        && read.array == write.array
                        && !read.is_same_cell(write)
                        && cells.into_iter().all(changes)
                })
        };
        patterns.iter().filter(|pattern| pattern.is_write).any(waits)
    });
    let walks: Vec<_> = patterns.iter().map(|pattern| pattern.walk.clone()).collect();
    let nest = Nest {
        walks: &walks,
        packed: &[],
        work,
        loops: &loops,
        tile,
        entry_cycles: ENTRY_CYCLES,
        taken: USUALLY_TAKEN,
        cached: 0.0,
        machine,
    };
    if !is_marked {
        return Ok(nest.unmarked_cycles());
    }
    let packed: Vec<_> = (0..patterns.len())
        .filter(|position| patterns[*position].array >= scop.arrays().len())
        .collect();
    Ok(Nest { packed: &packed, ..nest }.cycles())
}

/// The tile size of a loop that counts tiles.
fn divisor(time: &Expr) -> f64 {
    let divisors = time.terms().flat_map(|(atoms, _)| atoms).filter_map(|atom| {
        if let Atom::FloorDiv(_, divisor) = atom { Some(*divisor) } else { None }
    });
    divisors.min().unwrap_or(1) as f64
}
