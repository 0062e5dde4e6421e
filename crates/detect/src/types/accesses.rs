//! Loads, stores, fills and copies, and where they lead, before the arrays have shapes.

use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Type, Value};

use crate::types::layout::Root;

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

    pub fn parts(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.entries.iter_mut().chain([&mut self.phase, &mut self.offset])
    }

    pub fn with(mut self, counter: &Var, value: &Expr) -> Self {
        self.parts().for_each(|part| *part = part.with(counter, value));
        self
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.buffers, &self.phase, &self.entries, &self.offset)
            == (&other.buffers, &other.phase, &other.entries, &other.offset)
    }

    /// The pointer that `load` finds here.
    pub fn loaded_by(mut self, load: Value) -> Self {
        self.entries.push(std::mem::take(&mut self.offset));
        self.loads.push(load);
        self
    }
}

#[derive(Clone)]
pub(crate) struct Place {
    pub root: Root,
    /// Those that the root takes.
    pub subscripts: Vec<Expr>,
    /// In bytes, from the pointer that they lead to.
    pub offset: Expr,
}

/// One address that an instruction uses.
#[derive(Clone)]
pub(crate) struct Access<Where = Place> {
    pub instruction: Value,
    pub block: Block,
    pub place: Where,
    pub is_write: bool,
    pub extent: Extent,
    /// If it is only a piece of what the instruction accesses, the bytes of that before it.
    pub piece: Option<i128>,
}

impl Access {
    /// `None` for a fill or copy.
    pub fn ty(&self) -> Option<Type> {
        if let Extent::One(ty) = self.extent { Some(ty) } else { None }
    }
}

#[derive(Clone)]
pub(crate) enum Extent {
    One(Type),
    /// A `memset`, `memcpy` or `memmove` of this many bytes.
    Bytes(Expr),
}
