//! The pointer that a cell's first subscripts lead to: a buffer whose turn it is, or a row.

use jscop_detect::Layout;
use jscop_expr::{Cond, Expr};
use jscop_llvm::Value;

use crate::arithmetic::Arithmetic;
use crate::storage::Storage;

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
        let (builder, lanes) = (self.arithmetic.builder, self.arithmetic.lanes);
        let function = builder.function();
        let row = if entry.ty().is_vector() {
            let mask = builder.splat(self.mask.unwrap_or(function.integer(1).constant(1)), lanes);
            builder.load(entry.ty(), entry, 1, Some(mask))
        } else {
            let if_wanted =
                |mask| builder.select(self.arithmetic.in_any_lane(mask), entry, self.storage.spare);
            builder.load(entry.ty(), self.mask.map_or(entry, if_wanted), 1, None)
        };
        self.storage.scopes.assign(row, self.storage.arrays.len());
        row
    }
}
