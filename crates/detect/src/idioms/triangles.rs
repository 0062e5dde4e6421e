//! Packed triangles, whose rows start at a square of the counter, as after `*next++` in a
//! triangular nest. They are modelled as rows with a formula for their table.

use itertools::Itertools;
use jscop_expr::{Atom, Expr, Var};
use jscop_llvm::Value;

use crate::early::proofs::EarlyReads;
use crate::ir::names::describe;
use crate::types::accesses::Place;
use crate::types::bounds::by_factor;
use crate::types::layout::Table;
use crate::types::refusal::{Result, refuse};

/// The counter of the rows, where each row starts, and the offset within the row.
pub(crate) fn split(offset: &Expr) -> Option<(usize, Expr, Expr)> {
    let offset = without_halves(offset);
    let row = offset.terms().find_map(|(atoms, _)| match &atoms[..] {
        [Atom::Var(Var::Dim(row)), Atom::Var(Var::Dim(again))] if row == again => Some(*row),
        _ => None,
    })?;
    let counter = Var::Dim(row);
    let start = offset.filter(|atoms, _| atoms.contains(&Atom::Var(counter.clone())));
    let column = &offset - &start;
    let is_own = !start.mentions(&mut |other| matches!(other, Var::Dim(depth) if *depth != row));
    (is_own && by_factor(&column).is_some())
        .then(|| (row, start.with(&counter, &Expr::dim(0)), column))
}

/// Writes `8 * floor((i * i - i) / 2)` as `4 * i * i - 4 * i`.
fn without_halves(offset: &Expr) -> Expr {
    let term = |(atoms, factor): (&Vec<Atom>, i128)| match &atoms[..] {
        [Atom::FloorDiv(dividend, 2)] if factor % 2 == 0 && is_even(dividend) => {
            dividend * (factor / 2)
        }
        _ => Expr::from_iter([(atoms.clone(), factor)]),
    };
    offset.terms().map(term).sum()
}

fn is_even(polynomial: &Expr) -> bool {
    let at = |value: i128| polynomial.substitute(&|_| Some(value.into())).constant_term();
    polynomial.is_plain() && polynomial.variables().len() == 1 && at(0) % 2 == 0 && at(1) % 2 == 0
}

/// Gives rows to the places that are in packed triangles. `instructions` has the user of each.
pub(crate) fn unpack(
    early_reads: &EarlyReads,
    mut places: Vec<Place>,
    instructions: &[Value],
) -> Result<Vec<Place>> {
    let parts = places.iter().map(|place| split(&place.offset)).collect_vec();
    let roots = places.iter().map(|place| place.root.clone()).collect_vec();
    for (position, place) in places.iter_mut().enumerate() {
        let mut alike = roots.iter().zip(&parts).filter(|(root, _)| **root == place.root);
        let Some((_, start, _)) = alike.find_map(|(_, part)| part.as_ref()) else { continue };
        let name = describe(place.root.buffers[0]);
        early_reads.require_known_rows(&name)?;
        let own = parts[position].as_ref().and_then(|(row, own, column)| {
            let slope = (own - start).divide_exactly(&Expr::dim(0))?.as_constant()?;
            Some((*row, column + Expr::dim(*row) * slope))
        });
        let Some((row, column)) = own.filter(|_| place.root.tables.is_empty()) else {
            return refuse(
                instructions[position],
                format!("not all subscripts of {name} follow the rows of one packed triangle"),
            );
        };
        place.root.tables.push(Table { entry: start.clone(), is_loaded: false });
        place.subscripts.push(Expr::dim(row));
        place.offset = column;
    }
    Ok(places)
}
