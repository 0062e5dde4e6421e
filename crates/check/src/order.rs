//! Every dependence through storage that stays as it was goes strictly forward.

use jscop_isl::Map;
use jscop_model::{AccessId, Dependence};
use jscop_schema::{DependenceKind, Rule};

use crate::races::concurrency;
use crate::witness::Violation;
use crate::{Case, Refusal};

pub(crate) fn check(case: &Case, dependences: &[Dependence]) -> Result<(), Refusal> {
    for dependence in dependences {
        let [source, sink] = [dependence.source, dependence.sink].map(|id| case.changes.after(id));
        let is_changed = case.changes.is_changed(source) || case.changes.is_changed(sink);
        // A repeat was checked with its twin, unless the proposal has moved that one.
        let is_checked = dependence.is_repeat
            && !case.changes.changed().any(|id| {
                [source.statement, sink.statement].contains(&id.statement)
                    && case
                        .changes
                        .before(id)
                        .is_some_and(|id| case.old.access(id).array == dependence.array)
            });
        if !(is_changed || is_checked || case.changes.is_rewritten(dependence.array)) {
            check_forward(case, source, sink, &dependence.pairs, !dependence.is_reduction)?;
        }
    }
    Ok(())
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
    let (kind, reversal) =
        match (case.new.access(source).is_write(), case.new.access(sink).is_write()) {
            (true, true) => (DependenceKind::Waw, format!("two writes of `{array}` change places")),
            (true, false) => (
                DependenceKind::Raw,
                format!("`{array}` is read before the write that the read depends on"),
            ),
            _ => (
                DependenceKind::War,
                format!("`{array}` is overwritten before its old value is read"),
            ),
        };
    for (first, second, pairs) in case.new.by_paths(source.statement, sink.statement, pairs) {
        for level in first.levels(second, &pairs)? {
            if let Some(concurrent) = level.concurrent() {
                Violation::new(Rule::Races, concurrency(&level, array)).of(kind).for_pairs(
                    case,
                    source,
                    sink,
                    &concurrent,
                )?;
            } else if let Some(reversed) = level.later().filter(|_| is_binding) {
                Violation::new(Rule::Values, &reversal)
                    .of(kind)
                    .for_pairs(case, source, sink, &reversed)?;
            }
        }
    }
    Ok(())
}
