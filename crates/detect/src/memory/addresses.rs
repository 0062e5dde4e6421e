//! Follows an address back to pointers from before the region, through the rows that it is loaded
//! from and the buffers that take turns.

use jscop_expr::{Expr, Var};
use jscop_llvm::{Block, Opcode, Value};

use crate::early::HoistedRegion;
use crate::early::history::is_still_there;
use crate::idioms::swaps;
use crate::types::accesses::Address;
use crate::values::evaluator::{Evaluated, Evaluator};
use crate::values::integers::Symbolic;

const MAX_STEPS: usize = 8;

pub(crate) struct Tracer<'a, 'b> {
    pub region: &'a HoistedRegion<'b>,
    pub evaluator: &'a mut Evaluator<'b>,
}

impl Tracer<'_, '_> {
    /// The pointer as an instruction in `user` sees it.
    pub fn trace(&mut self, pointer: Value, user: Block) -> Evaluated<Address> {
        self.follow(pointer, user, MAX_STEPS)
    }

    fn follow(&mut self, pointer: Value, user: Block, steps: usize) -> Evaluated<Address> {
        let Symbolic { base, value, mut needs, .. } = self.evaluator.pointer(pointer, user)?;
        let base = base.ok_or(pointer)?;
        let mut address = self.base(base, steps.checked_sub(1).ok_or(base)?)?;
        for part in address.parts() {
            let there = Symbolic::new(std::mem::take(part), false, false, &[]);
            let here = self.evaluator.seen_from(user, base, there)?;
            *part = here.value;
            needs.extend(here.needs);
        }
        address.offset = address.offset + swaps::without_choices(&value);
        address.needs.extend(needs.into_iter().map(|need| (need, user)));
        Ok(address)
    }

    /// A pointer that is no offset from another, where it is computed.
    fn base(&mut self, base: Value, steps: usize) -> Evaluated<Address> {
        let Some(block) = self.region.home(base) else {
            return Ok(Address::among(vec![base], 0.into()));
        };
        if let Some(address) = swaps::find(self.evaluator, base, block) {
            Ok(address)
        } else if base.opcode() == Some(Opcode::Load) {
            Ok(self.follow(base.operands()[0], block, steps)?.loaded_by(base))
        } else {
            self.lagging(base, block, steps).ok_or(base)
        }
    }

    /// A phi in which LLVM keeps `a[i]` for use as `a[i - 1]`.
    fn lagging(&mut self, phi: Value, block: Block, steps: usize) -> Option<Address> {
        let (inner, start, next) = self.region.recurrence(phi)?;
        let (entry, latch) = self.region.entry_and_latch(inner);
        let depth = self.region.loops(block).len() - 1;
        let counter = Var::Dim(depth);
        let mut address =
            self.follow(next, latch, steps).ok()?.with(&counter, &(Expr::dim(depth) - 1));
        let first = address.clone().with(&counter, &0.into());
        let start = self.follow(start, entry, steps).ok()?;
        let start = self.spellings(start).into_iter().find(|start| start.is_same(&first))?;
        address.needs.extend(start.needs);
        Some(address)
    }

    /// The address, and then the same from each table that its first pointer was loaded from.
    pub fn spellings(&mut self, address: Address) -> Vec<Address> {
        std::iter::successors(Some(address), |address| self.as_row(address))
            .take(MAX_STEPS)
            .collect()
    }

    fn as_row(&mut self, address: &Address) -> Option<Address> {
        let [load] = address.buffers[..] else { return None };
        if load.opcode() != Some(Opcode::Load) || !is_still_there(self.region, load, load) {
            return None;
        }
        let table = self.evaluator.operand(load.operands()[0], self.region.entry.0).ok()?;
        let mut row = Address { buffers: vec![table.base?], ..address.clone() };
        row.entries.insert(0, table.value);
        row.loads.insert(0, load);
        row.needs.extend(table.needs.into_iter().map(|need| (need, self.region.entry.0)));
        Some(row)
    }
}
