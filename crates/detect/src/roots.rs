//! Gives all addresses into one array the same root, however each was reached.
//!
//! Roots that differ are kept apart by the overlap checks. So it is never wrong to miss that two
//! are the same, but the checks would then always fail.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_llvm::{Flag, Opcode, Value};

use crate::addresses::{Address, Tracer};
use crate::chains::{Chain, base_of};
use crate::domains::Modeller;
use crate::invariants::is_plain_write;
use crate::layout::{Root, Table};
use crate::names::describe;
use crate::{Result, refuse, triangles};

const POINTER_BYTES: i128 = 8;

#[derive(Clone)]
pub(crate) struct Place {
    pub root: Root,
    /// Those that the root takes.
    pub subscripts: Vec<Expr>,
    /// In bytes, from the pointer that they lead to.
    pub offset: Expr,
}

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
        check_tables(modeller.chain, address)?;
        place(modeller, address, &addresses, *instruction)
    };
    let places = addresses.iter().zip(&instructions).map(place).collect::<Result<Vec<_>>>()?;
    triangles::unpack(modeller.chain, places, &instructions)
}

/// Takes `a[0]` for a row of `a` where the loops also use `a[i]`.
fn share_tables(modeller: &mut Modeller, addresses: &mut [Address]) {
    let tables: Vec<_> = addresses
        .iter()
        .filter(|address| !address.entries.iter().all(Expr::is_parametric))
        .flat_map(|address| address.buffers.iter().map(|table| (*table, address.entries.len())))
        .unique()
        .collect();
    let mut tracer = Tracer { chain: modeller.chain, evaluator: &mut modeller.evaluator };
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

/// The new code reads the tables before its checks are done, so the original must be sure to read
/// them too, whatever its stores turn out to hit.
fn check_tables(chain: &Chain, address: &Address) -> Result<()> {
    let Some((last, outer)) = address.loads.split_last() else { return Ok(()) };
    let name = describe(address.buffers[0]);
    if i128::from(chain.graph.function.pointer_bits()) != 8 * POINTER_BYTES {
        return refuse(
            *last,
            format!("{name} has row pointers, and pointers are not 64 bits wide"),
        );
    }
    let pointers = std::iter::successors(Some(last.operands()[0]), |pointer| {
        pointer.indexed_type().map(|_| pointer.operands()[0])
    });
    let mut steps = pointers.filter(|pointer| pointer.indexed_type().is_some());
    if !outer.is_empty() || !steps.all(|step| step.has(Flag::NoSignedWrap)) {
        refuse_if_watched(chain, &name)?;
    }
    let writes = chain.instructions();
    for write in writes.filter(|instruction| is_plain_write(*instruction)) {
        let may_change = |load: &Value| chain.graph.function.may_overwrite(write, *load);
        let is_to_table = || match write.operands()[..] {
            [value, target] if write.opcode() == Some(Opcode::Store) && value.ty().is_pointer() => {
                base_of(target) == base_of(last.operands()[0])
            }
            _ => false,
        };
        let is_watched = chain.home(*last).is_some() && !is_to_table();
        if outer.iter().any(may_change) || (!is_watched && may_change(last)) {
            return refuse(
                write,
                format!("this store may change the row pointers of {name}; `restrict` would help"),
            );
        }
    }
    Ok(())
}

/// For tables that cannot be read ahead in an order that is safe, should a store change a size.
pub(crate) fn refuse_if_watched(chain: &Chain, name: &str) -> Result<()> {
    let Some((load, _)) = chain.invariants.watched.first() else { return Ok(()) };
    let reason = format!(
        "a store may change a size or pointer that decides which rows of {name} are used; \
         a local copy of it would help"
    );
    refuse(*load, reason)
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

/// The greatest one; zero if all are.
pub(crate) fn common_divisor(numbers: impl IntoIterator<Item = i128>) -> i128 {
    numbers.into_iter().fold(0, num_integer::gcd)
}
