//! The check that the rows which tables point to are different memory.
//!
//! Rows can lie in any order, between those of other arrays. So the new code lists the bytes that
//! the region uses of each row and of every other array, and sorts the list. It reads just those
//! entries of the tables that the original is sure to read.
//!
//! That is less certain if a store could change a size, and so end the original early. Then only one
//! table may have written rows. They are listed first, from the lowest entry up, and the listing
//! stops at a row that covers something *fragile*. Until then, the original either runs as modelled
//! or gets to a store through this entry or a later one, so the table has this entry.

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_isl::{Dim, Id, Set};
use jscop_schema::{Assumption, AssumptionKind};

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::early::stage::Stage;
use crate::guards::spans::Span;
use crate::types::bounds::outermost;
use crate::types::checks::{Level, RowCheck, Stretches};
use crate::types::layout::Base;
use crate::types::refusal::Result;

/// The span row by row, and with `watches_table` the entries that point to its rows.
fn stretches_of(span: &Span, watches_table: bool) -> Result<Vec<Stretches>> {
    let Span { base, is_written, ref tables, ref parts, .. } = *span;
    let mut levels = Vec::new();
    for (depth, table) in tables.iter().enumerate() {
        let (mut first, mut last, mut is_used) = (Vec::new(), Vec::new(), Vec::new());
        for (_, _, cells) in parts {
            let rows = cells.project_out(Dim::Out, depth + 1, cells.dim(Dim::Out)? - depth - 1);
            let (least, most) = Expr::range_of(&rows.coalesce(), depth)?;
            first.push(least);
            last.push(most);
            is_used.push(Cond::from_set(&rows.coalesce())?);
        }
        let (first, last) = outermost(first.into_iter().zip(last));
        levels.push(Level { table: table.clone(), first, last, is_used: Cond::any(is_used) });
    }
    let (start, end) = if levels.is_empty() {
        (span.start.clone(), span.end.clone())
    } else {
        span.bytes(|cells, dimension| range_in_row(cells, levels.len(), dimension))?
    };
    let entries = levels
        .split_last()
        .filter(|(level, _)| watches_table && level.table.is_loaded)
        .map(|(level, outer)| Stretches {
            base,
            levels: outer.to_vec(),
            start: level.table.offset(&level.first),
            end: level.table.offset(&level.last) + 8,
            is_written: false,
        });
    Ok([Stretches { base, levels, start, end, is_written }].into_iter().chain(entries).collect())
}

/// Bounds on one dimension in terms of the first `rows`, so that triangles can be packed.
fn range_in_row(cells: &Set, rows: usize, dimension: usize) -> Result<(Expr, Expr)> {
    let names = (0..rows).map(|row| format!("#{row}")).collect_vec();
    let name = |cells: Set, (row, name): (usize, &String)| {
        cells.with_dim_name(Dim::Out, row, &Id::new(name))
    };
    let named = names.iter().enumerate().fold(cells.remove_divs().coalesce(), name);
    let (least, most) =
        Expr::range_of(&named.move_dims(Dim::Param, 0, Dim::Out, 0, rows), dimension - rows)?;
    let row = |variable: &Var| {
        names.iter().position(|name| *variable == Var::Param(name.as_str().into())).map(Expr::dim)
    };
    Ok((least.substitute(&row), most.substitute(&row)))
}

pub(crate) fn row_check(modeller: &mut Modeller, spans: &[Span]) -> Result<RowCheck> {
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
    let (watches_tables, mut stretches) =
        (modeller.early_reads.awaits_check(Stage::RowCheck), Vec::new());
    let mut fragile = Vec::new();
    for span in spans.iter().sorted_by_key(|span| (!span.is_written, span.tables.len())) {
        let own = stretches_of(span, watches_tables)?;
        if modeller.early_reads.in_doubt_at(Stage::RowCheck).is_some() && span.base != Base::Errno {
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
        modeller.early_reads.require_known_rows(&span.name)?;
    }
    let failure = &format!("a row of {} has a negative subscript", span.name);
    modeller.assumptions.check(
        Cond::at_most(0, level.table.offset(&level.first)),
        &modeller.evaluator.parameters,
        Cause { kind: AssumptionKind::InBounds, at: span.at, failure },
    );
    Ok(())
}
