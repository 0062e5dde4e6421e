//! Where in the program's memory a value can be read again.
//!
//! LLVM keeps in registers what the source read from memory: `C[i][j] +=` and `d[i][j - 1]` arrive
//! as phis, and invariant loads are hoisted. Reading such values from their cells again gives every
//! spelling of a computation the same statements.

use std::collections::HashMap;

use jscop_expr::{Expr, Var, relation};
use jscop_isl::{Map, Result};
use jscop_llvm::{Opcode, Value};

use crate::early::HoistedRegion;
use crate::types::cells::{ProgramPoint, Reference};

/// A cell that holds some value just after a point.
#[derive(Clone)]
pub(crate) struct CellAt {
    pub point: ProgramPoint,
    pub cell: Reference,
}

pub(crate) struct Availability<'a> {
    region: &'a HoistedRegion<'a>,
    /// Every write to the program's memory.
    pub writes: Vec<CellAt>,
    /// For each value, its load, and then its stores.
    pub held_in: HashMap<Value, Vec<CellAt>>,
    /// For each load that was split, its pieces in order.
    pub pieces: HashMap<Value, Vec<CellAt>>,
    /// Values that were loaded just before the region, with their cells.
    pub at_entry: HashMap<Value, Reference>,
    /// For each phi that was looked at, the cell that holds its value when its iteration begins.
    reloads: HashMap<Value, Option<CellAt>>,
}

impl<'a> Availability<'a> {
    pub fn new(region: &'a HoistedRegion<'a>) -> Self {
        Self {
            region,
            writes: Vec::new(),
            held_in: HashMap::new(),
            pieces: HashMap::new(),
            at_entry: HashMap::new(),
            reloads: HashMap::new(),
        }
    }

    /// A cell that still holds `value` at `point`. `locate` gives the point of an instruction.
    pub fn find(
        &mut self,
        value: Value,
        point: &ProgramPoint,
        locate: &dyn Fn(Value) -> ProgramPoint,
    ) -> Result<Option<Reference>> {
        for held in self.held_before(value, point, locate)? {
            if self.holds(&held, point)? {
                return Ok(Some(held.cell));
            }
        }
        Ok(None)
    }

    /// Whether the cell of `held` is still the same at `point`.
    pub fn holds(&self, held: &CellAt, point: &ProgramPoint) -> Result<bool> {
        let shared = held.point.shared_loops(point);
        self.lasts(held, point, shared, &point.alongside(&held.point, shared), &held.cell)
    }

    fn held_before(
        &mut self,
        value: Value,
        point: &ProgramPoint,
        locate: &dyn Fn(Value) -> ProgramPoint,
    ) -> Result<Vec<CellAt>> {
        let value = self.region.underlying(value);
        let mut held_in: Vec<_> = self.reload(value, locate)?.into_iter().collect();
        held_in.extend(self.held_in.get(&value).into_iter().flatten().cloned());
        held_in.retain(|held| {
            held.point.rank < point.rank
                && self.region.dominators.dominates(held.point.block, point.block)
        });
        Ok(held_in)
    }

