//! What does each store compute?
//!
//! Takes the `Memory`, and gives [`Translated`]: one statement for each store, fill, copy and loop
//! that follows its data, and for each value that has to go through a scalar.

mod alternatives;
mod arms;
mod availability;
mod body_builder;
mod escapes;
mod fills;
mod opaque_statement;
mod piece_terms;
pub(crate) mod points;
mod predicates;
mod resolving;
mod translator;
mod writes;

use std::collections::HashSet;

use jscop_llvm::Value;

use crate::memory::Memory;
use crate::statements::points::ProgramPoints;
use crate::types::body::Body;
use crate::types::refusal::Result;
use crate::types::statement::Statement;

pub(crate) struct Translated<'a> {
    /// With the scalars among its arrays.
    pub memory: Memory<'a>,
    pub points: ProgramPoints<'a>,
    /// In the original's order.
    pub statements: Vec<Statement>,
    /// The values that later code uses: how to compute each, or else the scalar that it is left in.
    pub escapes: Vec<(Value, Result<Body, usize>)>,
}

/// `wanted` has values that must be there after the region, whether or not the IR uses them.
pub(crate) fn translate<'a>(
    mut memory: Memory<'a>,
    wanted: &HashSet<Value>,
) -> Result<Translated<'a>> {
    let Memory { modeller, inventory, arrays, cells } = &mut memory;
    let points = ProgramPoints::new(modeller);
    let mut translator = writes::to_statements(modeller, &points, arrays, inventory, cells)?;
    let escapes = translator.escapes(wanted)?;
    let statements = translator.finish()?;
    Ok(Translated { memory, points, statements, escapes })
}
