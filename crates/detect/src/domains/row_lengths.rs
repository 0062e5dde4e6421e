//! The length of a row that has its own begin and end, as `a[i].size()` over nested vectors.
//!
//! Where one bounds a loop, it is assumed to be the same in every iteration. The new code takes the
//! first, and a probe compares all the others with it.

use jscop_llvm::Value;
use jscop_schema::AssumptionKind;

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::domains::probes;
use crate::types::body::Term;
use crate::types::refusal::{Result, refuse};
use crate::values::slice::Slice;

pub(crate) fn assume_equal(modeller: &mut Modeller) -> Result<()> {
    let region = modeller.region;
    modeller.early_reads.add_probed_row_ends(region, &region.invariants)?;
    for &length in &region.invariants.row_lengths {
        let failure = "the rows of a nested vector differ in length";
        let cause = Cause { kind: AssumptionKind::InBounds, at: length, failure };
        let probe = equals_first(modeller, length).map(|slice| {
            probes::assume(
                modeller,
                slice,
                "the rows of a nested vector have the same length",
                cause,
            )
        });
        let Some(probe) = probe.transpose()?.flatten() else {
            return refuse(length, "a row's length cannot be read ahead; a local copy would help");
        };
        modeller.probes.push(probe);
    }
    Ok(())
}

fn equals_first(modeller: &mut Modeller, length: Value) -> Option<Slice> {
    let mut slice = Slice::new(length.block()?);
    let operands = length.operands().into_iter();
    let operands = operands.map(|operand| slice.add(&mut modeller.evaluator, operand));
    let operands = operands.collect::<Option<_>>()?;
    let own = slice.push(Term::Operation { instruction: length, operands });
    let first = slice.push(Term::Outside(length));
    slice.push(Term::Equal([own, first]));
    Some(slice)
}
