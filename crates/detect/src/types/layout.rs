//! Where the cells of one of the program's arrays are.

use jscop_expr::Expr;
use jscop_llvm::Value;

/// Tables of rows are only modelled for pointers of this size.
pub(crate) const POINTER_BYTES: i128 = 8;

/// The first subscripts lead from the root to a pointer, and the others are a distance from that.
#[derive(Clone)]
pub struct Layout {
    pub root: Root,
    /// From that pointer to the cell whose other subscripts are zero, in bytes.
    pub origin: Expr,
    /// Of the other subscripts, in elements.
    pub strides: Vec<Expr>,
    pub alignment: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Root {
    /// Pointers from before the region. If there are several, the first subscript picks one.
    pub buffers: Vec<Value>,
    /// Each takes a subscript, and leads from one pointer to the next.
    pub tables: Vec<Table>,
}

/// What a stretch of memory is reached from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// One from before the region.
    Pointer(Value),
    /// That of the thread at hand, which the region's calls write.
    Errno,
}

/// An array of pointers to rows, which the region does not change, or a formula for them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    /// The bytes from the table's pointer to the entry for the subscript `Var::Dim(0)`.
    pub entry: Expr,
    /// Otherwise the row itself is there, as in a packed triangle.
    pub is_loaded: bool,
}

impl Layout {
    /// The pointers from before the region that its addresses are made of.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Value> {
        self.root.buffers.iter().copied()
    }
}

impl Root {
    pub fn is_swapped(&self) -> bool {
        self.buffers.len() > 1
    }

    /// How many subscripts it takes.
    pub fn depth(&self) -> usize {
        usize::from(self.is_swapped()) + self.tables.len()
    }
}

impl Table {
    pub fn offset(&self, subscript: &Expr) -> Expr {
        self.entry.at(std::slice::from_ref(subscript))
    }
}
