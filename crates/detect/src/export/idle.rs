//! Bounds the work that the new code does under masks where the original skips it.

use jscop_expr::{Cond, Expr};
use jscop_schema::AssumptionKind;

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::types::bounds::lengths_of;
use crate::types::refusal::{Result, refuse};
use crate::types::statement::Statement;

/// For each time that a loop is skipped under masks. Its bound may then be any number at all.
const MAX_IDLE_ITERATIONS: i128 = 1 << 20;

/// Assumes that each loop, fill or copy which is skipped under masks is not very long.
pub(crate) fn bound_idle_iterations(
    modeller: &mut Modeller,
    statements: &[Statement],
) -> Result<()> {
    let region = modeller.region;
    for Statement { point, body, .. } in statements {
        if !region.has(point.block) || modeller.is_exact(point.block) {
            continue;
        }
        let own = region.loops(point.block).iter();
        let sure = own.take_while(|inner| modeller.is_exact(inner.header())).count();
        if sure >= point.loops.len() || point.domain.is_empty()? {
            continue;
        }
        let lengths = lengths_of(&point.domain, sure)?.into_iter();
        let is_short =
            Cond::at_most(lengths.fold(Expr::from(1), |a, b| a * b), MAX_IDLE_ITERATIONS);
        let [condition, failure] = ["at most", "over"].map(|relation| {
            format!("a loop that data may skip has {relation} {MAX_IDLE_ITERATIONS} iterations")
        });
        if is_short.as_constant() == Some(false) {
            return refuse(body.anchor, failure);
        }
        let cause = Cause { kind: AssumptionKind::Finite, at: body.anchor, failure: &failure };
        modeller.assumptions.check_as(is_short, &condition, &failure, cause);
    }
    Ok(())
}
