//! Gives all addresses into one array the same root, however each was reached.
//!
//! Roots that differ are kept apart by the overlap checks. So it is never wrong to miss that two
//! are the same, but the checks would then always fail.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_llvm::Value;

use crate::domains::modeller::Modeller;
use crate::idioms::triangles;
use crate::ir::instructions::base_of;
use crate::ir::names::describe;
use crate::memory::addresses::Tracer;
use crate::types::accesses::{Address, Place};
use crate::types::bounds::common_divisor;
use crate::types::layout::{POINTER_BYTES, Root, Table};
use crate::types::refusal::{Result, refuse};

/// The place of each address, which the instruction beside it uses.
pub(crate) fn resolve(modeller: &mut Modeller, uses: Vec<(Value, Address)>) -> Result<Vec<Place>> {
    let (instructions, mut addresses): (Vec<_>, Vec<_>) = uses.into_iter().unzip();
    share_tables(modeller, &mut addresses);
    for (position, instruction) in instructions.iter().enumerate() {
        share_buffers(&mut addresses, position, *instruction)?;
    }
    let place = |(address, instruction): (&Address, &Value)| {
        address.needs.iter().try_for_each(|(need, block)| {
            modeller.meet(std::slice::from_ref(need), *block, *instruction)
        })?;
        let region = modeller.region;
        modeller.early_reads.add_table_entries(region, &region.invariants, address)?;
        place(modeller, address, &addresses, *instruction)
    };
    let places = addresses.iter().zip(&instructions).map(place).collect::<Result<Vec<_>>>()?;
    triangles::unpack(&modeller.early_reads, places, &instructions)
}

/// Takes `a[0]` for a row of `a` where the loops also use `a[i]`.
fn share_tables(modeller: &mut Modeller, addresses: &mut [Address]) {
    let tables: Vec<_> = addresses
        .iter()
        .filter(|address| !address.entries.iter().all(Expr::is_parametric))
        .flat_map(|address| address.buffers.iter().map(|table| (*table, address.entries.len())))
        .unique()
        .collect();
    let mut tracer = Tracer { region: modeller.region, evaluator: &mut modeller.evaluator };
    for address in addresses.iter_mut().filter(|_| !tables.is_empty()) {
        let is_row = |row: &Address| tables.contains(&(row.buffers[0], row.entries.len()));
        if let Some(row) = tracer.spellings(address.clone()).into_iter().find(is_row) {
            *address = row;
        }
    }
}

/// Counts an address's buffers in the order of the longest round that has them.
fn share_buffers(addresses: &mut [Address], position: usize, at: Value) -> Result<()> {
    let own = &addresses[position].buffers;
    let rounds = || addresses.iter().map(|other| &other.buffers).filter(|round| round.len() > 1);
    let shared = rounds().find_map(|round| {
        Some((round.clone(), round.iter().position(|buffer| *buffer == own[0])?))
    });
    let is_unrelated = |round: &Vec<Value>| {
        round == own || !round.iter().any(|buffer| own.contains(&base_of(*buffer)))
    };
    match shared {
        Some((round, shift))
            if own.len() == 1 || own.iter().eq(round[shift..].iter().chain(&round[..shift])) =>
        {
            let address = &mut addresses[position];
            let phase = if address.buffers.len() == 1 { 0.into() } else { address.phase.clone() };
            (address.buffers, address.phase) = (round, phase + shift as i128);
            Ok(())
        }
        None if own.len() > 1 || rounds().all(is_unrelated) => Ok(()),
        _ => refuse(at, format!("{} is swapped in several ways", describe(own[0]))),
    }
}

fn place(modeller: &mut Modeller, address: &Address, all: &[Address], at: Value) -> Result<Place> {
    let Address { buffers, phase, entries, offset, .. } = address;
    let mut root = Root { buffers: buffers.clone(), tables: Vec::new() };
    let (mut subscripts, mut are_entries_apart) = (Vec::new(), true);
    if root.is_swapped() {
        subscripts.push(phase.modulo(buffers.len() as i128));
    }
    let alike =
        |other: &&Address| other.buffers == *buffers && other.entries.len() == entries.len();
    for (level, entry) in entries.iter().enumerate() {
        let others = all.iter().filter(alike).map(|other| &other.entries[level]).collect_vec();
        let terms = others.iter().flat_map(|entry| entry.terms());
        let moving = terms.filter(|(atoms, _)| !atoms.is_empty());
        let (origin, stride) = if others.iter().all(|entry| entry.is_parametric()) {
            (entry.clone(), POINTER_BYTES)
        } else {
            let stride = common_divisor(moving.map(|(_, factor)| factor));
            (entry.constant_term().rem_euclid(stride).into(), stride)
        };
        are_entries_apart &= stride >= POINTER_BYTES;
        subscripts.push((entry - &origin).floor_div(stride));
        root.tables.push(Table { entry: origin + Expr::dim(0) * stride, is_loaded: true });
    }
    let parameters = &mut modeller.evaluator.parameters;
    let subscripts = subscripts.iter().map(|row| parameters.linearize(row)).collect_vec();
    if !subscripts.iter().all(Expr::is_quasi_affine) || !are_entries_apart {
        return refuse(
            at,
            format!("the choice of a row of {} is not affine", describe(buffers[0])),
        );
    }
    Ok(Place { root, subscripts, offset: offset.clone() })
}
