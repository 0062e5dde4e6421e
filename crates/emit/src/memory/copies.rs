//! Room for the partial results of the chunks of a `reduce` loop.

use jscop_expr::Expr;

pub(crate) const MAX_CHUNKS: i128 = 64;
/// The partial results of one array have no more cells between them.
const MAX_CELLS: i128 = 1 << 21;

/// The layout of an array with a copy for each chunk, in elements. The first chunk has the array itself.
#[derive(Clone)]
pub(crate) struct Copies {
    pub length: Expr,
    pub pitch: Expr,
    pub room: Expr,
}

impl Copies {
    /// Each starts at a multiple of `unit`.
    pub fn new(length: Expr, unit: i128) -> Self {
        let pitch = (&length + (unit - 1)).floor_div(unit) * unit;
        let room = (&pitch * MAX_CHUNKS).minimum(MAX_CELLS.into()).maximum(pitch.clone());
        Self { length, pitch, room }
    }
}
