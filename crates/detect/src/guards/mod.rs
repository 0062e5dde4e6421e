//! What else must the program test before it runs the new loops?
//!
//! Takes the `Translated` statements, and gives them [`Guarded`]: with the probes of the branches
//! that are assumed not to skip their loops, and with the checks that different cells are different
//! memory. These cover the statements' accesses, and each early read whose proof asks for a check.

mod overlap;
mod rows;
mod skips;
mod spans;

use crate::memory::Memory;
use crate::statements::Translated;
use crate::types::checks::RowCheck;
use crate::types::refusal::Result;

pub(crate) struct Guarded<'a> {
    /// Its modeller has all the conditions and the probes.
    pub translated: Translated<'a>,
    pub row_check: Option<RowCheck>,
}

pub(crate) fn add(mut translated: Translated) -> Result<Guarded> {
    let Translated { memory, points, statements, .. } = &mut translated;
    let Memory { modeller, inventory, arrays, cells } = memory;
    let probed = skips::test_ahead(modeller, points, (inventory, cells), statements)?;
    // A probe's loads are only safe in the original's order.
    let blocks = &modeller.region.blocks;
    modeller.probes.sort_by_key(|probe| blocks.iter().position(|block| *block == probe.block));
    // The threads' runtime uses `errno` too, while the loops run.
    let fork = modeller.region.graph.has_threads.then(|| modeller.region.entry.1.terminator());
    let errno_call = inventory.errno_calls.first().copied().or(fork);
    let row_check =
        overlap::add_checks(modeller, statements, &probed, &arrays.variables, errno_call)?;
    Ok(Guarded { translated, row_check })
}
