//! The loops that stand for a `memset`, `memcpy` or `memmove`.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_isl::{Dim, Set};
use jscop_llvm::Value;
use jscop_schema::AssumptionKind;

use crate::Result;
use crate::assumptions::Cause;
use crate::domains::Modeller;
use crate::draft::{Reference, Site};
use crate::shapes::{Shape, within};

/// The extra loops of a fill or copy of `length` elements from `start`: each one's trip count,
/// outermost first. They run through the last dimensions of the array.
pub(crate) fn counts(shape: &Shape, start: &[Expr], length: &Expr) -> Vec<Expr> {
    let depth = shape.layout.root.depth();
    let whole_rows = |dimension: usize| {
        let inner_sizes =
            shape.sizes[dimension + 1..].iter().cloned().collect::<Option<Vec<_>>>()?;
        let count = length.divide_exactly(&shape.layout.strides[dimension - depth])?;
        start[dimension + 1..]
            .iter()
            .all(Expr::is_zero)
            .then(|| [count].into_iter().chain(inner_sizes).collect_vec())
    };
    let mut counts =
        (depth..start.len()).find_map(whole_rows).unwrap_or_else(|| vec![length.clone()]);
    while counts.len() > 1 && counts[0].as_constant() == Some(1) {
        counts.remove(0);
    }
    counts
}

/// `domain` with a loop for each of the counts.
pub(crate) fn swept_domain(domain: &Set, counts: &[Expr]) -> Result<Set> {
    let depth = domain.dim(Dim::Out)?;
    let swept = domain.add_dims(Dim::Out, counts.len());
    let bounds = counts
        .iter()
        .enumerate()
        .map(|(position, count)| within(&Expr::dim(depth + position), count));
    Ok(swept.intersect(&Cond::all(bounds).to_set(&swept.space())))
}

/// How far each of the loops has moved its subscript. A move up within one array runs backwards.
pub(crate) fn steps(
    modeller: &mut Modeller,
    call: Value,
    site: &Site,
    starts: &[&Reference],
    counts: &[Expr],
) -> Result<Vec<Expr>> {
    let mut steps = (site.loops.len()..).take(counts.len()).map(Expr::dim).collect_vec();
    let [from, to] = starts[..] else { return Ok(steps) };
    if from.array != to.array || call.callee().as_deref() != Some("llvm.memmove") {
        return Ok(steps);
    }
    let mut gaps = to.subscripts.iter().zip(&from.subscripts).map(|(to, from)| to - from);
    let same_row =
        Cond::all(gaps.by_ref().take(to.subscripts.len() - counts.len()).map(Cond::zero));
    let gap = gaps.next().expect("a loop moves a subscript");
    let is_safe = |gap: &Expr| {
        !Cond::all([same_row.clone(), Cond::less(0, gap), Cond::less(gap, &counts[0])])
    };
    let Modeller { assumptions, evaluator, .. } = modeller;
    if assumptions
        .violations(&is_safe(&-gap.clone()), &site.domain, &evaluator.parameters)?
        .is_empty()?
        && !assumptions
            .violations(&is_safe(&gap), &site.domain, &evaluator.parameters)?
            .is_empty()?
    {
        steps[0] = &counts[0] - 1 - &steps[0];
    } else {
        let failure = "a `memmove` moves up within its own source";
        let cause = Cause { kind: AssumptionKind::NoOverlap, at: call, failure };
        modeller.require(&is_safe(&gap), &site.domain, cause)?;
    }
    Ok(steps)
}
