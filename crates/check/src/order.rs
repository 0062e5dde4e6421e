//! Every dependence through storage that stays as it was goes strictly forward.

use std::borrow::Cow;

use jscop_isl::{Map, Result};
use jscop_model::{AccessId, Dependence, Path, Scop, dependences_between};
use jscop_schema::{DependenceKind, Rule};

use crate::races::concurrency;
use crate::witness::Violation;
use crate::{Case, Refusal};

/// `known` are all of the original's dependences, if they have been found.
pub(crate) fn check(case: &Case, scop: &Scop, known: Option<&[Dependence]>) -> Result<(), Refusal> {
    let at_risk = |source, sink| may_be_reordered(case, source, sink);
    let dependences = match known {
        Some(all) => Cow::Borrowed(all),
        None => dependences_between(scop, at_risk)?.into(),
    };
    for dependence in dependences.iter() {
        let [source, sink] = [dependence.source, dependence.sink].map(|id| case.changes.after(id));
        let is_changed = case.changes.is_changed(source) || case.changes.is_changed(sink);
        // A repeat was checked with its twin, unless the proposal has moved that one.
        let is_checked = dependence.is_repeat && !case.changes.has_lost_access(dependence.array);
        if !(is_changed || is_checked || case.changes.is_rewritten(dependence.array))
            && at_risk(dependence.source.statement, dependence.sink.statement)?
        {
            check_forward(case, source, sink, &dependence.pairs, !dependence.is_reduction)?;
        }
    }
    Ok(())
}

/// Spares isl the pairs of statements whose shared loops are as they were.
fn may_be_reordered(case: &Case, first: usize, second: usize) -> Result<bool> {
    let before = [first, second].map(|statement| case.old.paths(statement));
    let now = [first, second].map(|statement| case.new.paths(case.changes.position(statement)));
    match (before, now) {
        ([[a], [b]], [[c], [d]]) => Ok(!Path::order_alike([a, b], [c, d])?),
        _ => Ok(true),
    }
}

/// `pairs` is `{ source instance -> sink instance }`. They may never run at the same time, and
/// must keep their direction if `is_binding`.
pub(crate) fn check_forward(
    case: &Case,
    source: AccessId,
    sink: AccessId,
    pairs: &Map,
    is_binding: bool,
) -> Result<(), Refusal> {
    let array = case.arrays[case.new.access(source).array].source_name();
    let Some(kind) = case.new.kind_of(source, sink) else { return Ok(()) };
    let reversal = match kind {
        DependenceKind::Waw => format!("two writes of `{array}` change places"),
        DependenceKind::Raw => {
            format!("`{array}` is read before the write that the read depends on")
        }
        DependenceKind::War => format!("`{array}` is overwritten before its old value is read"),
    };
    for (first, second, pairs) in case.new.by_paths(source.statement, sink.statement, pairs) {
        for level in first.levels(second, &pairs)? {
            if let Some(concurrent) = level.concurrent() {
                Violation::new(Rule::Races, concurrency(&level, array)).for_pairs(
                    case,
                    source,
                    sink,
                    &concurrent,
                )?;
            } else if let Some(reversed) = level.later().filter(|_| is_binding) {
                Violation::new(Rule::Values, &reversal).for_pairs(case, source, sink, &reversed)?;
            }
        }
    }
    Ok(())
}