    /// The cell that a phi in a loop's header is a reload of, if any.
    pub fn reload(
        &mut self,
        phi: Value,
        locate: &dyn Fn(Value) -> ProgramPoint,
    ) -> Result<Option<CellAt>> {
        let Some((inner, start, next)) = self.region.recurrence(phi) else { return Ok(None) };
        if let Some(known) = self.reloads.get(&phi) {
            return Ok(known.clone());
        }
        // Phis that feed each other in a cycle are no reloads.
        self.reloads.insert(phi, None);
        let (entry, latch) = self.region.entry_and_latch(inner);
        let point = locate(phi);
        let depth = point.loops.len() - 1;
        let counter = Var::Dim(depth);
        let moved = |cell: &Reference, to: &Expr| Reference {
            subscripts: cell.subscripts.iter().map(|value| value.with(&counter, to)).collect(),
            ..cell.clone()
        };
        let first = ProgramPoint {
            domain: point.domain.fix(jscop_isl::Dim::Out, depth, &0.into()),
            ..point.clone()
        };
        let later = ProgramPoint { domain: point.domain.subtract(&first.domain), ..point.clone() };
        let mut earlier: Vec<_> = (0..=depth).map(Expr::dim).collect();
        earlier[depth] = Expr::dim(depth) - 1;
        let one_back = relation(&point.domain.space(), None, &earlier);

        let mut held_in = self.held_before(next, &locate(latch.terminator()), locate)?;
        held_in.extend(self.updated_on_one_side(phi, next, locate));
        for held in held_in {
            let cell = moved(&held.cell, &earlier[depth]);
            let to_held = one_back.apply_range(&point.alongside(&held.point, depth + 1));
            if held.point.shared_loops(&point) <= depth
                || !self.lasts(&held, &later, depth + 1, &to_held, &cell)?
            {
                continue;
            }
            let initial_cell = moved(&cell, &0.into());
            let mut starts_there =
                !self.region.has(entry) && self.at_entry.get(&start) == Some(&initial_cell);
            if self.region.has(entry) {
                for initial in self.held_before(start, &locate(entry.terminator()), locate)? {
                    let shared = initial.point.shared_loops(&point);
                    let to_initial = point.alongside(&initial.point, shared);
                    starts_there |= initial.cell == initial_cell
                        && self.lasts(&initial, &first, shared, &to_initial, &cell)?;
                }
            }
            if starts_there {
                let reload = Some(CellAt { point, cell });
                self.reloads.insert(phi, reload.clone());
                return Ok(reload);
            }
        }
        Ok(None)
    }

    /// For `if (...) cell = x`, where LLVM keeps a copy in `phi` and `next`: that cell, which holds
    /// `next` where the sides meet provided that it held `phi` when the iteration began.
    fn updated_on_one_side(
        &self,
        phi: Value,
        next: Value,
        locate: &dyn Fn(Value) -> ProgramPoint,
    ) -> Option<CellAt> {
        let (region, start) = (self.region, locate(phi));
        let is_join = next.opcode() == Some(Opcode::Phi)
            && region.home(next).is_some_and(|home| {
                region.opaque_loop(home).is_none() && region.loop_headed_by(home).is_none()
            });
        if !is_join || locate(next).loops != start.loops {
            return None;
        }
        let changes = region.incoming(next).into_iter().filter(|(_, value)| *value != phi);
        let [(side, value)] = changes.collect::<Vec<_>>()[..] else { return None };
        let counter = Var::Dim(start.loops.len() - 1);
        let is_own = |held: &&CellAt| held.point.block == side && held.point.loops == start.loops;
        let store = self.held_in.get(&region.underlying(value))?.iter().rfind(is_own)?;
        let is_that = |write: &&CellAt| write.point.rank == store.point.rank;
        if region.successors(side).len() > 1
            || !self.writes.iter().any(|write| is_that(&write))
            || store.cell.subscripts.iter().any(|subscript| subscript.uses(&counter))
        {
            return None;
        }
        let mut others = self.writes.iter().filter(|write| !is_that(write));
        let is_alone = !others.any(|write| {
            write.cell.array == store.cell.array
                && write.point.shared_loops(&start) == start.loops.len()
        });
        is_alone.then(|| CellAt { point: locate(next), cell: store.cell.clone() })
    }

    /// Whether nothing writes `cell` between `held` and `point`. `to_held` leads from the
    /// point's iterations to those of `held`, and fixes its first `fixed` loops; the others have ended.
    fn lasts(
        &self,
        held: &CellAt,
        point: &ProgramPoint,
        fixed: usize,
        to_held: &Map,
        cell: &Reference,
    ) -> Result<bool> {
        let mut has_ended = |variable: &Var| matches!(variable, Var::Dim(depth) if *depth >= fixed);
        if held.cell.subscripts.iter().any(|subscript| subscript.mentions(&mut has_ended)) {
            return Ok(false);
        }
        let mut writes =
            self.writes.iter().filter(|write| write.cell.array == cell.array).peekable();
        if writes.peek().is_none() {
            return Ok(true);
        }
        let mut to_held =
            to_held.intersect_domain(&point.domain).intersect_range(&held.point.domain);
        if held.point.loops.len() > fixed {
            to_held = to_held.lexmax();
        }
        let cells = cell.cells(point);
        for write in writes {
            let meets = cells.apply_range(
                &write.cell.cells(&write.point).intersect_domain(&write.point.domain).reverse(),
            );
            let between = to_held
                .apply_range(&held.point.before(&write.point))
                .intersect(&write.point.before(point).reverse());
            if !meets.intersect(&between).is_empty()? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
