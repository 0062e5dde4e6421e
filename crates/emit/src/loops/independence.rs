//! Which new loops carry no dependence in memory.
//!
//! The checker has proved it for those that are marked. For the others, the subscripts often show it.

use jscop_expr::{Expr, Var};
use jscop_loops::{Cell, Instance, Loop, Place, Program};
use jscop_model::Mark;

pub(crate) fn is_independent(node: &Loop, program: &Program) -> bool {
    let instances = node.body.instances();
    let mut writes = instances.iter().flat_map(|run| writes(run, program));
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

fn writes<'a>(run: &'a Instance, program: &Program) -> Vec<&'a Place> {
    let accesses = run.places.iter().zip(&program.writes[run.statement]);
    accesses.filter(|(_, writes)| **writes).map(|(place, _)| place).collect()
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
