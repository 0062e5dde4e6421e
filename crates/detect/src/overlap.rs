//! The checks that different cells of the model are different memory.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_isl::Set;
use jscop_llvm::Value;
use jscop_schema::AssumptionKind;

use crate::assumptions::{Cause, range_of};
use crate::domains::Modeller;
use crate::draft::{Draft, Variable};
use crate::shapes::describe;
use crate::{Result, refuse};

const MAX_PAIRS: usize = 200;
/// Offsets are only known modulo 2^64, so they must stay well short of it to tell cells apart.
const MAX_OFFSET: i128 = 1 << 60;

/// The bytes, from an array's base, that its accesses stay within.
struct Span {
    base: Value,
    name: String,
    start: Expr,
    end: Expr,
    is_written: bool,
    at: Value,
}

pub(crate) fn add_checks(
    modeller: &mut Modeller,
    drafts: &[Draft],
    variables: &[Variable],
) -> Result<()> {
    let function = modeller.chain.graph.function;
    let mut spans = Vec::new();
    for (array, variable) in variables.iter().enumerate() {
        let bytes = function.size_of(variable.element).unwrap_or(1).into();
        spans.extend(span(drafts, array, variable, bytes, &modeller.assumptions.modest)?);
    }
    spans.extend(modeller.chain.invariants.watched.iter().map(|&(load, pointer)| Span {
        base: pointer,
        name: "a size or pointer that the loop loads".into(),
        start: 0.into(),
        end: i128::from(function.size_of(load.ty()).unwrap_or(1)).into(),
        is_written: false,
        at: load,
    }));
    let may_overlap = |(a, b): &(&Span, &Span)| {
        (a.is_written || b.is_written) && !function.never_alias(a.base, b.base)
    };
    let pairs = spans.iter().tuple_combinations().filter(may_overlap).collect_vec();
    if pairs.len() > MAX_PAIRS {
        return refuse(
            spans[0].at,
            format!("over {MAX_PAIRS} pairs of arrays may overlap; `restrict` would help"),
        );
    }
    let (assumptions, parameters) = (&mut modeller.assumptions, &mut modeller.evaluator.parameters);
    let is_paired = |span: &Span| pairs.iter().any(|(a, b)| [a.base, b.base].contains(&span.base));
    for span in spans.iter().filter(|span| span.is_written || is_paired(span)) {
        let name = &span.name;
        let fits =
            Cond::all([Cond::less(-MAX_OFFSET, &span.start), Cond::less(&span.end, MAX_OFFSET)]);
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
        let names = format!("{} and {}", a.name, b.name);
        let cause = Cause {
            kind: AssumptionKind::NoOverlap,
            at: a.at,
            failure: &format!("{names} overlap"),
        };
        assumptions.check_as(apart, &format!("{names} do not overlap"), cause.failure, cause);
    }
    Ok(())
}

fn span(
    drafts: &[Draft],
    array: usize,
    variable: &Variable,
    bytes: i128,
    context: &Set,
) -> Result<Option<Span>> {
    let uses = drafts
        .iter()
        .flat_map(|draft| {
            draft.references().filter(|cell| cell.array == array).map(move |cell| (draft, cell))
        })
        .collect_vec();
    let cells = uses
        .iter()
        .map(|(draft, cell)| draft.site.domain.apply(&cell.cells(&draft.site)))
        .reduce(|all, some| all.union(&some));
    let (Some(layout), Some(cells)) = (&variable.layout, cells) else { return Ok(None) };
    let cells = cells.intersect_params(context).remove_divs().coalesce();
    let (mut start, mut end) = (layout.origin.clone(), &layout.origin + bytes);
    for (dimension, stride) in layout.strides.iter().enumerate() {
        let (least, most) = range_of(&cells, dimension)?;
        start = start + least * stride * bytes;
        end = end + most * stride * bytes;
    }
    let is_written = drafts.iter().any(|draft| draft.write.array == array);
    Ok(Some(Span {
        base: layout.base,
        name: describe(layout.base),
        start,
        end,
        is_written,
        at: uses[0].0.body.anchor,
    }))
}
