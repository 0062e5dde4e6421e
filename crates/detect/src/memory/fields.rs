//! Splits the accesses from one root into arrays that have one type each.
//!
//! The fields of an array of structs lie between one another, so only their offsets within the
//! struct can tell them apart. Parts that lie one after the other are left to the overlap checks.

use itertools::Itertools;
use jscop_expr::{Expr, Var};

use crate::domains::modeller::Modeller;
use crate::types::accesses::Access;
use crate::types::bounds::{common_divisor, extent};
use crate::types::refusal::Result;

pub(crate) struct Fields {
    /// The positions of each array's accesses.
    pub arrays: Vec<Vec<usize>>,
    /// Whether no byte is in two of them.
    pub are_apart: bool,
}

pub(crate) fn split(modeller: &Modeller, accesses: &[&Access]) -> Result<Fields> {
    let whole = Fields { arrays: vec![(0..accesses.len()).collect()], are_apart: true };
    let function = modeller.region.graph.function;
    let typed = accesses
        .iter()
        .map(|access| access.ty().and_then(|ty| Some((ty, i128::from(function.size_of(ty)?)))));
    let Some((types, sizes)) = typed.collect::<Option<(Vec<_>, Vec<i128>)>>() else {
        return Ok(whole);
    };
    let mixed = (0..accesses.len()).tuple_combinations().filter(|(a, b)| types[*a] != types[*b]);
    let mixed: Vec<(_, _)> = mixed.collect();
    if mixed.is_empty() {
        return Ok(whole);
    }
    let of_type = |ty| types.iter().positions(|other| other == ty).collect();
    let arrays = types.iter().unique().map(of_type).collect();
    for period in periods(accesses) {
        let within =
            accesses.iter().map(|access| within_struct(modeller, access, accesses[0], period));
        let Some(ranges) = within.collect::<Result<Option<Vec<_>>>>()? else { continue };
        let follows = |a: usize, b: usize| {
            (ranges[b].0 - ranges[a].0).rem_euclid(period) >= ranges[a].1 - ranges[a].0 + sizes[a]
        };
        if mixed.iter().all(|&(a, b)| follows(a, b) && follows(b, a)) {
            return Ok(Fields { arrays, are_apart: true });
        }
    }
    let start_together = |&(a, b): &(usize, usize)| {
        let at_first = |variable: &Var| matches!(variable, Var::Dim(_)).then(Expr::default);
        let distance =
            (&accesses[b].place.offset - &accesses[a].place.offset).substitute(&at_first);
        distance.as_constant().is_some_and(|distance| (1 - sizes[b]..sizes[a]).contains(&distance))
    };
    let has_rows = !accesses[0].place.root.tables.is_empty();
    Ok(if has_rows || mixed.iter().any(start_together) {
        whole
    } else {
        Fields { arrays, are_apart: false }
    })
}

/// What the size of the struct may be.
fn periods(accesses: &[&Access]) -> Vec<i128> {
    let terms = accesses.iter().flat_map(|access| access.place.offset.terms());
    let steps = terms.filter(|(atoms, _)| !atoms.is_empty()).map(|(_, factor)| factor.abs());
    let steps = steps.unique().collect_vec();
    // With no steps, there is one struct, of any size.
    let all = Some(common_divisor(steps.iter().copied())).filter(|step| *step > 0);
    [all.unwrap_or(1 << 60)].into_iter().chain(steps).unique().take(8).collect()
}

/// The least and the greatest offset, but for multiples of `period` and for what all offsets share.
fn within_struct(
    modeller: &Modeller,
    access: &Access,
    first: &Access,
    period: i128,
) -> Result<Option<(i128, i128)>> {
    let shared = first
        .place
        .offset
        .filter(|atoms, _| !atoms.is_empty() && Expr::product(atoms).is_parametric());
    let rest = (&access.place.offset - shared).filter(|_, factor| factor % period != 0);
    if let Some(constant) = rest.as_constant() {
        return Ok(Some((constant, constant)));
    }
    let bounds = extent(&rest, modeller.domain(access.block))?;
    Ok(bounds.and_then(|(least, most)| least.as_constant().zip(most.as_constant())))
}
