//! Recovers arrays and subscripts from byte offsets.
//!
//! A subscript is only allowed to leave its row in an array that the region does not write: there,
//! two names for one cell hide no dependence.

use std::collections::BTreeSet;

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_isl::Set;
use jscop_llvm::Type;
use jscop_schema::AssumptionKind;

use crate::domains::assumptions::Cause;
use crate::domains::modeller::Modeller;
use crate::ir::names::describe;
use crate::types::accesses::{Access, Extent};
use crate::types::bounds::{by_factor, extent, parameter_names, within};
use crate::types::layout::Layout;
use crate::types::refusal::{Result, refuse};

/// Smaller constant strides are more often steps of a loop than lengths of rows.
const LEAST_CONSTANT_ROW: i128 = 16;
/// A guess at a shape must leave room for parameters of this size.
const ROOMY: i128 = 4;

pub(crate) struct Shape {
    pub layout: Layout,
    pub element: Type,
    /// `None` for the outermost dimension, and for any whose stride is a value of its own.
    pub sizes: Vec<Option<Expr>>,
    /// For each access. A fill or copy starts at them.
    pub subscripts: Vec<Vec<Expr>>,
}

/// The dimensions that some offsets split into, outermost first.
struct Split {
    /// The offset of the cell whose subscripts are all zero.
    start: Expr,
    strides: Vec<Expr>,
    sizes: Vec<Option<Expr>>,
    subscripts: Vec<Vec<Expr>>,
}

/// `accesses` are all those of one array; `partner` is the type that a copy brings.
pub(crate) fn infer(
    modeller: &mut Modeller,
    accesses: &[&Access],
    partner: Option<Type>,
) -> Result<Shape> {
    let (function, first) = (modeller.region.graph.function, accesses[0]);
    let name = describe(first.place.root.buffers[0]);
    let own = accesses.iter().find_map(|access| access.ty());
    let element = own.or(partner).unwrap_or_else(|| function.integer(8 * widest_unit(accesses)));
    let bytes = function.bytes_of(element);
    let origin = origin(modeller, accesses, bytes.into())?;
    let mut offsets = Vec::new();
    for access in accesses {
        match (&access.place.offset - &origin).divide_exactly(&i128::from(bytes).into()) {
            Some(offset) if by_factor(&offset).is_some() => offsets.push(offset),
            Some(_) => {
                return refuse(
                    access.instruction,
                    format!(
                        "a subscript of {name} multiplies loop counters; index it as `i * length + j`"
                    ),
                );
            }
            None => {
                return refuse(
                    access.instruction,
                    format!("the accesses to {name} do not line up as elements"),
                );
            }
        }
    }
    let failure =
        format!("a subscript of {name} leaves its row; keep each subscript below its length");
    let cause = Cause { kind: AssumptionKind::InBounds, at: first.instruction, failure: &failure };
    let domains = accesses.iter().map(|access| modeller.domain(access.block).clone()).collect();
    let mut splitter = Splitter {
        modeller,
        domains,
        is_floating: origin.as_constant().is_none(),
        is_written: accesses.iter().any(|access| access.is_write),
        cause,
    };
    let Some(Split { start, strides, sizes, subscripts }) = splitter.split(&offsets)? else {
        return refuse(
            first.instruction,
            format!(
                "no shape of {name} makes all its subscripts affine and keeps them in their rows"
            ),
        );
    };
    let alignments = accesses.iter().map(|access| {
        if matches!(access.extent, Extent::One(_)) {
            access.instruction.alignment()
        } else {
            u32::MAX
        }
    });
    let alignment = alignments.min().filter(|least| *least != u32::MAX).unwrap_or(1).min(bytes);
    let (root, origin) = (first.place.root.clone(), origin + start * i128::from(bytes));
    let whole =
        |(access, rest): (&&Access, Vec<Expr>)| [access.place.subscripts.clone(), rest].concat();
    Ok(Shape {
        element,
        sizes: [vec![None; root.depth()], sizes].concat(),
        subscripts: accesses.iter().zip(subscripts).map(whole).collect(),
        layout: Layout { root, origin, strides, alignment },
    })
}

/// The largest integer, in bytes, that every fill and copy moves a whole number of.
fn widest_unit(accesses: &[&Access]) -> u32 {
    let amounts = accesses.iter().flat_map(|access| match &access.extent {
        Extent::Bytes(length) => vec![&access.place.offset, length],
        Extent::One(_) => Vec::new(),
    });
    let bits = amounts.flat_map(Expr::terms).map(|(_, coefficient)| coefficient.trailing_zeros());
    1 << bits.fold(3, u32::min)
}

