//! The checks that different cells of the model are different memory.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_isl::{Dim, Set};
use jscop_llvm::{Opcode, Value};
use jscop_schema::{Assumption, AssumptionKind};

use crate::assumptions::Cause;
use crate::chains::Chain;
use crate::domains::Modeller;
use crate::draft::{Draft, Reach, Reference, Site, Variable};
use crate::invariants::is_plain_write;
use crate::layout::{Base, Layout, Table};
use crate::names::describe;
use crate::roots::refuse_if_watched;
use crate::rows::{self, RowCheck, Stretches, outermost};
use crate::{Result, refuse};

const MAX_PAIRS: usize = 200;
const ERRNO_BYTES: i128 = 4;
/// Offsets are only known modulo the pointers' width, so they must stay short of half of that, and
/// of this, to tell cells apart.
const MAX_OFFSET: i128 = 1 << 60;

/// The memory that the region reaches from one pointer.
pub(crate) struct Span<'a> {
    pub base: Base,
    pub tables: Vec<Table>,
    /// The arrays there, each with the size of an element and the cells in use.
    pub parts: Vec<(&'a Layout, i128, Set)>,
    /// The bytes that the accesses stay within, from the base or from each row's pointer.
    pub start: Expr,
    pub end: Expr,
    pub is_written: bool,
    has_integers: bool,
    name: String,
    at: Value,
}

impl Span<'_> {
    /// The bytes that the cells lie within, given the `range` of each of their dimensions.
    pub fn bytes(
        &self,
        range: impl Fn(&Set, usize) -> Result<(Expr, Expr)>,
    ) -> Result<(Expr, Expr)> {
        let mut ranges = Vec::new();
        for (layout, bytes, cells) in &self.parts {
            let (mut start, mut end) = (layout.origin.clone(), &layout.origin + *bytes);
            for (dimension, stride) in (self.tables.len()..).zip(&layout.strides) {
                let (least, most) = range(cells, dimension)?;
                start = start + least * stride * *bytes;
                end = end + most * stride * *bytes;
            }
            ranges.push((start, end));
        }
        Ok(outermost(ranges))
    }
}

