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
use jscop_expr::{Cond, Expr, Var, relation};
use jscop_isl::{Dim, Id, Set};

use crate::domains::Modeller;
use crate::layout::{Base, Table};
use crate::memory::{Memory, Touch};
use crate::names::describe;
use crate::overlap::Span;
use crate::{Result, refuse};

/// Passes if no written stretch of memory overlaps any other.
pub struct RowCheck {
    /// The written ones come first.
    pub stretches: Vec<Stretches>,
    /// The sizes, pointers and tables that decide which entries the original reads. With no levels.
    pub fragile: Vec<Stretches>,
    pub failure: String,
}

/// One stretch for each row that the levels lead to from `base`. `Var::Dim(d)` is the subscript of
/// level `d`.
#[derive(Clone)]
pub struct Stretches {
    pub base: Base,
    pub levels: Vec<Level>,
    /// In bytes, from the row's pointer.
    pub start: Expr,
    pub end: Expr,
    pub is_written: bool,
}

#[derive(Clone)]
pub struct Level {
    pub table: Table,
    pub first: Expr,
    pub last: Expr,
    /// Holds for the subscripts whose entries are read.
    pub is_used: Cond,
}

/// Refuses rows that the original reads only if its data says so: their entries may not exist.
pub(crate) fn check_certain(modeller: &Modeller, memory: &Memory) -> Result<()> {
    let rows = |touch: &Touch| {
        let domain = modeller.domain(touch.block);
        domain.apply(&relation(&domain.space(), None, &touch.place.subscripts))
    };
    let in_rows = memory.touches.iter().filter(|touch| !touch.place.root.tables.is_empty());
    let (certain, guarded): (Vec<_>, Vec<_>) = in_rows.partition(|touch| {
        modeller.is_exact(touch.block) && !memory.arms.contains_key(&touch.instruction)
    });
    for touch in guarded {
        let others = certain.iter().filter(|other| other.place.root == touch.place.root);
        let unread = others.fold(rows(touch), |rest, other| rest.subtract(&rows(other)));
        if !unread.intersect_params(&modeller.assumptions.context).is_empty()? {
            let name = describe(touch.place.root.buffers[0]);
            return refuse(
                touch.instruction,
                format!("which rows of {name} are used depends on data"),
            );
        }
    }
    Ok(())
}

/// The span row by row, and with `watches_table` the entries that point to its rows.
pub(crate) fn stretches(span: &Span, watches_table: bool) -> Result<Vec<Stretches>> {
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

/// The least of the first bounds, and the greatest of the second.
pub(crate) fn outermost(ranges: impl IntoIterator<Item = (Expr, Expr)>) -> (Expr, Expr) {
    let hull = |a: (Expr, Expr), b: (Expr, Expr)| (a.0.minimum(b.0), a.1.maximum(b.1));
    ranges.into_iter().reduce(hull).unwrap_or_default()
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