/// The part that all offsets share and that has nothing to do with the array's shape.
fn origin(modeller: &Modeller, accesses: &[&Access], bytes: i128) -> Result<Expr> {
    let mut sizes = BTreeSet::new();
    for access in accesses {
        sizes.extend(modeller.domain(access.block).drop_unused_params().space().parameter_names()?);
        sizes.extend(parameter_names(
            &access.place.offset.filter(|atoms, _| !Expr::product(atoms).is_parametric()),
        ));
    }
    let shared = accesses[0].place.offset.filter(|atoms, coefficient| {
        let term = Expr::from_iter([(atoms.clone(), coefficient)]);
        let is_shared = accesses
            .iter()
            .all(|access| access.place.offset.filter(|other, _| other == atoms) == term);
        term.is_parametric()
            && is_shared
            && (coefficient % bytes != 0
                || parameter_names(&term).any(|name| !sizes.contains(&name)))
    });
    let misalignment = (&accesses[0].place.offset - &shared).constant_term().rem_euclid(bytes);
    Ok(shared + misalignment)
}

struct Splitter<'a, 'b> {
    modeller: &'a mut Modeller<'b>,
    domains: Vec<Set>,
    is_written: bool,
    /// Whether the origin is unknown, as with Fortran's lower bounds. Then a row may start anywhere.
    is_floating: bool,
    cause: Cause<'a>,
}

impl Splitter<'_, '_> {
    fn affine(&mut self, value: &Expr) -> Option<Expr> {
        Some(self.modeller.evaluator.parameters.linearize(value)).filter(Expr::is_quasi_affine)
    }

    fn split(&mut self, offsets: &[Expr]) -> Result<Option<Split>> {
        let strides = self.strides(offsets)?;
        for size in
            strides.iter().sorted_by(|a, b| a.magnitude(&|_| 1e6).total_cmp(&b.magnitude(&|_| 1e6)))
        {
            if let Some(split) = self.split_off_row(offsets, size)? {
                return Ok(Some(split));
            }
        }
        if let Some(flat) = offsets.iter().map(|offset| Some(vec![self.affine(offset)?])).collect()
        {
            return Ok(Some(Split {
                start: 0.into(),
                strides: vec![1.into()],
                sizes: vec![None],
                subscripts: flat,
            }));
        }
        match strides.iter().find(|stride| stride.as_constant().is_none()) {
            Some(stride) => self.split_off_blocks(offsets, stride),
            None => Ok(None),
        }
    }

    /// What the counters move the offsets by, outermost counter first, made positive.
    fn strides(&self, offsets: &[Expr]) -> Result<Vec<Expr>> {
        let mut strides = Vec::new();
        for (offset, domain) in offsets.iter().zip(&self.domains) {
            let parts = by_factor(offset).unwrap_or_default();
            let moving = parts
                .into_iter()
                .filter(|(moving, _)| moving.as_constant().is_none())
                .sorted()
                .collect_vec();
            // Counting `for (j = i; ...)` from zero adds j's stride to i's.
            for ((outer, stride), (inner, other)) in moving.iter().tuple_combinations() {
                if shortens(domain, outer, inner)? {
                    strides.push((outer.clone(), stride - other));
                }
            }
            strides.extend(moving);
        }
        let positive = |(_, stride): (Expr, Expr)| {
            let degree = stride.degree();
            if stride.terms().any(|(atoms, factor)| atoms.len() == degree && factor > 0) {
                stride
            } else {
                -stride
            }
        };
        let strides = strides.into_iter().sorted().map(positive);
        Ok(strides.filter(|stride| !matches!(stride.as_constant(), Some(0 | 1))).unique().collect())
    }

    /// Tries `size` as the length of the innermost dimension.
    fn split_off_row(&mut self, offsets: &[Expr], size: &Expr) -> Result<Option<Split>> {
        let is_small = size.as_constant().is_some_and(|size| size < LEAST_CONSTANT_ROW);
        let Some(length) = self.affine(size).filter(|_| self.is_written || !is_small) else {
            return Ok(None);
        };
        let (mut rows, mut columns) = (Vec::new(), Vec::new());
        let first = self.first_column(offsets, size)?;
        for (offset, domain) in offsets.iter().zip(self.domains.clone()) {
            let (row, column) = divide(offset, size);
            let Some(column) = self.affine(&(column - &first)) else { return Ok(None) };
            let Some(carry) = self.carry(&column, &length, &domain, is_small)? else {
                return Ok(None);
            };
            rows.push(row - carry);
            columns.push(column + &length * carry);
        }
        if rows == offsets {
            return Ok(None);
        }
        let Some(mut split) = self.split(&rows)? else { return Ok(None) };
        self.modeller.require(&Cond::at_most(0, &length), &Modeller::outside(), self.cause)?;
        for ((column, domain), subscripts) in
            columns.into_iter().zip(&self.domains).zip(&mut split.subscripts)
        {
            if self.is_written {
                self.modeller.require(&within(&column, &length), domain, self.cause)?;
            }
            subscripts.push(column);
        }
        split.strides =
            split.strides.iter().map(|stride| stride * size).chain([1.into()]).collect();
        split.start = &split.start * size + first;
        split.sizes.push(Some(length));
        Ok(Some(split))
    }

