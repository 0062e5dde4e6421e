//! The statements for what a chain does to memory: its stores, fills, copies and calls.

use std::collections::HashMap;

use jscop_expr::Expr;

use crate::alternatives::{self, Alternatives};
use crate::arrays::Arrays;
use crate::availability::{Availability, Holder};
use crate::domains::Modeller;
use crate::draft::{Draft, Reference, Site};
use crate::memory::{self, Extent, Memory, Touch};
use crate::sites::Sites;
use crate::statements::Statements;
use crate::{Body, Result, Term, refuse, scattered};

/// `cells` has the first cell of each touch.
pub(crate) fn to_statements<'a, 'b>(
    modeller: &'a mut Modeller<'b>,
    sites: &'a Sites<'b>,
    arrays: &'a mut Arrays,
    memory: &Memory,
    cells: &[Reference],
) -> Result<Statements<'a, 'b>> {
    let chain = modeller.chain;
    let mut availability = Availability::new(chain);
    for load in memory::loads_at_entry(chain) {
        availability.at_entry.extend(arrays.cell_of(modeller, load).map(|cell| (load, cell)));
    }
    let (mut stores, mut pieces, mut sweeps) = (Vec::new(), Vec::new(), Vec::new());
    let (mut forks, mut forked_stores) = (HashMap::new(), Vec::new());
    let mut joined = Vec::new();
    for Alternatives { join, cell, stores } in alternatives::find(modeller, &memory.touches, cells)
    {
        let holder = Holder { site: sites.after_phis(join), cell };
        availability.writes.push(holder.clone());
        joined.push((holder, stores));
    }
    for (index, (touch, cell)) in memory.touches.iter().zip(cells).enumerate() {
        if joined.iter().any(|(_, stores)| stores.contains(&touch.instruction)) {
            continue;
        }
        let site = sites.at(touch.instruction);
        let holder = Holder { site: site.clone(), cell: cell.clone() };
        if let Some(arms) = memory.arms.get(&touch.instruction) {
            if touch.piece.is_some() {
                return refuse(touch.instruction, "a chosen address is used with several types");
            }
            let own: &mut Vec<_> = forks.entry(touch.instruction).or_default();
            let holder = Holder { site: Site { rank: (site.rank.0, own.len()), ..site }, ..holder };
            if touch.is_write {
                availability.writes.push(holder.clone());
                forked_stores.push((arms[own.len()], holder.clone(), touch.instruction));
            }
            own.push((arms[own.len()], Holder { site: sites.at(touch.instruction), ..holder }));
            continue;
        }
        match (&touch.extent, touch.is_write) {
            (Extent::One(_), false) if touch.piece.is_some() => {
                availability.pieces.entry(touch.instruction).or_default().push(holder)
            }
            (Extent::One(_), true) if let Some(start) = touch.piece => {
                let site = Site { rank: (site.rank.0, start as usize), ..site };
                availability.writes.push(Holder { site: site.clone(), ..holder.clone() });
                pieces.push((Holder { site, ..holder }, touch.instruction, start));
            }
            (Extent::One(_), false) => {
                availability.holders.entry(touch.instruction).or_default().insert(0, holder)
            }
            (Extent::One(_), true) => {
                let value = chain.underlying(touch.instruction.operands()[0]);
                availability.holders.entry(value).or_default().push(holder.clone());
                availability.writes.push(holder.clone());
                stores.push((holder, value, touch.instruction));
            }
            (Extent::Bytes(_), false) => {}
            (Extent::Bytes(bytes), true) => {
                let source = index
                    .checked_sub(1)
                    .filter(|read| memory.touches[*read].instruction == touch.instruction);
                let draft = sweep(
                    modeller,
                    arrays,
                    touch,
                    &site,
                    bytes,
                    source.map(|read| &cells[read]),
                    cell,
                )?;
                availability
                    .writes
                    .push(Holder { site: draft.site.clone(), cell: draft.write.clone() });
                sweeps.push(draft);
            }
        }
    }

    let scattered =
        scattered::place(modeller, arrays, &memory.scattered, (&memory.touches, cells))?;
    for store in
        memory.scattered.iter().filter(|access| access.is_store()).map(|store| store.instruction)
    {
        let holder = Holder { site: sites.at(store), cell: scattered[&store].clone() };
        availability.writes.push(holder.clone());
        stores.push((holder, store.operands()[0], store));
    }

    let mut statements = Statements::new(modeller, sites, arrays, availability, scattered);
    statements.forks = forks;
    for (holder, stores) in joined {
        statements.assign_alternatives(holder, &stores)?;
    }
    for (arm, holder, store) in forked_stores {
        statements.assign_arm(arm, holder, store)?;
    }
    for (Holder { site, cell }, value, store) in stores {
        statements.assign(cell, value, site, store)?;
    }
    for (holder, store, start) in pieces {
        statements.assign_piece(holder, store, start)?;
    }
    sweeps.into_iter().try_for_each(|draft| statements.add(draft))?;
    memory.errno_calls.iter().chain(&memory.debug_calls).for_each(|call| statements.keep(*call));
    Ok(statements)
}

/// The statement for a `memset`, or with a source for a `memcpy`.
fn sweep(
    modeller: &mut Modeller,
    arrays: &Arrays,
    touch: &Touch,
    site: &Site,
    bytes: &Expr,
    source: Option<&Reference>,
    target: &Reference,
) -> Result<Draft> {
    let call = touch.instruction;
    let starts: Vec<_> = source.into_iter().chain([target]).collect();
    let (site, mut reads) = arrays.sweep(modeller, call, site, bytes, &starts)?;
    let write = reads.pop().expect("the target is last");
    let byte = modeller.chain.underlying(call.operands()[1]);
    let term = match source {
        Some(_) => Term::Read(0),
        None if modeller.chain.home(byte).is_none() => {
            Term::Bytes { byte, ty: arrays.variables[write.array].element }
        }
        None => return refuse(call, "the byte of a fill changes within the loop"),
    };
    Ok(Draft {
        site,
        reads,
        side_writes: Vec::new(),
        write,
        body: Body { terms: vec![term], anchor: call, is_reduction: false },
    })
}
