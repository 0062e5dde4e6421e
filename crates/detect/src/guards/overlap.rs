//! The checks that different cells of the model are different memory.

use itertools::Itertools;
use jscop_expr::Cond;
use jscop_llvm::Value;
use jscop_schema::AssumptionKind;

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::guards::rows::row_check;
use crate::guards::spans::{Span, spans_of};
use crate::types::cells::{ProgramPoint, Reference, Variable};
use crate::types::checks::RowCheck;
use crate::types::layout::Base;
use crate::types::refusal::{Result, refuse};
use crate::types::statement::Statement;

const MAX_PAIRS: usize = 200;
const ERRNO_BYTES: i128 = 4;
/// Offsets are only known modulo the pointers' width, so they must stay short of half of that, and
/// of this, to tell cells apart.
const MAX_OFFSET: i128 = 1 << 60;

/// Also gives the check that must follow all others, if some array has tables of rows.
/// `errno_call` is a place in the region where `errno` may be set.
pub(crate) fn add_checks(
    modeller: &mut Modeller,
    statements: &[Statement],
    other_reads: &[(ProgramPoint, Reference, Value)],
    variables: &[Variable],
    errno_call: Option<Value>,
) -> Result<Option<RowCheck>> {
    let function = modeller.region.graph.function;
    let mut spans = Vec::new();
    let arrays = (0..variables.len()).collect_vec();
    for fields in arrays.chunk_by(|_, next| variables[*next].is_further_field) {
        spans.extend(spans_of(modeller, statements, other_reads, variables, fields)?);
    }
    spans.extend(modeller.early_reads.watched().map(|(load, pointer)| Span {
        base: Base::Pointer(pointer),
        tables: Vec::new(),
        parts: Vec::new(),
        name: "a size or pointer that the loop loads".into(),
        start: 0.into(),
        end: i128::from(function.bytes_of(load.ty())).into(),
        is_written: false,
        has_integers: false,
        at: load,
    }));
    // To the model a call writes nothing, so no array may be `errno` under another name.
    let errno_call = errno_call.filter(|_| spans.iter().any(|span| span.has_integers));
    spans.extend(errno_call.map(|call| Span {
        base: Base::Errno,
        tables: Vec::new(),
        parts: Vec::new(),
        name: "errno".into(),
        start: 0.into(),
        end: ERRNO_BYTES.into(),
        is_written: true,
        has_integers: true,
        at: call,
    }));
    let has_rows = spans.iter().any(|span| !span.tables.is_empty());
    let may_overlap = |(a, b): &(&Span, &Span)| {
        let may_alias = match (a.base, b.base) {
            (Base::Pointer(a), Base::Pointer(b)) => !function.never_alias(a, b),
            _ => a.has_integers && b.has_integers,
        };
        (a.is_written || b.is_written) && may_alias
    };
    let flat = spans.iter().filter(|span| span.tables.is_empty());
    let pairs = flat.tuple_combinations().filter(may_overlap).collect_vec();
    if pairs.len() > MAX_PAIRS {
        return refuse(
            spans[0].at,
            format!("over {MAX_PAIRS} pairs of arrays may overlap; `restrict` would help"),
        );
    }
    let (assumptions, parameters) = (&mut modeller.assumptions, &mut modeller.evaluator.parameters);
    let is_paired = |span: &Span| pairs.iter().any(|(a, b)| [a.base, b.base].contains(&span.base));
    for span in spans.iter().filter(|span| has_rows || span.is_written || is_paired(span)) {
        let name = &span.name;
        let limit = MAX_OFFSET.min(1 << (function.pointer_bits() - 1));
        let fits = Cond::all([Cond::less(-limit, &span.start), Cond::less(&span.end, limit)]);
        let cause = Cause {
            kind: AssumptionKind::NoWrap,
            at: span.at,
            failure: &format!("an address in {name} would wrap around"),
        };
        assumptions.check_as(
            fits,
            &format!("the addresses in {name} do not wrap around"),
            cause.failure,
            cause,
        );
    }
    for (a, b) in pairs {
        let distance = parameters.address(b.base) - parameters.address(a.base);
        let apart = Cond::any([
            Cond::at_most(&a.end, &distance + &b.start),
            Cond::at_most(&distance + &b.end, &a.start),
        ]);
        let names = if a.name == b.name {
            format!("two parts of {}", a.name)
        } else {
            format!("{} and {}", a.name, b.name)
        };
        let failure = &format!("{names} overlap");
        if apart.as_constant() == Some(false) {
            return refuse(a.at, failure);
        }
        let cause = Cause { kind: AssumptionKind::NoOverlap, at: a.at, failure };
        assumptions.check_as(apart, &format!("{names} do not overlap"), failure, cause);
    }
    let is_needed = has_rows && spans.iter().any(|span| span.is_written);
    is_needed.then(|| row_check(modeller, &spans)).transpose()
}