    /// The column that rows of this size are taken to start at.
    fn first_column(&self, offsets: &[Expr], size: &Expr) -> Result<Expr> {
        let mut firsts = Vec::new();
        for (offset, domain) in
            offsets.iter().zip(&self.domains).filter(|_| self.is_floating && self.is_written)
        {
            let bounds = extent(&divide(offset, size).1, domain)?;
            firsts.push(bounds.map(|(least, _)| least).filter(Expr::is_plain).unwrap_or_default());
        }
        // A band of each row may start at a multiple of a size, if it does so for all accesses.
        if firsts.iter().map(|first| first - first.constant_term()).all_equal() {
            return Ok(firsts.into_iter().min_by_key(Expr::constant_term).unwrap_or_default());
        }
        Ok(firsts.iter().map(|first| first.as_constant().unwrap_or(0)).min().unwrap_or(0).into())
    }

    /// How many rows to move into the column so that it can stay within its row.
    fn carry(
        &mut self,
        column: &Expr,
        length: &Expr,
        domain: &Set,
        must_be_certain: bool,
    ) -> Result<Option<i128>> {
        if !self.is_written {
            // A row that is read backwards would seem to be the next, and the array a row longer.
            let is_negative = column.terms().all(|(_, factor)| factor < 0);
            return Ok(Some((is_negative && column.constant_term() < 0).into()));
        }
        let Modeller { assumptions, evaluator, .. } = &mut *self.modeller;
        for carry in [0, 1, -1] {
            let violations = assumptions.violations(
                &within(&(column + length * carry), length),
                domain,
                &evaluator.parameters,
            )?;
            if violations.is_empty()? {
                return Ok(Some(carry));
            }
            let possible = assumptions.context.subtract(&violations).intersect(&domain.params());
            let sizes = domain.drop_unused_params().space().parameter_names()?;
            let (runs, mut roomy) = (domain.params().intersect(&assumptions.context), possible);
            for name in &sizes {
                // A flag is no size.
                let large = Cond::at_most(ROOMY, Expr::param(name)).to_set(&runs.space());
                if !runs.is_disjoint(&large)? {
                    roomy = roomy.intersect(&large);
                }
            }
            if !must_be_certain && !roomy.is_empty()? {
                return Ok(Some(carry));
            }
        }
        Ok(None)
    }

    /// Takes `stride` as the distance between blocks that have a shape of their own.
    fn split_off_blocks(&mut self, offsets: &[Expr], stride: &Expr) -> Result<Option<Split>> {
        let (blocks, rests): (Vec<_>, Vec<_>) =
            offsets.iter().map(|offset| offset.divide(stride)).unzip();
        let Some(blocks) =
            blocks.iter().map(|block| self.affine(block)).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let Some(mut split) = (if rests == offsets { None } else { self.split(&rests)? }) else {
            return Ok(None);
        };
        self.modeller.require(&Cond::at_most(0, stride), &Modeller::outside(), self.cause)?;
        for (rest, domain) in rests.iter().zip(&self.domains).filter(|_| self.is_written) {
            let Some((least, most)) = extent(rest, domain)? else { return Ok(None) };
            let is_within = Cond::all([Cond::at_most(0, least), Cond::less(most, stride)]);
            if is_within.as_constant() == Some(false) {
                return Ok(None);
            }
            let Modeller { assumptions, evaluator, .. } = &mut *self.modeller;
            assumptions.check(is_within, &evaluator.parameters, self.cause);
        }
        split
            .subscripts
            .iter_mut()
            .zip(blocks)
            .for_each(|(subscripts, block)| subscripts.insert(0, block));
        split.strides.insert(0, stride.clone());
        split.sizes.insert(0, None);
        Ok(Some(split))
    }
}

/// Whether each step of the `outer` counter takes one iteration from the `inner` one's loop.
fn shortens(domain: &Set, outer: &Expr, inner: &Expr) -> Result<bool> {
    let Cond::All(bounds) = Cond::from_set(domain)? else { return Ok(false) };
    let lowers = |bound: &Expr, counter: &Expr| {
        counter.terms().all(|(atoms, _)| bound.terms().contains(&(atoms, -1)))
    };
    Ok(bounds.iter().any(|bound| matches!(bound, Cond::NonNegative(bound) if lowers(bound, outer) && lowers(bound, inner))))
}

/// `offset = row * size + column`. By a constant, each counter's factor goes to the nearest
/// multiple, so that a diagonal keeps its small step.
fn divide(offset: &Expr, size: &Expr) -> (Expr, Expr) {
    let Some(size) = size.as_constant() else { return offset.divide(size) };
    let whole = |(atoms, factor): (&Vec<_>, i128)| {
        let rounding = if atoms.is_empty() { 0 } else { (size - 1) / 2 };
        (atoms.clone(), (factor + rounding).div_euclid(size))
    };
    let row: Expr = offset.terms().map(whole).collect();
    (row.clone(), offset - row * size)
}
