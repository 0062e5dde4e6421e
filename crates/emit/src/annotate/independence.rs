//! Which new loops carry no dependence in memory.
//!
//! The checker has proved it for those that are marked. For the others, the subscripts often show it.

use jscop_detect::Region;
use jscop_expr::{Expr, Var};
use jscop_loops::{Cell, Instance, Loop, Place, Program};
use jscop_model::Mark;
use jscop_schema::AccessKind;

pub(crate) fn is_independent(node: &Loop, region: &Region, program: &Program) -> bool {
    let instances = node.body.instances();
    let mut writes = instances.iter().flat_map(|run| writes(run, region, program));
    let is_live =
        |place: &Place| matches!(place, Place::Memory(cell) if program.arrays[cell.array].live);
    match node.mark {
        // It can have no private storage.
        Some(Mark::Vector(_)) => true,
        // Its iterations could take turns at one copy of their private storage.
        Some(Mark::Parallel) if writes.clone().all(is_live) => true,
        _ => writes.all(|write| {
            let Place::Memory(written) = write else { return false };
            instances.iter().flat_map(|run| &run.places).all(|place| match place {
                Place::Memory(other) => are_apart(written, other, node.depth),
                Place::Somewhere(array) => *array != written.array,
                Place::Register { .. } => false,
            })
        }),
    }
}

/// A statement that the schedule has added may write in any of its places, for all we know here.
fn writes<'a>(run: &'a Instance, region: &Region, program: &Program) -> Vec<&'a Place> {
    let accesses = program.origins[run.statement].map(|at| &region.jscop.statements[at].accesses);
    let accesses = accesses.filter(|accesses| accesses.len() == run.places.len());
    let is_write =
        |position: usize| accesses.is_none_or(|all| all[position].kind == AccessKind::Write);
    run.places
        .iter()
        .enumerate()
        .filter(|(position, _)| is_write(*position))
        .map(|(_, place)| place)
        .collect()
}

/// Whether two accesses never meet in different iterations of the loop at this depth.
fn are_apart(first: &Cell, second: &Cell, depth: usize) -> bool {
    let counter = Var::Dim(depth);
    let separates = |(a, b): (&Expr, &Expr)| {
        let is_inner = &mut |variable: &Var| match variable {
            Var::Dim(other) => *other > depth,
            Var::Lane => true,
            Var::Param(_) => false,
        };
        let stride = a.constant_stride(&counter);
        match (a - b).as_constant().filter(|_| !a.mentions(is_inner)) {
            Some(0) => stride.is_some_and(|stride| stride != 0),
            Some(_) => !a.uses(&counter),
            None => false,
        }
    };
    first.array != second.array || first.subscripts.iter().zip(&second.subscripts).any(separates)
}
