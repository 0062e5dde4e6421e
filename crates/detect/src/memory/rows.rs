//! Which entries of a table of rows the original is sure to read.

use jscop_expr::relation;

use crate::domains::modeller::Modeller;
use crate::ir::names::describe;
use crate::memory::inventory::Inventory;
use crate::types::accesses::Access;
use crate::types::refusal::{Result, refuse};

/// Refuses rows that the original may not read, because of its data or its own stores: their entries may not exist.
pub(crate) fn check_certain(modeller: &Modeller, inventory: &Inventory) -> Result<()> {
    let rows = |access: &Access| {
        let domain = modeller.domain(access.block);
        domain.apply(&relation(&domain.space(), None, &access.place.subscripts))
    };
    let in_rows = inventory.accesses.iter().filter(|access| !access.place.root.tables.is_empty());
    let (certain, conditional): (Vec<_>, Vec<_>) = in_rows.partition(|access| {
        modeller.is_exact(access.block) && !inventory.arms.contains_key(&access.instruction)
    });
    let function = modeller.region.graph.function;
    for write in certain.iter().chain(&conditional).filter(|access| access.is_write) {
        modeller.early_reads.require_first_values(function, write.instruction)?;
    }
    for access in conditional {
        let others = certain.iter().filter(|other| other.place.root == access.place.root);
        let unread = others.fold(rows(access), |rest, other| rest.subtract(&rows(other)));
        if !unread.intersect_params(&modeller.assumptions.context).is_empty()? {
            let name = describe(access.place.root.buffers[0]);
            return refuse(
                access.instruction,
                format!("which rows of {name} are used depends on data"),
            );
        }
    }
    Ok(())
}