/// Also gives the check that must follow all others, if some array has tables of rows.
/// `errno_call` is one of the region's calls that may set `errno`.
pub(crate) fn add_checks(
    modeller: &mut Modeller,
    drafts: &[Draft],
    other_reads: &[(Site, Reference, Value)],
    variables: &[Variable],
    errno_call: Option<Value>,
) -> Result<Option<RowCheck>> {
    let function = modeller.chain.graph.function;
    let mut spans = Vec::new();
    let arrays = (0..variables.len()).collect_vec();
    for fields in arrays.chunk_by(|_, next| variables[*next].is_further_field) {
        spans.extend(spans_of(modeller, drafts, other_reads, variables, fields)?);
    }
    spans.extend(modeller.chain.invariants.watched.iter().map(|&(load, pointer)| Span {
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

fn row_check(modeller: &mut Modeller, spans: &[Span]) -> Result<RowCheck> {
    let names = |is_written: bool| {
        let named = spans.iter().filter(|span| span.is_written || !is_written);
        named.map(|span| &span.name).unique().join(" or ")
    };
    let (written, all) = (names(true), names(false));
    modeller.assumptions.listed.push(Assumption {
        kind: AssumptionKind::NoOverlap,
        condition: format!("no row of {written} overlaps another of {all}"),
        line: spans[0].at.location().map(|location| location.line),
    });
    let (watches_tables, mut stretches) = (may_write_pointers(modeller.chain), Vec::new());
    let mut fragile = Vec::new();
    for span in spans.iter().sorted_by_key(|span| (!span.is_written, span.tables.len())) {
        let own = rows::stretches(span, watches_tables)?;
        if !modeller.chain.invariants.watched.is_empty() {
            fragile.extend_from_slice(if span.parts.is_empty() { &own } else { &own[1..] });
            keep_within_table(modeller, span, &own[0], spans)?;
        }
        stretches.extend(own);
    }
    Ok(RowCheck {
        stretches,
        fragile,
        failure: format!("a row of {written} overlaps another of {all}"),
    })
}

/// Sees that the entries below one that the original reads are in the table too.
fn keep_within_table(
    modeller: &mut Modeller,
    span: &Span,
    rows: &Stretches,
    spans: &[Span],
) -> Result<()> {
    let (Some(level), true) = (rows.levels.first(), span.is_written) else { return Ok(()) };
    if spans.iter().filter(|other| other.is_written && !other.tables.is_empty()).count() > 1 {
        refuse_if_watched(modeller.chain, &span.name)?;
    }
    let failure = &format!("a row of {} has a negative subscript", span.name);
    modeller.assumptions.check(
        Cond::at_most(0, level.table.offset(&level.first)),
        &modeller.evaluator.parameters,
        Cause { kind: AssumptionKind::InBounds, at: span.at, failure },
    );
    Ok(())
}

/// Whether LLVM allows that the chain changes a pointer that it loads.
fn may_write_pointers(chain: &Chain) -> bool {
    let instructions = chain.instructions().collect_vec();
    let loads = instructions
        .iter()
        .filter(|load| load.opcode() == Some(Opcode::Load) && load.ty().is_pointer());
    loads
        .cartesian_product(instructions.iter().filter(|write| is_plain_write(**write)))
        .any(|(load, write)| chain.graph.function.may_overwrite(*write, *load))
}

/// The end of a row may be named `a[i + 1][-1]`. One box around that and the other cells would reach
/// a row beyond the array.
fn starts_in_row(cell: &Reference) -> bool {
    cell.subscripts.iter().skip(1).filter_map(Expr::as_constant).all(|subscript| subscript >= 0)
}

/// One span for each buffer of some arrays that have one root and are known to be apart.
fn spans_of<'a>(
    modeller: &Modeller,
    drafts: &[Draft],
    other_reads: &[(Site, Reference, Value)],
    variables: &'a [Variable],
    fields: &[usize],
) -> Result<Vec<Span<'a>>> {
    let Some(Layout { root, .. }) = &variables[fields[0]].layout else { return Ok(Vec::new()) };
    // What may be anywhere is known to be apart from all other arrays.
    let uses = |array: usize| {
        let own = drafts.iter().flat_map(|draft| {
            draft.references().map(move |cell| (&draft.site, cell, draft.body.anchor))
        });
        own.chain(other_reads.iter().map(|(site, cell, at)| (site, cell, *at)))
            .filter(move |(_, cell, _)| cell.array == array && cell.reach != Reach::Anywhere)
    };
    let Some((_, _, at)) = fields.iter().flat_map(|array| uses(*array)).next() else {
        return Ok(Vec::new());
    };
    let mut spans = Vec::new();
    for (turn, &base) in root.buffers.iter().enumerate() {
        let part = |(array, are_in_rows): (&usize, bool)| {
            let Variable { layout, element, .. } = &variables[*array];
            let mut cells = uses(*array)
                .filter(|(_, cell, _)| starts_in_row(cell) == are_in_rows)
                .map(|(site, cell, _)| site.domain.apply(&cell.cells(site)))
                .reduce(|all, some| all.union(&some))?
                .intersect_params(&modeller.assumptions.modest);
            if root.is_swapped() {
                cells = cells.fix(Dim::Out, 0, &(turn as i128).into()).project_out(Dim::Out, 0, 1);
            }
            let bytes = modeller.chain.graph.function.size_of(*element)?;
            Some((layout.as_ref()?, bytes.into(), cells))
        };
        let span = Span {
            base: Base::Pointer(base),
            has_integers: fields
                .iter()
                .any(|array| variables[*array].element.integer_bits().is_some()),
            tables: root.tables.clone(),
            parts: fields.iter().cartesian_product([true, false]).filter_map(part).collect(),
            start: 0.into(),
            end: 0.into(),
            is_written: drafts
                .iter()
                .flat_map(Draft::writes)
                .any(|cell| fields.contains(&cell.array)),
            name: describe(base),
            at,
        };
        let (start, end) = span.bytes(|cells, dimension| {
            Ok(Expr::range_of(&cells.remove_divs().coalesce(), dimension)?)
        })?;
        spans.push(Span { start, end, ..span });
    }
    Ok(spans)
}
