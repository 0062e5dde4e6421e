//! The loops that stand for a `memset`, `memcpy` or `memmove`.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_isl::{Dim, Set};
use jscop_llvm::Value;
use jscop_schema::AssumptionKind;

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::ir::names::describe;
use crate::memory::arrays::Arrays;
use crate::memory::shapes::Shape;
use crate::types::accesses::Access;
use crate::types::body::{Body, Term};
use crate::types::bounds::within;
use crate::types::cells::{ProgramPoint, Reference};
use crate::types::refusal::{Result, refuse};
use crate::types::statement::Statement;

/// The statement for a `memset`, or with a source for a `memcpy`.
pub(crate) fn to_statement(
    modeller: &mut Modeller,
    arrays: &Arrays,
    access: &Access,
    point: &ProgramPoint,
    bytes: &Expr,
    source: Option<&Reference>,
    target: &Reference,
) -> Result<Statement> {
    let call = access.instruction;
    let starts: Vec<_> = source.into_iter().chain([target]).collect();
    let (point, mut reads) = expand(arrays, modeller, call, point, bytes, &starts)?;
    let write = reads.pop().expect("the target is last");
    let byte = modeller.region.underlying(call.operands()[1]);
    let term = match source {
        Some(_) => Term::Read(0),
        None if modeller.region.home(byte).is_none() => {
            Term::Bytes { byte, ty: arrays.variables[write.array].element }
        }
        None => return refuse(call, "the byte of a fill changes within the loop"),
    };
    Ok(Statement {
        point,
        reads,
        side_writes: Vec::new(),
        write,
        body: Body { terms: vec![term], anchor: call, is_reduction: false },
    })
}

/// Turns a fill or copy of `bytes` into loops: their point, and the cells of each of `starts`.
fn expand(
    arrays: &Arrays,
    modeller: &mut Modeller,
    call: Value,
    point: &ProgramPoint,
    bytes: &Expr,
    starts: &[&Reference],
) -> Result<(ProgramPoint, Vec<Reference>)> {
    let element = arrays.shapes[starts[0].array].element;
    let size = modeller.region.graph.function.bytes_of(element);
    let length = bytes.divide_exactly(&i128::from(size).into());
    let Some(length) =
        length.filter(|_| starts.iter().all(|start| arrays.shapes[start.array].element == element))
    else {
        return refuse(call, "a fill or copy does not cover whole elements of one type");
    };
    let each =
        starts.iter().map(|start| counts(&arrays.shapes[start.array], &start.subscripts, &length));
    let counts = each.into_iter().all_equal_value().unwrap_or_else(|_| vec![length.clone()]);
    let counts =
        counts.iter().map(|count| modeller.evaluator.parameters.linearize(count)).collect_vec();
    if !counts.iter().all(Expr::is_quasi_affine) {
        return refuse(
            call,
            "the length of a fill or copy multiplies a loop counter by a variable",
        );
    }
    let wraps = Cause {
        kind: AssumptionKind::NoWrap,
        at: call,
        failure: "the length of a fill or copy would wrap around",
    };
    modeller.require(&Cond::at_most(0, &counts[0]), &point.domain, wraps)?;
    let domain = modeller.assumptions.simplify(&domain_with_loops(&point.domain, &counts)?);
    modeller.assumptions.admit(&domain, &modeller.evaluator.parameters)?;

    let steps = steps(modeller, call, point, starts, &counts)?;
    let mut cells = Vec::new();
    for start in starts {
        let (mut cell, shape) = ((*start).clone(), &arrays.shapes[start.array]);
        let outermost = cell.subscripts.len() - counts.len();
        for (subscript, step) in cell.subscripts[outermost..].iter_mut().zip(&steps) {
            *subscript = &*subscript + step;
        }
        if outermost > shape.layout.root.depth() {
            let Some(size) = &shape.sizes[outermost] else {
                return refuse(
                    call,
                    "a fill or copy may cross from one block of an array to the next",
                );
            };
            let failure = format!(
                "a fill or copy of {} leaves its row",
                describe(shape.layout.root.buffers[0])
            );
            let cause = Cause { kind: AssumptionKind::InBounds, at: call, failure: &failure };
            modeller.require(&within(&cell.subscripts[outermost], size), &domain, cause)?;
        }
        cells.push(cell);
    }
    let loops = point
        .loops
        .iter()
        .copied()
        .chain((0..counts.len()).map(|position| (call, position)))
        .collect();
    Ok((ProgramPoint { loops, domain, ..point.clone() }, cells))
}

/// The extra loops of a fill or copy of `length` elements from `start`: each one's trip count,
/// outermost first. They run through the last dimensions of the array.
fn counts(shape: &Shape, start: &[Expr], length: &Expr) -> Vec<Expr> {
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
fn domain_with_loops(domain: &Set, counts: &[Expr]) -> Result<Set> {
    let depth = domain.dim(Dim::Out)?;
    let extended = domain.add_dims(Dim::Out, counts.len());
    let bounds = counts
        .iter()
        .enumerate()
        .map(|(position, count)| within(&Expr::dim(depth + position), count));
    Ok(extended.intersect(&Cond::all(bounds).to_set(&extended.space())))
}

/// How far each of the loops has moved its subscript. A move up within one array runs backwards.
fn steps(
    modeller: &mut Modeller,
    call: Value,
    point: &ProgramPoint,
    starts: &[&Reference],
    counts: &[Expr],
) -> Result<Vec<Expr>> {
    let mut steps = (point.loops.len()..).take(counts.len()).map(Expr::dim).collect_vec();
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
        .violations(&is_safe(&-gap.clone()), &point.domain, &evaluator.parameters)?
        .is_empty()?
        && !assumptions
            .violations(&is_safe(&gap), &point.domain, &evaluator.parameters)?
            .is_empty()?
    {
        steps[0] = &counts[0] - 1 - &steps[0];
    } else {
        let failure = "a `memmove` moves up within its own source";
        let cause = Cause { kind: AssumptionKind::NoOverlap, at: call, failure };
        modeller.require(&is_safe(&gap), &point.domain, cause)?;
    }
    Ok(steps)
}
