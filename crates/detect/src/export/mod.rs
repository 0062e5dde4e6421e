//! What do the schedulers and code generation need to know?
//!
//! Takes the `Simplified` statements, and gives the [`Region`] with its JSCoP.

mod errno;
mod idle;
mod jscop;
mod operations;
mod pragmas;
mod reductions;

use itertools::Itertools;
use jscop_llvm::Value;

use crate::early::writers::plain_writes;
use crate::guards::Guarded;
use crate::ir::names::describe;
use crate::memory::Memory;
use crate::memory::inventory::Inventory;
use crate::simplify::Simplified;
use crate::statements::Translated;
use crate::types::body::Body;
use crate::types::cells::Variable;
use crate::types::refusal::{Result, refuse};
use crate::types::region::{Escape, Region, Storage, Write};

/// With `is_cautious`, a region that is left with no statement is refused.
pub(crate) fn to_region(Simplified(guarded): Simplified, is_cautious: bool) -> Result<Region> {
    let Guarded { translated: Translated { memory, mut statements, escapes, .. }, row_check } =
        guarded;
    let Memory { mut modeller, inventory, arrays, .. } = memory;
    let (region, variables) = (modeller.region, arrays.variables);
    if statements.is_empty() && is_cautious {
        return refuse(region.entry.1.terminator(), "the loop has no effect");
    }
    idle::bound_idle_iterations(&mut modeller, &statements)?;
    let jscop = jscop::to_jscop(&mut modeller, &mut statements, &variables)?;
    let escape = |(value, source): (Value, Result<Body, usize>)| {
        let in_scalar = |scalar: usize| Escape::Scalar(variables[scalar].name.clone());
        (value, source.map_or_else(in_scalar, Escape::Computed))
    };
    Ok(Region {
        jscop,
        entry: region.entry,
        exit: (region.ends[0], region.exit.1),
        preliminaries: region.invariants.preliminaries.clone(),
        parameters: modeller.evaluator.parameters.definitions,
        checks: modeller.assumptions.checks,
        probes: modeller.probes,
        row_check,
        escapes: escapes.into_iter().map(escape).collect(),
        storage: variables.into_iter().map(storage_of).collect(),
        loops: region.headed_loops().collect(),
        pragmas: pragmas::read(region, statements.iter().map(|statement| &statement.body)),
        errno_order: errno::errno_order(&inventory.errno_calls, &statements),
        bodies: statements.into_iter().map(|statement| statement.body).collect(),
        anchor: region.entry_and_latch(region.loops(region.entry.1)[0]).1.terminator(),
        writes: plain_writes(region).into_iter().map(|own| write_of(&inventory, own)).collect(),
        local_objects: inventory.local_objects,
    })
}

fn storage_of(Variable { name, element, layout, .. }: Variable) -> (String, Storage) {
    let buffers = layout.iter().flat_map(|layout| &layout.root.buffers);
    let names = buffers.map(|buffer| describe(*buffer)).collect();
    (name, Storage { element, layout, names })
}

fn write_of(inventory: &Inventory, instruction: Value) -> Write {
    let affine = inventory.accesses.iter().filter(|own| own.is_write);
    let affine = affine.map(|access| (access.instruction, access.place.root.buffers[0]));
    let scattered = inventory.scattered.iter().map(|access| (access.instruction, access.base));
    let own = affine.chain(scattered).filter(|(any, _)| *any == instruction);
    Write { instruction, buffer: own.map(|(_, buffer)| buffer).all_equal_value().ok() }
}
