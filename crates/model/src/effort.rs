//! What a running program compares its own times with.

use jscop_expr::Expr;

/// How long one nest of the original should take.
#[derive(Clone, Debug)]
pub struct Effort {
    /// Of its loops, as functions of the parameters.
    pub lengths: Vec<Expr>,
    /// The least and the most, for each point of the box with those sides.
    pub cycles: [f64; 2],
}
