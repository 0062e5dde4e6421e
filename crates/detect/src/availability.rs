//! Where in the program's memory a value can be read again.
//!
//! LLVM keeps in registers what the source read from memory: `C[i][j] +=` and `d[i][j - 1]` arrive
//! as phis, and invariant loads are hoisted. Reading such values from their cells again gives every
//! spelling of a computation the same statements.

use std::collections::HashMap;

use jscop_expr::{Expr, Var, relation};
use jscop_isl::{Map, Result};
use jscop_llvm::{Opcode, Value};

use crate::chains::Chain;
use crate::draft::{Reference, Site};

/// A cell that holds some value just after a site.
#[derive(Clone)]
pub(crate) struct Holder {
    pub site: Site,
    pub cell: Reference,
}

pub(crate) struct Availability<'a> {
    chain: &'a Chain<'a>,
    /// Every write to the program's memory.
    pub writes: Vec<Holder>,
    /// For each value, its load, and then its stores.
    pub holders: HashMap<Value, Vec<Holder>>,
    /// For each load that was split, its pieces in order.
    pub pieces: HashMap<Value, Vec<Holder>>,
    /// Values that were loaded just before the chain, with their cells.
    pub at_entry: HashMap<Value, Reference>,
    /// For each phi that was looked at, the cell that holds its value when its iteration begins.
    reloads: HashMap<Value, Option<Holder>>,
}

impl<'a> Availability<'a> {
    pub fn new(chain: &'a Chain<'a>) -> Self {
        Self {
            chain,
            writes: Vec::new(),
            holders: HashMap::new(),
            pieces: HashMap::new(),
            at_entry: HashMap::new(),
            reloads: HashMap::new(),
        }
    }

    /// A cell that still holds `value` at `site`. `locate` gives the site of an instruction.
    pub fn find(
        &mut self,
        value: Value,
        site: &Site,
        locate: &dyn Fn(Value) -> Site,
    ) -> Result<Option<Reference>> {
        for holder in self.holders_before(value, site, locate)? {
            if self.holds(&holder, site)? {
                return Ok(Some(holder.cell));
            }
        }
        Ok(None)
    }

    /// Whether the holder's cell is still the same at `site`.
    pub fn holds(&self, holder: &Holder, site: &Site) -> Result<bool> {
        let shared = holder.site.shared_loops(site);
        self.lasts(holder, site, shared, &site.alongside(&holder.site, shared), &holder.cell)
    }

    fn holders_before(
        &mut self,
        value: Value,
        site: &Site,
        locate: &dyn Fn(Value) -> Site,
    ) -> Result<Vec<Holder>> {
        let value = self.chain.underlying(value);
        let mut holders: Vec<_> = self.reload(value, locate)?.into_iter().collect();
        holders.extend(self.holders.get(&value).into_iter().flatten().cloned());
        holders.retain(|holder| {
            holder.site.rank < site.rank
                && self.chain.dominators.dominates(holder.site.block, site.block)
        });
        Ok(holders)
    }

