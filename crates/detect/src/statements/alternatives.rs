//! Stores to one cell, one on each side of a branch on data. They make one statement where the sides
//! meet, which is sure to write.

use itertools::Itertools;
use jscop_llvm::{Block, Opcode, Value};

use crate::domains::modeller::Modeller;
use crate::statements::availability::CellAt;
use crate::statements::translator::Translator;
use crate::types::accesses::{Access, Extent};
use crate::types::cells::Reference;
use crate::types::refusal::Result;

pub(crate) struct Alternatives {
    pub join: Block,
    pub cell: Reference,
    /// One in each of the join's predecessors.
    pub stores: Vec<Value>,
}

/// `cells` has the first cell of each access.
pub(crate) fn find(
    modeller: &Modeller,
    accesses: &[Access],
    cells: &[Reference],
) -> Vec<Alternatives> {
    let region = modeller.region;
    let closing_store = |side: Block| {
        let is_effect = |step: &Value| {
            matches!(step.opcode(), Some(Opcode::Load | Opcode::Store | Opcode::Call))
        };
        let last = side.instructions().filter(is_effect).last()?;
        let own = accesses.iter().zip(cells).filter(|(access, _)| access.instruction == last);
        let (access, cell) = own.exactly_one().ok()?;
        let is_whole =
            access.is_write && access.piece.is_none() && matches!(access.extent, Extent::One(_));
        (is_whole && !modeller.is_exact(side) && region.successors(side).len() == 1)
            .then_some((last, cell))
    };
    let at = |&join: &Block| {
        let sides = region.predecessors(join).map(closing_store).collect::<Option<Vec<_>>>()?;
        let cell = sides.iter().map(|(_, cell)| *cell).all_equal_value().ok()?.clone();
        let stores = sides.into_iter().map(|(store, _)| store).collect_vec();
        let is_join = stores.len() > 1 && region.loop_headed_by(join).is_none();
        (is_join && region.opaque_loop(join).is_none()).then_some(Alternatives {
            join,
            cell,
            stores,
        })
    };
    region.blocks.iter().filter_map(at).collect()
}

impl Translator<'_, '_> {
    pub fn assign_alternatives(
        &mut self,
        CellAt { point, cell }: CellAt,
        stores: &[Value],
    ) -> Result<()> {
        let (join, mut builder) = (point.block, self.begin(point));
        let predicate = self.runs(join, None, &mut builder)?;
        let sides = stores.iter().filter_map(|store| Some((store.block()?, store.operands()[0])));
        let value = self.choose_among(sides.collect(), join, &mut builder)?;
        let cell = if predicate.is_some() { cell.maybe() } else { cell };
        self.push(builder.assign(cell, value, predicate, stores[0]))
    }
}
