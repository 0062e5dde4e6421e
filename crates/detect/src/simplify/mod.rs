//! Which scalars and stores can go?
//!
//! Takes the `Guarded` statements, and gives them [`Simplified`]. It has to come after `guards`: a
//! store that only restores its cell can be dropped if nothing else writes that cell meanwhile, under
//! any name, so the checks of overlap must cover the stores that are dropped here.

mod scalars;
mod tidy;

use crate::guards::Guarded;
use crate::statements::Translated;
use crate::types::refusal::Result;

pub(crate) struct Simplified<'a>(pub Guarded<'a>);

pub(crate) fn reduce(mut guarded: Guarded) -> Result<Simplified> {
    let Translated { memory, statements, .. } = &mut guarded.translated;
    let context = &memory.modeller.assumptions.context;
    scalars::merge(statements, &memory.arrays.variables, context)?;
    *statements = tidy::tidy(std::mem::take(statements), context)?;
    Ok(Simplified(guarded))
}
