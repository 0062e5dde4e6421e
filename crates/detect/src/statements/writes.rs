//! The statements for what a region does to memory: its stores, fills, copies and calls.

use std::collections::HashMap;

use crate::domains::modeller::Modeller;
use crate::memory::arrays::Arrays;
use crate::memory::effects::loads_at_entry;
use crate::memory::inventory::Inventory;
use crate::memory::scattered;
use crate::statements::alternatives::Alternatives;
use crate::statements::availability::{Availability, CellAt};
use crate::statements::points::ProgramPoints;
use crate::statements::translator::Translator;
use crate::statements::{alternatives, fills};
use crate::types::accesses::Extent;
use crate::types::cells::{ProgramPoint, Reference};
use crate::types::refusal::{Result, refuse};

/// `cells` has the first cell of each access.
pub(crate) fn to_statements<'a, 'b>(
    modeller: &'a mut Modeller<'b>,
    points: &'a ProgramPoints<'b>,
    arrays: &'a mut Arrays,
    inventory: &Inventory,
    cells: &[Reference],
) -> Result<Translator<'a, 'b>> {
    let region = modeller.region;
    let mut availability = Availability::new(region);
    for load in loads_at_entry(region) {
        availability.at_entry.extend(arrays.cell_of(modeller, load).map(|cell| (load, cell)));
    }
    let (mut stores, mut pieces, mut fills) = (Vec::new(), Vec::new(), Vec::new());
    let (mut chosen, mut chosen_stores) = (HashMap::new(), Vec::new());
    let mut joined = Vec::new();
    for Alternatives { join, cell, stores } in
        alternatives::find(modeller, &inventory.accesses, cells)
    {
        let held = CellAt { point: points.after_phis(join), cell };
        availability.writes.push(held.clone());
        joined.push((held, stores));
    }
    for (index, (access, cell)) in inventory.accesses.iter().zip(cells).enumerate() {
        if joined.iter().any(|(_, stores)| stores.contains(&access.instruction)) {
            continue;
        }
        let point = points.at(access.instruction);
        let held = CellAt { point: point.clone(), cell: cell.clone() };
        if let Some(arms) = inventory.arms.get(&access.instruction) {
            if access.piece.is_some() {
                return refuse(access.instruction, "a chosen address is used with several types");
            }
            let own: &mut Vec<_> = chosen.entry(access.instruction).or_default();
            let held =
                CellAt { point: ProgramPoint { rank: (point.rank.0, own.len()), ..point }, ..held };
            if access.is_write {
                availability.writes.push(held.clone());
                chosen_stores.push((arms[own.len()], held.clone(), access.instruction));
            }
            own.push((arms[own.len()], CellAt { point: points.at(access.instruction), ..held }));
            continue;
        }
        match (&access.extent, access.is_write) {
            (Extent::One(_), false) if access.piece.is_some() => {
                availability.pieces.entry(access.instruction).or_default().push(held)
            }
            (Extent::One(_), true) if let Some(start) = access.piece => {
                let point = ProgramPoint { rank: (point.rank.0, start as usize), ..point };
                availability.writes.push(CellAt { point: point.clone(), ..held.clone() });
                pieces.push((CellAt { point, ..held }, access.instruction, start));
            }
            (Extent::One(_), false) => {
                availability.held_in.entry(access.instruction).or_default().insert(0, held)
            }
            (Extent::One(_), true) => {
                let value = region.underlying(access.instruction.operands()[0]);
                availability.held_in.entry(value).or_default().push(held.clone());
                availability.writes.push(held.clone());
                stores.push((held, value, access.instruction));
            }
            (Extent::Bytes(_), false) => {}
            (Extent::Bytes(bytes), true) => {
                let source = index
                    .checked_sub(1)
                    .filter(|read| inventory.accesses[*read].instruction == access.instruction);
                let statement = fills::to_statement(
                    modeller,
                    arrays,
                    access,
                    &point,
                    bytes,
                    source.map(|read| &cells[read]),
                    cell,
                )?;
                availability
                    .writes
                    .push(CellAt { point: statement.point.clone(), cell: statement.write.clone() });
                fills.push(statement);
            }
        }
    }

    let scattered =
        scattered::place(modeller, arrays, &inventory.scattered, (&inventory.accesses, cells))?;
    for store in
        inventory.scattered.iter().filter(|access| access.is_store()).map(|store| store.instruction)
    {
        let held = CellAt { point: points.at(store), cell: scattered[&store].clone() };
        availability.writes.push(held.clone());
        stores.push((held, store.operands()[0], store));
    }

    let mut translator = Translator::new(modeller, points, arrays, availability, scattered);
    translator.chosen = chosen;
    for (held, stores) in joined {
        translator.assign_alternatives(held, &stores)?;
    }
    for (arm, held, store) in chosen_stores {
        translator.assign_arm(arm, held, store)?;
    }
    for (CellAt { point, cell }, value, store) in stores {
        translator.assign(cell, value, point, store)?;
    }
    for (held, store, start) in pieces {
        translator.assign_piece(held, store, start)?;
    }
    fills.into_iter().try_for_each(|statement| translator.add(statement))?;
    inventory
        .errno_calls
        .iter()
        .chain(&inventory.debug_calls)
        .for_each(|call| translator.keep(*call));
    Ok(translator)
}
