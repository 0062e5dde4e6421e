//! In which iterations does each block run, and under which assumptions?
//!
//! Takes a `SettledRegion`, and gives a `Modeller`: the domains, with the evaluator and the
//! assumptions that they rest on. Later layers add their own assumptions to it, each together with
//! its run-time check.

pub(crate) mod assumptions;
pub(crate) mod modeller;
pub(crate) mod probes;
mod row_lengths;

use crate::branches::settled::SettledRegion;
use crate::domains::modeller::Modeller;
use crate::types::refusal::Result;

pub(crate) fn find<'a>(region: &'a SettledRegion<'a>) -> Result<Modeller<'a>> {
    let mut modeller = Modeller::new(region)?;
    row_lengths::assume_equal(&mut modeller)?;
    Ok(modeller)
}
