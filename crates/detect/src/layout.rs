//! Where the cells of one of the program's arrays are.

use jscop_expr::Expr;
use jscop_llvm::Value;

#[derive(Clone)]
pub struct Layout {
    pub base: Value,
    /// From the base to the cell with all subscripts zero, in bytes.
    pub origin: Expr,
    /// In elements.
    pub strides: Vec<Expr>,
    pub alignment: u32,
}

impl Layout {
    /// The pointers from before the region that its addresses are made of.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Value> {
        [self.base].into_iter()
    }
}
