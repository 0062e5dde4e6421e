//! The pointer that a cell's first subscripts lead to: a buffer whose turn it is, or a row.

use jscop_detect::Layout;
use jscop_expr::{Cond, Expr};
use jscop_llvm::Value;

use crate::ir::arithmetic::Arithmetic;
use crate::memory::storage::Storage;

pub(crate) struct Rows<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub storage: &'a Storage,
    /// The lanes that have a cell, unless all do. The others may have no row either.
    pub mask: Option<Value>,
}

impl Rows<'_> {
    /// The address of the cell whose further subscripts are zero.
    pub fn start(&self, layout: &Layout, subscripts: &[Expr]) -> Value {
        let Layout { root, origin, .. } = layout;
        let (turn, rows) = subscripts.split_at(root.is_swapped().into());
        let choose = |other, (number, buffer): (i128, &Value)| {
            let is_its_turn = self.arithmetic.condition(&Cond::zero(&turn[0] - number));
            self.arithmetic.select(is_its_turn, *buffer, other)
        };
        let buffer = (1..).zip(&root.buffers[1..]).fold(root.buffers[0], choose);
        let row = root.tables.iter().zip(rows).fold(buffer, |pointer, (table, row)| {
            let entry = self.moved(pointer, &table.offset(row));
            if table.is_loaded { self.load(entry) } else { entry }
        });
        self.moved(row, origin)
    }

    fn moved(&self, pointer: Value, bytes: &Expr) -> Value {
        let builder = self.arithmetic.builder;
        builder.offset(builder.function().integer(8), pointer, self.arithmetic.value(bytes))
    }

    fn load(&self, entry: Value) -> Value {
        let builder = self.arithmetic.builder;
        let scoped = |row| {
            self.storage.scopes.assign(row, self.storage.arrays.len());
            row
        };
        if entry.ty().is_vector() {
            let mask = self.arithmetic.lane_mask(self.mask);
            return scoped(builder.load(entry.ty(), entry, 1, Some(mask)));
        }
        let load = |entry: Value| scoped(builder.load(entry.ty(), entry, 1, None));
        let Some(is_wanted) = self.mask.map(|mask| self.arithmetic.in_any_lane(mask)) else {
            return load(entry);
        };
        // An access with no lanes is slow at an address that is not mapped, so keep to the table.
        builder.select(is_wanted, load(builder.select(is_wanted, entry, self.storage.spare)), entry)
    }
}
