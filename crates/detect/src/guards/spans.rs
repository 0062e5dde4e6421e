//! The memory that a region reaches from each of its pointers.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Dim, Set};
use jscop_llvm::Value;

use crate::domains::modeller::Modeller;
use crate::ir::names::describe;
use crate::types::bounds::outermost;
use crate::types::cells::{ProgramPoint, Reach, Reference, Variable};
use crate::types::layout::{Base, Layout, Table};
use crate::types::refusal::Result;
use crate::types::statement::Statement;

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
    pub has_integers: bool,
    pub name: String,
    pub at: Value,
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

/// The end of a row may be named `a[i + 1][-1]`. One box around that and the other cells would reach
/// a row beyond the array.
fn starts_in_row(cell: &Reference) -> bool {
    cell.subscripts.iter().skip(1).filter_map(Expr::as_constant).all(|subscript| subscript >= 0)
}

/// One span for each buffer of some arrays that have one root and are known to be apart.
pub(crate) fn spans_of<'a>(
    modeller: &Modeller,
    statements: &[Statement],
    other_reads: &[(ProgramPoint, Reference, Value)],
    variables: &'a [Variable],
    fields: &[usize],
) -> Result<Vec<Span<'a>>> {
    let Some(Layout { root, .. }) = &variables[fields[0]].layout else { return Ok(Vec::new()) };
    // What may be anywhere is known to be apart from all other arrays.
    let uses = |array: usize| {
        let own = statements.iter().flat_map(|statement| {
            statement.references().map(move |cell| (&statement.point, cell, statement.body.anchor))
        });
        own.chain(other_reads.iter().map(|(point, cell, at)| (point, cell, *at)))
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
                .map(|(point, cell, _)| point.domain.apply(&cell.cells(point)))
                .reduce(|all, some| all.union(&some))?
                .intersect_params(&modeller.assumptions.modest);
            if root.is_swapped() {
                cells = cells.fix(Dim::Out, 0, &(turn as i128).into()).project_out(Dim::Out, 0, 1);
            }
            let bytes = modeller.region.graph.function.size_of(*element)?;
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
            is_written: statements
                .iter()
                .flat_map(Statement::writes)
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
