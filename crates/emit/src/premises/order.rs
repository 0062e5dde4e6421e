//! Tests all that the model takes for granted. Each test may rely on those before it.

use itertools::Itertools;
use jscop_detect::{Region, RowCheck};
use jscop_loops::Program;

use crate::guard::conditions::Guard;
use crate::guard::heap;
use crate::ir::arithmetic::Arithmetic;
use crate::premises::probes;
use crate::premises::rows;

pub(crate) fn check(
    guard: &mut Guard,
    region: &Region,
    programs: &[&Program],
) -> Result<(), String> {
    guard.check_parameters(programs)?;
    if let probes @ [_, ..] = &region.probes[..] {
        let holds = probes::all_hold(Arithmetic::new(guard.builder, guard.parameters()), probes);
        guard.require(holds, &probes.iter().map(|probe| &probe.failure).unique().join(", or "));
    }
    region.row_check.iter().try_for_each(|check| check_rows(guard, check))
}

fn check_rows(guard: &mut Guard, check: &RowCheck) -> Result<(), String> {
    let arithmetic = Arithmetic::new(guard.builder, guard.parameters());
    let bytes = rows::count(check) * rows::BYTES_PER_STRETCH;
    let room = heap::allocate(&arithmetic, guard, &bytes, None)?;
    let are_apart = rows::are_apart(&arithmetic, check, room);
    heap::free(guard.builder, room);
    guard.require(are_apart, &check.failure);
    Ok(())
}
