//! The cells of one instance's accesses, in memory or in registers.

use jscop_llvm::{Type, Value};
use jscop_loops::Place;

use crate::ir::arithmetic::Arithmetic;
use crate::memory::access::Access;
use crate::memory::storage::Storage;
use crate::memory::tile::Tile;

/// Stack slots that stand for registers need no particular alignment: they do not survive.
pub(crate) const SLOT_ALIGNMENT: u32 = 16;

/// A mask has only lanes that are instances. Without one, all that are instances count.
pub(crate) struct Places<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub storage: &'a Storage,
    /// The slot and the type of each register of the enclosing `Hold`.
    pub registers: &'a [(Value, Type)],
    pub places: &'a [Place],
    pub tile: Option<&'a Tile<'a>>,
}

impl Places<'_> {
    pub fn read(&self, access: usize, mask: Option<Value>) -> Value {
        match &self.places[access] {
            Place::Memory(cell) => self
                .tile
                .and_then(|tile| tile.read(cell))
                .unwrap_or_else(|| Access::under(mask, self.arithmetic, self.storage, cell).load()),
            Place::Register { index, .. } => {
                let (slot, ty) = self.registers[*index];
                self.arithmetic.builder.load(ty, slot, SLOT_ALIGNMENT, None)
            }
            Place::Somewhere(_) => unreachable!("a scattered access has an address of its own"),
        }
    }

    pub fn write(&self, access: usize, value: Value, mask: Option<Value>) {
        let builder = self.arithmetic.builder;
        match &self.places[access] {
            Place::Memory(cell) if self.tile.is_some_and(|tile| tile.write(cell, value)) => {}
            Place::Memory(cell) => {
                Access::under(mask, self.arithmetic, self.storage, cell).store(value)
            }
            Place::Register { index, guard } => {
                let value = builder.splat(value, self.arithmetic.lanes);
                let mask = mask.or_else(|| self.arithmetic.mask(guard));
                let kept =
                    mask.map_or(value, |mask| builder.select(mask, value, self.read(access, None)));
                builder.store(kept, self.registers[*index].0, SLOT_ALIGNMENT, None);
            }
            Place::Somewhere(_) => unreachable!("a scattered access has an address of its own"),
        }
    }
}
