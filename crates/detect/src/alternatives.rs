//! Stores to one cell, one on each side of a branch on data. They make one statement where the sides
//! meet, which is sure to write.

use itertools::Itertools;
use jscop_llvm::{Block, Opcode, Value};

use crate::Result;
use crate::availability::Holder;
use crate::domains::Modeller;
use crate::draft::Reference;
use crate::memory::{Extent, Touch};
use crate::statements::Statements;

pub(crate) struct Alternatives {
    pub join: Block,
    pub cell: Reference,
    /// One in each of the join's predecessors.
    pub stores: Vec<Value>,
}

/// `cells` has the first cell of each touch.
pub(crate) fn find(
    modeller: &Modeller,
    touches: &[Touch],
    cells: &[Reference],
) -> Vec<Alternatives> {
    let chain = modeller.chain;
    let closing_store = |side: Block| {
        let is_effect = |step: &Value| {
            matches!(step.opcode(), Some(Opcode::Load | Opcode::Store | Opcode::Call))
        };
        let last = side.instructions().filter(is_effect).last()?;
        let own = touches.iter().zip(cells).filter(|(touch, _)| touch.instruction == last);
        let (touch, cell) = own.exactly_one().ok()?;
        let is_whole =
            touch.is_write && touch.piece.is_none() && matches!(touch.extent, Extent::One(_));
        (is_whole && !modeller.is_exact(side) && chain.successors(side).len() == 1)
            .then_some((last, cell))
    };
    let at = |&join: &Block| {
        let sides = chain.predecessors(join).map(closing_store).collect::<Option<Vec<_>>>()?;
        let cell = sides.iter().map(|(_, cell)| *cell).all_equal_value().ok()?.clone();
        let stores = sides.into_iter().map(|(store, _)| store).collect_vec();
        let is_join = stores.len() > 1 && chain.loop_headed_by(join).is_none();
        (is_join && chain.opaque_loop(join).is_none()).then_some(Alternatives {
            join,
            cell,
            stores,
        })
    };
    chain.blocks.iter().filter_map(at).collect()
}

impl Statements<'_, '_> {
    pub fn assign_alternatives(
        &mut self,
        Holder { site, cell }: Holder,
        stores: &[Value],
    ) -> Result<()> {
        let (join, mut pending) = (site.block, self.begin(site));
        let guard = self.runs(join, None, &mut pending)?;
        let sides = stores.iter().filter_map(|store| Some((store.block()?, store.operands()[0])));
        let value = self.choose_among(sides.collect(), join, &mut pending)?;
        let cell = if guard.is_some() { cell.maybe() } else { cell };
        self.push(pending.assign(cell, value, guard, stores[0]))
    }
}
