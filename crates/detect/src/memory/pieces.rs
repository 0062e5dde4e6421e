//! Splits accesses into pieces, so that each array has elements of one plain type.
//!
//! A small vector is split into its lanes. Where the same bytes are accessed with several types,
//! the narrowest is the element, and the others are put together from it.

use itertools::Itertools;
use jscop_llvm::{Function, Type};

use crate::domains::modeller::Modeller;
use crate::ir::instructions::is_plain_type;
use crate::ir::names::describe;
use crate::memory::fields;
use crate::types::accesses::{Access, Extent};
use crate::types::refusal::{Result, refuse};

const MAX_LANES: u32 = 4;
const MAX_BITS: u32 = 128;

/// The widest element that an access of this type is a whole number of, and its own size in bytes.
pub(crate) fn widest(function: Function, ty: Type) -> Option<(Type, i128)> {
    match (ty.lanes(), ty.integer_bits()) {
        (_, Some(bits)) => (bits % 8 == 0 && bits <= MAX_BITS)
            .then(|| (function.integer(1 << bits.trailing_zeros().min(6)), (bits / 8).into())),
        ((lane, count @ 2..=MAX_LANES), _) => {
            let (element, bytes) =
                widest(function, lane).filter(|(element, _)| *element == lane)?;
            Some((element, bytes * i128::from(count)))
        }
        _ => Some((ty, function.size_of(ty)?.into())).filter(|_| is_plain_type(ty)),
    }
}

pub(crate) fn split(modeller: &Modeller, accesses: Vec<Access>) -> Result<Vec<Access>> {
    let function = modeller.region.graph.function;
    let own = |access: &Access| widest(function, access.ty()?).map(|(element, _)| element);
    let accesses = into_elements(modeller, &accesses, accesses.iter().map(own).collect())?;
    let mut elements = vec![None; accesses.len()];
    for root in accesses.iter().map(|access| &access.place.root).unique() {
        let (indices, all): (Vec<_>, Vec<_>) =
            accesses.iter().enumerate().filter(|(_, access)| access.place.root == *root).unzip();
        for array in fields::split(modeller, &all)?.arrays {
            let types = array.iter().filter_map(|position| all[*position].ty());
            let element =
                types.min_by_key(|ty| (function.size_of(*ty), !ty.is_pointer(), !ty.is_float()));
            array.iter().for_each(|position| elements[indices[*position]] = element);
        }
    }
    into_elements(modeller, &accesses, elements)
}

fn into_elements(
    modeller: &Modeller,
    accesses: &[Access],
    elements: Vec<Option<Type>>,
) -> Result<Vec<Access>> {
    let (function, mut pieces) = (modeller.region.graph.function, Vec::new());
    let bytes = |ty| widest(function, ty).map_or(1, |(_, bytes)| bytes);
    for (access, element) in accesses.iter().zip(elements) {
        let Some((ty, element)) = access.ty().zip(element).filter(|(ty, element)| ty != element)
        else {
            pieces.push(access.clone());
            continue;
        };
        // A pointer that went through an integer would lose its right to its object.
        if ty.is_pointer()
            || !function.is_little_endian()
            || modeller.region.opaque_loop(access.block).is_some()
        {
            let name = describe(access.place.root.buffers[0]);
            return refuse(
                access.instruction,
                format!("{name} is accessed with several types; keep to one in the nest"),
            );
        }
        for start in (0..bytes(ty)).step_by(bytes(element) as usize) {
            let piece = Some(access.piece.unwrap_or(0) + start);
            let mut access = Access { extent: Extent::One(element), piece, ..access.clone() };
            access.place.offset = access.place.offset + start;
            pieces.push(access);
        }
    }
    Ok(pieces)
}
