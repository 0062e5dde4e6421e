//! Follows an address back to pointers from before the chain, through the rows that it is loaded
//! from and the buffers that take turns.

use std::collections::HashSet;

use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Opcode, Value};

use crate::chains::Chain;
use crate::integers::Symbolic;
use crate::swaps;
use crate::symbolic::{Evaluated, Evaluator};

const MAX_STEPS: usize = 8;
/// How far back a pointer's load may be, to count as a load of a row.
const MAX_BLOCKS_SINCE_LOAD: usize = 64;

#[derive(Clone)]
pub(crate) struct Address {
    /// It starts from the one at `phase`, modulo their number.
    pub buffers: Vec<Value>,
    pub phase: Expr,
    /// For each pointer that is loaded on the way, the bytes from the pointer before it.
    pub entries: Vec<Expr>,
    /// The instruction that loads each.
    pub loads: Vec<Value>,
    /// In bytes, from the last pointer.
    pub offset: Expr,
    /// What must hold wherever a block runs.
    pub needs: Vec<(Cond, Block)>,
}

impl Address {
    pub fn among(buffers: Vec<Value>, phase: Expr) -> Self {
        let (entries, loads, needs) = Default::default();
        Self { buffers, phase, entries, loads, offset: 0.into(), needs }
    }

    fn parts(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.entries.iter_mut().chain([&mut self.phase, &mut self.offset])
    }

    fn with(mut self, counter: &Var, value: &Expr) -> Self {
        self.parts().for_each(|part| *part = part.with(counter, value));
        self
    }

    fn is_same(&self, other: &Self) -> bool {
        (&self.buffers, &self.phase, &self.entries, &self.offset)
            == (&other.buffers, &other.phase, &other.entries, &other.offset)
    }

    /// The pointer that `load` finds here.
    fn loaded_by(mut self, load: Value) -> Self {
        self.entries.push(std::mem::take(&mut self.offset));
        self.loads.push(load);
        self
    }
}

pub(crate) struct Tracer<'a, 'b> {
    pub chain: &'a Chain<'b>,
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
        let Some(block) = self.chain.home(base) else {
            return Ok(Address::among(vec![base], 0.into()));
        };
        if let Some(address) = swaps::find(self, base, block) {
            Ok(address)
        } else if base.opcode() == Some(Opcode::Load) {
            Ok(self.follow(base.operands()[0], block, steps)?.loaded_by(base))
        } else {
            self.lagging(base, block, steps).ok_or(base)
        }
    }

    /// A phi in which LLVM keeps `a[i]` for use as `a[i - 1]`.
    fn lagging(&mut self, phi: Value, block: Block, steps: usize) -> Option<Address> {
        let (inner, start, next) = self.chain.recurrence(phi)?;
        let (entry, latch) = self.chain.entry_and_latch(inner);
        let depth = self.chain.loops(block).len() - 1;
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
        if load.opcode() != Some(Opcode::Load) || !is_still_there(self.chain, load) {
            return None;
        }
        let table = self.evaluator.operand(load.operands()[0], self.chain.entry.0).ok()?;
        let mut row = Address { buffers: vec![table.base?], ..address.clone() };
        row.entries.insert(0, table.value);
        row.loads.insert(0, load);
        row.needs.extend(table.needs.into_iter().map(|need| (need, self.chain.entry.0)));
        Some(row)
    }
}

/// Whether a load whose value is fixed throughout the chain would find the same as the chain begins.
pub(crate) fn is_still_there(chain: &Chain, load: Value) -> bool {
    let Some(home) = load.block().filter(|_| load.is_plain_access()) else { return false };
    let (mut seen, mut pending) = (HashSet::from([chain.entry.0]), vec![chain.entry.0]);
    while let Some(block) = pending.pop().filter(|_| !chain.has(home)) {
        let mut since_load = block.instructions().skip_while(|step| block == home && *step != load);
        let overwrites = |step| step != load && chain.graph.function.may_overwrite(step, load);
        if seen.len() > MAX_BLOCKS_SINCE_LOAD || since_load.any(overwrites) {
            return false;
        }
        if block != home {
            pending
                .extend(chain.graph.predecessors(block).iter().filter(|from| seen.insert(**from)));
        }
    }
    true
}
