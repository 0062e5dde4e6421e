//! Assumptions about data, which the new code tests for every iteration before its loops run.
//!
//! It makes the tests in the original's order, and stops at the first that fails. Up to there the
//! original runs as modelled, and so makes the same loads: none can fault.

use jscop_expr::Cond;

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::types::body::{Body, Term};
use crate::types::bounds::lengths_of;
use crate::types::checks::{PARAMETER_LIMIT, Probe};
use crate::types::refusal::Result;
use crate::values::slice::Slice;

/// Assumes that the last term always holds, which `condition` says in words. The caller sees to
/// it that the loaded cells do not change.
///
/// `None` if data decides whether the block runs, or its domain has huge numbers.
pub(crate) fn assume(
    modeller: &mut Modeller,
    slice: Slice,
    condition: &str,
    cause: Cause,
) -> Result<Option<Probe>> {
    let (iterations, anchor) = (modeller.domain(slice.block).clone(), cause.at);
    let domain = Cond::from_set(&iterations)?;
    let fits = domain.magnitude(&|_| PARAMETER_LIMIT as f64) < (1u64 << 62) as f64;
    if !fits || !modeller.is_exact(slice.block) {
        return Ok(None);
    }
    for (needs, home) in slice.needs {
        modeller.meet(&needs, home, anchor)?;
    }
    for term in &slice.terms {
        if let Term::Counter { value, .. } = term {
            modeller.limit_compared(value)?;
        }
    }
    if modeller.assumptions.listed.iter().all(|known| known.condition != condition) {
        modeller.assumptions.list(condition, cause);
    }
    Ok(Some(Probe {
        block: slice.block,
        loops: modeller.region.loops(slice.block).to_vec(),
        domain,
        lengths: lengths_of(&iterations, 0)?,
        test: Body { terms: slice.terms, anchor, is_reduction: false },
        failure: cause.failure.into(),
    }))
}