    /// The cell that a phi in a loop's header is a reload of, if any.
    pub fn reload(&mut self, phi: Value, locate: &dyn Fn(Value) -> Site) -> Result<Option<Holder>> {
        let Some((inner, start, next)) = self.chain.recurrence(phi) else { return Ok(None) };
        if let Some(known) = self.reloads.get(&phi) {
            return Ok(known.clone());
        }
        // Phis that feed each other in a cycle are no reloads.
        self.reloads.insert(phi, None);
        let (entry, latch) = self.chain.entry_and_latch(inner);
        let site = locate(phi);
        let depth = site.loops.len() - 1;
        let counter = Var::Dim(depth);
        let moved = |cell: &Reference, to: &Expr| Reference {
            subscripts: cell.subscripts.iter().map(|value| value.with(&counter, to)).collect(),
            ..cell.clone()
        };
        let first =
            Site { domain: site.domain.fix(jscop_isl::Dim::Out, depth, &0.into()), ..site.clone() };
        let later = Site { domain: site.domain.subtract(&first.domain), ..site.clone() };
        let mut earlier: Vec<_> = (0..=depth).map(Expr::dim).collect();
        earlier[depth] = Expr::dim(depth) - 1;
        let one_back = relation(&site.domain.space(), None, &earlier);

        let mut holders = self.holders_before(next, &locate(latch.terminator()), locate)?;
        holders.extend(self.updated_on_one_side(phi, next, locate));
        for holder in holders {
            let cell = moved(&holder.cell, &earlier[depth]);
            let to_holder = one_back.apply_range(&site.alongside(&holder.site, depth + 1));
            if holder.site.shared_loops(&site) <= depth
                || !self.lasts(&holder, &later, depth + 1, &to_holder, &cell)?
            {
                continue;
            }
            let initial_cell = moved(&cell, &0.into());
            let mut starts_there =
                !self.chain.has(entry) && self.at_entry.get(&start) == Some(&initial_cell);
            if self.chain.has(entry) {
                for initial in self.holders_before(start, &locate(entry.terminator()), locate)? {
                    let shared = initial.site.shared_loops(&site);
                    let to_initial = site.alongside(&initial.site, shared);
                    starts_there |= initial.cell == initial_cell
                        && self.lasts(&initial, &first, shared, &to_initial, &cell)?;
                }
            }
            if starts_there {
                let reload = Some(Holder { site, cell });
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
        locate: &dyn Fn(Value) -> Site,
    ) -> Option<Holder> {
        let (chain, start) = (self.chain, locate(phi));
        let is_join = next.opcode() == Some(Opcode::Phi)
            && chain.home(next).is_some_and(|home| {
                chain.opaque_loop(home).is_none() && chain.loop_headed_by(home).is_none()
            });
        if !is_join || locate(next).loops != start.loops {
            return None;
        }
        let changes = chain.incoming(next).into_iter().filter(|(_, value)| *value != phi);
        let [(side, value)] = changes.collect::<Vec<_>>()[..] else { return None };
        let counter = Var::Dim(start.loops.len() - 1);
        let is_own =
            |holder: &&Holder| holder.site.block == side && holder.site.loops == start.loops;
        let store = self.holders.get(&chain.underlying(value))?.iter().rfind(is_own)?;
        let is_that = |write: &&Holder| write.site.rank == store.site.rank;
        if chain.successors(side).len() > 1
            || !self.writes.iter().any(|write| is_that(&write))
            || store.cell.subscripts.iter().any(|subscript| subscript.uses(&counter))
        {
            return None;
        }
        let mut others = self.writes.iter().filter(|write| !is_that(write));
        let is_alone = !others.any(|write| {
            write.cell.array == store.cell.array
                && write.site.shared_loops(&start) == start.loops.len()
        });
        is_alone.then(|| Holder { site: locate(next), cell: store.cell.clone() })
    }

    /// Whether nothing writes `cell` between the holder and `site`. `to_holder` leads from the
    /// site's iterations to the holder's, and fixes its first `fixed` loops; the others have ended.
    fn lasts(
        &self,
        holder: &Holder,
        site: &Site,
        fixed: usize,
        to_holder: &Map,
        cell: &Reference,
    ) -> Result<bool> {
        let mut has_ended = |variable: &Var| matches!(variable, Var::Dim(depth) if *depth >= fixed);
        if holder.cell.subscripts.iter().any(|subscript| subscript.mentions(&mut has_ended)) {
            return Ok(false);
        }
        let mut writes =
            self.writes.iter().filter(|write| write.cell.array == cell.array).peekable();
        if writes.peek().is_none() {
            return Ok(true);
        }
        let mut to_holder =
            to_holder.intersect_domain(&site.domain).intersect_range(&holder.site.domain);
        if holder.site.loops.len() > fixed {
            to_holder = to_holder.lexmax();
        }
        let cells = cell.cells(site);
        for write in writes {
            let meets = cells.apply_range(
                &write.cell.cells(&write.site).intersect_domain(&write.site.domain).reverse(),
            );
            let between = to_holder
                .apply_range(&holder.site.before(&write.site))
                .intersect(&write.site.before(site).reverse());
            if !meets.intersect(&between).is_empty()? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
