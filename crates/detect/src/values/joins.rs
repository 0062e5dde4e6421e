//! The integers and addresses of phis where branches meet.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Value};

use crate::values::evaluator::{Evaluated, Evaluator};
use crate::values::integers::{Symbolic, choose, equality};

impl Evaluator<'_> {
    pub fn join(&mut self, phi: Value, block: Block) -> Evaluated {
        match self.region.incoming(phi)[..] {
            [(_, only)] => self.pointer(only, block),
            [a, b] => self.either(phi, block, [a, b]).or_else(|_| self.agreed(phi, block)),
            _ => self.agreed(phi, block),
        }
    }

    /// A phi whose values are all the same: LLVM has put a computation on each way to it, and has
    /// simplified some with what it knows there.
    fn agreed(&mut self, phi: Value, block: Block) -> Evaluated {
        let (mut sides, mut needs) = (Vec::new(), Vec::new());
        let incoming = self.region.incoming(phi);
        for (_, value) in &incoming {
            sides.push(self.pointer(*value, block).map_err(|_| phi)?);
        }
        let usual = sides.iter().max_by_key(|side| side.value.variables().len()).ok_or(phi)?;
        for ((from, _), side) in incoming.iter().zip(&sides) {
            let gap = &side.value - &usual.value;
            if side.base != usual.base {
                return Err(phi);
            } else if !gap.is_zero() {
                needs.extend(self.vanishes(&gap, *from, block).ok_or(phi)?);
            }
        }
        let signed = sides.iter().all(|side| side.signed);
        let unsigned = sides.iter().all(|side| side.unsigned);
        let mut result =
            Symbolic::new(usual.value.clone(), signed, unsigned, &sides.iter().collect_vec());
        result.needs.extend(needs);
        Ok(Symbolic { base: usual.base, ..result })
    }

    /// What it needs for some test on the way to `from` to show that `gap` is zero there.
    fn vanishes(&mut self, gap: &Expr, from: Block, join: Block) -> Option<Vec<Cond>> {
        let (region, branch) = (self.region, self.region.dominator_in_loop(join)?);
        region.dominators.above(from).take_while(|block| *block != branch).find_map(|block| {
            let test = region.predecessors(block).exactly_one().ok()?;
            let (holds, needs) = self.goes(test, block).ok()?;
            gap.divide_exactly(&equality(&holds)?)?;
            (region.loops(test) == region.loops(join)).then_some(needs)
        })
    }

    /// A phi where the two sides of an affine branch meet.
    fn either(&mut self, phi: Value, block: Block, sides: [(Block, Value); 2]) -> Evaluated {
        let region = self.region;
        let branch = region.dominator_in_loop(block).ok_or(phi)?;
        let start_of = |(from, _): (Block, Value)| {
            let is_start = |next: &Block| {
                if from == branch {
                    *next == block
                } else {
                    region.predecessors(*next).all(|before| before == branch)
                        && region.dominators.dominates(*next, from)
                }
            };
            region.successors(branch).into_iter().find(is_start)
        };
        let [Some(start), Some(other)] = sides.map(start_of) else { return Err(phi) };
        if start == other || branch.condition().is_none() {
            return Err(phi);
        }
        let (holds, needs) = self.goes(branch, start)?;
        let (then, otherwise) =
            (self.pointer(sides[0].1, block)?, self.pointer(sides[1].1, block)?);
        choose(holds, needs, &then, &otherwise).ok_or(phi)
    }
}
